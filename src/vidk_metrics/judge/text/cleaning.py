"""One spelling for what people and models write in many."""

import re

from vidk_metrics.judge.text.dates import spell_dates
from vidk_metrics.judge.text.notation import plain
from vidk_metrics.judge.text.words import without_accents

_PLAIN = str.maketrans(
    {"’": "'", "´": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "−": "-", "‐": "-", "—": " - ", "_": " "}
    | {"。": ". ", "।": ". ", "۔": ". ", "،": ",", "؟": "?", "、": ", ", "，": ", ", "！": "! ", "？": "? "}
)
_NOISE = re.compile(
    r"[\u200b\ufe0f*`#]|\]\([^)\s]{0,500}\)|\[\d{1,2}\](?<=.\[\d\])|</?\w{1,12}>"
    r"|<\|\w{1,30}\|>|~~[^~\n]{1,200}~~|(?<= ) +"
)
_INITIALS = re.compile(r"\b(?:[A-Za-z]\.){2,}(?:[A-Z]\b)?|\b[A-Z]\.[A-Z]\b|\b(?:St|Mt|Dr|Mr|Mrs|Jr|Sr)\.")
_FOOTNOTE = re.compile(r"(?<=[^\W\d]{3}|\d{3})[¹²³⁴-⁹⁰]+|(?<=[a-z]{3})(?<!\b[a-z]{3})\d{1,2}\b")
_RUN_TOGETHER = re.compile(r"\b([a-z]{2,})(?=[A-Z][a-z]|\d)")


def clean(text: str) -> str:
    """Drop accents, markup and footnote marks, and spell numbers, initials and dates one way."""
    text = _FOOTNOTE.sub(lambda mark: f" {mark[0]}" if mark[0].isascii() else "", plain(text))
    text = _NOISE.sub("", without_accents(_RUN_TOGETHER.sub(r"\1 ", text).translate(_PLAIN)))
    return spell_dates(_INITIALS.sub(lambda match: match[0].replace(".", ""), text)).strip()
