"""Which of the choices a reply picks: by letter, by value or by text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from string import ascii_uppercase

from vidk_metrics.judge.match.letters import letters_picked, lone_letter
from vidk_metrics.judge.match.mentions import Span, exact, is_denied
from vidk_metrics.judge.match.numbers import as_quantity, equals, given
from vidk_metrics.judge.match.yes_no import as_yes_or_no, says
from vidk_metrics.judge.passage import Passage, read
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.words import Word, keys_of

_OWN_LETTER = re.compile(r"^\(?([A-Z])[.):] +(?=\S)")
_CYRILLIC = str.maketrans("АС", "AC")
"""They look the same. В is left out, since it is also the third letter of that alphabet."""
_PREDICATES = keys_of("is be are was s like shows depicts probably likely maybe perhaps or say guess choose")
_THEREFORE = keys_of("so therefore thus hence")


def picked(choices: Sequence[str], reply: Passage, question: Sequence[Word], by_text: bool = True) -> set[int]:
    """The indices of the choices that a reply stands behind; more than one is a list of guesses."""
    letters = ascii_uppercase[: len(choices)]
    if [match[1] for match in map(_OWN_LETTER.match, choices) if match] == list(letters):
        choices = [_OWN_LETTER.sub("", choice) for choice in choices]
    alone = reply.text.strip(" .\n():[]$\"'").upper().translate(_CYRILLIC)
    if len(alone) == 1 and alone in letters:  # even if choices are letters
        return {letters.index(alone)}
    if same := _same(choices, reply.text):
        return same
    if begun := {
        index
        for index, choice in enumerate(choices)
        if re.match(r"[A-Z] [a-z]", choice) and reply.text.startswith(choice)
    }:
        return begun  # B cells
    found = set()
    for letter, rest in letters_picked(reply.asserted_text):
        if letter in letters:
            named = _same(choices, rest) if len(rest.strip(" .:)")) > 1 else set()
            found |= {letters.index(letter)} | (set() if letters.index(letter) in named else named)  # "A. <B's text>"
    if len(found) > 1 and "\n\n" in reply.raw.strip():  # a walk through the options, and then perhaps a conclusion
        last = read(reply.raw.strip().rpartition("\n\n")[2])
        return (set() if letters_picked(last.text) else _by_text(choices, last, question)) or found
    if found or not by_text:
        return found
    match = _by_value if all(map(as_quantity, choices)) else _by_text
    lone = lone_letter(reply.asserted_text)
    return match(choices, reply, question) or {index for index, letter in enumerate(letters) if letter == lone}


@lru_cache(maxsize=4096)
def _compact(text: str) -> str:
    return re.sub(r"[\s$\"]", "", clean(text)).strip(".:)-").casefold()


def _same(choices: Sequence[str], text: str) -> set[int]:
    same = {index for index, choice in enumerate(choices) if len(text) < 2000 and _compact(choice) == _compact(text)}
    return {index for index in same if choices[index].strip(" .") == text.strip(" .\n")} or same


def _by_value(choices: Sequence[str], reply: Passage, question: Sequence[Word]) -> set[int]:
    found = given(reply, question, None)
    values = enumerate(map(as_quantity, choices))
    return {index for index, value in values if found and value and equals(value, found, ())}


def _by_text(choices: Sequence[str], passage: Passage, question: Sequence[Word]) -> set[int]:
    meanings = [as_yes_or_no([choice]) for choice in choices]
    if {True, False} <= set(meanings) and (said := says(passage, question)) is not None:
        return {meanings.index(said)}
    # Only a choice that is itself worded as a refusal can be picked inside one.
    reply = passage.words if passage.refusals and any(read(choice).refusals for choice in choices) else passage.asserted
    named = {span: choice for choice in choices for span in islice(exact(choice, reply), 20)}
    spans = [
        span
        for span in sorted(named)
        if not is_denied(span, reply)
        and not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in named)
    ]
    texts = {named[span] for span in _stood_behind(spans, reply)}
    return {index for index, choice in enumerate(choices) if choice in texts}


def _stood_behind(spans: list[Span], reply: Sequence[Word]) -> list[Span]:
    """A walk through the options names several. Its conclusion counts, or else what it says the thing is."""
    turns = [index for index, word in enumerate(reply) if word.key in _THEREFORE and spans and index < spans[-1][0]]
    spans = [span for span in spans if not turns or span[0] > turns[-1]]
    stated = [span for span in spans if _is_stated(span, reply)]
    rivals = [span for span in spans if span[1] < len(reply) and reply[span[1]].key == "or"]
    return stated + rivals if stated else spans


def _is_stated(span: Span, reply: Sequence[Word]) -> bool:
    start, end = span
    stands_alone = (start == 0 or "." in reply[start].gap) and (end == len(reply) or "." in reply[end].gap)
    is_listed = end == len(reply) and "," in reply[start].gap
    return stands_alone or (
        start > 0 and not is_listed and (reply[start - 1].key in _PREDICATES or reply[start - 1].key == "it")
    )
