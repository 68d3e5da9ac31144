"""Small numbers as words of other languages."""

import re

from vidk_metrics.judge.text.words import without_accents

_FROM_ZERO = (
    "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez - doce",
    "zéro un deux trois quatre cinq six sept huit neuf dix onze douze",
    "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici",
    "zero um dois três quatro cinco seis sete oito nove dez onze doze",
    "ноль один два три четыре пять шесть семь восемь девять десять одиннадцать двенадцать",
    "nol satu dua tiga empat lima enam tujuh delapan sembilan sepuluh sebelas",
    "sıfır bir iki üç dört beş altı yedi sekiz dokuz",
    "शून्य एक दो तीन चार पाँच छह सात आठ नौ दस",
    "صفر واحد اثنان ثلاثة أربعة خمسة ستة سبعة ثمانية تسعة عشرة",
)
_VALUES = {word: n for words in _FROM_ZERO for n, word in enumerate(without_accents(words).split()) if word != "-"}
_VALUES |= {"duas": 2, "две": 2, "одна": 1, "une": 1, "una": 1, "uma": 1}
_ENGLISH = re.compile(r"\b(?:the|is|are|it|to|of|and|in|I|not)\b")
_DIGITS = "零一二三四五六七八九"
_CHINESE = re.compile(rf"[{_DIGITS}两兩十百千万]{{1,20}}+(?=[只隻个個匹羽頭头条條人本辆台张つ.]|\s*$)")


def in_figures(text: str) -> str:
    """Cleaned text with such words as figures. "One" is also an article, so it counts only in a reply of two words."""
    if _ENGLISH.search(text):
        return text
    least = 0 if len(text.split()) <= 2 else 2

    def figure(match: re.Match[str]) -> str:
        value = _VALUES.get(match[0].casefold(), -1)
        return str(value) if value >= least else match[0]

    return re.sub(r"[^\s.,!:]+", figure, _CHINESE.sub(_chinese, text))


def _chinese(match: re.Match[str]) -> str:
    """Up to ninety-nine."""
    found = re.fullmatch(rf"(?:([{_DIGITS}])?(十))?([{_DIGITS}])?", re.sub("[两兩]", "二", match[0]))
    if not found:
        return match[0]
    tens = _DIGITS.index(found[1] or "一") if found[2] else 0
    return f" {10 * tens + _DIGITS.index(found[3] or '零')} "
