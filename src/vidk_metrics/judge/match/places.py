"""Countries and states, which tell an address from a list of guesses."""

import re
from collections.abc import Sequence
from functools import cache

from vidk_metrics.judge.text.words import Word, keys_of, without_accents, words

_ALSO = ("USA", "US", "UK", "UAE", "England", "Scotland", "Wales", "Turkey", "Czech Republic", "Holland", "Korea")
_LONGER = ("Northern Ireland", "Democratic Republic of the Congo", "DR Congo")
_GENERIC = keys_of("island republic city territory kingdom united of")
_STATES = """Alabama,Alaska,Arizona,Arkansas,California,Colorado,Connecticut,DC,Delaware,Florida,Hawaii,Idaho,Illinois,
Indiana,Iowa,Kansas,Kentucky,Louisiana,Maine,Maryland,Massachusetts,Michigan,Minnesota,Mississippi,Missouri,Montana,
Nebraska,Nevada,New Hampshire,New Jersey,New Mexico,New York,North Carolina,North Dakota,Ohio,Oklahoma,Oregon,
Pennsylvania,Rhode Island,South Carolina,South Dakota,Tennessee,Texas,Utah,Vermont,Virginia,West Virginia,
Wisconsin,Wyoming"""


@cache
def _countries() -> set[tuple[str, ...]]:
    from babel import Locale

    names = [name for code, name in Locale("en").territories.items() if code.isalpha()]
    return {tuple(word.key for word in words(without_accents(name))) for name in [*names, *_ALSO]}


@cache
def _longer_names() -> set[tuple[str, ...]]:
    """ "Trinidad and Tobago" is left out, since it does name Trinidad."""
    others = {tuple(word.key for word in words(name)) for name in [*_STATES.split(","), *_LONGER]}
    return {name for name in _countries() | others if len(name) > 1 and not {"and", "sar", "burma"} & set(name)}


def is_in_a_longer_place(span: tuple[int, int], reply: Sequence[Word]) -> bool:
    """Equatorial Guinea is not Guinea, but the Marshall Islands are the Marshalls."""
    start, end = span
    return any(
        not {word.key for word in [*reply[low:start], *reply[end:high]]} <= _GENERIC
        and all(word.gap in ("", "-") for word in reply[low + 1 : high])
        and tuple(word.key for word in reply[low:high]) in _longer_names()
        for low in range(max(start - 3, 0), start + 1)
        for high in range(end, min(end + 2, len(reply)) + 1)
    )


def _is_country(name: Sequence[Word]) -> bool:
    return tuple(word.key for word in name) in _countries()


def _is_state(name: Sequence[Word]) -> bool:
    return " ".join(word.raw for word in name) in map(str.strip, _STATES.split(","))


def is_an_address(items: Sequence[Sequence[Word]]) -> bool:
    """ "Colosseum, Rome, Italy" narrows one answer down."""
    if len(items[-1]) == 1 and re.fullmatch(r"[A-Z]{2}", items[-1][0].raw) and not items[0][0].raw.isupper():
        return len(items) > 2  # New York, NY
    if not all(item[0].raw[0].isupper() for item in items) or any(map(_is_country, [items[0], *items[:-2]])):
        return False
    if _is_state(items[-1]):
        # New York and Washington are cities too, and may end a list of them.
        return not _is_state(items[0]) and (items[-1][-1].key not in ("york", "washington") or len(items[0]) > 1)
    return _is_country(items[-1])


def are_rival_countries(items: Sequence[Sequence[Word]], question: Sequence[Word]) -> bool:
    """Two may be one answer, as in "Gibraltar, UK", unless a country is asked for."""
    asked = {word.raw.lower() for word in question}
    is_british = items[-1][-1].key in ("uk", "kingdom")
    is_enough = len(items) > 2 or ("country" in asked and not is_british)
    return is_enough and "countries" not in asked and all(map(_is_country, items))
