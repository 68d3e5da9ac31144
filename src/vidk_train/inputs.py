"""The content of what a study reads, so that a stage is skipped only if none of it has changed."""

from typing import Any

from vidk_metrics.errors import VidkError
from vidk_metrics.storage import digest
from vidk_metrics.tables import seeded_sample
from vidk_tasks.build import in_order
from vidk_tasks.harness.data import read_source
from vidk_tasks.prompts import prompt_for
from vidk_tasks.settings import DataSettings, Settings
from vidk_train.config import Recipe

_MOST_PICTURES = 100_000
"""InfoSeek has a million, and a build of the paper's size looks at the first few percent."""


def source_digest(data: DataSettings, limit: int | None, seed: int, dry_run: bool) -> str | None:
    """Of the rows and their pictures. A plan can be shown before its data is there."""
    try:
        source = read_source(data, "train")
        questions = in_order(seeded_sample(source.questions, limit, seed), seed)
        source.require_images(questions)
    except VidkError:
        if dry_run:
            return None
        raise
    pictures = [q.image.fingerprint if n < _MOST_PICTURES else q.image.name for n, q in enumerate(questions)]
    rows = zip(questions, pictures, strict=True)
    return digest([(q.id, q.key_with(image), q.broader, q.entity, q.category, q.control) for q, image in rows])


def judging(settings: Settings) -> list[Any]:
    judge = settings.load_judge()
    return [judge.name, settings.connection.where if judge.llm else None, judge.corrections.digest]


def asking(settings: Settings, recipe: Recipe) -> list[Any]:
    return [prompt_for(kind, settings).record() for kind in recipe.study.prompts]
