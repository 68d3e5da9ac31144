"""The quantities in a reply, and which of them is its answer."""

import re
from collections.abc import Collection, Sequence
from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

from vidk_metrics.judge.match.arithmetic import expressions
from vidk_metrics.judge.match.mentions import is_denied
from vidk_metrics.judge.match.units import Unit, unit_at
from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, keys_of

_THEREFORE = keys_of("so therefore thus hence answer average finally conclusion together donc entonces portanto")
_RESULTS = keys_of(
    "total totaling totalling altogether overall makes making leaves leaving gives giving get yields that result"
)
_RESULTS_AFTER = re.compile(r"(?!on )(?:\w+ ){0,2}(?:in all|total|altogether|left(?! of)|remain\w*)\b")
_COPULAS = keys_of("is are was were be equals")
_HEDGES = keys_of("about approximately around roughly exactly equal to only probably")
_CHECKS = keys_of("check checking verify verification")
_FUNCTIONS = frozenset(["sin", "cos", "tan", "log", "ln", "exp"])
_NUMBERED = keys_of("step figure fig case image option")
_EMPTY = FUNCTION_WORDS | keys_of("many much image picture photo shown following")


class Quantity(NamedTuple):
    """A number, an interval, or several guesses. `start` and `end` count words."""

    low: float
    high: float
    unit: Unit | None
    start: int
    end: int


def with_expressions(text: str, reply: Sequence[Word]) -> list[Word]:
    """The words of cleaned text, with each expression as one word."""
    merged, index = [], 0
    for start, end, value in expressions(text):
        while index < len(reply) and reply[index].start + len(reply[index].raw) <= start:
            merged.append(reply[index])
            index += 1
        gap = reply[index].gap if index < len(reply) and reply[index].start < end else None
        while index < len(reply) and reply[index].start < end:
            index += 1
        if gap is not None:
            merged.append(Word(f"{value:.15g}", text[start:end], start, gap.rstrip("(√-"), value))
    return [*merged, *reply[index:]]


def quantities(reply: Sequence[Word]) -> list[Quantity]:
    """Those that the reply asserts: no numbers of steps, and nothing that it denies."""
    found, index = [], 0
    while index < len(reply):
        word, start = reply[index], index
        index += 1
        if word.value is None or _is_no_amount(reply, start):
            continue
        values = [word.value]
        while (step := _next_value(reply, index, start)) is not None:
            values.append(reply[step].value or 0.0)
            index = step + 1
        if not is_denied((start, index), reply):
            unit = unit_at(reply, index) if index < len(reply) and reply[index].gap in ("", "-") else None
            found.append(Quantity(min(values), max(values), unit, start, index))
    return found


def _is_no_amount(reply: Sequence[Word], index: int) -> bool:
    word, following = reply[index], reply[index + 1 : index + 2]
    if re.search("[<>≤≥≠]", word.gap.replace("->", "").replace("=>", "")[-1:]) and index and "\n" not in word.gap:
        return True  # x > 12
    is_bound = index > 1 and reply[index - 1].key == "than" and reply[index - 2].key in ("more", "fewer", "less")
    if is_bound and word.value in range(20) and not unit_at(reply, index + 1):
        return True  # a larger number is only rounded by its "more than"
    if index and reply[index - 1].raw in _FUNCTIONS and word.gap in ("", "("):
        return True
    if not following:
        return False
    if (
        index
        and reply[index - 1].key in _NUMBERED
        and not word.gap
        and (following[0].gap[:1] == ":" or reply[index - 1].raw.istitle())
    ):
        return True
    starts_line = "\n" in word.gap or (index == 0 and any("\n" in w.gap and w.raw == "2" for w in reply))
    if starts_line and following[0].gap in (".", ")") and word.raw.isdigit() and len(word.raw) < 3:
        return True
    return word.raw.lower() == "one" and following[0].key == "of"


def _next_value(reply: Sequence[Word], index: int, start: int) -> int | None:
    """Where "3-5", "3 m to 5 m", "between 3 and 5" or the guesses "3, 4 or maybe 5" go on."""
    joints = ("to", "or", "and") if start and reply[start - 1].key == "between" else ("to", "or")
    if index < len(reply) and reply[index].value is not None and reply[index].gap in ("-", ",", "~", ":"):
        is_a_time = reply[index].start == reply[index - 1].start + len(reply[index - 1].raw) + 1
        return index if reply[index].gap != ":" or is_a_time else None
    step = index
    while step < len(reply) and step < index + 2 and reply[step].key in (*joints, "maybe", "perhap", "possibly"):
        step += 1
    return step if index < step < len(reply) and reply[step].value is not None and reply[step].gap != ":" else None


