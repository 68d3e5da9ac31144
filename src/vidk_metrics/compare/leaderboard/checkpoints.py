"""The series of checkpoints among a board's models."""

import re
from collections import defaultdict
from collections.abc import Mapping

from vidk_metrics.compare.leaderboard.board import Board, Column
from vidk_metrics.compare.series import Point, Series, make_series

_STEP = re.compile(r"(?i)(.*(?:checkpoint|ckpt|step|iter|epoch)s?[-_ =]?)(\d+)(.*)", re.DOTALL)


def series_of(
    board: Board, column: Column, steps: Mapping[str, int], name: str, tolerances: Mapping[str, float]
) -> Series:
    """Of the models that `steps` has, by digest."""
    points = [
        Point(reduced=result.reduced, step=steps[entry.digest], name=entry.name, summary=result.summary)
        for entry, result in board.results_in(column)
        if entry.digest in steps
    ]
    rates = column.rates if column.scoring == "logprob" else [*column.rates[:3], "hallucination"]
    return make_series(name, column.about, list(dict.fromkeys(rates)), points, tolerances)


def find_series(board: Board) -> list[Series]:
    """On the ranked task: models whose names differ only in a step, as `checkpoint-100` does. Their base is step 0."""
    column = board.ranked_first[0]
    alike: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for entry, _ in board.results_in(column):
        if entry.kind != "control" and (match := _STEP.fullmatch(entry.name)):
            alike[entry.family, f"{match[1]}N{match[3]}"][entry.digest] = int(match[2])
    found = []
    for (family, name), steps in alike.items():
        if len(set(steps.values())) == len(steps) > 1:
            with_base = steps if 0 in steps.values() else {family: 0} | steps
            found.append(series_of(board, column, with_base, f"{name} on {column.title}", {}))
    return found
