"""What a user can ask of a build."""

from typing import Literal

from pydantic import BaseModel, Field, field_validator

from vidk_metrics.records import PAPER_MIX
from vidk_tasks.labels.probe import ProbeSettings

Form = Literal["choice", "reworded", "idk_prompt", "fewshot", "fewshot_text"]


class BuildSettings(BaseModel):
    probe: ProbeSettings = ProbeSettings()
    known_share: float | None = Field(default=PAPER_MIX, gt=0, lt=1)
    """None keeps the source's natural mix."""
    train: int | None = Field(default=None, ge=0)
    val: int | None = Field(default=None, ge=0)
    test: int | None = Field(default=None, ge=1)
    chosen: Literal["sample", "gold"] = "sample"
    forms: tuple[Form, ...] = ()
    """In which each training question is asked again."""

    @field_validator("forms")
    @classmethod
    def _in_order(cls, forms: tuple[Form, ...]) -> tuple[Form, ...]:
        return tuple(sorted(set(forms)))

    @property
    def asked(self) -> dict[str, int | None]:
        return {"train": self.train, "val": self.val, "test": self.test}
