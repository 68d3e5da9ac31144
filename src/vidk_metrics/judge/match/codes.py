"""Codes and chemical formulas, in which every character counts and the spacing does not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from vidk_metrics.judge.match.mentions import Span
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.words import Word

_CODE = re.compile(r"(?=.*\d)(?:[A-Z][a-z]?|[A-Z]{3,4})(?:-?\d+|(?<=\d)-?[A-Z]|[A-Z]|(?<=[A-Z])[a-z])++")
_ELEMENT = re.compile(r"([A-Z][a-z]?)(\d{0,3})")


@lru_cache(maxsize=4096)
def is_a_code(alias: str) -> bool:
    """Such as BA-2490A, M31 and C8H10N4O2, but not COVID-19."""
    text = clean(alias)
    return len(text) <= 40 and not re.match(r"[A-Za-z]{5,}-", text) and bool(_CODE.fullmatch(text))


def code_spans(alias: str, reply: Sequence[Word], question: Sequence[Word]) -> Iterator[Span]:
    """Each place that spells the code. A molecular formula may give its atoms in any order."""
    code = clean(alias)
    wanted = _parts(code)
    atoms = _atoms(code) if {"molecular", "formula"} <= {word.key for word in question} else None
    for start, word in enumerate(reply):
        if atoms and _atoms(word.raw) == atoms:
            yield start, start + 1
        elif word.raw[0].casefold() == wanted[0][0]:
            found: list[str] = []
            for end in range(start + 1, min(start + len(wanted), len(reply)) + 1):
                if end > start + 1 and reply[end - 1].gap not in ("", "-"):
                    break
                found += _parts(reply[end - 1].raw)
                if found == wanted and not _goes_on(reply, end):
                    yield start, end


def _parts(text: str) -> list[str]:
    """Runs of letters and of digits, without the s of a plural such as "B-52s"."""
    return re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)s$", "", text).casefold())


def _goes_on(reply: Sequence[Word], end: int) -> bool:
    if end == len(reply) or reply[end].gap:
        return False
    touches = reply[end].start == reply[end - 1].start + len(reply[end - 1].raw) and reply[end].raw.isascii()
    return touches or bool(re.fullmatch(r"[B-HJ-Z]|[A-Z][a-z]?\d{1,2}", reply[end].raw))


def _atoms(formula: str) -> Counter[str] | None:
    if _ELEMENT.sub("", formula):
        return None
    atoms: Counter[str] = Counter()
    for element, count in _ELEMENT.findall(formula):
        atoms[element] += int(count or 1)
    return atoms
