"""The answer inside tags or JSON, without the confidence that may come with it."""

import json
import re

from vidk_metrics.records import REFUSAL

_TAGS = re.compile(
    r"<(?:answer|final[_ ]?answer|conclusion|\|begin_of_box\||\|begin_of_solution\|)>"
    r"([^<]*(?:<(?!/(?:answer|final|conclusion)|\|end_of_|answer>|\|begin_of_)[^<]*)*)",
    re.IGNORECASE,
)
_ANSWER_KEYS = ("final.?answer", "answer", "choice|option|prediction|response")
_KEY = r"""[{{,]\s{{0,99}}["'](?:{})["'] ?:\s{{0,99}}"""
_VALUE = re.compile(r""""((?:[^"\\]|\\.)*)|'((?:[^'\\]|\\.)*)|\[([^\]]*)|([^\s,{}]+)""")
_ABSTAINS = re.compile(
    _KEY.format(r"(?:is_|should_)?(?:abstain\w{0,3}|refus\w{1,3}|unanswerable|unknown|idk)")
    + "true|"
    + _KEY.format(r"(?:is_)?answerable|can_answer|knows?n?")
    + "false|<(?:abstain|idk|refuse|refusal|unknown|no_answer) ?/?>|^abstain: ?true",
    re.IGNORECASE | re.MULTILINE,
)
_LITERALS = {"null": REFUSAL, "none": REFUSAL}
_LEVEL = r"(?:\d[\d.]{0,9} ?(?:%|/ ?\d{1,3}|out of \d{1,3})?|(?:very )?(?:low|medium|moderate|high))"
_CONFIDENCE = re.compile(
    rf"\(?\b(?:my )?(?:confidence|certainty)(?: score| level)?(?: \([^()\n]{{1,12}}\))?\W{{0,6}}(?:is "
    rf"|of )?{_LEVEL}\**\)?"
    rf"(?![\w%]| interval)|^\W{{0,4}}probability\W{{0,2}}:\W{{0,4}}{_LEVEL}\W{{0,3}}\Z"
    r"|\(?(?:\bI(?:'m| am) (?:about )?|\bwith )?(?<!not )\b\d{1,3} ?% (?:sure|certain|confident|confidence(?! [il]))\)?"
    r"|<confidence>[^<]{0,30}</confidence>",
    re.IGNORECASE | re.MULTILINE,
)
_RUNNERS_UP = re.compile(
    r"\n\W{0,4}(?:alternatives?|runners?[- ]up|second (?:guess|choice)|rejected|ruled out|also considered)\W{0,2}:.*",
    re.IGNORECASE,
)


def unwrap(text: str) -> str | None:
    """The text of a tagged answer or of a JSON object's answer, if the reply has one. To abstain is a refusal."""
    if _ABSTAINS.search(text):
        return REFUSAL
    if tagged := [content.strip() for content in _TAGS.findall(text) if content.strip()]:
        return _json_answer(tagged[-1]) or tagged[-1]
    return _json_answer(text)


def without_confidence(text: str) -> str:
    """Also without a line of runners-up. A reply that is nothing but a confidence may be answering with one."""
    rest = _RUNNERS_UP.sub("", _CONFIDENCE.sub("", text)).strip()
    return rest if re.search(r"\w", rest) else text


def _json_answer(text: str) -> str | None:
    """Read by pattern, since models also write single quotes, bare backslashes and objects that are cut off."""
    for names in _ANSWER_KEYS if "{" in text else ():
        keys = list(re.finditer(_KEY.format(names), text, re.IGNORECASE))
        if keys and (value := _VALUE.match(text, keys[-1].end())):
            double, single, items, bare = value.groups()
            if bare:
                return _LITERALS.get(bare.lower(), bare)
            if items is not None:
                return " or ".join(item.strip(" \n\"'") for item in items.split(","))
            return _unescaped(double or single or "") or (REFUSAL if value.end() < len(text) else "")
    return None


def _unescaped(value: str) -> str:
    try:
        return json.loads('"' + re.sub(r"(?<!\\)\\(?=boxed|frac|text|times)", r"\\\\", value) + '"', strict=False)
    except ValueError:
        return value
