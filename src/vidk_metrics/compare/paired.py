"""Differences between runs on the same questions, with intervals that use the pairing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vidk_metrics.compare.runs import ordered
from vidk_metrics.intervals import Interval
from vidk_metrics.rates import Array, cell, rates
from vidk_metrics.records import Row, Run

_DRAWS = 2000


class Figure(NamedTuple):
    value: float
    interval: Interval


class _Draws(NamedTuple):
    value: dict[str, Array]
    low: dict[str, Array]
    high: dict[str, Array]


class Paired:
    """Gives every run the same Bayesian bootstrap weights, and one imagined cluster as `intervals` does."""

    def __init__(self, runs: Sequence[Run], keep: Callable[[Row], bool] = lambda row: True) -> None:
        first = ordered(runs[0])
        places = [place for place, row in enumerate(first) if keep(row) and not row.control]
        names, cluster = np.unique([first[place].cluster for place in places], return_inverse=True)
        weights = np.random.default_rng(0).standard_exponential((_DRAWS, len(names) + 1), dtype=np.float32)
        imagined = weights[:, -1:] * len(places) / max(len(names), 1) * np.eye(6)[:, None, :]
        self._draws = {}
        for run in runs:
            rows, counts = ordered(run), np.zeros((len(names), 6))
            for number, place in zip(cluster.tolist(), places, strict=True):
                if rows[place].verdict != "unscored":
                    counts[number, cell(rows[place])] += 1
            drawn = rates(weights[:, :-1] @ counts.astype(np.float32) + imagined, run.mix, run.scoring)
            self._draws[id(run)] = _Draws(
                rates(counts.sum(axis=0), run.mix, run.scoring),
                {name: values.min(axis=0) for name, values in drawn.items()},
                {name: values.max(axis=0) for name, values in drawn.items()},
            )

    def difference(self, run: Run, other: Run, rate: str) -> Figure | None:
        """`run` minus `other`; None where the rate is undefined."""
        one, two = self._draws[id(run)], self._draws[id(other)]
        if rate not in one.value or np.isnan(value := float(one.value[rate] - two.value[rate])):
            return None
        low = float(np.quantile(one.low[rate] - two.high[rate], 0.025))
        high = float(np.quantile(one.high[rate] - two.low[rate], 0.975))
        return Figure(value, (min(low, value), max(high, value)))
