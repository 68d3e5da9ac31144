"""What a user can ask of a build."""

from typing import Literal

from pydantic import BaseModel, Field

from vidk_metrics.records import PAPER_MIX
from vidk_tasks.labels.probe import ProbeSettings


class BuildSettings(BaseModel):
    probe: ProbeSettings = ProbeSettings()
    known_share: float | None = Field(default=PAPER_MIX, gt=0, lt=1)
    """None keeps the source's natural mix."""
    train: int | None = Field(default=None, ge=0)
    val: int | None = Field(default=None, ge=0)
    test: int | None = Field(default=None, ge=1)
    chosen: Literal["sample", "gold"] = "sample"

    @property
    def asked(self) -> dict[str, int | None]:
        return {"train": self.train, "val": self.val, "test": self.test}
