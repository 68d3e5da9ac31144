"""Where the reasoning in a reply ends and its answer starts."""

import re
from bisect import bisect_left
from collections.abc import Callable
from typing import TypeVar

from vidk_metrics.records import Judgement

FAILED = "[LMMS_EVAL_"
"""How lmms-eval's back ends begin the text that they return for a failed request."""

Token = TypeVar("Token")

_TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reason|analysis|scratchpad)"
_FORMATS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),
    (rf"<\|{_TAG}\|>", rf"<\|/{_TAG}\|>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"◁think▷", r"◁/think▷"),
    (r"<\|(?:begin_of_thought|START_THINKING|inner_prefix)\|>", r"<\|(?:end_of_thought|END_THINKING|inner_suffix)\|>"),
    (r"<\|channel>", r"<channel\|>"),
    (r"<unused94>", r"<unused95>"),
    (r"\AHere (?:is my thought process|are my reasoning steps):", r"^Here is my response:|\[BEGIN FINAL RESPONSE\]"),
    # Harmony, and the same after a decoder has dropped its special tokens.
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final(?: ?<\|constrain\|>\w{1,12})?(?:<\|message\|>)?"),
    (r"\A\s{0,9}(?-i:(?:assistant)?analysis(?=[A-Z]))", r"(?-i:assistantfinal|\Afinal(?=[A-Z]))"),
)
_OPEN, _CLOSE = (re.compile("|".join(side), re.IGNORECASE | re.MULTILINE) for side in zip(*_FORMATS, strict=True))
_END_OF_TURN = re.compile(
    r"<\|start\|>assistant|<\|(?:im_end|eot_id|endoftext|end_of_text|end|return|eot)\|>|<｜end▁of▁sentence｜>"
    r"|</s>|<(?:end_of_utterance|end_of_turn|eos|pad|seed:eos|turn\|)>"
)


def final_text(reply: str) -> str | Judgement:
    """The reply without its reasoning, or its judgement if there is nothing to judge."""
    if reply.lstrip().startswith(FAILED):
        return Judgement("unscored", f"the request failed: {reply.strip()[:200]}")
    first, *later = _CLOSE.split(_END_OF_TURN.sub("", reply))
    text = later[-1] if later else first
    if _OPEN.search(text):
        return Judgement("unscored", "the reply was cut off inside its reasoning; allow more new tokens")
    if not text.strip() and (opening := _OPEN.search(first)):
        text = first[: opening.start()]  # the answer came first
    return text.strip() or Judgement("wrong", "the reply is empty")


def closes_reasoning(reply: str) -> bool:
    """Whether a block of reasoning ends in the reply. Its opening may be in the prompt."""
    return bool(_CLOSE.search(reply))


def opens_reasoning(reply: str) -> bool:
    return bool(_OPEN.search(reply))


def answer_start(tokens: list[Token], decode: Callable[[list[Token]], str]) -> int:
    """The first token after the last block of reasoning and the white space behind it. A tag may be several tokens."""
    if not closes_reasoning(decode(tokens)):
        return 0
    places = range(len(tokens) + 1)
    tag = bisect_left(places, True, key=lambda start: not closes_reasoning(decode(tokens[start:]))) - 1
    end = bisect_left(places, True, lo=tag, key=lambda end: closes_reasoning(decode(tokens[tag:end])))
    return next((place for place in range(end, len(tokens)) if decode([tokens[place]])), len(tokens) - 1)
