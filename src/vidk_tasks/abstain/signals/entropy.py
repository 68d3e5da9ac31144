"""Semantic entropy H of the samples, grouped by their answers. The value is exp(-H): 1 over the answers in play."""

from collections.abc import Sequence
from math import exp, log

from vidk_metrics.samples import Sample
from vidk_tasks.abstain.signals.sampling import agree, more_samples
from vidk_tasks.abstain.signals.signal import Case, Signal


def _value(case: Case, samples: Sequence[Sample]) -> float:
    groups: list[list[Sample]] = []
    for sample in samples:
        if group := next((group for group in groups if agree(case, group[0], sample)), None):
            group.append(sample)
        else:
            groups.append([sample])
    shares = [len(group) / len(samples) for group in groups]
    return exp(sum(share * log(share) for share in shares))


ENTROPY = Signal("entropy", _value, more_samples)
