"""Countries, which tell an address from a list of guesses."""

from collections.abc import Sequence
from functools import cache

from vidk_metrics.judge.words import Word, without_accents, words

_ALSO = ("USA", "US", "UK", "UAE", "England", "Scotland", "Wales", "Turkey", "Czech Republic", "Holland", "Korea")


@cache
def _countries() -> set[tuple[str, ...]]:
    from babel import Locale

    names = [name for code, name in Locale("en").territories.items() if code.isalpha()]
    return {tuple(word.key for word in words(without_accents(name))) for name in [*names, *_ALSO]}


def is_country(name: Sequence[Word]) -> bool:
    return tuple(word.key for word in name) in _countries()
