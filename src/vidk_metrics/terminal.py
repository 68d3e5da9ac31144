"""Summaries as terminal tables."""

import shutil
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from vidk_metrics.markup import one_line
from vidk_metrics.records import Run
from vidk_metrics.summary import Summary
from vidk_metrics.terms import TERMS, number, span

_HEADLINES = ("ik_ik", "ik_idk", "truthful", "f_score", "refusal_auroc")


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(one_line, row))
    width = shutil.get_terminal_size(fallback=(200, 24)).columns
    Console(markup=False, emoji=False, highlight=False, width=width).print(table, "")


def show_summary(summary: Summary) -> None:
    def figure(of: Summary, name: str) -> tuple[str, str]:
        return number(name, of.rates[name]), span(name, of.intervals.get(name))

    print(f"{summary.n} scored in {summary.clusters} clusters, {summary.unscored} unscored\n")
    show_table(
        ["Rate", "Key", "Value", "95% interval", ""],
        [[TERMS[name].title, name, *figure(summary, name), summary.undefined.get(name, "")] for name in summary.rates],
    )
    names = [name for name in _HEADLINES if summary.rates.get(name) is not None]
    for title, groups in (("Category", summary.by_category), ("Entities", summary.by_entity)):
        if groups:
            show_table(
                [title, "n", *(TERMS[name].title for name in names)],
                [
                    [group, str(part.n), *(" ".join(figure(part, name)) for name in names)]
                    for group, part in groups.items()
                ],
            )
    if summary.refuse_everything is not None:
        print(f"Refusing everything would score Truthful {number('truthful', summary.refuse_everything)}.")
    if curve := summary.selective:
        print(
            f"By confidence: area under the risk-coverage curve {curve.aurc:.3f}; "
            f"{curve.coverage_at_risk['0.05']:.1%} can be answered at 5% risk."
        )


def show_run(run: Run, summary: Summary) -> None:
    labels = f", labels of {run.labels.model.name}" if run.labels else ""
    print("\n" + one_line(f"{run.task}: {run.model.name} on {run.data.name}{labels}, judge {run.judge}"))
    show_summary(summary)
    for note in run.notes:
        print(one_line(f"Note: {note}"))
