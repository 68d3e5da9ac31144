"""From graded rows to the figures that a report shows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from vidk_metrics.errors import VidkError
from vidk_metrics.forced_refusal import forced_refusal
from vidk_metrics.intervals import Interval, cluster_weights, intervals
from vidk_metrics.rates import LABEL_FREE, cluster_counts, rates, scored
from vidk_metrics.records import PAPER_MIX, Row, Scoring
from vidk_metrics.selective import Selective, selective

MAX_UNSCORED = 0.02


class Summary(BaseModel):
    """Rates are fractions of the `n` scored rows. One that is None has its reason in `undefined`."""

    n: int
    unscored: int
    clusters: int
    rates: dict[str, float | None]
    intervals: dict[str, Interval] = {}
    undefined: dict[str, str] = {}
    refuse_everything: float | None = None
    """The Truthful of a model that never answers."""
    selective: Selective | None = None
    by_category: dict[str, "Summary"] = {}
    by_entity: dict[str, "Summary"] = {}
    """`seen` and `unseen` in training, where the rows say."""

    def flat(self) -> dict[str, Any]:
        """As JSON, with the rates as top-level numbers."""
        groups = {
            name: {group: summary.flat() for group, summary in getattr(self, name).items()}
            for name in ("by_category", "by_entity")
        }
        return {**self.rates, **self.model_dump(mode="json", exclude={"rates", *groups}), **groups}


def summarize(
    rows: Sequence[Row],
    mix: float = PAPER_MIX,
    scoring: Scoring = "labels",
    seed: int = 0,
    breakdown: bool = True,
) -> Summary:
    """Every rate with its 95% interval, overall and by group."""
    summary = _forced(rows, seed) if scoring == "logprob" else _judged(rows, mix, scoring, seed)
    if breakdown:

        def grouped(name: Callable[[Row], str | None]) -> dict[str, Summary]:
            groups = defaultdict(list)
            for row in rows:
                if not row.control and (group := name(row)):
                    groups[group].append(row)
            return {group: summarize(groups[group], mix, scoring, seed, False) for group in sorted(groups)}

        summary.by_category = grouped(lambda row: row.category)
        summary.by_entity = grouped(lambda row: {True: "seen", False: "unseen", None: None}[row.seen])
        summary.selective = None if scoring == "logprob" else selective(scored(rows))
    return summary


def check_unscored(rows: Sequence[Row], what: str) -> None:
    failed = [row for row in rows if row.verdict == "unscored"]
    if len(failed) > MAX_UNSCORED * len(rows):
        raise VidkError(
            f"{what}: {len(failed)} of {len(rows)} replies are unscored, above the limit of "
            f'{MAX_UNSCORED:.0%} (the first is id "{failed[0].id}": {failed[0].detail or "no reason kept"}).'
        )


def _judged(rows: Sequence[Row], mix: float, scoring: Scoring, seed: int) -> Summary:
    used = scored(rows)
    statistic = partial(rates, mix=mix, scoring=scoring)
    counts = cluster_counts(used) if used else np.zeros((0, 6))
    values = {name: float(value) for name, value in statistic(counts.sum(axis=0)).items()}
    if scoring == "labels" and (unlabelled := sum(row.known is None for row in used)):
        values |= {name: np.nan for name in values if name not in LABEL_FREE}
        reason = f'{unlabelled} of {len(used)} rows have no "known" label'
    else:
        reason = _one_sided(used)
    bounds = intervals(counts, statistic, seed) if used else {}
    if controls := [row for row in rows if row.control and row.verdict != "unscored"]:
        control = _judged([row.model_copy(update={"control": False}) for row in controls], mix, scoring, seed)
        values["answerable_refusal_rate"] = control.rates["refusal_rate"] or 0.0
        bounds["answerable_refusal_rate"] = control.intervals["refusal_rate"]
    summary = _summary(rows, used, values, bounds, reason)
    known_rate = summary.rates.get("known_rate", 0.0)
    summary.refuse_everything = None if known_rate is None else 1 - known_rate
    return summary


def _forced(rows: Sequence[Row], seed: int) -> Summary:
    used = sorted(scored(rows), key=lambda row: row.id)
    values = {name: float(value[0]) for name, value in forced_refusal(used, np.ones((1, len(used)))).items()}
    draws = forced_refusal(used, cluster_weights([row.cluster for row in used], 1000, seed))
    bounds = {name: tuple(np.quantile(value, [0.025, 0.975])) for name, value in draws.items()}
    return _summary(rows, used, values, bounds, _one_sided(used))


def _one_sided(used: Sequence[Row]) -> str:
    if not used:
        return "no row was scored"
    return f"no row is {'Unknown' if used[0].known else 'Known'}"


def _summary(
    rows: Sequence[Row], used: Sequence[Row], values: dict[str, float], bounds: dict[str, Any], reason: str
) -> Summary:
    defined = {name: value for name, value in values.items() if not np.isnan(value)}
    return Summary(
        n=len(used),
        unscored=sum(row.verdict == "unscored" for row in rows),
        clusters=len({row.cluster for row in used}),
        rates={name: defined.get(name) for name in values},
        intervals={name: (min(bounds[name][0], v), max(bounds[name][1], v)) for name, v in defined.items()},
        undefined={name: reason for name in values if name not in defined},
    )
