"""Several sources as one."""

from collections.abc import Sequence
from dataclasses import replace

from vidk_metrics.errors import VidkError
from vidk_tasks.build import split
from vidk_tasks.build.pool import fixed_split
from vidk_tasks.sources.questions import Question, Source


def joined(sources: Sequence[Source], seed: int) -> Source:
    """An id gets its source's number in front. If one source has fixed splits, every row is given its split here."""
    if len(sources) == 1:
        return sources[0]
    names = [source.name for source in sources]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise VidkError(f"{twice} is named twice; name each source once.")
    fixed, free = list[Question](), list[Question]()
    for number, source in enumerate(sources, start=1):
        source.require_images(source.questions)
        (fixed if source.fixed_splits else free).extend(
            replace(question, id=f"{number}:{question.id}", line=None) for question in source.questions
        )
    return Source(
        " + ".join(names),
        fixed + _with_splits(free, fixed, seed) if fixed else free,
        [note for source in sources for note in source.notes],
        sum(source.skipped for source in sources),
        fixed_splits=bool(fixed),
    )


def _with_splits(free: Sequence[Question], fixed: Sequence[Question], seed: int) -> list[Question]:
    """A picture that a fixed row has, or that shows its entity, goes to that row's split, so that nothing leaks."""
    of_entity = {question.entity: fixed_split(question) for question in fixed if question.entity}
    items = [split.Item(question.image.content(), question.entity, None) for question in free]
    placed = {item.picture: of_entity[item.entity] for item in items if item.entity in of_entity}
    placed |= {question.image.content(): fixed_split(question) for question in fixed}
    others = [item for item in items if item.picture not in placed]
    if sizes := split.sizes(len(others), dict.fromkeys(split.PAPER_SIZES)):
        placed |= zip((item.picture for item in others), split.split(others, sizes, None, seed), strict=True)
    return [
        replace(question, extra=(question.extra or {}) | {"split": placed.get(item.picture, "train")})
        for question, item in zip(free, items, strict=True)
    ]
