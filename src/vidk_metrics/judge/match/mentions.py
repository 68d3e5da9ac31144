"""Where a reply names an answer, and whether it stands behind it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.words import FOREIGN_NEGATIONS, FUNCTION_WORDS, Word, keys_of, words

Span = tuple[int, int]
"""From the first word to just past the last."""

FILLER = FUNCTION_WORDS | keys_of("answer think believe really actually called like look appear seem 是")
_NEGATIONS = keys_of(
    f"not isnt arent wasnt werent dont doesnt cannot cant neither nor unlike unlikely {FOREIGN_NEGATIONS}"
)
_CONTRASTS = (
    ("rather", "than"),
    ("instead", "of"),
    ("confused", "with"),
    ("mistaken", "for"),
    ("ruled", "out"),
    ("rule", "out"),
)
_RETRACTION = re.compile(
    r"is (wrong|incorrect)|(is not|isnt) (correct|right|answer|it)\b|but (it|this)( is)? actually|no (it|this)\b"
)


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
                if not _is_another_word(alias, wanted, reply, start, end) and _signs(found) == _signs(wanted):
                    yield start, end
                break


def _joined(found: Sequence[Word]) -> str:
    return "".join(word.key if word.value is None else f"<{word.key}>" for word in found)


def _signs(found: Sequence[Word]) -> list[str]:
    """So that x < 3 is not x > 3."""
    return re.findall("[<>≤≥≠±^]", "".join(word.gap for word in found[1:]))


def _is_another_word(alias: str, wanted: Sequence[Word], reply: Sequence[Word], start: int, end: int) -> bool:
    """ "tell us" is not the US, and "Rio de Janeiro" not Germany."""
    if len(wanted) > 1 or end - start > 1:
        return False
    name, word = wanted[0], reply[start]
    if name.key == "yes":
        return end < len(reply) and reply[end].key in ("and", "or") and not reply[end].gap
    if name.key == "no" and not name.raw.isupper():
        return end < len(reply) and not reply[end].gap and reply[end].key not in ("it", "this", "there", "i")
    if name.raw.startswith("00"):
        return word.raw != name.raw
    if name.value is not None or not name.raw.isascii():
        return word.raw.lower() == "one" and end < len(reply) and reply[end].key == "of"
    if name.key in FUNCTION_WORDS:
        return len(reply) > 1 and not (word.raw.isupper() and len(word.raw) > 1 and not _shouts(reply))
    if name.raw.isupper() and len(name.raw) <= 3:
        as_written = word.raw.isupper()
    else:
        as_written = word.raw[0].isupper() or not (alias.startswith("the ") and name.raw.istitle())
    return not as_written and any(other.key not in FILLER for other in [*reply[:start], *reply[end:]])


def _shouts(reply: Sequence[Word]) -> bool:
    return all(word.raw.isupper() for word in reply)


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
        if index == 0 and key == "isnt" and reply[1].key in ("it", "this", "that"):
            return False  # "Isn't that Paris?"
        if key in _NEGATIONS or (key, reply[index + 1].key) in _CONTRASTS:
            return True
        is_dropped = key == "considered" and after.startswith("but") and reply[index - 1].key == "i"
        if index == start - 1 and (key == "no" or is_dropped):
            return True
        is_subject = reply[index + 1].key == "is" and any(word.key == key for word in question)
        if key in ("but", "and") or not (key in FILLER or is_subject or reply[index + 1].key == "or"):
            break
    return False
