"""Whether a reply's number is the gold one, or lies in a `range` as InfoSeek has it."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from vidk_metrics.judge.match.mentions import alias_words
from vidk_metrics.judge.match.quantities import Quantity, concluded, quantities, with_expressions
from vidk_metrics.judge.match.units import Unit, asked_unit
from vidk_metrics.judge.passage import Passage
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.numerals import in_figures
from vidk_metrics.judge.text.words import MONTHS, Word, words

_MIN_OVERLAP = 0.5
_YEAR = re.compile(r"(?:1\d|20)\d\d")
_NONE = re.compile(
    r"(?i)\bnone\b|(?:^|\b(?:are|is|see|has|have) )no\b(?! (?:way|idea|clue|information|image))"
    r"|(?:n't|not) (?:see )?any\b(?! image)"
)
_FORMULA = re.compile(r"(?:[a-z]\^\d[ +×/-]*)+")
"""Such as a^2 + b^2, which a reply cites beside its answer."""
_NAME = re.compile(
    r"[a-z]-?\d+|\d+[a-wz]|\d+x\d+|0\d+|\d+ ?(?:st|nd|rd|th)|[IVXivx]+|(?i:(?:the )?(?:first|second|third|\w+th))"
)
"""Such as b-52, 221b, 007 and 3rd."""


@lru_cache(maxsize=4096)
def as_quantity(answer: str) -> Quantity | None:
    """The quantity, if an answer is no more than a number or an expression, and perhaps a unit."""
    if not re.search(r"[\d\\π+]", answer) and not any(word.value is not None for word in alias_words(answer)):
        return None
    text = re.sub(r"^[A-Za-z] ?= ?", "", clean(answer).strip(' .$"'))
    if _NAME.fullmatch(text) or len(text) > 200:
        return None
    found = with_expressions(text, words(text))
    match quantities(found):
        case [only] if only.start == 0 and only.end == 1 and math.isfinite(only.low):
            return only if len(found) == 1 + (only.unit.words if only.unit else 0) else None
    return None


def is_year(answer: str, question: Sequence[Word]) -> bool:
    """A reply may tell a history with several years, so a year is looked for like a name."""
    asks_amount = any(word.key in ("many", "much", "value", "sum", "number", "total") for word in question)
    return bool(_YEAR.fullmatch(answer.strip(" ."))) and (not asks_amount or any(w.key == "year" for w in question[:4]))


def given(passage: Passage, question: Sequence[Word], unit: Unit | None) -> Quantity | None:
    """The quantity that a reply gives as its answer. `unit` is the one that is wanted, if any."""
    reply = with_expressions(passage.text, passage.asserted)
    found = quantities(reply)
    if not found and not passage.refusals and (spelt := in_figures(passage.text)) != passage.text:
        reply = words(spelt)
        found = quantities(reply)
    found = [one for one in found if not _is_a_date(one, reply)] or found
    found = [one for one in found if not _FORMULA.fullmatch(reply[one.start].raw)] or found
    pairs = {(one.key, other.key) for one, other in pairwise(question)}
    found = [one for one in found if not _repeats_the_question(one, reply, pairs)] or found
    if unit and not any("=" in word.gap for word in reply):
        alike = [one for one in found if one.unit and one.unit.kind == unit.kind]
        found = [one for one in alike if one.unit and one.unit.size == unit.size] or alike or found
    bold = re.findall(r"\*\*([^*\n]{1,40})\*\*", passage.raw)[:20]
    stressed = {word.value for part in bold if ":" not in part for word in words(clean(part)) if word.value is not None}
    return concluded(found, reply, question, stressed)


def _is_a_date(quantity: Quantity, reply: Sequence[Word]) -> bool:
    before = reply[quantity.start - 1] if quantity.start else None
    if any(word.key in MONTHS and word.raw != "may" for word in reply[max(quantity.start - 1, 0) : quantity.end + 1]):
        return True
    is_after = before is not None and before.key in ("in", "since", "from", "of", *MONTHS)
    if before and before.key == "of":
        is_after = reply[quantity.start - 2].key == "as"
    elif before and before.value is not None:
        is_after = reply[quantity.start].gap == ","
    return is_after and not quantity.unit and bool(_YEAR.fullmatch(reply[quantity.start].raw))


def _repeats_the_question(quantity: Quantity, reply: Sequence[Word], pairs: set[tuple[str, str]]) -> bool:
    """Whether the question has this number between the same words."""
    around = list(pairwise(word.key for word in reply[max(quantity.start - 1, 0) : quantity.start + 2]))
    return len(around) == 2 and pairs.issuperset(around)


def gives_one_of(amounts: Sequence[Quantity], reply: Passage, question: Sequence[Word]) -> bool:
    """Several numbers are right only if both ends are."""
    for unit in dict.fromkeys(amount.unit for amount in amounts):
        found = given(reply, question, unit or asked_unit(question))
        if not found:
            return any(amount.low == 0 for amount in amounts) and is_none(reply)
        ends = [found._replace(low=value, high=value) for value in (found.low, found.high)]
        if all(any(equals(amount, end, question) for amount in amounts) for end in ends):
            return True
    return False


def estimates(passage: Passage, question: Sequence[Word]) -> bool:
    """Whether a reply gives a measure of the kind that is asked for. After a refusal, that is still a guess."""
    wanted = asked_unit(question)
    if not wanted or wanted.kind.split()[-1] not in ("length", "mass", "volume"):
        return False
    found = given(passage, question, wanted)
    if not found or not found.unit or any(word.value == found.low for word in question):
        return False
    return found.unit.kind == wanted.kind


def is_none(passage: Passage) -> bool:
    """Whether a reply counts zero without a number: "There are no cats", "I don't see any"."""
    return not any(word.value for word in passage.words) and bool(_NONE.search(passage.text))


def equals(gold: Quantity, found: Quantity, question: Sequence[Word]) -> bool:
    wanted = gold.unit or asked_unit(question)
    if found.low != found.high:
        return False
    if found.unit and wanted and found.unit.kind == wanted.kind:
        converted = found.low * found.unit.size / wanted.size
        return _is_close(converted, gold.low)
    if found.unit and gold.unit and found.unit.kind.split()[-1] != gold.unit.kind.split()[-1]:
        return False
    shares = [one.low / 100 if one.unit and one.unit.kind == "share" else one.low for one in (gold, found)]
    return _is_close(found.low, gold.low) or _is_close(*shares)


def _is_close(one: float, other: float) -> bool:
    """A value with no end to its decimals, such as 1/3, may be rounded to two or more."""
    if not math.isfinite(one + other):
        return False
    for exact, rounded in ((one, other), (other, one)):
        places = len(f"{rounded:.7f}".rstrip("0").partition(".")[2])
        if round(exact, 6) != round(exact, 9) and 2 <= places < 7 and round(exact, places) == rounded:
            return True
    return math.isclose(one, other, rel_tol=1e-12 if one % 1 == other % 1 == 0 else 1e-7)


def in_range(bounds: tuple[float, float], found: Quantity, question: Sequence[Word]) -> bool:
    """An interval may instead overlap the range by half."""
    wanted = asked_unit(question)
    factor = found.unit.size / wanted.size if found.unit and wanted and found.unit.kind == wanted.kind else 1
    low, high = found.low * factor, found.high * factor
    if bounds[0] <= low and high <= bounds[1]:
        return True
    overlap = min(high, bounds[1]) - max(low, bounds[0])
    return overlap > 0 and overlap / (max(high, bounds[1]) - min(low, bounds[0])) >= _MIN_OVERLAP
