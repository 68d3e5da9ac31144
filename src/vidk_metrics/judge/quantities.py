"""Numeric answers, held against a `range` as InfoSeek does."""

import re
from collections.abc import Sequence

from vidk_metrics.judge.mentions import is_denied
from vidk_metrics.judge.words import FUNCTION_WORDS, Word

_MIN_OVERLAP = 0.5
_CONCLUDING = ("answer", "average")
_YEAR = re.compile(r"(in|of|since) (18|19|20)\d\d")
_UNITS = (
    {"millimeter": 1e-3, "centimeter": 1e-2, "meter": 1, "m": 1, "kilometer": 1e3}
    | {"inch": 0.0254, "foot": 0.3048, "mile": 1609.344, "mi": 1609.344},
    {"gram": 1, "g": 1, "kilogram": 1e3, "tonne": 1e6, "pound": 453.592, "ounce": 28.3495},
)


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
            before, after = [word.key for word in reply[max(start - 2, 0) : start]], reply[index : index + 3]
            factor = _factor(after, question)
            doubts = (  # reasons that this number is not the answer, the weightiest first
                not any(key in _CONCLUDING for key in before),
                word.key in asked,
                factor != 1 and (bool(factor) or not any(unit.key in asked for unit in after[:1])),
                not factor,
                bool(_YEAR.fullmatch(" ".join([*before[-1:], word.raw]))),
            )
            quantities.append((doubts, start, min(values) * (factor or 1), max(values) * (factor or 1)))
    if not quantities:
        return False
    *_, low, high = min(quantities)
    if bounds[0] <= low and high <= bounds[1]:
        return True
    overlap = min(high, bounds[1]) - max(low, bounds[0])
    return overlap / (max(high, bounds[1]) - min(low, bounds[0])) >= _MIN_OVERLAP


def is_count(count: float, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    if count == 0 and not any(word.value for word in reply) and any(word.key in ("no", "none") for word in reply):
        return True
    return in_range((count, count), reply, question)


def _factor(after: Sequence[Word], question: Sequence[Word]) -> float | None:
    """From the unit that follows a number to the one that the question asks for, if both are lengths or masses."""
    given = next((word.key for word in after if word.key != "square"), "")
    for sizes in _UNITS:
        if given in sizes and (wanted := [word.key for word in question if word.key in sizes]):
            return (sizes[given] / sizes[wanted[-1]]) ** (2 if any(word.key == "square" for word in question) else 1)
    return None


def _next_value(reply: Sequence[Word], index: int, start: int) -> int | None:
    """Where "3-5", "3 to 5", "between 3 and 5" or the guesses "3, 4 or 5" go on."""
    joints = ("to", "or", "and") if start and reply[start - 1].key == "between" else ("to", "or")
    if index < len(reply) and reply[index].value is not None and reply[index].gap in ("-", ",", "~"):
        return index
    if index + 1 < len(reply) and reply[index].key in joints and reply[index + 1].value is not None:
        return index + 1
    return None
