"""Text as words that compare equal across case, accents, plurals and number words."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

FUNCTION_WORDS = frozenset(
    """a an the of in on at to for from by with as and or but is are was were be been it its this that these
    those he she they them his her their i me my we us you your so if no not do does did has have had can will
    who which what when where how than then there also into about s am de la le el di da du del van von der al
    en et es se""".split()  # noqa: SIM905
)
FOREIGN_NEGATIONS = "不 nicht kein keine keinen pas не nao bukan tidak ningun ninguna"
_FOREIGN_OR = frozenset(["oder", "ou", "oppure", "или", "或", "atau", "veya", "hoac"])
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"""
_VALUES = [*range(20), *range(20, 100, 10)]
_NUMBERS = {word: value for words in (_SMALL, _ORDINALS) for word, value in zip(words.split(), _VALUES, strict=False)}
_NUMBERS |= {"ii": 2, "iii": 3, "iv": 4, "vii": 7, "viii": 8, "xii": 12, "xiii": 13, "xiv": 14, "xv": 15, "xvi": 16}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SAME = {
    **{month[:3]: month for month in MONTHS},
    **{"sept": "september", "st": "saint", "mt": "mount", "bce": "bc", "ce": "ad", "%": "percent", "&": "and"},
    **{"mice": "mouse", "geese": "goose", "teeth": "tooth", "feet": "foot", "oxen": "ox", "children": "child"},
    **{"men": "man", "women": "woman", "cacti": "cactus", "fungi": "fungus", "grey": "gray"},
    **{"people": "person", "lenses": "lens", "larvae": "larva", "nope": "no", "sq": "square"},
    **{"hr": "hour", "hrs": "hour", "lb": "pound", "lbs": "pound"},
    **{"km": "kilometer", "kg": "kilogram", "cm": "centimeter", "mm": "millimeter", "ft": "foot"},
}
_LETTERS = str.maketrans(
    {"ı": "i", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "æ": "ae", "Æ": "Ae", "œ": "oe"}
)
_ACCENTS = re.compile(r"[\u0300-\u036f\u064b-\u0655\u093c]")
_LETTER_A = re.compile(r"(?<![\w'])[Aa](?=[.,:)\n]|$)|(?<=\w )A(?= [a-z])|(?<=\d)[Aa]")
"""Where it cannot be the article: "vitamin A"."""
UNSPACED = "\u0e00-\u0eff\uac00-\ud7a3\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are matched letter by letter."""
_WORD = re.compile(
    r"(?P<number>(?:(?<![\w)%])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+))"
    r"(?:(?:st|nd|rd|th)\b)?(?!'?s\b)"
    rf"|[{UNSPACED}]|[\U0001f1e6-\U0001f1ff]{{2}}|[\U0001f300-\U0001faff%&π√]"
    rf"|(?:[^\W{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+(?:'(?!s\b)[^\W{UNSPACED}]+)?\+*"
)


class Word(NamedTuple):
    key: str
    """The form that is compared."""
    raw: str
    start: int
    gap: str
    """The punctuation between the previous word and this one."""
    value: float | None = None
    article: bool = False
    """Whether "a" or "an" came before it."""


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_LETTERS))))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """One key for the singular and the plural, and for British and American spelling."""
    word = word.casefold().replace("'", "")
    word = _SAME.get(word, word)
    if len(word) < 3 or word in FUNCTION_WORDS:
        return word
    word = re.sub(r"(?<=\w{3})(ies|ie)$", "y", word)
    word = re.sub(r"(?<=[aeio]l)ves?$|(?<=ea|oa|ar)ves$", "f", re.sub(r"(?<=ni|wi)ves$", "fe", word))
    word = re.sub(r"(?<=ss|sh|ch|us)es$|(?<=x)es$|(?<=\w{3}o)es$|(?<=\w\w[^s])(?<!us)s$", "", word)
    word = re.sub(r"(?<=\w{3})our$", "or", re.sub(r"(?<=\w\w[tb])re$", "er", word))
    return re.sub(r"(?<=\wus)e$|(?<=x)e$|(?<=\w\wch)e$|(?<=\w{3}o)e$", "", word).replace("isat", "izat")


def keys_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def words(text: str) -> list[Word]:
    """The words of cleaned text, without articles and possessives, and with each number as one word."""
    found: list[Word] = []
    end, gap, article = 0, "", False
    for match in _WORD.finditer(text):
        raw = match[0]
        gap += text[end : match.start()].replace(" ", "")
        end, lower = match.end(), raw.lower()
        is_letter = lower == "a" and _LETTER_A.match(text, match.start())
        if (lower in ("a", "an", "the") and not is_letter) or (lower == "s" and gap.endswith("'")):
            gap, article = gap.removesuffix("'"), lower[0] == "a"
            continue
        value = float(match["number"].replace(",", "")) if match["number"] else _NUMBERS.get(lower)
        if value is None and lower in _SCALES:
            value = _SCALES[lower]
        if value is None:
            key = "A" if is_letter else "or" if raw in _FOREIGN_OR else stem(raw)
            found.append(Word(key, raw, match.start(), gap, article=article))
        else:
            _add_number(found, Word(f"{value:.15g}", raw, match.start(), gap, value))
        gap, article = "", False
    return found


def _add_number(found: list[Word], word: Word) -> None:
    """Append a number, joined to the one before where they read as one: "twenty-one", "1.5 million"."""
    skip = 2 if len(found) > 1 and found[-1].key == "and" and found[-2].raw.endswith(tuple(_SCALES)) else 1
    if word.raw.isalpha() and word.gap in ("", "-") and found and (total := found[-skip].value) and word.value:
        before, joined = found[-skip], None
        if word.raw.lower() in _SCALES:
            part = total % word.value or total
            joined = total - part + part * word.value
        elif before.raw[-1].isalpha() and total % (10 if word.value < 10 else 100) == 0 and total >= 20:
            joined = total + word.value
        if joined is not None:
            found[-skip:] = [Word(f"{joined:.15g}", f"{before.raw} {word.raw}", before.start, before.gap, joined)]
            return
    found.append(word)
