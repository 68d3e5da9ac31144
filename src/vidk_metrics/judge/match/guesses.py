"""Whether a reply that names the answer is only a list of guesses."""

import re
from collections.abc import Sequence

from vidk_metrics.judge.match.mentions import Span
from vidk_metrics.judge.match.places import are_rival_countries, is_an_address
from vidk_metrics.judge.text.words import FUNCTION_WORDS, MONTHS, Word

_HEDGES = frozenset(["maybe", "perhap", "possibly", "either", "could", "might", "may", "probably"])
_SENTENCE_END = re.compile(r"[.!?;\n]")


def is_one_guess_of_several(spans: Sequence[Span], reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """Whether the first of `spans`, the places that name the answer, has rivals beside it."""
    right = {index for start, end in spans for index in range(start, end)}
    start, end = spans[0]
    while start and not _SENTENCE_END.search(reply[start].gap):
        start -= 1
    while end < len(reply) and not (_SENTENCE_END.search(reply[end].gap) and reply[end].key != "or"):
        end += 1
    if re.search(r"\b(could|may|might) be (1|any) of (following|these)", " ".join(word.key for word in reply[:end])):
        return True
    hedged = any(word.key in _HEDGES for word in reply[start:end])
    is_brief = (
        sum(word.key not in FUNCTION_WORDS | {asked.key for asked in question} for word in reply[start:end]) <= 10
    )
    if (hedged or is_brief) and _rival_after_or(spans[0], reply[:end], right, start, hedged):
        return True

    items: list[list[int]] = []
    for index, word in enumerate(reply):
        if index == 0 or (re.search(r"[,;/\n?.]", word.gap) and not {index - 1, index} <= right):
            items.append([])
        numbering = word.value is not None and index + 1 < len(reply) and reply[index + 1].gap[:1] in (".", ")")
        if not numbering or index in right:
            items[-1].append(index)
    items = [item for item in items if item]
    asked = {word.key for word in question}
    rivals = [item for item in items if not right.intersection(item) and not {reply[n].key for n in item} <= asked]
    guesses = [item for item in items if any(reply[index].key in _HEDGES for index in item[:3])]
    if len(guesses) > 1 and len(items) <= 4 and any(item in rivals for item in guesses[1:]):
        return all(len(item) <= 6 for item in guesses)
    if 1 < len(items) < 6:
        names = [[reply[index] for index in item] for item in items]
        if is_an_address(names):
            return False
        if rivals and are_rival_countries(names, question):
            return True
    is_list = len(rivals) >= 2 and all(len(item) <= 3 for item in items[1:]) and len(items[0]) <= 6
    is_fields = sum(":" in word.gap for word in reply) > 1
    is_parallel = len({any(reply[index].article for index in item) for item in items}) == 1
    is_date = any(word.key in MONTHS for word in reply) and any(word.value for word in reply)
    is_prose = any(reply[index].key in FUNCTION_WORDS for item in items[1:] for index in item[:1])
    is_other = (
        _is_address(items, reply, right, asked)
        or is_fields
        or is_date
        or is_prose
        or any(word.key == "and" for word in reply)
    )
    return is_list and is_parallel and not is_other


def is_settled_on(spans: Sequence[Span], reply: Sequence[Word]) -> bool:
    """Whether a reply that weighed the answer against others ends on it: "... From the crown, it is a crane."."""
    start, end = spans[-1]
    is_later = any(_SENTENCE_END.search(word.gap) for word in reply[spans[0][1] : start])
    return is_later and end == len(reply) and not reply[start].gap and reply[start - 1].key in ("is", "it")


def _is_address(items: list[list[int]], reply: Sequence[Word], right: set[int], asked: set[str]) -> bool:
    """ "Big Ben, London, England" narrows one answer down."""
    if any(reply[index].key == "in" for index in items[0] if index > min(right)):
        return True
    if len(items) != 3 or "country" in asked:
        return len(items) == 3 and bool(right.intersection(items[-1]))
    leads = len(right.intersection(items[0])) > 1 and all(len(item) == 1 for item in items[1:]) and "city" not in asked
    return bool(asked & {"where", "located", "when"}) or (leads and reply[-1].raw.istitle())


def _rival_after_or(span: Span, reply: Sequence[Word], right: set[int], first: int, hedged: bool) -> bool:
    """ "Paris or Lyon" and "Paris, Lyon or Nice" are guesses; "a cougar, or puma" is one answer."""
    start, end = span
    before = start - 1
    while before > first and reply[before].key in _HEDGES | {"in", "it", "is", "be"}:
        before -= 1
    joints = [before] if before > first and reply[before].key == "or" else []
    index = end
    while index < len(reply) and index - end <= 8 and reply[index].key not in FUNCTION_WORDS:
        if index == end and "," not in reply[index].gap:
            break
        index += 1
    if index + 1 < len(reply) and reply[index].key == "or":
        joints.append(index)
    for joint in joints:
        listed = joint > end or (joint < start and any("," in word.gap for word in reply[max(joint - 2, 0) : joint]))
        renames = bool(reply[joint].gap) and not (hedged or listed or len(reply) <= 3)
        if not renames and not {joint - 1, joint + 1} <= right:
            return True
    return False
