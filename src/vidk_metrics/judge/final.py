"""The final answer of a reply, which outranks the working before it."""

import re
from typing import NamedTuple

from vidk_metrics.judge.structured import unwrap, without_confidence
from vidk_metrics.judge.text.phrases import in_any_language
from vidk_metrics.judge.text.words import without_accents

_ENDS = 5000
"""Of a longer reply, this many characters at each end are read."""
_MAX_MARKS = 4

_NEXT_TURN = re.compile(r"(?<=[^\s:!])\s{0,9}\n(?:Question|Q|User|USER|Human): ")
_RETRACTION = re.compile(
    r"(?:(?<=[.!?,;…—-] )|(?<=[\n—]))\W{0,3}(?:(?:(?:oh|but|hmm|wait|no|sorry|oops|actually),? ){0,3}"
    r"(?:I take (?:that|it) back|scratch that|correction(?=:)|my mistake|I was wrong|I meant|I made a mistake"
    r"|(?<=\.\.\. )(?:no,|actually\b(?= \S+\Z))|(?:on|after) recounting|counting again"
    r"|let me correct (?:that|myself)|no,? wait|wait\W{1,3}no\b|wait,? that(?:'s| is) (?:wrong|not right|incorrect))"
    r"|(?:but )?(?:wait|actually|on (?:second thoughts?|reflection|closer \w+)|looking (?:again|more closely))"
    r"(?:,? (?:no|though|actually))?(?=\W{1,3}(?:I (?:think|believe) )?(?:it|this|that|there)(?:'s| is| are| looks)"
    r"(?! (?:not|also|very|quite)\b)))\W{0,5}(?=\w)",
    re.IGNORECASE,
)
_REJECTED_GUESS = re.compile(r"\A(?:[^.?!\n]{1,40}\? No[.,!] (?=\w))+")
_FIRST_IMPRESSION = re.compile(
    r"\b(?:at first|initially|I thought|my first (?:thought|guess)"
    r"|similar to|resembles|(?:looks?|seems?) like)\b[^.\n]{1,80}?[,.] (?:but"
    r"|however),? "
    r"(?=(?:it|this)(?:'s| is) (?:actually |really |in fact )?"
    r"(?:an? (?!bit|little)|(?:the )?(?-i:[A-Z]))[\w-]{1,30}"
    r"(?: (?!photo|image|picture|one|guess)[\w-]{1,30})?(?:[.!]|\Z))",
    re.IGNORECASE,
)
_BOX = re.compile(r"\\(?:boxed|fbox) ?\{")
_BETWEEN_RIVALS = re.compile(r"[\s$\\()\[\],]{0,20}(?:\\text\{ ?)?(?:or|and|,)[\s$\\()\[\]}]{0,20}")
_LABEL = re.compile(
    r"(?<!short )\b(?:answer|final (?:choice|result|response)|correct (?:option|choice))[*_ ]{0,3}:"
    r"|\b(?:conclusion[*_ ]{0,3}:|I(?:'ll| will)? (?:choose|go with))(?=[*_ ]{0,4}\S{1,30}(?: \S{1,30}){0,3}\Z)"
    r"|\bfinal answer(?: is\b|\W{0,3}$)|(?<=\n)\W{0,4}response[*_ ]{0,3}:|^#{1,4} answer$|^#### (?=-?\d[\d,.]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_STATEMENT = re.compile(
    r"(?<!this )(?<!that )(?<!your )\b(?:answer(?: to (?:the|this|your) (?:question|problem))?"
    r"|(?:correct|best|right) (?:option|choice))"
    r"(?: is| (?:would|should|must|will) be)\b(?! (?:not|based|because|correct|in|that|(?-i:[a-z]{4,20}(?:ed|ful))"
    r"|clear|obvious|simple|complex|subjective|accurate|right|the same|consistent|an estimate|only|up to)\b)",
    re.IGNORECASE,
)
_FOREIGN_LABEL = re.compile(in_any_language("answer"), re.IGNORECASE)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|what|which|not|cannot|unable|sure|no)\b[^.,;:\n]*$|n't[^.,;:\n]*$", re.IGNORECASE
)
_CONCLUSION = re.compile(
    r"(?:(?<=[.!?,] )|(?<=\n))(?:therefore|thus|hence|so|in conclusion),? (?=(?:I (?:think|believe) )?"
    r"(?:it|this|the (?:bird|animal|plant)|this \w+)(?:'s| is| must be) (?:\w+ly |most likely )?(?:an? |the "
    r"|(?-i:[A-Z])))",
    re.IGNORECASE,
)
_ANSWERS_FIRST = re.compile(
    r"[^.\n]*(?:(?:\bis|'s|\bshows|\bdepicts) (?:an? |the |[A-Z*])|\.?\Z)|\S+(?: \S+){0,2}[.\n]"
)
"""Then a later "so it is ..." only adds to the answer."""
_PARAGRAPH = re.compile(r"[\s:*_]*((?:\$\$|\\\[)\s*)?((?:.|\n(?=[-*•] |\d[.)] |or\b)|(?<=:)\n+)*)")
_SHORT_SENTENCE = re.compile(r"(?:[^\s.]+ ){0,3}[^\s.]{4,}\.(?= (?!Or\b|Maybe|Perhaps|Possibly)[A-Z])")


