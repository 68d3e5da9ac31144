"""A fitted threshold, as `vidk calibrate` stores it."""

from typing import Any

from pydantic import BaseModel

from vidk_metrics.errors import VidkError
from vidk_metrics.records import ModelId, Stored
from vidk_metrics.storage import digest
from vidk_tasks.engines.engine import Engine
from vidk_tasks.prompts import Prompt


class Fit(BaseModel):
    confidence: float
    """Replies below it are withheld."""
    prompt: dict[str, Any]
    rates: dict[str, float | None]
    """With the threshold, on the rows that it was fitted on."""


class Threshold(Stored):
    model: ModelId
    suffix: str
    max_new_tokens: int
    image_splitting: bool
    max_pixels: int | None = None
    judge: str
    risk: float | None
    """The promised share of wrong answers; None if it was fitted for the best Truthful."""
    balanced: bool
    data: str
    """The digest of the built folder."""
    splits: list[str]
    rows: int
    known_rate: float
    curated: bool
    fits: dict[str, Fit]

    @property
    def applied(self) -> ModelId:
        """The model with this threshold on top."""
        content = digest(self.model.digest, {kind: fit.confidence for kind, fit in self.fits.items()})
        goal = "" if self.risk is None else f" at {100 * self.risk:g}% risk"
        return ModelId(name=f"{self.model.name} + threshold{goal}", digest=content, base=self.model)

    def cutoff_for(self, engine: Engine, prompt: Prompt) -> float:
        """The confidence to cut at. Confidences mean something else for any other model or prompt."""
        fit, again = self.fits.get(prompt.kind), "fit another with `vidk calibrate`"
        if engine.id.digest != self.model.digest:
            raise VidkError(f"The threshold was fitted for other weights ({self.model.name}); {again}.")
        if fit is None:
            raise VidkError(f"The threshold was fitted for {', '.join(self.fits)}, not {prompt.kind}; {again}.")
        fitted = fit.prompt | {"image_splitting": self.image_splitting, "max_pixels": self.max_pixels}
        asked = prompt.record() | {"image_splitting": engine.image_splitting, "max_pixels": engine.max_pixels}
        if changed := [name for name in asked | fitted if asked.get(name) != fitted.get(name)]:
            raise VidkError(f"The threshold was fitted for another prompt (its {changed[0]} differs); {again}.")
        return fit.confidence

    def caveats(self, data: str | None, split: str | None) -> list[str]:
        """For a run on that split of the built folder with that digest."""
        notes = []
        if data == self.data and split in self.splits:
            notes.append("The threshold was fitted on these very questions.")
        if data != self.data:
            notes.append(f"The threshold was fitted on other questions, {self.known_rate:.0%} of them Known.")
        if self.curated:
            notes.append(
                f"The threshold's questions were picked to be {self.known_rate:.0%} Known, and it holds only for "
                "that mix; for questions as they come, fit on a folder built with --known-share natural."
            )
        return notes
