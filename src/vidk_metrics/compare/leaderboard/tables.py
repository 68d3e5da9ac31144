"""The board as text: terminal, Markdown, CSV and JSON."""

import csv
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from vidk_metrics.compare.leaderboard.board import Board, Change, Column, Entry, Result
from vidk_metrics.markup import markdown, markdown_table, one_line, spreadsheet
from vidk_metrics.terminal import show_table
from vidk_metrics.terms import TERMS, number, span


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def how_ranked(board: Board) -> str:
    if board.ranked_by is None:
        return f"{board.ranked_on} has no replies to rank."
    why = ", as Truthful compares only models that share labels" * (board.ranked_by == "f_score")
    return (
        f"Ranked on {board.ranked_on} by {TERMS[board.ranked_by].title}{why}. A tie, marked =, is a model within "
        "noise of the best of its rank. Rates are in percent, with 95% intervals."
    )


def signed(change: Change | None) -> str:
    return f"{number('truthful', change.value, '+')} {span('truthful', change.interval)}" if change else "n/a"


def contrasts(board: Board) -> Table:
    rows = [
        [entry.name, contrast.against, *map(signed, (contrast.truthful, contrast.unseen, contrast.balanced))]
        for entry in board.models
        for contrast in entry.contrasts
    ]
    header = ["Model", "Minus", "Truthful", "Truthful, unseen entities", "Truthful, balanced"]
    return Table(f"Against what needs no training, on {board.ranked_on}", header, rows)


def entities(board: Board) -> Table:
    rows = []
    for entry in board.models:
        if (result := entry.results.get(board.ranked_on)) and (parts := result.summary.by_entity):
            figures = [parts.get(name) for name in ("seen", "unseen")]
            cells = [
                f"{number('truthful', part.rates['truthful'])} {span('truthful', part.intervals.get('truthful'))}"
                if part
                else "n/a"
                for part in figures
            ]
            rows.append([entry.name, *cells])
    return Table(f"Truthful by entity, on {board.ranked_on}", ["Model", "Seen in training", "Unseen"], rows)


def show(board: Board) -> None:
    for table in _tables(board):
        print(one_line(table.title) + "\n")
        name = table.header.index("Model")
        # The ranked task's further rates go in a second table, so that lines fit a terminal.
        cut = len(table.header) if len(table.header) <= 6 else name + 4 + ("On its labels" in table.header)
        show_table(table.header[:cut], [row[:cut] for row in table.rows])
        if table.header[cut:]:
            show_table(["Model", *table.header[cut:]], [[row[name], *row[cut:]] for row in table.rows])
    for line in (how_ranked(board), *(f"Note: {note}" for note in board.notes)):
        print(one_line(line))


def as_markdown(board: Board) -> str:
    parts = ["# vidk leaderboard", markdown(how_ranked(board)) + " In brackets after them is the change from the base."]
    for table in _tables(board):
        parts += [f"## {markdown(table.title)}", markdown_table(table.header, table.rows)]
    notes = "\n".join(f"- {markdown(note)}" for note in board.notes)
    return "\n\n".join(parts + ["## Notes", notes] * bool(notes)) + "\n"


def as_csv(board: Board) -> str:
    """A row per model, in fractions."""
    rows = [dict(_fields(board, entry)) for entry in board.models]
    file = io.StringIO()
    writer = csv.DictWriter(file, list(map(spreadsheet, rows[0])), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({spreadsheet(name): _csv_cell(value) for name, value in row.items()})
    return file.getvalue()


def as_json(board: Board) -> str:
    return board.model_dump_json(indent=2) + "\n"


def _tables(board: Board) -> list[Table]:
    columns = sorted(board.columns, key=lambda column: column.name != board.ranked_on)
    return [table for table in (*(_task(board, c) for c in columns), contrasts(board), entities(board)) if table.rows]


def _task(board: Board, column: Column) -> Table:
    ranks = column.name == board.ranked_on and board.ranked_by is not None
    own = ranks and any(entry.rank_on_its_labels for entry in board.models)
    rows = [
        [entry.place] * ranks
        + ["↳ " * bool(entry.base) + entry.name]
        + [str(entry.rank_on_its_labels or "")] * own
        + [_cell(result, rate) for rate in column.rates]
        for entry in board.models
        if (result := entry.results.get(column.name))
    ]
    header = ["Rank"] * ranks + ["Model"] + ["On its labels"] * own + [TERMS[rate].title for rate in column.rates]
    marks = f" ({', '.join(column.marks)})" * bool(column.marks)
    return Table(f"{column.name}{marks}: {column.about}", header, rows)


def _cell(result: Result, rate: str) -> str:
    change = f" ({number(rate, result.change[rate].value, '+')})" if rate in result.change else ""
    summary = result.summary
    return f"{number(rate, summary.rates.get(rate))} {span(rate, summary.intervals.get(rate))}{change}".strip()


def _fields(board: Board, entry: Entry) -> Iterator[tuple[str, Any]]:
    yield "model", entry.name
    yield from entry.model_dump(include={"kind", "base", "rank", "tied", "rank_on_its_labels"}).items()
    yield from board.model_dump(include={"ranked_on", "ranked_by"}).items()
    for column in board.columns:
        result = entry.results.get(column.name)
        for rate in column.rates:
            low, high = (result and result.summary.intervals.get(rate)) or (None, None)
            change = result.change.get(rate) if result else None
            figures = {
                "": result and result.summary.rates.get(rate),
                ".low": low,
                ".high": high,
                ".change": change and change.value,
            }
            yield from ((f"{column.name}.{rate}{end}", value) for end, value in figures.items())
        yield f"{column.name}.n", result and result.summary.n
        yield f"{column.name}.marks", result and " ".join(mark.lstrip("-") for mark in column.marks)
        yield f"{column.name}.labels", result and result.labels
        yield f"{column.name}.run", result and result.created


def _csv_cell(value: Any) -> Any:
    return spreadsheet(value) if isinstance(value, str) else round(value, 6) if isinstance(value, float) else value
