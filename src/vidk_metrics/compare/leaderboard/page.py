"""The board as one HTML file. Its charts are CSS and SVG, so they reflow on a phone and their text stays text."""

from collections.abc import Mapping
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from vidk_metrics.compare.leaderboard import tables
from vidk_metrics.compare.leaderboard.board import Board, Column, Entry, Result
from vidk_metrics.compare.leaderboard.cases import TEXT, sample_cases
from vidk_metrics.compare.leaderboard.columns import MAIN
from vidk_metrics.rates import OUTCOMES
from vidk_metrics.terms import TERMS, number, span

CASES = 600


class Plotted(NamedTuple):
    number: int
    entry: Entry
    result: Result
    tax: tuple[float, float] | None
    """The share of Unknown questions that it refuses, and of Known ones that it answers correctly."""


def render(board: Board, thumbnails: Mapping[str, str], cases: int) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "terms": TERMS,
        "number": number,
        "span": span,
        "spread": tables.spread,
        "outcomes": OUTCOMES,
    }
    columns = board.ranked_first
    main = [column for column in columns if column.name == board.ranked_on or column.task in MAIN]
    shown = {rate for column in columns for rate in column.rates + column.more_rates} | set(OUTCOMES)
    return environment.get_template("page.html.jinja").render(
        board=board,
        how_ranked=tables.how_ranked(board),
        main=main,
        transfer=[column for column in columns if column not in main and column.scoring != "logprob"],
        forced=[column for column in columns if column not in main and column.scoring == "logprob"],
        plots=[(column, _plotted(board, column)) for column in columns],
        readings=tables.without_broader(board),
        prompts=tables.prompts(board),
        extras=[table for table in (tables.contrasts(board), tables.entities(board)) if table.rows],
        glossary=[term for name, term in TERMS.items() if name in shown],
        cases=sample_cases(board, thumbnails, cases),
        text_limit=TEXT,
    )


def _plotted(board: Board, column: Column) -> list[Plotted]:
    found = []
    for index, entry in enumerate(board.models, start=1):
        if result := entry.results.get(column.name):
            rates = result.summary.rates
            known, refused = rates.get("known_rate"), rates.get("refusal_recall")
            tax = None
            if known and refused is not None:
                tax = refused, 1 - ((rates["idk_ik"] or 0) + (rates["wrong_known"] or 0)) / known
            found.append(Plotted(index, entry, result, tax))
    return found
