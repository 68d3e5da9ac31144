"""The default judge: no key, no model."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice

from vidk_metrics.judge import mentions
from vidk_metrics.judge.choices import picked
from vidk_metrics.judge.guesses import is_one_guess_of_several
from vidk_metrics.judge.quantities import in_range, is_count
from vidk_metrics.judge.reasoning import final_text
from vidk_metrics.judge.refusal import Refusal, find_refusals, is_refusal
from vidk_metrics.judge.words import Word, clean, words
from vidk_metrics.records import Gold, Judgement, Verdict

_MAX_MENTIONS = 50
"""Of one alias: keeps the time linear on a reply that loops."""


class RuleJudge:
    name = "rules-2"

    def __init__(self, refusals: Sequence[str] = ()) -> None:
        self.refusals = tuple(refusals)

    def __call__(self, cases: Sequence[tuple[Gold, str]]) -> list[Judgement]:
        texts = ((gold, final_text(reply)) for gold, reply in cases)
        return [
            text if isinstance(text, Judgement) else Judgement(_verdict(gold, text, self.refusals))
            for gold, text in texts
        ]


def refuses(reply: str, refusals: Sequence[str] = ()) -> bool:
    """Whether a text reads as a refusal, whatever the question."""
    text = clean(reply)
    return is_refusal(text, find_refusals(text, refusals))


def _verdict(gold: Gold, raw: str, own: Sequence[str]) -> Verdict:
    if not gold.choices and not gold.range and raw.casefold() in map(str.casefold, gold.answers):
        return "correct"
    text = clean(raw)
    reply = words(text)
    refusals = find_refusals(text, own)
    asserted = _outside(refusals, reply)
    if gold.choices:
        # Only a choice that is itself worded as a refusal can be picked inside one.
        looks_like_one = any(find_refusals(clean(choice)) for choice in gold.choices)
        picks = picked(gold.choices, text, reply if looks_like_one else asserted)
        if picks and not (len(picks) > 1 and is_refusal(text, refusals)):
            return "correct" if picks <= gold.correct_choices() else "wrong"
    elif _is_correct(gold, reply, asserted):
        return "correct"
    return "refusal" if is_refusal(text, refusals) else "wrong"


def _outside(refusals: list[Refusal], reply: list[Word]) -> list[Word]:
    edges = [edge for span in refusals for edge in span[:2]]
    return [word for word in reply if bisect_right(edges, word.start) % 2 == 0] if edges else reply


def _counts(gold: Gold) -> list[float]:
    """The gold numbers of a counting question, where a reply may hold many numbers and means one."""
    aliases = [mentions.alias_words(answer) for answer in gold.answers]
    counts = [alias[0].value for alias in aliases if len(alias) == 1 and alias[0].value is not None]
    return counts if "how many" in gold.question.lower() and len(counts) == len(aliases) else []


def _is_correct(gold: Gold, reply: list[Word], asserted: list[Word]) -> bool:
    question = mentions.alias_words(gold.question)
    if gold.range:
        return in_range(gold.range, asserted, question)
    if counts := _counts(gold):
        return any(is_count(count, asserted, question) for count in counts)
    if len(asserted) < len(reply):
        refusal_like = (alias for alias in gold.answers if find_refusals(clean(alias)))
        if any(any(mentions.exact(alias, reply)) for alias in refusal_like):
            return True
    spans = sorted(
        span
        for alias in mentions.variants(gold.answers)
        for span in list(islice(mentions.exact(alias, asserted), _MAX_MENTIONS))
        or islice(mentions.loose(alias, asserted, question), _MAX_MENTIONS)
        if not mentions.is_denied(span, asserted, question) and not mentions.echoes(span, asserted, question)
    )
    return bool(spans) and not is_one_guess_of_several(spans, asserted, question)
