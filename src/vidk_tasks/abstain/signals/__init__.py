"""Confidence signals: a file for each."""

from collections.abc import Iterable

from vidk_metrics.errors import VidkError
from vidk_tasks.abstain.signals.agreement import AGREEMENT
from vidk_tasks.abstain.signals.combined import COMBINED
from vidk_tasks.abstain.signals.entropy import ENTROPY
from vidk_tasks.abstain.signals.hidden import HIDDEN
from vidk_tasks.abstain.signals.ptrue import PTRUE
from vidk_tasks.abstain.signals.tokens import TOKENS
from vidk_tasks.abstain.signals.verbal import VERBAL

SIGNALS = {signal.name: signal for signal in (TOKENS, ENTROPY, AGREEMENT, PTRUE, VERBAL, HIDDEN, COMBINED)}


def signal_names(typed: str | None, where: str) -> list[str]:
    """From a list with commas."""
    names = [name.strip().lower() for name in (typed or "").split(",") if name.strip()]
    if unknown := [name for name in names if name not in SIGNALS]:
        raise VidkError(f'{where}: "{unknown[0]}" is not a signal; use {", ".join(SIGNALS)}.')
    return list(dict.fromkeys(names))


def extra_requests(names: Iterable[str]) -> int:
    """For each question, beside the reply's own, where one request gives ten samples."""
    signals = [SIGNALS[name] for name in names]
    return len({signal.request for signal in signals} - {None}) + (HIDDEN in signals)
