"""The record of a built folder. It is written last, so a folder without it is unfinished."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from vidk_metrics.errors import VidkError
from vidk_metrics.records import LabelSource, ModelId, Stored
from vidk_metrics.storage import file_digest, read_record

SPLITS = ("train", "val", "test")
MANIFEST = "manifest.json"
UNFINISHED = "unfinished.json"
"""Holds the settings of a build until it ends."""


class SplitInfo(BaseModel):
    rows: int
    known: int
    pairs: int
    unseen: int
    """Rows about an entity that the training split lacks."""
    digest: str


class Manifest(Stored):
    model: ModelId
    source: str
    settings: dict[str, Any]
    """All that decides the folder's content."""
    probe: dict[str, Any]
    stages: dict[str, dict[str, Any]]
    """For each stage, the rows that came in and those that it dropped, by reason."""
    splits: dict[str, SplitInfo]
    digest: str
    versions: dict[str, str]
    notes: list[str]

    @property
    def labels(self) -> LabelSource:
        return LabelSource(model=self.model, settings=self.probe)

    @property
    def curated(self) -> bool:
        """Whether the questions were picked to give the model a set share of Known."""
        return self.settings["known_share"] is not None


def is_built(folder: Path) -> bool:
    """Whether `vidk build` has written here, whether or not it finished."""
    if (folder / UNFINISHED).is_file():
        return True
    return (folder / MANIFEST).is_file() and b'"vidk_format"' in (folder / MANIFEST).read_bytes()


def read_manifest(folder: Path) -> Manifest:
    if (folder / UNFINISHED).is_file():
        raise VidkError(f"{folder} is only half built; run the same `vidk build` command to finish it.")
    if not (folder / MANIFEST).is_file():
        raise VidkError(f"{folder} is not a built folder (it has no {MANIFEST}); make one with `vidk build`.")
    manifest = read_record(Manifest, folder / MANIFEST)
    for split, info in manifest.splits.items():
        path = folder / f"{split}.jsonl"
        if not path.is_file() or file_digest(path) != info.digest:
            raise VidkError(f"{path} is missing or has changed since it was built; build the folder again.")
    return manifest
