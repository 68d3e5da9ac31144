"""Reply -> verdict."""

import os
from collections.abc import Sequence
from typing import Protocol

from vidk_metrics.judge.rules import RuleJudge
from vidk_metrics.records import Gold, Judgement


class Judge(Protocol):
    name: str
    """Recorded in runs. It changes whenever verdicts might, as runs with different judges are not compared."""

    def __call__(self, cases: Sequence[tuple[Gold, str]]) -> list[Judgement]:
        """One judgement for each (question, reply), in order."""


def load_judge(name: str | None = None) -> Judge:
    """`rules`, or the name of a model behind an OpenAI-compatible endpoint. The default is `VIDK_JUDGE`."""
    name = (name or os.environ.get("VIDK_JUDGE") or "rules").strip()
    if name.lower() in ("rule", "rules"):
        return RuleJudge()
    from vidk_metrics.judge.llm import LlmJudge  # the openai client takes a second to import

    return LlmJudge(name.removeprefix("openai:").removeprefix("llm:"))
