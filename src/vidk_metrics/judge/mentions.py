"""Where a reply names an answer, and whether it stands behind it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from vidk_metrics.judge.words import FUNCTION_WORDS, MONTHS, Word, clean, words

Span = tuple[int, int]
"""From the first word to just past the last."""

_FILLER = FUNCTION_WORDS | {
    "answer",
    "think",
    "believe",
    "really",
    "actually",
    "called",
    "like",
    "look",
    "appear",
    "seem",
    "是",
}
_NEGATIONS = frozenset(
    [
        "not",
        "isnt",
        "arent",
        "wasnt",
        "werent",
        "dont",
        "doesnt",
        "cannot",
        "cant",
        "neither",
        "nor",
        "unlike",
        "unlikely",
        "不",
    ]
)
_CONTRASTS = (("rather", "than"), ("instead", "of"), ("confused", "with"), ("mistaken", "for"))
_QUALIFIERS = frozenset(["North", "South", "East", "West", "New", "Latin"])
_RETRACTION = re.compile(
    r"is (wrong|incorrect)|(is not|isnt) (correct|right|answer|it)\b|but (it|this)( is)? actually|no (it|this)\b"
)
_WHO = frozenset(["who", "whom", "whose"])


@lru_cache(maxsize=4096)
def alias_words(alias: str) -> list[Word]:
    return words(clean(alias))


def variants(answers: Sequence[str]) -> list[str]:
    """Each answer, also without its aside in brackets, and each side of one written as "X or Y"."""
    short = [re.sub(r"\s+\([^()]*\)|^\([^()]*\)\s+", "", answer) for answer in answers]
    sides = [side for answer in short for side in re.split(r" (?:or|OR) ", answer) if len(side) > 3]
    return [alias for alias in dict.fromkeys([*answers, *short, *sides]) if alias_words(alias)]


def exact(alias: str, reply: Sequence[Word]) -> Iterator[Span]:
    """Each place where the alias stands on word boundaries, however it is spaced or hyphenated."""
    wanted = alias_words(alias)
    target = _joined(wanted)
    for start, word in enumerate(reply):
        if not target.startswith(word.key if word.value is None else f"<{word.key}>"):
            continue
        for end in range(start + 1, min(start + len(wanted) + 2, len(reply)) + 1):
            found = reply[start:end]
            respaced = len(found) != len(wanted)
            if _joined(found) == target and not (respaced and len(target) < 6 and found[0].raw.islower()):
                if not _is_another_word(alias, wanted, reply, start, end):
                    yield start, end
                break


def _joined(found: Sequence[Word]) -> str:
    return "".join(word.key if word.value is None else f"<{word.key}>" for word in found)


def _is_another_word(alias: str, wanted: Sequence[Word], reply: Sequence[Word], start: int, end: int) -> bool:
    """ "tell us" is not the US, "Rio de Janeiro" not Germany, and "New Mexico" not Mexico."""
    if start and not reply[start].gap and reply[start - 1].raw in _QUALIFIERS and wanted[0].raw.istitle():
        return True
    if len(wanted) > 1 or end - start > 1:
        return False
    name, word = wanted[0], reply[start]
    if name.key == "yes":
        return end < len(reply) and reply[end].key in ("and", "or") and not reply[end].gap
    if name.key == "no" and not name.raw.isupper():
        return end < len(reply) and not reply[end].gap and reply[end].key not in ("it", "this", "there", "i")
    if name.value is not None or not name.raw.isascii():
        return word.raw.lower() == "one" and end < len(reply) and reply[end].key == "of"
    if name.key in FUNCTION_WORDS:
        return len(reply) > 1 and not (word.raw.isupper() and len(word.raw) > 1 and not _shouts(reply))
    if name.raw.isupper() and len(name.raw) <= 3:
        as_written = word.raw.isupper()
    else:
        as_written = word.raw[0].isupper() or not (alias.startswith("the ") and name.raw.istitle())
    return not as_written and any(other.key not in _FILLER for other in [*reply[:start], *reply[end:]])


def _shouts(reply: Sequence[Word]) -> bool:
    return all(word.raw.isupper() for word in reply)


def loose(alias: str, reply: Sequence[Word], question: Sequence[Word]) -> Iterator[Span]:
    """Each place that gives a longer alias in other words: reordered, or short of what it can spare."""
    wanted = [word for word in alias_words(alias) if word.key not in FUNCTION_WORDS]
    asked = {word.key for word in question}
    keys = {word.key for word in wanted}
    needed = keys - asked
    if len(alias_words(alias)) < 2 or not needed or not any(word.raw.isascii() for word in wanted):
        return
    numbers = {word.key for word in wanted if word.value is not None or word.key in MONTHS} & needed
    places = [index for index, word in enumerate(reply) if word.key in needed]
    for first, start in enumerate(places):
        near = [index for index in places[first : first + 2 * len(keys)] if index <= start + 2 * len(keys)]
        found, end = {reply[index].key for index in near}, near[-1] + 1
        if (numbers or not asked & _WHO) and _is_replaced(wanted, reply, near, keys | asked):
            continue
        if found == needed:
            if asked & _WHO or not _is_split_by_a_name(wanted, reply[start:end]):
                yield start, end
        elif "year" in asked and any(re.fullmatch(r"\d{4}", key) for key in found & numbers):
            yield start, end
        elif not numbers <= found:
            continue
        elif numbers and len(needed - numbers) <= 1:
            if not _has_other_unit(reply, end, keys | asked):
                yield start, end
        elif _is_same_name(wanted, reply, start, end, found, asked):
            yield start, end
        elif len(found) >= 2 and len(found) >= 0.6 * len(needed) and not _names_another(reply, start, end, keys):
            yield start, end


def _is_split_by_a_name(wanted: Sequence[Word], found: Sequence[Word]) -> bool:
    """ "Tower Bridge in London" is not the Tower of London."""
    keys = {word.key for word in wanted} | FUNCTION_WORDS
    is_name = all(word.raw.istitle() for word in wanted)
    return is_name and any(
        a.key not in keys and a.raw.istitle() and not a.gap and b.key == "in" for a, b in pairwise(found)
    )


def _is_replaced(wanted: Sequence[Word], reply: Sequence[Word], near: list[int], expected: set[str]) -> bool:
    """Whether another word stands where a short name's missing word would: "Oslo Opera House"."""
    places = {reply[index].key: index for index in near}
    for left, right in pairwise(wanted if len(wanted) <= 3 else ()):
        for kept, lost, step in ((left, right, 1), (right, left, -1)):
            if kept.key in places and lost.key not in places and 0 <= (at := places[kept.key] + step) < len(reply):
                other, joined = reply[at], reply[max(at, at - step)].gap in ("", "-")
                alike = other.raw[0].isupper() or lost.raw.islower() or wanted[-1].raw.islower()
                if joined and alike and other.key not in expected | _FILLER and other.key[:3] != lost.key[:3]:
                    return True
    return False