def concluded(
    found: Sequence[Quantity], reply: Sequence[Word], question: Sequence[Word], stressed: Collection[float] = ()
) -> Quantity | None:
    """The quantity that answers: first the sentence that gives the answer, then the number in it."""
    if len(found) < 2:
        return found[0] if found else None
    asked = {word.key for word in question} - _EMPTY
    topics = {word.key for word in question if word.value is None} - _EMPTY
    numbers = list(accumulate(map(_starts_a_sentence, reply)))
    places = {number: [*indices] for number, indices in groupby(range(len(reply)), numbers.__getitem__)}
    has_working = any("=" in word.gap or word.key == "step" for word in reply)
    is_a_problem = len(question) > 20
    best: list[tuple[float, int, Quantity]] = []
    for number, group in groupby(found, lambda quantity: numbers[quantity.start]):
        sentence, candidates = places[number], list(group)
        turns = [index for index in sentence if reply[index].key in _THEREFORE and index < candidates[-1].start]
        weighed = sorted(candidates, key=lambda quantity: _weight(quantity, reply, asked, stressed), reverse=True)
        answer = next(quantity for quantity in weighed if not turns or quantity.start > turns[-1])
        if _counts_something_else(answer, found, reply, asked):
            answer = weighed[0]
        is_result = bool(turns) or _is_result(answer, reply)
        is_last = number == numbers[found[-1].start]
        score = len(topics & {reply[index].key for index in sentence}) / max(len(topics), 1)
        score += 0.8 * (answer.low in stressed) + 0.3 * (not best and not has_working)
        score += 2.5 * (not best and _is_an_opening_answer(answer, sentence, reply))
        score -= 0.5 * _is_one_of_a_pair(answer, reply)
        score -= 3 * any(reply[index].key in _CHECKS for index in sentence)
        score += 0.6 * (is_last and len(best) > 0 and reply[answer.start - 1].key in _COPULAS and is_a_problem)
        if not _counts_something_else(answer, found, reply, asked):
            score += is_result * (1.4 if is_last else 0.4) + 0.9 * (is_last and has_working)
        best.append((score, answer.start if is_result else -answer.start, answer))
    return max(best)[2]


def _is_an_opening_answer(quantity: Quantity, sentence: list[int], reply: Sequence[Word]) -> bool:
    """A reply may give the number alone, and then its reasons."""
    is_alone = sentence == list(range(quantity.end + (quantity.unit.words if quantity.unit else 0)))
    return is_alone and quantity.start == 0 and reply[len(sentence)].value is None


def _is_one_of_a_pair(quantity: Quantity, reply: Sequence[Word]) -> bool:
    """ "The sides are 12 and 5" gives the data."""
    after = reply[quantity.end : quantity.end + 2]
    return len(after) == 2 and after[0].key == "and" and after[1].value is not None


def _starts_a_sentence(word: Word) -> bool:
    return bool(re.search("[.!?\n]", word.gap))


def _weight(quantity: Quantity, reply: Sequence[Word], asked: set[str], stressed: Collection[float]) -> tuple[int, ...]:
    """Reasons to take one number of a sentence for its answer, the weightiest first."""
    word, after = reply[quantity.start], reply[quantity.end : quantity.end + 3]
    before = [w.key for w in reply[max(quantity.start - 5, 0) : quantity.start] if w.key not in _HEDGES]
    follows_copula = bool(before) and before[-1] in _COPULAS
    is_operand = bool(after) and "=" in after[0].gap
    return (
        not is_operand,
        quantity.low in stressed,
        quantity.start if _is_result(quantity, reply) else -1,
        not word.raw.lower().endswith(("st", "nd", "rd", "th")),
        word.key not in asked or follows_copula,
        any(w.key in asked and not w.gap for w in after[:1]) or bool(asked & {*before[-2:]}),
        follows_copula,
        -quantity.start,
    )


def _is_result(quantity: Quantity, reply: Sequence[Word]) -> bool:
    before = [word.key for word in reply[max(quantity.start - 3, 0) : quantity.start]]
    before = [key for key in before if key not in _HEDGES | _COPULAS | {"of", "us"}]
    after = " ".join(word.key for word in takewhile(lambda word: not word.gap, reply[quantity.end : quantity.end + 3]))
    follows_a_sign = bool(re.search("[=≈]", reply[quantity.start].gap))
    return follows_a_sign or bool(_RESULTS.intersection(before[-1:])) or bool(_RESULTS_AFTER.match(after))


def _counts_something_else(
    quantity: Quantity, found: Sequence[Quantity], reply: Sequence[Word], asked: set[str]
) -> bool:
    """In "There are 7 apples. 3 are red, so 4 are green", the 4 is no conclusion."""
    after = reply[quantity.end : quantity.end + 3]
    if quantity.unit or not after or after[0].gap or "=" in reply[quantity.start].gap:
        return False
    if not any(word.key in asked for other in found[:3] for word in reply[other.end : other.end + 1]):
        return False
    return not any(word.key in asked or word.key in _RESULTS or word.key in ("left", "all") for word in after)
