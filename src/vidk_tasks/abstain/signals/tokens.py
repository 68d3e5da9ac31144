"""The geometric mean of the probabilities of the reply's tokens."""

from collections.abc import Sequence
from math import exp

from vidk_metrics.samples import Sample
from vidk_tasks.abstain.signals.signal import Case, Signal


def _value(case: Case, _: Sequence[Sample]) -> float | None:
    if case.reply.logprob is None:
        return None if case.reply.text and case.reply.ending != "refusal" else 0.0
    return exp(min(case.reply.logprob, 0.0))


TOKENS = Signal("tokens", _value, needs="logprobs")
