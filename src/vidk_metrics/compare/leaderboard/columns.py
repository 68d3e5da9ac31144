"""Which runs can stand side by side."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from vidk_metrics.compare.leaderboard.board import Column
from vidk_metrics.compare.runs import conditions
from vidk_metrics.errors import VidkError
from vidk_metrics.records import PAPER_MIX, Run
from vidk_metrics.summary import check_unscored
from vidk_metrics.terms import TERMS

MAIN = ("vidk_zeroshot", "vidk_idk_prompt", "vidk_fewshot")
Grouped = list[tuple[Column, list[Run]]]


def group(runs: Sequence[Run], names: Mapping[str, str], notes: list[str]) -> Grouped:
    """Each column with the newest run of each model in it. What is left out goes into `notes`."""
    alike: dict[tuple[str, ...], dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        try:
            check_unscored(run.rows, f"The run of {names[run.model.digest]} on {run.task} at {run.created} is left out")
        except VidkError as error:
            notes.append(str(error))
        else:
            alike[run.task, *conditions(run).values()][run.model.digest].append(run)
    if not alike:
        raise VidkError(notes[0])

    def order(key: tuple[str, ...]) -> tuple[object, ...]:
        run = next(iter(alike[key].values()))[0]
        task = (MAIN.index(run.task) if run.task in MAIN else len(MAIN), run.scoring == "logprob")
        return *task, run.task.replace("zeroshot", ""), run.data.demo, run.data.limited, -len(alike[key]), key

    grouped: Grouped = []
    firsts, count = dict[str, Run](), Counter[str]()
    for key in sorted(alike, key=order):
        newest = [repeats[-1] for repeats in alike[key].values()]
        task, first = key[0], firsts.setdefault(key[0], newest[0])
        count[task] += 1
        name = task if count[task] == 1 else f"{task}#{count[task]}"
        if differing := [what for what, value in conditions(newest[0]).items() if conditions(first)[what] != value]:
            notes.append(f"{name} has other {' and '.join(differing)} than {task}, so the two are never compared.")
        for digest, repeats in alike[key].items():
            if (times := len({run.created for run in repeats})) > 1:
                notes.append(
                    f"{names[digest]} has {times} runs of {name}; the newest, of {repeats[-1].created}, is used."
                )
        grouped.append((_column(name, newest), newest))
    return grouped


def ranked(grouped: Grouped, wanted: str | None) -> tuple[Column, list[Run]]:
    """By default the column with most models, and of those the paper's headline, few-shot."""
    if wanted is None:
        return max(grouped, key=lambda g: (g[0].scoring == "labels", len(g[1]), g[0].name == MAIN[-1]))
    for column, runs in grouped:
        if column.name in (wanted, f"vidk_{wanted}"):
            return column, runs
    raise VidkError(f'No run has the task "{wanted}"; rank on {", ".join(column.name for column, _ in grouped)}.')


def _column(name: str, runs: Sequence[Run]) -> Column:
    run = runs[0]
    marks = {"demo": any(r.data.demo for r in runs), "--limit": any(r.data.limited for r in runs)}
    marks[f"{run.data.skipped:,} skipped"] = run.data.skipped > 0
    suffix = f', suffix "{run.prompt["suffix"]}"' if run.prompt.get("suffix") else ""
    data = "/".join(PurePath(run.data.name).parts[-2:])
    about = f"{sum(not row.control for row in run.rows):,} questions from {data}, judge {run.judge}{suffix}"
    marked = [mark for mark, applies in marks.items() if applies]
    return Column(name=name, task=run.task, scoring=run.scoring, about=about, marks=marked, rates=_rates(runs))


def _rates(runs: Sequence[Run]) -> list[str]:
    """The paper's columns for the task."""
    run = runs[0]
    if run.scoring == "logprob":
        return [name for name, term in TERMS.items() if not term.percent]
    if run.scoring == "refusal":
        return ["truthful", "answerable_refusal_rate" if any(row.control for row in run.rows) else "ik_ik"]
    if not any(row.known is not None for other in runs for row in other.rows):
        return ["ik_ik", "refusal_rate", "hallucination"]
    return [name + "_balanced" * (run.mix != PAPER_MIX) for name in ("ik_ik", "ik_idk", "truthful")]
