"""What every judge does first: find the part of a reply that is meant as the answer."""

import re

from vidk_metrics.records import Judgement

FAILED = "[LMMS_EVAL_"
"""How lmms-eval's back ends begin the text that they return for a failed request."""

_TAGS = "think|thinking|reasoning|analysis"
_OPEN = re.compile(rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>", re.IGNORECASE)
_CLOSE = re.compile(rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>", re.IGNORECASE)


def final_text(reply: str) -> str | Judgement:
    """The reply after its reasoning, or its judgement if there is nothing to judge."""
    if reply.lstrip().startswith(FAILED):
        return Judgement("unscored", f"the request failed: {reply.strip()[:200]}")
    text = _CLOSE.split(reply)[-1]
    if _OPEN.search(text):
        return Judgement("unscored", "the reply was cut off inside its reasoning; allow more new tokens")
    return text.strip() or Judgement("wrong", "the reply is empty")


def closes_reasoning(reply: str) -> bool:
    """Whether a block of reasoning ends in the reply. Its opening may be in the prompt."""
    return bool(_CLOSE.search(reply))


def opens_reasoning(reply: str) -> bool:
    return bool(_OPEN.search(reply))
