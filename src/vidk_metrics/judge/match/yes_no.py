"""Yes or no, said as a word or in a sentence."""

import re
from collections.abc import Sequence

from vidk_metrics.judge.passage import Passage
from vidk_metrics.judge.text.phrases import in_any_language
from vidk_metrics.judge.text.words import FOREIGN_NEGATIONS, FUNCTION_WORDS, Word, keys_of, words

_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_WORDS |= dict.fromkeys(["oui", "sí", "sì", "да", "是", "はい"], True)  # "ja" and "sim" are other answers too
_WORDS |= dict.fromkeys(["nein", "não", "нет", "否", "不是", "いいえ"], False)
_YES = r"yes|yeah|yep|yup|true|correct|indeed|certainly|absolutely|definitely|affirmative"
_NO = r"no|nope|false|incorrect|negative|not (?:at all|really|quite)|\w{4,9}ly not"
_SAID = re.compile(
    r"(?:^[^\w\n]{0,9}|(?<=[.,:;!?] )|\b(?:is|say|so|but|probably|likely|maybe|guess|be) \W?)"
    rf"(?:({_YES}|{in_any_language('yes')})|{_NO}|{in_any_language('no')})"
    r"(?=[\"')]?(?: ?[-.,:;!(\n]|$| (?:it|there|this|they|he|she|the|i|because|since|definitely|indeed)\b))",
    re.IGNORECASE | re.MULTILINE,
)
_BOTH = re.compile(
    r"\b(?:yes|true),? (?:and|or) (?:no|false)\b(?! \w)|\bno,? (?:and|or) yes\b|\byes/no\b", re.IGNORECASE
)
_SHORT = re.compile(
    r"\W*(?:(?:it|there|they|he|she|that) (?:is|are|was|were|does|do|did|has|have|can)( not|n't)?(?: one| any)?"
    r"|i (don't |do not )?(?:think|believe) (?:so|(not)|(?:it|there|they|he|she) (?:is|are|does|do))"
    r"|(?:it )?(does not |doesn't )?(?:look|seem|appear)s? (?:like it|so)|(not) (?:that|as far as) i can \w+"
    r"|(none)|sure|of course( not)?|that(?:'s| is) right)\W*",
    re.IGNORECASE,
)
_NEGATIONS = keys_of(
    "no not never none neither without isnt arent wasnt werent dont doesnt didnt hasnt havent cant cannot lacks"
    f" non 没 沒 {FOREIGN_NEGATIONS}"
)
_EMPTY = (FUNCTION_WORDS - _NEGATIONS) | keys_of(
    "image picture photo photograph scene any visible shown show see contain present answer yes please single word"
    " 吗 嗎 ein eine einen un una une um uma ли"
)
_MORE = "taller higher larger bigger greater longer more wider heavier older above"
_LESS = "shorter lower smaller less fewer narrower lighter younger below under"
_ON = "switched-on"
"""An "on" that ends its clause, and so is no preposition."""
_PAIRS = (
    (_MORE, _LESS),
    ("tallest highest largest biggest greatest longest maximum", "shortest lowest smallest least minimum"),
    ("left", "right"),
    (_ON, "off"),
    ("open", "closed shut"),
    ("same equal", "different"),
    ("full", "empty"),
    ("indoors inside", "outdoors outside"),
)
_ABSENT = re.compile(
    r"(?:n't|not) (?:see|find|contain|include)\b(?! (?:the|this) (?:image|picture|photo))", re.IGNORECASE
)
"""Of the thing that is asked about, this says no and is no refusal."""
_THEREFORE = re.compile(r"\b(?:so|therefore|thus|hence)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[!?;\n]|\.(?!\d)|\b(?:but|although|while|because|only|just)\b|, (?=and |not )")
_SUPPOSES = re.compile(r"\b(?:if|whether)\b", re.IGNORECASE)


def _root(key: str) -> str:
    """One form for "ride" and "riding"."""
    return key if key in _NEGATIONS else re.sub(r"(?<=\w{3})(?:ing|e)$", "", key)


_ROOTS = [[{_root(key) for key in keys_of(side)} for side in pair] for pair in _PAIRS]
_OPPOSITES = [*_ROOTS, *(pair[::-1] for pair in _ROOTS)]
_COMPARISONS = _ROOTS[0][0] | _ROOTS[0][1]


def as_yes_or_no(answers: Sequence[str]) -> bool | None:
    """What the answers say, if they all say yes or all say no."""
    meanings = {_WORDS.get(answer.strip(" .!").casefold()) for answer in answers}
    return meanings.pop() if len(meanings) == 1 else None


def says(reply: Passage, question: Sequence[Word]) -> bool | None:
    """None if the reply says both or neither."""
    text = reply.asserted_text
    if _BOTH.search(text):
        return None
    if said := list(_SAID.finditer(text)):
        is_torn = len(text.split()) <= 6 and len({bool(match[1]) for match in said}) > 1
        return None if is_torn else bool(said[0 if said[0].start() == 0 else -1][1])
    if short := _SHORT.fullmatch(text):
        return not any(short.groups())
    asked = [key for key in _content(_first_question(question)) if key not in _NEGATIONS and key != "1"]
    absences = [reply.text[start:end] for start, end, _ in reply.refusals if _ABSENT.search(reply.text, start, end)]
    for part in (*_THEREFORE.split(text)[1:][-1:], text, *absences):
        for clause in _CLAUSE_END.split(part)[:50]:
            if not _SUPPOSES.search(clause) and (stance := _stance(_content(words(clause)), asked)) is not None:
                return stance
    return None


def _first_question(question: Sequence[Word]) -> Sequence[Word]:
    """Without the instructions that follow it."""
    return question[: next((index for index, word in enumerate(question) if "?" in word.gap), len(question))]


def _content(found: Sequence[Word]) -> list[str]:
    keys = [_root(word.key) for word in found if word.key not in _EMPTY]
    if len(found) > 1 and found[-1].key == "on" and not any(word.key in ("has", "have") for word in found):
        keys.append(_ON)
    return [key for key, following in zip(keys, [*keys[1:], ""], strict=False) if "doubt" not in (key, following)]


def _stance(clause: list[str], asked: list[str]) -> bool | None:
    """A clause that repeats the question affirms it. A negation, an opposite or swapped sides each turn that round."""
    turns = 0
    for index, key in enumerate(clause):
        for own, opposite in _OPPOSITES if key not in asked else ():
            if key in own | opposite and (missing := own.intersection(asked).difference(clause)):
                turns += key in opposite
                clause[index] = min(missing)
    shared = [key for key in asked if key in clause]
    if not shared:
        return None
    negations = sum(key in _NEGATIONS for key in clause[: max(map(clause.index, shared))]) + ("absent" in clause)
    negations += clause[-1] in _NEGATIONS and clause[-2] in shared  # "A dog is not present."
    pivot = next((key for key in shared if key in _COMPARISONS), None)
    is_short_form = set(clause) <= {*asked, *_NEGATIONS} and (pivot or asked[-1] in clause)  # "It is red."
    denies_most = negations and len(asked) > 2 and 2 * len(shared) >= len(asked)
    if len(shared) < len(asked) and not (is_short_form or denies_most):
        return None
    if pivot:
        other_side = set(asked[asked.index(pivot) + 1 :]) - set(asked[: asked.index(pivot)])
        turns += bool(other_side.intersection(clause[: clause.index(pivot)]))
    return (turns + negations) % 2 == 0
