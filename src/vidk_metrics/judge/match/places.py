"""Countries and states, which tell an address from a list of guesses."""

from collections.abc import Sequence
from functools import cache

from vidk_metrics.judge.text.words import Word, without_accents, words

_ALSO = ("USA", "US", "UK", "UAE", "England", "Scotland", "Wales", "Turkey", "Czech Republic", "Holland", "Korea")
_STATES = """Alabama,Alaska,Arizona,Arkansas,California,Colorado,Connecticut,DC,Delaware,Florida,Hawaii,Idaho,Illinois,
Indiana,Iowa,Kansas,Kentucky,Louisiana,Maine,Maryland,Massachusetts,Michigan,Minnesota,Mississippi,Missouri,Montana,
Nebraska,Nevada,New Hampshire,New Jersey,New Mexico,North Carolina,North Dakota,Ohio,Oklahoma,Oregon,
Pennsylvania,Rhode Island,South Carolina,South Dakota,Tennessee,Texas,Utah,Vermont,Virginia,West Virginia,
Wisconsin,Wyoming"""


@cache
def _countries() -> set[tuple[str, ...]]:
    from babel import Locale

    names = [name for code, name in Locale("en").territories.items() if code.isalpha()]
    return {tuple(word.key for word in words(without_accents(name))) for name in [*names, *_ALSO]}


def _is_country(name: Sequence[Word]) -> bool:
    return tuple(word.key for word in name) in _countries()


def _is_state(name: Sequence[Word]) -> bool:
    return " ".join(word.raw for word in name) in map(str.strip, _STATES.split(","))


def is_an_address(items: Sequence[Sequence[Word]]) -> bool:
    """ "Colosseum, Rome, Italy" narrows one answer down."""
    if not all(item[0].raw[0].isupper() for item in items) or any(map(_is_country, [items[0], *items[:-2]])):
        return False
    return _is_country(items[-1]) or (_is_state(items[-1]) and not _is_state(items[0]))


def are_rival_countries(items: Sequence[Sequence[Word]], question: Sequence[Word]) -> bool:
    """Two may be one answer, as in "Gibraltar, UK", unless a country is asked for."""
    asked = {word.raw.lower() for word in question}
    is_british = items[-1][-1].key in ("uk", "kingdom")
    is_enough = len(items) > 2 or ("country" in asked and not is_british)
    return is_enough and "countries" not in asked and all(map(_is_country, items))
