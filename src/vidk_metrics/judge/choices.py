"""Which of the choices a reply picks, by letter or by text."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from vidk_metrics.judge.mentions import exact, is_denied
from vidk_metrics.judge.words import Word, clean

_LETTER = r"\(?[A-Z]\b\)?"
_LETTERS = rf"({_LETTER}(?:(?:\s?[,/]\s?(?:or |and )?| or | and ){_LETTER})*)"
_ENDS = r"(?=[ \t]*(?:[.:,)\n(-]|$)|(?<=\))| (?:is(?! (?:wrong|incorrect|not)\b)|because|since)\b)"
_STATED = re.compile(
    r"(?i:\b(?:answer|option|choice|guess)(?: is| would be)?:?(?: option| probably| likely)?"
    r"|\b(?:choose|pick|say|think|go with|it's|it is|maybe|probably|either|but|(?<!not )(?<!n't )be)|答案[:是])"
    r"(?:\s+|(?<=[:是]))" + _LETTERS + _ENDS
)
_LEADING = re.compile(rf"(?:^\W{{0,3}}?|(?<=\. )(?=[A-Z] is (?:correct|right)\b)){_LETTERS}{_ENDS}", re.MULTILINE)
_WRAPPING = re.compile(r'[{}\[\]$"]')
_OWN_LETTER = re.compile(r"^\(?([A-Z])[.):] +(?=\S)")
_SMALL_LETTER = re.compile(
    r"\([a-z]\)|^[a-z][.)](?=\s)|(?i:\b(?:answer|option)(?: is)?:?) [a-z]\b(?=[.)]|$)", re.MULTILINE
)
_FINAL = re.compile(r"(?i:\banswer(?: is|:))")


def picked(choices: Sequence[str], text: str, reply: Sequence[Word]) -> set[int]:
    """The indices of the choices that the reply stands behind; more than one is a list of guesses."""
    letters = ascii_uppercase[: len(choices)]
    if [match[1] for match in map(_OWN_LETTER.match, choices) if match] == list(letters):
        choices = [_OWN_LETTER.sub("", choice) for choice in choices]
    same = {index for index, choice in enumerate(choices) if clean(choice).strip(" .") == text.strip(" .\n")}
    text = _WRAPPING.sub("", text)
    if len(alone := text.strip(" .\n():").upper()) == 1 and alone in letters:  # even if the choices are letters too
        return {letters.index(alone)}
    if same:
        return same
    text = _SMALL_LETTER.sub(lambda match: match[0].upper(), text)
    stated = list(_STATED.finditer(text))
    final = [match for match in stated if _FINAL.match(match[0])][-1:]
    found = set()
    for match in final or [*_LEADING.finditer(text.partition("\n\n")[0])] or [*_LEADING.finditer(text)] or stated:
        found |= {letters.index(letter) for letter in re.findall("[A-Z]", match[1]) if letter in letters}
        label = text[match.end() : match.end() + 1000].partition("\n")[0].strip(" .:)-").casefold()
        named = {index for index, choice in enumerate(choices) if clean(choice).strip(" .").casefold() == label}
        found |= set() if named & found else named  # "A. <the text of B>" picks both
    return found or _by_text(choices, reply)


def _by_text(choices: Sequence[str], reply: Sequence[Word]) -> set[int]:
    spans = {
        span: {index for index, other in enumerate(choices) if other == choice}
        for choice in choices
        for span in list(exact(choice, reply))[:20]
    }
    return {
        index
        for span, indices in spans.items()
        for index in indices
        if not is_denied(span, reply)
        and not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in spans)
    }
