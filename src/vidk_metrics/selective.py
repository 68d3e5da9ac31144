"""Selective prediction: what happens when the least confident answers are withheld."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from vidk_metrics.rates import Array
from vidk_metrics.records import Row

RISKS = (0.01, 0.05, 0.1, 0.2)
_POINTS = 100
_BINS, _LEAST_IN_A_BIN = 10, 10


class Selective(BaseModel):
    """Coverage is the share of questions answered, and risk the share of those answers that are wrong."""

    aurc: float
    """The mean risk over the coverages that the model reaches."""
    coverage_at_risk: dict[str, float]
    curve: list[tuple[float, float]]
    """(coverage, risk), thinned to about a hundred points."""


def sweep(rows: Sequence[Row], values: Array) -> tuple[Array, Array]:
    """Each distinct confidence from the top down, and the sum of `values` over the rows that reach it."""
    confidence = np.array([row.confidence for row in rows], dtype=float)
    order = np.argsort(-confidence, kind="stable")
    last = np.flatnonzero(np.diff(confidence[order], append=-np.inf))
    return confidence[order][last], values[order].cumsum(axis=0)[last]


def selective(rows: Sequence[Row]) -> Selective | None:
    """The risk-coverage curve of scored rows; None unless every answer has a confidence."""
    answered = [row for row in rows if row.verdict != "refusal"]
    if not answered or any(row.confidence is None for row in answered):
        return None
    wrong = [row.verdict == "wrong" for row in answered]
    _, sums = sweep(answered, np.stack([np.ones(len(wrong)), wrong], axis=1))
    coverage, risk = sums[:, 0] / len(rows), sums[:, 1] / sums[:, 0]
    kept = np.unique(np.linspace(0, len(risk) - 1, _POINTS).round().astype(int))
    return Selective(
        aurc=np.average(risk, weights=np.diff(coverage, prepend=0)),
        coverage_at_risk={str(limit): coverage[risk <= limit].max(initial=0) for limit in RISKS},
        curve=list(zip(coverage[kept], risk[kept], strict=True)),
    )


def calibration_curve(rows: Sequence[Row]) -> list[tuple[float, float]]:
    """(mean confidence, share correct) of the answers, in up to ten bins of about equal size.

    Empty unless every answer has a confidence from 0 to 1. Equal confidences share a bin.
    """
    answered = [row for row in rows if row.verdict != "refusal"]
    if not answered or any(row.confidence is None or not 0 <= row.confidence <= 1 for row in answered):
        return []
    confidence = np.array([row.confidence for row in answered], dtype=float)
    correct = np.array([row.verdict == "correct" for row in answered])
    count = min(_BINS, max(1, len(answered) // _LEAST_IN_A_BIN))
    bins = np.searchsorted(np.quantile(confidence, np.arange(1, count) / count), confidence)
    return [(float(confidence[bins == n].mean()), float(correct[bins == n].mean())) for n in np.unique(bins)]
