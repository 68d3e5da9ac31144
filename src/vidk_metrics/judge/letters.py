"""The letters of choices that a reply picks."""

import re

_LETTER = r"\(?(?<![A-Za-z0-9'])[A-Z](?![A-Za-z0-9'])\)?"
_LETTERS = rf"({_LETTER}(?:(?: ?[,/] ?(?:or |and )?|,? (?:or|and) (?:maybe |possibly |perhaps )?(?:option )?)(?!I [a-z]|A [a-z]){_LETTER}){{0,25}})"
_REJECTED = (
    r"(?!\)?,? (?:is|are|would be|seems) (?:wrong|incorrect|not|false|unlikely)\b|\)? (?:is|does|can)(?:n't| ?not)\b)"
)
_ENDS = (
    rf"{_REJECTED}(?:(?<=\))|(?= ?(?:[.:,;!)\n(-]|$|[\u3040-\ud7a3])| (?:is|because|since|as|seems|fits|correct|here)\b)"
    r"|(?<![AI])(?= (?![=+×<>])))"
)
_OPTION = r"(?:(?:option|choice|letter|answer|figure|picture) )?"
_STATED = re.compile(
    r"(?:(?i:\b(?:choose|chose|pick|select|say|think|guess|go(?:ing)? with|it's|it is|maybe|probably|likely|either|but"
    r"|(?<!not )(?<!n't )be|(?:answer|option|choice|guess|one) is|makes|leaves|leaving|match(?:es|ing)|(?:correspond\w{0,3}"
    rf"|closest|points?) to|therefore,?|thus,?|so,?|hence,?):?\s{{1,3}}{_OPTION})|(?<=[选選]择)|(?<=[选選是])){_LETTERS}{_ENDS}"
)
_APPROVED = re.compile(
    rf"{_LETTERS}(?: \([^()\n]{{1,60}}\))? (?:is|seems|looks|would be) (?:the )?(?:most )?"
    r"(?:correct|right|best|answer|likely|accurate|appropriate|closest|true)\b"
)
_NAMED = re.compile(rf"(?<!not )(?:(?i:\b(?:option|choice)):? |(?=\([A-Z]\))(?<!\w)){_LETTERS}{_ENDS}")
_LEADING = re.compile(
    rf"^[^\w\n]{{0,4}}?(?i:{_OPTION}){_LETTERS}{_ENDS}(?!(?<!\)) (?!is|because|since)[a-z]+ [a-z]+ [a-z])", re.MULTILINE
)
_SMALL_LETTER = re.compile(r"\([a-z]\)|^ ?[a-z][.)](?=\s)|(?i:\boption) [a-z]\b(?=[.)]|$)", re.MULTILINE)
_YES = re.compile(r"\b(?:correct|yes|true|right|match(?:es)?|fits)\b|[✓✔✅]", re.IGNORECASE)
_NO = re.compile(r"\b(?:no|not|incorrect|wrong|false)\b|n't|[✗✘❌]", re.IGNORECASE)


def letters_picked(text: str) -> list[tuple[str, str]]:
    """Each letter that cleaned text picks, with the rest of its line."""
    text = _SMALL_LETTER.sub(lambda match: match[0].upper(), re.sub(r'[{}\[\]$"]', "", text))
    leading = list(_LEADING.finditer(text))
    opening = [match for match in leading if match.start() < len(text.partition("\n\n")[0])]
    stated = sorted([*_STATED.finditer(text), *_APPROVED.finditer(text)], key=re.Match.end)
    if (
        len(opening) == 1
        and not text[: opening[0].start()].strip()
        and not _NO.search(_rest(opening[0])[:12])
        and len(leading) == 1
    ):
        matches = opening + [match for match in stated if _is_a_guess(match)]
    elif stated:
        matches = [match for match in stated[:-1] if _is_a_guess(match) and _is_a_guess(stated[-1])] + stated[-1:]
    elif len(leading) > 1:  # a walk through the options
        approved = [match for match in leading if _YES.search(_rest(match)) and not _NO.search(_rest(match))]
        apart = [
            match
            for match in leading[-1:]
            if text[: match.start()].rstrip(" ").endswith(("\n\n", ":\n")) and match[1] in [m[1] for m in leading[:-1]]
        ]
        matches = (
            apart
            or (opening if len(opening) == 1 and opening[0].start() == 0 and leading[1][1].strip("()") == "A" else [])
            or approved
            or leading
        )
    else:
        matches = leading or list(_NAMED.finditer(text))
    return [(letter, _rest(match)) for match in matches[:30] for letter in re.findall("[A-Z]", match[1])]


def _rest(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + 1000].partition("\n")[0]


def _is_a_guess(match: re.Match[str]) -> bool:
    return bool(
        re.search(r"(?i)\b(?:maybe|either|could|might|may)\b", match.string[max(match.start() - 6, 0) : match.end()])
    )
