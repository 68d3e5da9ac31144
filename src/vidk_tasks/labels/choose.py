"""Whose labels a run uses: the pinned ones, else the built folder's, else a probe's."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from vidk_metrics.errors import warn
from vidk_metrics.judge import Judge
from vidk_metrics.records import LabelSource
from vidk_tasks.engines import Engine
from vidk_tasks.labels.pinned import pinned
from vidk_tasks.labels.probe import Label, Prober, ProbeSettings
from vidk_tasks.sources.manifest import read_manifest
from vidk_tasks.sources.questions import Question, Source


class Labels(NamedTuple):
    source: LabelSource
    labels: list[Label]
    notes: list[str]


def labels_for(
    source: Source, questions: Sequence[Question], engine: Engine, judge: Judge, settings: ProbeSettings, task: str = ""
) -> Labels:
    manifest = read_manifest(source.built) if source.built else None
    asking = settings.model_dump(include={"suffix", "max_new_tokens"}) | {"image_splitting": engine.image_splitting}
    notes = []
    if paths := [Path(path).expanduser() for path in os.environ.get("VIDK_LABELS", "").split(os.pathsep) if path]:
        whose, labels = pinned(paths, questions, task)
        if changed := [name for name, value in asking.items() if whose.settings.get(name, value) != value]:
            notes.append(f"The pinned labels were probed with another {changed[0]} than this run's.")
    elif (
        source.built
        and manifest
        and manifest.model.digest == engine.id.root.digest
        and asking.items() <= manifest.probe.items()
    ):
        whose, labels = pinned([source.built], questions)
    else:
        prober = Prober(engine, judge, settings)
        whose, labels = prober.source, prober(questions)
        notes += prober.review()
    if manifest and manifest.curated and whose.model.digest != manifest.model.digest:
        notes.append(f"These questions were picked to suit another model, {manifest.model.name}.")
    for note in notes:
        warn(note)
    return Labels(whose, labels, notes)
