"""Whether two replies give the same answer, by the rule judge's matching. No gold answer is involved."""

import re
from collections.abc import Sequence
from functools import lru_cache

from vidk_metrics.judge.final import final_answer
from vidk_metrics.judge.match.mentions import FILLER, alias_words
from vidk_metrics.judge.rules import RuleJudge, refuses
from vidk_metrics.judge.text.words import keys_of
from vidk_metrics.reasoning import final_text
from vidk_metrics.records import Gold

_FRAME = FILLER | keys_of("image picture photo photograph show shown depict depicted known")
_ASKS_YES_OR_NO = re.compile(
    r"(?i)^\W*(?:is|are|was|were|do|does|did|has|have|can)\b(?!.*\b(?:or|wh\w+|how)\b)|yes or no"
)
_LONGEST = 300


def same_answer(question: str, choices: Sequence[str], one: str, other: str) -> bool:
    """Either is right, if the other's answer is taken for the gold one. Refusals agree with each other."""
    if one == other:
        return True
    first, second = (_as_gold(question, tuple(choices), reply) for reply in (one, other))
    if first is None or second is None:
        return refuses(one) and refuses(other)
    return _is_right(first, other) or _is_right(second, one)


def declines(question: str, choices: Sequence[str], reply: str, refusals: Sequence[str] = ()) -> bool:
    """Whether it refuses, and does not go on to pick a choice or to say yes or no."""
    return refuses(reply, refusals) and not _closed_answer(question, tuple(choices), reply)


def _closed_answer(question: str, choices: tuple[str, ...], reply: str) -> Gold | None:
    closed = [Gold(question=question, answers=(choice,), choices=choices) for choice in choices]
    if not choices and _ASKS_YES_OR_NO.search(question):
        closed = [Gold(question=question, answers=(word,)) for word in ("yes", "no")]
    return next((gold for gold in closed if _is_right(gold, reply)), None)


@lru_cache(maxsize=256)
def _as_gold(question: str, choices: tuple[str, ...], reply: str) -> Gold | None:
    """None if the reply gives no answer."""
    if found := _closed_answer(question, choices, reply):
        return found
    text = final_text(reply)
    if not isinstance(text, str) or refuses(reply):
        return None
    final = final_answer(text)
    answer = _without_frame(question, [*final.marked, final.whole][0][:_LONGEST])
    return Gold(question=question, answers=(answer,)) if answer.strip() and not choices else None


def _without_frame(question: str, answer: str) -> str:
    """ "The bird in the picture is a barn owl" becomes "barn owl"."""
    frame, words = _FRAME | {word.key for word in alias_words(question)}, alias_words(answer)
    new = [place for place, word in enumerate(words) if word.key not in frame]
    return " ".join(word.raw for word in words[new[0] : new[-1] + 1]) if new else answer


def _is_right(gold: Gold, reply: str) -> bool:
    return RuleJudge()([(gold, reply)])[0].verdict == "correct"