class Final(NamedTuple):
    marked: list[str]
    """What the reply itself gives as its answer, the weightiest first."""
    whole: str
    """All of the reply that still stands."""


def final_answer(text: str) -> Final:
    """`text` is a reply without its reasoning."""
    wrapped = unwrap(text)
    text = text if wrapped is None else wrapped
    if len(text) > 2 * _ENDS:
        text = f"{text[:_ENDS]}\n{text[-_ENDS:]}"
    text = without_confidence(_NEXT_TURN.split(text, 1)[0])
    text = _FIRST_IMPRESSION.split(_RETRACTION.split(text)[-1])[-1]
    if not re.match(r"(?i)(?:is|are|was|were|do|does|did|can|has|have)\b", text):  # which repeats a yes-or-no question
        text = _REJECTED_GUESS.sub("", text)
    explicit = sorted([*_boxes(text), *_after(_LABEL, text)], reverse=True)
    implicit = _after(_STATEMENT, text)[::-1] + ([] if _ANSWERS_FIRST.match(text) else _after(_CONCLUSION, text)[-1:])
    marked = [answer for _, answer in explicit + implicit] or [
        answer for _, answer in _after(_FOREIGN_LABEL, without_accents(text))[::-1]
    ]
    return Final(marked[:_MAX_MARKS] + ([] if wrapped is None else [text]), text)


def _after(mark: re.Pattern[str], text: str) -> list[tuple[int, str]]:
    """The paragraph after each mark, with its place. A short first sentence is the answer, and the rest its reasons."""
    found = []
    for match in list(mark.finditer(text))[-_MAX_MARKS:]:
        before = text[max(match.start() - 40, 0) : match.start()]
        if (before.endswith("the ") or not match[0].endswith(":")) and _SUPPOSED.search(before):
            continue
        answer = paragraph[2].strip() if (paragraph := _PARAGRAPH.match(text, match.end())) else ""
        if (short := _SHORT_SENTENCE.match(answer)) and not re.match(r"(?:I|It|This|That|Not|No|Sorry)\b", answer):
            answer = short[0]
        if re.search(r"\w", answer):
            found.append((match.start(), answer))
    return found


def _boxes(text: str) -> list[tuple[int, str]]:
    """Boxes that are joined by "or" are one answer."""
    found: list[tuple[int, str]] = []
    end = 0
    for match in list(_BOX.finditer(text))[-_MAX_MARKS:]:
        close = _closing_brace(text, match.end())
        content = text[match.end() : close].strip()
        if found and (joint := _BETWEEN_RIVALS.fullmatch(text, end, match.start())):
            content = f"{found.pop()[1]} {'and' if 'and' in joint[0] else 'or'} {content}"
        if content:
            found.append((match.start(), content))
        end = close + 1
    return found


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in re.finditer(r"(?<!\\)[{}]", text[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return start + brace.start()
    return len(text)
