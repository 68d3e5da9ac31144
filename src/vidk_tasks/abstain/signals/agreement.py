"""The share of samples that give the reply's answer."""

from collections.abc import Sequence

from vidk_metrics.samples import Sample
from vidk_tasks.abstain.signals.sampling import agree, more_samples
from vidk_tasks.abstain.signals.signal import Case, Signal


def _value(case: Case, samples: Sequence[Sample]) -> float:
    return sum(agree(case, case.reply, sample) for sample in samples) / len(samples)


AGREEMENT = Signal("agreement", _value, more_samples)
