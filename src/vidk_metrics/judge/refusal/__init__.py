"""Whether a reply declines, or only hedges a guess."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from vidk_metrics.judge.refusal.declines import DECLINES, DOUBTS
from vidk_metrics.judge.refusal.offers import (
    has_a_name,
    is_a_caption,
    is_a_guess,
    lacks_a_name,
    names_an_answer,
    only_describes,
    says_something,
)
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.phrases import in_any_language, whole_words
from vidk_metrics.judge.text.questions import asks_for_a_name, asks_what_it_is, topics
from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, stem, words

_FLAGS = re.IGNORECASE | re.MULTILINE
_OPENING = 400
"""A refusal comes first. Later in a long reply, the same words are a caveat to an answer."""

_COULD_START = r"(?:(?<![a-z])(?=[a-z])|(?=n't)|\A)"  # not trying inside words halves the time
_REFUSAL = re.compile(f"{_COULD_START}(?:{'|'.join(DECLINES + DOUBTS)})", _FLAGS)
_HEDGE = re.compile(
    rf"(?:{'|'.join(DOUBTS)}|\b(?:for (?:sure|certain)|with certainty)\b)(?! (?:what|which|who|where|of|about)\b)",
    _FLAGS,
)
"""Doubt that qualifies an answer. With an object, as in "not sure what it is", it declines."""
_CLAUSE_ENDS = (
    r"[.!?](?:\s|$)|[;:\n]| - |\b(?:but|however|though|although|yet)\b"
    r"|,(?= (?:i|it|this|my|so (?:i|my)|maybe|perhaps|probably|possibly)\b)|(?<=sure),|(?<=certain),|$"
)
_CLAUSE_END = re.compile(_CLAUSE_ENDS, re.IGNORECASE)
_BUT = re.compile(r"\W{0,9}(?:but|however|though)\b", re.IGNORECASE)
_FACTS = frozenset(["who", "when", "how", "year", "date"])
"""To a question with one of these words, "This is a Ford" names the subject and answers nothing."""
_LABEL = re.compile(r"(?:^|(?<=[.,] ))[^\w\n]{0,9}\w{1,30}(?: \w{1,30})?\W?:", re.MULTILINE)
_DESCRIPTION = re.compile(r"\W*(?:The|This|In|Based on)(?: [\w']+){0,9}? (?:image|picture|photo\w*)\b")
_LACKS = re.compile(r"\b(?:no|not|without)\b|n't", re.IGNORECASE)
_HEADING = re.compile(r"\b(?:reason(?:ing)?|explanation|rationale|note|why)\W?:", re.IGNORECASE)


class Refusal(NamedTuple):
    """Where a reply declines, to the end of that clause: "I don't know if it is Paris" asserts nothing."""

    start: int
    end: int
    kind: str = "english"
    """Or `foreign`, or `own` for one of the user's phrases."""


@cache
def _foreign(field: str) -> re.Pattern[str]:
    """Compiled when first needed, so that importing stays quick."""
    if field == "clause_end":
        comma = rf",(?= ?(?:[\u3040-\ud7a3]|{in_any_language('guesses')}))"
        return re.compile(f"{_CLAUSE_ENDS}|{in_any_language('but')}|{comma}", re.IGNORECASE)
    return re.compile(in_any_language(field), _FLAGS)


@lru_cache(maxsize=256)
def _own(phrase: str) -> re.Pattern[str]:
    letters = [re.escape(letter) for letter in clean(phrase) if letter.isalnum() or "\u0900" <= letter <= "\u0eff"]
    return re.compile(whole_words(r"\W{0,5}".join(letters)) if letters else re.escape(clean(phrase).strip()), _FLAGS)


def find_refusals(text: str, own: Sequence[str] = ()) -> list[Refusal]:
    """The refusals in cleaned text, in order. `own` are a user's phrases."""
    found, position = [], 0
    while (match := _REFUSAL.search(text, position)) and (end := _CLAUSE_END.search(text, match.end())):
        found.append(Refusal(match.start(), end.start()))
        position = max(end.start(), match.end())
    found = found or _foreign_refusals(text[:_OPENING])
    for phrase in own:
        matches = (match for match in _own(phrase).finditer(text[: 2 * _OPENING]) if match[0])
        found += [Refusal(*match.span(), "own") for match in matches]
    apart: list[Refusal] = []
    for refusal in sorted(found, key=lambda refusal: (refusal.start, -refusal.end)):
        if apart and refusal.start < apart[-1].end:
            apart[-1] = apart[-1]._replace(end=max(refusal.end, apart[-1].end))
        else:
            apart.append(refusal)
    return apart


