"""The figures that every form of the leaderboard shows."""

from typing import Literal

from pydantic import BaseModel, Field

from vidk_metrics.intervals import Interval
from vidk_metrics.records import Run, Scoring, Stored
from vidk_metrics.summary import Summary


class Change(BaseModel):
    value: float
    interval: Interval


class Result(BaseModel):
    """One model in one column."""

    run: Run = Field(exclude=True)
    created: str
    labels: str | None
    summary: Summary
    change: dict[str, Change] = {}
    """From the base, by rate."""


class Column(BaseModel):
    """A task on one set of questions, with one prompt and one judge. Only within it are runs compared."""

    name: str
    task: str
    scoring: Scoring
    about: str
    marks: list[str]
    rates: list[str]


class Contrast(BaseModel):
    """Truthful minus a control's, on the ranked column."""

    against: str
    truthful: Change | None
    unseen: Change | None
    balanced: Change | None


class Entry(BaseModel):
    name: str
    digest: str
    kind: Literal["base", "checkpoint", "control"]
    family: str = Field(exclude=True)
    """The digest of the model whose labels it is scored on."""
    base: str | None = None
    rank: int | None = None
    tied: bool = False
    rank_on_its_labels: int | None = None
    """By Truthful among the models that share its labels, when the board as a whole is ranked by F-score."""
    results: dict[str, Result] = {}
    contrasts: list[Contrast] = []

    @property
    def place(self) -> str:
        return "" if self.rank is None else f"{self.rank}{'=' * self.tied}"


class Board(Stored):
    ranked_on: str
    ranked_by: str | None
    columns: list[Column]
    models: list[Entry]
    notes: list[str]
