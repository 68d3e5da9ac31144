"""Saved runs: finding them, and telling which can be compared."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vidk_metrics.errors import VidkError
from vidk_metrics.graded import read_graded
from vidk_metrics.records import Row, Run, Runs
from vidk_metrics.storage import digest, parse_record, read_json, write_text
from vidk_metrics.summary import check_unscored
from vidk_metrics.tables import MAX_ROW_CHARS


class Saved(NamedTuple):
    runs: list[Run]
    """Oldest first."""
    thumbnails: dict[str, str]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def read_runs(*paths: Path) -> Saved:
    """Each path is a harness output folder, a results file, a baseline file or a graded file."""
    runs, thumbnails = list[Run](), dict[str, str]()
    for path in paths:
        found = [record for file in _files(path) if (record := _read(file))]
        if not any(record.runs for record in found):
            raise VidkError(
                f"{path} holds no vidk run; give an lmms_eval --output_path, a results file, a baseline, "
                "or a file graded by `vidk score --out`."
            )
        for record in found:
            runs += record.runs.values()
            thumbnails |= record.thumbnails
    return Saved(sorted(runs, key=lambda run: run.created), thumbnails)


def latest_by_task(path: Path) -> dict[str, Run]:
    """The newest run of each task, all of one model."""
    runs = read_runs(path).runs
    if len(names := sorted({run.model.name for run in runs})) > 1:
        raise VidkError(f"{path} holds runs of several models ({names[0]}, {names[1]}); name one's results.")
    return {run.task: run for run in runs if run.model.digest == runs[-1].model.digest}


def write_baseline(run: Path, out: Path) -> Runs:
    """Verdicts and labels without texts or pictures: small enough to commit."""
    kept = {"id", "key", "cluster", "category", "seen", "control", "verdict", "known", "mastery", "refusal_logprob"}
    runs = latest_by_task(run)
    for task, found in runs.items():
        check_unscored(found.rows, task)
        found.rows = [Row(**row.model_dump(include=kept)) for row in found.rows]
    write_runs(out, baseline := Runs(runs=runs))
    return baseline


def write_runs(path: Path, runs: Runs) -> None:
    """A line a row, so that a change to a committed file reads as a diff."""
    text = runs.model_dump_json(exclude_defaults=True, exclude={"vidk_format"})
    write_text(path, f'{{"vidk_format":{runs.vidk_format},' + text[1:].replace('{"id":', '\n{"id":') + "\n")


def ordered(run: Run) -> list[Row]:
    """The rows in an order that runs on the same questions share."""
    return sorted(run.rows, key=lambda row: (row.key, row.id))


def conditions(run: Run) -> dict[str, str]:
    """What must be equal for two runs of a task to be compared at all."""
    questions = digest([(row.key, row.control) for row in ordered(run)])
    return {"questions": questions, "prompts": digest(run.prompt), "judges": run.judge}


def require_comparable(candidate: Run, baseline: Run) -> None:
    ours, theirs, start = conditions(candidate), conditions(baseline), f"The runs of {candidate.task} have different"
    if ours["questions"] != theirs["questions"]:
        shared = len({row.key for row in candidate.rows} & {row.key for row in baseline.rows})
        raise VidkError(
            f"{start} questions ({len(candidate.rows):,} in the candidate, {len(baseline.rows):,} in the baseline, "
            f"{shared:,} in both); run them on the same data and --limit."
        )
    for name in sorted(candidate.prompt | baseline.prompt):
        if (now := candidate.prompt.get(name)) != (was := baseline.prompt.get(name)):
            raise VidkError(f"{start} prompts: the {name} is {now!r} in the candidate and {was!r} in the baseline.")
    if candidate.judge != baseline.judge:
        raise VidkError(f"{start} judges: {candidate.judge} in the candidate and {baseline.judge} in the baseline.")
    if not share_labels(candidate, baseline):
        raise VidkError(f"{start} labels; score the candidate with VIDK_LABELS set to the baseline.")


def share_labels(one: Run, other: Run) -> bool:
    return [row.known for row in ordered(one)] == [row.known for row in ordered(other)]


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise VidkError(f"{path} does not exist.")
    return sorted(path.rglob("*results.json")) if path.is_dir() else [path]


def _read(path: Path) -> Runs | None:
    with path.open("rb") as file:
        first = file.readline(2 * MAX_ROW_CHARS)
    if b'"runs":' not in first and (b'"verdict":' in first or path.suffix.lower() == ".jsonl"):
        run = read_graded(path)
        return Runs(runs={run.task: run})
    data = read_json(path)
    if not isinstance(data, dict) or not ("vidk" in data or "runs" in data):
        return None
    return parse_record(Runs, data.get("vidk", data), path)
