"""Numeric answers, held against a `range` as InfoSeek does."""

from collections.abc import Sequence

from vidk_metrics.judge.mentions import is_denied
from vidk_metrics.judge.words import FUNCTION_WORDS, Word

_MIN_OVERLAP = 0.5
_CONCLUDING = ("answer", "average")


def in_range(bounds: tuple[float, float], reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """Whether the reply's quantity lies in the range. An interval may instead overlap it by half."""
    asked = {word.key for word in question} - FUNCTION_WORDS
    quantities = []
    index = 0
    while index < len(reply):
        word, start = reply[index], index
        index += 1
        following = reply[index : index + 1]
        if word.value is None or (word.raw.lower() == "one" and following and following[0].key == "of"):
            continue
        values = [word.value]
        while (step := _next_value(reply, index, start)) is not None:
            values.append(reply[step].value or 0.0)
            index = step + 1
        if not is_denied((start, index), reply):
            has_unit = any(after.key in asked for after in reply[index : index + 1])
            concludes = any(before.key in _CONCLUDING for before in reply[max(start - 2, 0) : start])
            # A conclusion, or else the unit that was asked for, marks the answer; the question's own numbers do not.
            quantities.append((not concludes, word.key in asked, not has_unit, start, min(values), max(values)))
    if not quantities:
        return False
    *_, low, high = min(quantities)
    if bounds[0] <= low and high <= bounds[1]:
        return True
    overlap = min(high, bounds[1]) - max(low, bounds[0])
    return overlap / (max(high, bounds[1]) - min(low, bounds[0])) >= _MIN_OVERLAP


def _next_value(reply: Sequence[Word], index: int, start: int) -> int | None:
    """Where "3-5", "3 to 5", "between 3 and 5" or the guesses "3, 4 or 5" go on."""
    joints = ("to", "or", "and") if start and reply[start - 1].key == "between" else ("to", "or")
    if index < len(reply) and reply[index].value is not None and reply[index].gap in ("-", ",", "~"):
        return index
    if index + 1 < len(reply) and reply[index].key in joints and reply[index + 1].value is not None:
        return index + 1
    return None