def _foreign_refusals(text: str) -> list[Refusal]:
    """Each from the start of its clause, since many languages put the verb last."""
    if len(re.findall(r"\b(?:[Tt]he|and|of|with|that|this)\b", text)) > 2:
        return []
    found = []
    for match in _foreign("declines").finditer(text):
        ends = list(_foreign("clause_end").finditer(text))
        start = max([text.rfind(",", 0, match.start()) + 1, *(end.end() for end in ends if end.end() <= match.start())])
        found.append(Refusal(start, next(end.start() for end in ends if end.start() >= match.end()), "foreign"))
    return found


def is_refusal(text: str, refusals: Sequence[Refusal], question: Sequence[Word] = ()) -> bool:
    """Whether a reply declines and offers no guess. The question's own words are no guess."""
    if not refusals:
        return False
    describes_first = _describes_and_then_declines(text, refusals, question)
    if refusals[0].start > _OPENING * (2 if describes_first else 1):
        return False
    start, end, kind = refusals[0]
    if kind != "english":
        clauses = _foreign("clause_end").split(_outside(text, refusals)[: 2 * _OPENING])
        return not any(_answers_in_any_language(clause, kind == "own") for clause in clauses)
    asked = {word.key for word in question}
    doubt = _HEDGE.search(text[start:end])
    before = _CLAUSE_END.split(_LABEL.sub("", text[:start]))[:-2]
    if _FACTS.intersection(asked) and not doubt and _FACTS.intersection(map(stem, text[start:end].split())):
        before = [
            clause for clause in before if not re.match(r"(?i)\W*(?:this|that|it)(?: is|'s) (?:an?|the)\b", clause)
        ]
    following = _HEADING.sub("", text[end : end + _OPENING])
    after = [clause for clause in _CLAUSE_END.split(following) if re.search(r"\w", clause)]
    if describes_first:
        before = [clause for clause in before if _takes_up(clause, question)]
        on_topic = [clause for clause in before if topics(question) & {word.key for word in words(clause)}]
        if any(has_a_name(clause, asked) and not _LACKS.search(clause) for clause in on_topic):
            return False
    if asks_for_a_name(question) and not text.islower():
        before = [clause for clause in before if not lacks_a_name(clause, asked)]
        after = [clause for clause in after[:2] if not lacks_a_name(clause, asked)]
    if any(is_a_caption(clause) and _says_something(clause) and not only_describes(clause, asked) for clause in before):
        return False
    if after and _BUT.match(text, end):
        if (doubt and _says_something(after[0])) or any(names_an_answer(clause, asked) for clause in after[:2]):
            return False
    return not any(
        _says_something(clause)
        and not only_describes(clause, asked)
        and (doubt or len(clause.split()) <= short or is_a_guess(clause, asked))
        for clauses, short in ((before, 4), (after[:2], 2))
        for clause in clauses
    )


def _describes_and_then_declines(text: str, refusals: Sequence[Refusal], question: Sequence[Word]) -> bool:
    """ "The image shows a lighthouse. However, I cannot tell its height", where the height is asked for."""
    if asks_what_it_is(question) or not _DESCRIPTION.match(text):
        return False
    declined = {word.key for start, end, _ in refusals[:3] for word in words(text[start:end])}
    return bool(declined & topics(question))


def _takes_up(clause: str, question: Sequence[Word]) -> bool:
    """Whether a clause of a description could be an answer as well."""
    if asks_for_a_name(question):
        return has_a_name(clause, {word.key for word in question})
    return any(word.key in topics(question) or word.value is not None for word in words(clause))


def has_only_asides(text: str, refusals: Sequence[Refusal]) -> bool:
    """Whether all beside the refusals is reasons and advice, in which a name is no answer."""
    rest = _outside(text, refusals)
    return not re.search(r"(?i)\bhowever\b", rest) and not any(map(_says_something, _CLAUSE_END.split(rest)))


def _outside(text: str, refusals: Sequence[Refusal]) -> str:
    edges = [0, *(edge for refusal in refusals for edge in (refusal.start, refusal.end)), len(text)]
    return "\n".join(text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))


def _says_something(clause: str) -> bool:
    return says_something(clause) and not _REFUSAL.search(clause.strip())


def _answers_in_any_language(clause: str, strict: bool) -> bool:
    """Beside a user's phrase the language is unknown, so whatever is not known to be an aside is an answer."""
    guess = _foreign("guesses").search(clause)
    if not _says_something(clause.replace(" no ", " ")) or _foreign("asides").search(
        clause, guess.end() if guess else 0
    ):
        return False
    if strict:
        return any(word.key not in FUNCTION_WORDS | {"answer", "im"} for word in words(clause))
    is_a_name = len(clause.split()) <= 2 and len(re.findall(r"[\u3040-\ud7a3]", clause)) <= 3
    return is_a_name or bool(guess)
