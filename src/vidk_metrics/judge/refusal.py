"""Whether a reply declines, or only hedges a guess."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from vidk_metrics.judge.declines import DECLINES, DOUBTS
from vidk_metrics.judge.phrases import in_any_language, whole_words
from vidk_metrics.judge.cleaning import clean
from vidk_metrics.judge.words import stem

_FLAGS = re.IGNORECASE | re.MULTILINE
_OPENING = 400
"""A refusal comes first. Later in a long reply, the same words are a caveat to an answer."""
_PICTURE = r"(?:image|picture|photo\w*|shot)"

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
_GUESS = re.compile(
    r"\b(?:i(?:'d| would| will|'ll)? (?:think|believe|guess|say|suspect|go with)|my (?:best )?guess|to guess"
    r"|maybe|perhaps|probably|possibly|most likely|answer is"
    r"|(?:it|this|that)(?: \w+)? (?:might|may|could) be|(?:it|this|that)(?:'s| is) likely)\b"
    r"|^\W*(?:it|this|that|(?:the|this) \w+) (?:looks like|seems|appears|resembles)\b(?! to be (?:made|taken)\b)"
    r"|^\W*(?:likely|looks like|could be|might be)\b",
    re.IGNORECASE,
)
_STATES = re.compile(r"\W*(?:it|this|that)(?:'s| is)\b|\W*the \w+ is (?:the )?(?-i:[A-Z][a-z])", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"\b(?:sorry|apolog\w+|unfortunately|therefore|thus|hence|so|afraid|honest\w*|hmm+|well(?!-)|based on"
    r"|from (?:the|this))\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\b(?:please|you|your|if there|let me|happy to|without|need\w*|consult\w*|check\w*|recommend|ask\w*|try|help"
    r"|expert|search\w*|as an ai|blurry|dark|unclear|too|knowledge|question|information|no|not"
    rf"|hello|hi|thanks|good luck|interesting|(?:nice|great|beautiful) {_PICTURE})\b"
    rf"|^\W*(?:i(?: \w+n't)?|the(?: {_PICTURE})?|it|this)\s*$",  # the token limit cut it off
    re.IGNORECASE,
)
_REASON = re.compile(
    # It is hard to see.
    r"\b(?:hidden|obscured|blurred|cropped|cut off|occluded|blocked|grainy|pixelated|fuzzy|illegible|unreadable|faded"
    r"|ambiguous|indistinct|(?:over|under)exposed|backlit|silhouette\w*|focus|resolution|quality|lighting|angle|far"
    r"|distant|barely|hardly|poorly|unfamiliar|anything|any (?:of|one|number)|many|several|various|unsure|mystery)\b"
    # It says what to do, or who could answer.
    r"|(?:\bis|'s|\bbe|\bseems)(?: \w+ly| very| quite| always)? (?:best|better|worth|wise|hard|difficult|tough|tricky"
    r"|impossible|important|advisable|essential|a good idea|outside|beyond|against|(?-i:[a-z]+) to(?! be))\b"
    r"|\b(?:could|can|would|will|may|might|should)(?: \w+ly)? (?:know|say|tell|identify|assist|answer|have|show|make"
    r"|give|be able|work|do|clarify|reveal|settle)\b|\b(?:some(?:one|body)|knows)\b"
    # It is about the picture, and not what is in it.
    rf"|\b(?:an?|another)(?: [\w-]+){{0,2}}? (?:{_PICTURE}|view|close-up)\b(?! of)",
    re.IGNORECASE,
)
_ONLY_DESCRIBES = re.compile(r"(?:\bis|'s|\bbe)(?: \w+ly)? (?:[a-z]+(?:ed|ing) [a-z]+|tiny|small|behind|in shadow)\b")
_FACTS = frozenset(["who", "when", "how", "year", "date"])
"""To a question with one of these words, "This is a Ford" names the subject and answers nothing."""
_LABEL = re.compile(r"(?:^|(?<=[.,] ))[^\w\n]{0,9}\w{1,30}(?: \w{1,30})?\W?:", re.MULTILINE)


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


def is_refusal(text: str, refusals: Sequence[Refusal], asked: Collection[str] = ()) -> bool:
    """Whether a reply declines and offers no guess. `asked` are the question's words, which are no guess."""
    if not refusals or refusals[0].start > _OPENING:
        return False
    start, end, kind = refusals[0]
    if kind != "english":
        edges = [0, *(edge for refusal in refusals for edge in refusal[:2]), len(text)]
        rest = "\n".join(text[low:high] for low, high in zip(edges[::2], edges[1::2], strict=True))
        clauses = _foreign("clause_end").split(rest[: 2 * _OPENING])
        return not any(_answers_in_any_language(clause, kind == "own") for clause in clauses)
    doubt = _HEDGE.search(text[start:end])
    before = _CLAUSE_END.split(_LABEL.sub("", text[:start]))[:-2]
    if _FACTS.intersection(asked) and not doubt and _FACTS.intersection(map(stem, text[start:end].split())):
        before = [clause for clause in before if not re.match(r"(?i)\W*(?:this|that) is\b", clause)]
    after = [clause for clause in _CLAUSE_END.split(text[end : end + _OPENING]) if re.search(r"\w", clause)]
    for clauses, short in ((before, 4), (after[:2], 2)):
        for clause in clauses:
            if _says_something(clause) and not _repeats_the_subject(clause, asked):
                if doubt or len(clause.split()) <= short or _guesses(clause):
                    return False
    return True


def _answers_in_any_language(clause: str, strict: bool) -> bool:
    """Beside a user's phrase the language is unknown, so whatever is not known to be an aside is an answer."""
    if not _says_something(clause.replace(" no ", " ")) or _foreign("asides").search(clause):
        return False
    is_a_name = len(clause.split()) <= 2 and len(re.findall(r"[\u3040-\ud7a3]", clause)) <= 3
    return strict or is_a_name or bool(_foreign("guesses").search(clause))


def _guesses(clause: str) -> bool:
    """A long "It is ..." explains a term; a short one answers."""
    is_statement = _STATES.match(clause) and len(clause.split()) <= 10 and not _ONLY_DESCRIBES.search(clause)
    return bool(_GUESS.search(clause) or is_statement)


def _repeats_the_subject(clause: str, asked: Collection[str]) -> bool:
    """ "It is a small bird" does not say which bird."""
    match = re.search(r"\b(?:an?|some (?:kind|type|sort) of)(?: [a-z]+,?){0,2} ([a-z]+)\W*$", clause)
    return bool(match and stem(match[1]) in asked and "or" not in asked)


def _says_something(clause: str) -> bool:
    if not re.search(r"\w", clause) or _REFUSAL.search(clause.strip()):
        return False
    guess = _GUESS.search(clause)
    offered = (
        re.split(r",| (?:because|since|given|based on|judging|with|if|from) ", clause[guess.end() :])[0]
        if guess
        else ""
    )
    subject = offered if re.search(r"\w", offered) else clause  # a guess may come with its reasons
    if _ASIDE.search(subject) or _REASON.search(subject):
        return False
    return bool(guess) or not _LEAD_IN.search(clause)
