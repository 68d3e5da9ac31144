"""Dates in any covered language and in figures, spelt one way: 19 march 1932."""

import re
from functools import cache

from vidk_metrics.judge.text.phrases import LANGUAGES
from vidk_metrics.judge.text.words import MONTHS, without_accents

_DAY, _YEAR = r"([0-3]?\d)", r"(\d{4})"
_YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR}(?:([-/. ])(0?[1-9]|1[0-2])\2{_DAY}(?!\d)"
    rf"| ?[年년] ?(0?[1-9]|1[0-2]) ?[月월](?: ?{_DAY} ?[日일号])?"
    r"|-(0[1-9]|1[0-2])(?![-\d])(?<=\A.{7})\Z)"
)
_YEAR_LAST = re.compile(rf"\b{_DAY}([-./]) ?{_DAY}\2 ?{_YEAR}\b")
_NAMED = re.compile(rf"(?:\b{_DAY}(?:\.|er|º|o)? (?:de )?)?(?<![^\s(])([^\s\d.,(]{{3,12}})\.?,? (?:del? )?{_YEAR}\b")
_ENGLISH = "|".join([*MONTHS, *(month[:3] for month in MONTHS), "sept"])
_SPELT = re.compile(
    rf"(?:\b{_DAY}(?:st|nd|rd|th)?(?: of)? )?\b({_ENGLISH})\b\.?(?: (?:the )?{_DAY}(?:st|nd|rd"
    rf"|th)?\b)?(?:,? (?:of )?{_YEAR}\b)?",
    re.IGNORECASE,
)


@cache
def _month_names() -> dict[str, str]:
    from babel.dates import get_month_names  # loading the languages takes a moment

    return {
        without_accents(name).casefold(): MONTHS[number - 1]
        for language in LANGUAGES
        for context in ("format", "stand-alone")
        for number, name in get_month_names("wide", context, language).items()
    }


def spell_dates(text: str) -> str:
    """A date that could be read either way round is left alone, unless its dots say that the day is first."""
    if not re.search(r"\d{4}", text):
        return text
    return _NAMED.sub(_named, _YEAR_LAST.sub(_year_last, _YEAR_FIRST.sub(_year_first, text)))


def _year_first(match: re.Match[str]) -> str:
    month = MONTHS[int(match[3] or match[5] or match[7]) - 1]
    return f" {match[4] or match[6] or ''} {month} {match[1]} "


def _year_last(match: re.Match[str]) -> str:
    day, month = int(match[1]), int(match[3])
    if month > 12:
        day, month = month, day
    is_certain = day > 12 or day == month or match[2] == "."
    return f"{day} {MONTHS[month - 1]} {match[4]}" if is_certain and 0 < month <= 12 else match[0]


def _named(match: re.Match[str]) -> str:
    month = _month_names().get(match[2].casefold())
    return f"{match[1] or ''} {month} {match[3]}".strip() if month else match[0]


def contradicts(answer: str, text: str) -> bool:
    """Whether the answer is a date, and every date in the text differs from it in a part that both give."""
    wanted = _SPELT.fullmatch(answer.strip(" ."))
    if not wanted:
        return False
    found = [_parts(match) for match in _SPELT.finditer(text) if match[1] or match[3] or match[4]]
    return bool(found) and all(
        any(a and b and a != b for a, b in zip(_parts(wanted), parts, strict=True)) for parts in found
    )


def _parts(match: re.Match[str]) -> tuple[int, str, int]:
    return int(match[1] or match[3] or 0), match[2][:3].lower(), int(match[4] or 0)
