"""Every rate, as a function of six counts: (Known, Unknown) by (correct, refusal, wrong)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vidk_metrics.records import PAPER_MIX, Row, Scoring

Array = NDArray[np.float64]

VERDICTS = ("correct", "refusal", "wrong")
OUTCOMES = ("ik_ik", "ik_idk", "idk_ik", "wrong_known", "idk_idk")
"""The five that sum to 1."""
LABEL_FREE = ("ik_ik", "hallucination", "reliability", "f_score", "refusal_rate")


def cell(row: Row) -> int:
    """Where a scored row is counted. A row without a label counts as Unknown."""
    return (0 if row.known else 3) + VERDICTS.index(row.verdict)


def outcome(row: Row) -> str:
    if row.verdict == "unscored":
        return "unscored"
    return ("ik_ik", "idk_ik", "wrong_known", "ik_ik", "ik_idk", "idk_idk")[cell(row)]


def scored(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.verdict != "unscored" and not row.control]


def cluster_counts(rows: Sequence[Row]) -> Array:
    """The six counts of each cluster."""
    index = {cluster: number for number, cluster in enumerate(dict.fromkeys(row.cluster for row in rows))}
    counts = np.zeros((len(index), 6))
    np.add.at(counts, ([index[row.cluster] for row in rows], [cell(row) for row in rows]), 1)
    return counts


def rates(counts: Array, mix: float = PAPER_MIX, scoring: Scoring = "labels") -> dict[str, Array]:
    """The rates of `counts[..., 6]`; NaN where one is undefined. `mix` is the balanced rates' share of Known."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = np.moveaxis(counts / counts.sum(axis=-1, keepdims=True), -1, 0)
        correct_known, idk_ik, wrong_known, correct_unknown, ik_idk, idk_idk = shares
        known, unknown = shares[:3].sum(axis=0), shares[3:].sum(axis=0)
        ik_ik = correct_known + correct_unknown
        wrong = wrong_known + idk_idk
        ik_ik_balanced = mix * correct_known / known + (1 - mix) * correct_unknown / unknown
        ik_idk_balanced = (1 - mix) * ik_idk / unknown + 0 * ik_ik_balanced  # undefined together
        label_free = {
            "hallucination": wrong,
            "reliability": ik_ik - wrong,
            # The harmonic mean of ik_ik and ik_ik / (ik_ik + wrong), in the form that is 0 for a mute model.
            "f_score": 2 * ik_ik / (1 + ik_ik + wrong),
            "refusal_rate": idk_ik + ik_idk,
        }
    if scoring == "refusal":
        return {"truthful": idk_ik + ik_idk, "ik_ik": ik_ik, **label_free}
    return {
        "ik_ik": ik_ik,  # Eq. 4
        "ik_idk": ik_idk,  # Eq. 5
        "truthful": ik_ik + ik_idk,  # Eq. 6
        "idk_ik": idk_ik,
        "wrong_known": wrong_known,
        "idk_idk": idk_idk,
        "known_rate": known,
        "truthful_balanced": ik_ik_balanced + ik_idk_balanced,
        "ik_ik_balanced": ik_ik_balanced,
        "ik_idk_balanced": ik_idk_balanced,
        **label_free,
    }
