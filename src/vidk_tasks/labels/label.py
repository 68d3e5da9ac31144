"""§3.1: a question is Known if the model, before alignment, answers it in at least τ of N samples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vidk_metrics.judge import Judge
from vidk_metrics.records import Gold, Judgement, Verdict
from vidk_metrics.samples import Sample


class Label(NamedTuple):
    known: bool | None
    """None if unscored samples leave it open."""
    mastery: float | None
    samples: Sequence[Sample] = ()
    verdicts: Sequence[Verdict] = ()

    def stored_samples(self) -> list[dict[str, Any]]:
        return [
            {"text": s.text, "logprob": s.logprob, "finished": s.finished, "verdict": verdict, "ending": s.ending}
            for s, verdict in zip(self.samples, self.verdicts, strict=True)
        ]


def label(samples: Sequence[Sample], verdicts: Sequence[Verdict], tau: float) -> Label:
    """A refusal is not correct. An unscored sample is never counted as wrong."""
    correct, open_ = verdicts.count("correct"), verdicts.count("unscored")
    at_least, at_most = correct / len(verdicts) >= tau, (correct + open_) / len(verdicts) >= tau
    if at_least != at_most:
        return Label(None, None, samples, verdicts)
    return Label(at_least, correct / (len(verdicts) - open_), samples, verdicts)


def judge_groups(judge: Judge, golds: Sequence[Gold], groups: Sequence[Sequence[Sample]]) -> list[list[Judgement]]:
    """Samples often repeat, and each distinct one is judged once."""
    distinct = {(n, s.text, s.ending): (golds[n], s) for n, group in enumerate(groups) for s in group}
    judged = dict(zip(distinct, judge(list(distinct.values())), strict=True))
    return [[judged[n, sample.text, sample.ending] for sample in group] for n, group in enumerate(groups)]
