"""Yes or no, said as a word or in a sentence."""

import re
from collections.abc import Sequence

from vidk_metrics.judge.phrases import in_any_language
from vidk_metrics.judge.words import FUNCTION_WORDS, Word, keys_of, stem, words

_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_YES = r"yes|yeah|yep|yup|true|correct|indeed|certainly|absolutely|definitely|affirmative"
_NO = r"no|nope|false|incorrect|negative|not (?:at all|really|quite)|\w{4,9}ly not"
_SAID = re.compile(
    r"(?:^[^\w\n]{0,9}|(?<=[.,:;!?] )|\b(?:is|say|so|but|probably|likely|maybe|guess|be) \W?)"
    rf"(?:({_YES}|{in_any_language('yes')})|{_NO}|{in_any_language('no')})"
    r"(?=[\"')]?(?: ?[-.,:;!(\n]|$| (?:it|there|this|they|he|she|the|i|because|since)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_BOTH = re.compile(r"\b(?:yes|true),? (?:and|or) (?:no|false)\b|\bno,? (?:and|or) yes\b|\byes/no\b", re.IGNORECASE)
_SHORT = re.compile(
    r"\W*(?:(?:it|there|they|he|she|that) (?:is|are|was|were|does|do|did|has|have|can)( not|n't)?(?: one| any)?"
    r"|i (don't |do not )?(?:think|believe) (?:so|(not)))\W*",
    re.IGNORECASE,
)
_NEGATIONS = keys_of(
    "no not never none neither without isnt arent wasnt werent dont doesnt didnt hasnt havent cant cannot absent lacks"
)
_EMPTY = (FUNCTION_WORDS - _NEGATIONS) | keys_of(
    "image picture photo photograph scene any visible shown show see contain present answer yes please single word"
)
_OPPOSITES = [
    (keys_of(one), keys_of(other))
    for one, other in (
        (
            "taller higher larger bigger greater longer more wider heavier",
            "shorter lower smaller less fewer narrower lighter",
        ),
        ("tallest highest largest biggest greatest longest maximum", "shortest lowest smallest least minimum"),
        ("left", "right"),
        ("above", "below under"),
        ("open", "closed shut"),
        ("same equal", "different"),
        ("older", "younger"),
        ("full", "empty"),
        ("indoors inside", "outdoors outside"),
    )
]


def as_yes_or_no(answers: Sequence[str]) -> bool | None:
    """What the answers say, if they all say yes or all say no."""
    meanings = {_WORDS.get(answer.strip(" .!").casefold()) for answer in answers}
    return meanings.pop() if len(meanings) == 1 else None


def says(text: str, question: Sequence[Word]) -> bool | None:
    """What cleaned text says. None if it says both or neither."""
    if _BOTH.search(text):
        return None
    if said := list(_SAID.finditer(text)):
        is_torn = len(text.split()) <= 6 and len({bool(match[1]) for match in said}) > 1
        return None if is_torn else bool(said[0 if said[0].start() == 0 else -1][1])
    if short := _SHORT.fullmatch(text):
        return not any(short.groups())
    asked = _content(_first_question(question))
    clauses = re.split(r"[.!?;\n]|,? \b(?:but|so|therefore|although|while|because|only|just)\b|, (?=and |not )", text)
    stances = [
        _stance(_content(words(clause)), asked)
        for clause in clauses[:50]
        if not re.search(r"(?i)\b(?:if|whether)\b", clause)
    ]
    return next((stance for stance in reversed(stances) if stance is not None), None)


def _first_question(question: Sequence[Word]) -> Sequence[Word]:
    """Without the instructions that follow it."""
    return question[: next((index for index, word in enumerate(question) if "?" in word.gap), len(question))]


def _content(found: Sequence[Word]) -> list[str]:
    keys = [word.key for word in found if word.key not in _EMPTY]
    return [key for key, following in zip(keys, [*keys[1:], ""], strict=False) if "doubt" not in (key, following)]


def _stance(clause: list[str], asked: list[str]) -> bool | None:
    """A clause that repeats the question affirms it. A negation, an opposite or swapped sides each turn that round."""
    asked = [key for key in asked if key not in _NEGATIONS and key != stem("ones") and key != "1"]
    turns = sum(key in _NEGATIONS for key in clause)
    clause = list(clause)
    for one, other in _OPPOSITES:
        for own, opposite in ((one, other), (other, one)):
            for key in own.intersection(asked).difference(clause):
                if (
                    index := next(
                        (n for n, word in enumerate(clause) if word in own | opposite and word not in asked), None
                    )
                ) is not None:
                    turns += clause[index] in opposite
                    clause[index] = key
    shared = [key for key in asked if key in clause]
    if not shared or len(shared) < len(asked) * (0.5 if turns and len(asked) > 2 else 1):
        return None
    pivot = next(
        (key for key in shared if key in _OPPOSITES[0][0] | _OPPOSITES[0][1] | {"above", "below", "older", "younger"}),
        None,
    )
    if pivot:
        subject = set(asked[: asked.index(pivot)]) - set(asked[asked.index(pivot) :])
        turns += bool(subject) and not subject.intersection(clause[: clause.index(pivot)]) and subject <= set(clause)
    return turns % 2 == 0