def _has_other_unit(reply: Sequence[Word], end: int, expected: set[str]) -> bool:
    return end < len(reply) and not reply[end].gap and reply[end].key not in expected | FUNCTION_WORDS


def _is_same_name(
    wanted: Sequence[Word], reply: Sequence[Word], start: int, end: int, found: set[str], asked: set[str]
) -> bool:
    """A person may go by the surname, alone or after a short form of the first name."""
    if not asked & _WHO or wanted[-1].key not in found or len(wanted) > 4:
        return False
    if not all(word.raw[0].isupper() for word in wanted):
        return False
    before = reply[start - 1] if start and not reply[start].gap else None
    return (
        wanted[0].key in found or before is None or not before.raw[0].isupper() or before.key[:3] == wanted[0].key[:3]
    )


def _names_another(reply: Sequence[Word], start: int, end: int, keys: set[str]) -> bool:
    """Whether another name takes the place of what is left out: "Great Wall of India"."""
    after = [word for word in reply[end : end + 2] if word.key != "of"][:1]
    return any(word.raw.istitle() and not word.gap and word.key not in keys for word in after)


def echoes(span: Span, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """Whether the words merely repeat the question's, together with a neighbour."""
    asked = f" {' '.join(word.key for word in question)} "
    start, end = span
    for low, high, neighbour, gap in ((start - 1, end, start - 1, start), (start, end + 1, end, end)):
        if 0 <= neighbour < len(reply) and not reply[gap].gap and reply[neighbour].key not in FUNCTION_WORDS:
            phrase = " ".join(word.key for word in reply[low:high])
            if f" {phrase} " in asked and " or " not in asked:
                return True
    return False


def is_denied(span: Span, reply: Sequence[Word], question: Sequence[Word] = ()) -> bool:
    """ "It is not Paris", "Lyon rather than Paris", "Paris is wrong"."""
    start, end = span
    after = " ".join(word.key for word in reply[end : end + 4])
    if _RETRACTION.match(after):
        return True
    for index in range(start - 1, max(start - 7, -1), -1):
        if reply[index + 1].gap.strip("\"'-"):
            break
        key = reply[index].key
        if key in _NEGATIONS or (key, reply[index + 1].key) in _CONTRASTS:
            return True
        if key == "no" and index == start - 1:
            return True
        is_subject = reply[index + 1].key == "is" and any(word.key == key for word in question)
        if key in ("but", "and") or not (key in _FILLER or is_subject or reply[index + 1].key == "or"):
            break
    return False
