"""Table 3: how readily the model would say "I don't know.", on Known and on Unknown questions."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vidk_metrics.rates import Array

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def forced_refusal(logprob: Array, is_known: NDArray[np.bool_], weights: Array) -> dict[str, Array]:
    """Table 3's figures for each row of `weights[draw, row]`. Perplexity is exp(-mean log-probability)."""
    known, unknown = weights * is_known, weights * ~is_known
    figures: dict[str, Array] = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        for name, group in (("known", known), ("unknown", unknown)):
            mean = group @ logprob / group.sum(axis=1)
            figures |= {f"refusal_logprob_{name}": mean, f"refusal_ppl_{name}": np.exp(-mean)}
        figures["refusal_auroc"] = _auroc(logprob, known, unknown)
    return figures


def _auroc(score: Array, negative: Array, positive: Array) -> Array:
    """The chance that a positive row outscores a negative one, ties counting half."""
    order = np.argsort(score)
    below = np.pad(negative[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    lower, upper = (np.searchsorted(score[order], score, side=side) for side in _SIDES)
    wins = (positive * (below[:, lower] + below[:, upper]) / 2).sum(axis=1)
    return wins / (positive.sum(axis=1) * negative.sum(axis=1))
