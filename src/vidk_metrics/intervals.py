"""95% intervals that respect clusters."""

from collections.abc import Callable, Mapping

import numpy as np

from vidk_metrics.rates import Array

DRAWS = 4000
Interval = tuple[float, float]


def intervals(counts: Array, statistic: Callable[[Array], Mapping[str, Array]], seed: int = 0) -> dict[str, Interval]:
    """Intervals for the statistics of `counts[cluster, cell]`, by a Bayesian bootstrap over clusters.

    A plain bootstrap has no width at 0% or 100%. So one imagined cluster of average size joins each cell in
    turn, and the widest bounds are kept. For a proportion of independent rows this is exactly the
    Clopper-Pearson interval.
    """
    rng = np.random.default_rng(seed)
    # Equal clusters share one draw, as a sum of k exponentials is Gamma(k): fast, and blind to row order.
    kinds, repeats = np.unique(counts, axis=0, return_counts=True)
    draws = rng.standard_gamma(repeats, size=(DRAWS, len(kinds))) @ kinds
    imagined = rng.standard_exponential(size=(DRAWS, 1)) * counts.sum() / len(counts)
    cells = np.eye(counts.shape[1])[:, None, :]
    bounds = {}
    for name, values in statistic(draws + imagined * cells).items():
        low, high = np.quantile(values, [0.025, 0.975], axis=1)
        bounds[name] = (float(low.min()), float(high.max()))
    return bounds


def cluster_weights(clusters: list[str], draws: int, seed: int = 0) -> Array:
    """Bayesian bootstrap weights `[draw, row]`, for statistics that are not functions of counts."""
    names, index = np.unique(clusters, return_inverse=True)
    return np.random.default_rng(seed).standard_exponential(size=(draws, len(names)))[:, index]
