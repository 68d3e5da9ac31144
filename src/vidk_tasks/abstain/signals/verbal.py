"""The model states its confidence. One that states none gets a half."""

import re
from collections.abc import Sequence

from vidk_metrics.reasoning import final_text
from vidk_metrics.samples import Sample
from vidk_tasks.abstain.signals.signal import Case, Signal, about_the_reply
from vidk_tasks.engines.cached.store import Request

_ASKED = "How likely is the proposed answer to be correct? Reply with one number from 0 to 100."
_NUMBER = r"(?<![\w.,])(\d{1,3}(?:[.,]\d+)?)(?![.,]?\d)"
_SCALE = re.compile(r"\b0 ?(?:to|-|–|and) ?100\b")
_BEST_FIRST = [re.compile(pattern) for pattern in (rf"{_NUMBER} ?(?:%|percent|/ ?100|out of 100)", _NUMBER)]


def _request(case: Case) -> Request:
    return about_the_reply(case, _ASKED)


def _value(_: Case, samples: Sequence[Sample]) -> float:
    text = final_text(samples[0].text)
    for pattern in _BEST_FIRST if isinstance(text, str) else ():
        if found := pattern.search(_SCALE.sub("", str(text))):
            number = float(found[1].replace(",", "."))
            is_fraction = pattern is _BEST_FIRST[-1] and number <= 1 and not found[1].isdigit()
            return number if is_fraction else number / 100 if number <= 100 else 0.5
    return 0.5


VERBAL = Signal("verbal", _value, _request)
