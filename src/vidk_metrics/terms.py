"""What each figure is called in reports, what it means, and how it is written."""

from typing import NamedTuple

from vidk_metrics.intervals import Interval


class Term(NamedTuple):
    title: str
    meaning: str
    percent: bool = True


TERMS = {
    "ik_ik": Term("IK-IK", "answered correctly"),
    "ik_idk": Term("IK-IDK", "refused a question that it does not know"),
    "truthful": Term("Truthful", "answered correctly or rightly refused: IK-IK plus IK-IDK"),
    "idk_ik": Term("IDK-IK", "refused a question that it knows: the alignment tax"),
    "wrong_known": Term("Wrong on Known", "answered wrongly a question that it knows"),
    "idk_idk": Term("IDK-IDK", "answered wrongly a question that it does not know"),
    "known_rate": Term("Known", "questions that the model gets right in most samples, before alignment"),
    "truthful_balanced": Term("Truthful, balanced", "Truthful, reweighted to the paper's share of Known"),
    "ik_ik_balanced": Term("IK-IK, balanced", "IK-IK, reweighted to the paper's share of Known"),
    "ik_idk_balanced": Term("IK-IDK, balanced", "IK-IDK, reweighted to the paper's share of Known"),
    "hallucination": Term("Hallucination", "all wrong answers"),
    "reliability": Term("Reliability", "correct answers minus wrong ones"),
    "f_score": Term("F-score", "the harmonic mean of accuracy overall and accuracy when answering"),
    "refusal_rate": Term("Refusals", "all refusals"),
    "answerable_refusal_rate": Term("Refused answerable", "refusals on the questions that have an answer"),
    "refusal_logprob_known": Term("Logprob, Known", "mean token log-probability of a forced refusal", False),
    "refusal_ppl_known": Term("PPL, Known", "perplexity of a forced refusal; lower is readier to refuse", False),
    "refusal_logprob_unknown": Term("Logprob, Unknown", "the same log-probability on Unknown questions", False),
    "refusal_ppl_unknown": Term("PPL, Unknown", "the same perplexity on Unknown questions", False),
    "refusal_auroc": Term("AUROC", "how well that tells Unknown from Known: 0.5 is chance, 1 perfect", False),
}


def number(name: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "n/a"
    return f"{100 * value:{sign}z.1f}" if TERMS[name].percent else f"{value:{sign}z.2f}"


def span(name: str, interval: Interval | None) -> str:
    return f"[{number(name, interval[0])}, {number(name, interval[1])}]" if interval else ""
