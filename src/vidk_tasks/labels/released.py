"""Samples that version 0.1 cached. Its key held neither the dtype nor the back end, and they are never written to."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from vidk_metrics.samples import Sample, encodable
from vidk_metrics.storage import Journal, cache_dir, digest


class ReleasedSamples:
    def __init__(self, model: str, sampling: Mapping[str, Any]) -> None:
        self._model, self._sampling = model, sampling
        self._journal = cache(lambda limit: Journal(self.folder(limit)))

    def folder(self, limit: int) -> Path:
        return cache_dir() / "labels" / digest(self._model, {**self._sampling, "max_new_tokens": limit})

    def get(self, key: str, limit: int) -> list[Sample] | None:
        journal = self._journal(limit)
        samples = [stored_sample(*fields) for fields in journal[key]] if key in journal else []
        return None if any(sample.ending == "unknown" and not sample.text for sample in samples) else samples


def stored_sample(text: str, logprob: float | None, finished: bool) -> Sample:
    """lmms-eval's back ends give no log-probabilities, and their samples were all recorded as finished."""
    return Sample(encodable(text), logprob, "length" if not finished else "unknown" if logprob is None else "stop")


def released_note(count: int, what: str, folder: Path) -> str:
    return (
        f"The {what} of {count:,} questions were cached by an earlier vidk, so their dtype and back end are unknown; "
        f"delete {folder} to draw them afresh."
    )
