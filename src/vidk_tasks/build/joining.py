"""Several sources as one."""

from collections.abc import Sequence
from dataclasses import replace

from vidk_metrics.errors import VidkError
from vidk_metrics.tables import Spellings
from vidk_tasks.build import split
from vidk_tasks.build.contents import picture_contents
from vidk_tasks.build.pool import fixed_split
from vidk_tasks.sources.questions import Question, Source

_Pictured = Sequence[tuple[Question, str]]
"""Questions, each with the digest of its picture's pixels."""


def joined(sources: Sequence[Source], seed: int) -> Source:
    """An id gets its source's number in front. If one source has fixed splits, every row is given its split here."""
    if len(sources) == 1:
        return sources[0]
    names = [source.name for source in sources]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise VidkError(f"{twice} is named twice; name each source once.")
    for source in sources:
        source.require_images(source.questions)
    entities, categories = Spellings(), Spellings()
    numbered = sorted(enumerate(sources, start=1), key=lambda pair: not pair[1].fixed_splits)
    questions = [
        replace(
            question,
            id=f"{number}:{question.id}",
            entity=question.entity and entities(question.entity),
            category=question.category and categories(question.category),
            line=None,
        )
        for number, source in numbered
        for question in source.questions
    ]
    if fixed := sum(len(source.questions) for source in sources if source.fixed_splits):
        pictures = [content for _, source in numbered for content in picture_contents(source, source.questions)]
        rows = list(zip(questions, pictures, strict=True))
        questions[fixed:] = _with_splits(rows[fixed:], rows[:fixed], seed)
    return Source(
        " + ".join(names),
        questions,
        [note for source in sources for note in source.notes],
        sum(source.skipped for source in sources),
        fixed_splits=bool(fixed),
    )


def _with_splits(free: _Pictured, fixed: _Pictured, seed: int) -> list[Question]:
    """A picture that a fixed row has, or that shows its entity, goes to that row's split, so that nothing leaks."""
    of_entity = {question.entity: fixed_split(question) for question, _ in fixed if question.entity}
    items = [split.Item(picture, question.entity, None) for question, picture in free]
    placed = {item.picture: of_entity[item.entity] for item in items if item.entity in of_entity}
    placed |= {picture: fixed_split(question) for question, picture in fixed}
    others = [item for item in items if item.picture not in placed]
    if sizes := split.sizes(len(others), dict.fromkeys(split.PAPER_SIZES)):
        placed |= zip((item.picture for item in others), split.split(others, sizes, None, seed), strict=True)
    return [
        replace(question, extra=(question.extra or {}) | {"split": placed.get(picture, "train")})
        for question, picture in free
    ]
