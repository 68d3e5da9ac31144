"""Labels that were made elsewhere: by `vidk probe`, in a built folder, or in a saved run."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from vidk_metrics.compare.runs import read_runs
from vidk_metrics.errors import VidkError
from vidk_metrics.records import LabelSource, Stored
from vidk_metrics.storage import FORMAT, file_digest, read_record, write_jsonl, write_record
from vidk_metrics.tables import read_rows
from vidk_tasks.labels.probe import Label
from vidk_tasks.sources.manifest import is_built, read_manifest
from vidk_tasks.sources.questions import Question

LABELS = "labels.jsonl"
RECORD = "probe.json"


class Probed(Stored):
    """The record of a folder that `vidk probe` wrote."""

    labels: LabelSource
    source: str
    rows: int
    known: int
    digest: str
    notes: list[str]


def write_labels(folder: Path, labelled: Iterable[tuple[Question, Label]]) -> None:
    def row(question: Question, label: Label) -> dict[str, Any]:
        asked = {"id": question.id, "key": question.key, "question": question.question, "answers": question.answers}
        found = {"known": label.known, "mastery": label.mastery, "samples": label.stored_samples()}
        return {**asked, **found, "vidk_format": FORMAT}

    write_jsonl(folder / LABELS, (row(*pair) for pair in labelled))


def write_probed(
    folder: Path, labelled: Sequence[tuple[Question, Label]], labels: LabelSource, source: str, notes: list[str]
) -> Probed:
    write_labels(folder, labelled)
    known, digest = sum(bool(label.known) for _, label in labelled), file_digest(folder / LABELS)
    record = Probed(labels=labels, source=source, rows=len(labelled), known=known, digest=digest, notes=notes)
    write_record(folder / RECORD, record)
    return record


def pinned(paths: Sequence[Path], questions: Sequence[Question], task: str = "") -> tuple[LabelSource, list[Label]]:
    """The labels of the first place that has them all. One task never mixes two models' labels."""
    keys = [question.key for question in questions]
    missing = list(questions)
    for path in paths:
        for source, labels in _label_sets(path, task):
            missing = min(missing, [q for q, key in zip(questions, keys, strict=True) if key not in labels], key=len)
            if not missing:
                return source, [labels[key] for key in keys]
    raise VidkError(
        f"{', '.join(map(str, paths))} has no labels for {len(missing):,} of {len(questions):,} questions, such "
        f'as id "{missing[0].id}"; pin labels that were made on the same pictures, questions and answers.'
    )


def _label_sets(path: Path, task: str) -> Iterator[tuple[LabelSource, dict[str, Label]]]:
    folder = path.parent if path.name in (LABELS, RECORD) else path
    if is_built(folder):
        source = read_manifest(folder).labels
    elif (folder / RECORD).is_file():
        record = read_record(Probed, folder / RECORD)
        if file_digest(folder / LABELS) != record.digest:
            raise VidkError(f"{folder / LABELS} has changed since it was written; run `vidk probe` again.")
        source = record.labels
    else:
        for run in sorted(read_runs(path).runs, key=lambda run: (run.task == task, run.created), reverse=True):
            if run.labels:
                yield run.labels, {row.key: Label(row.known, row.mastery) for row in run.rows}
        return
    yield source, {row["key"]: Label(row["known"], row["mastery"]) for _, row in read_rows(folder / LABELS, ())}
