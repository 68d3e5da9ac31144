"""The answer named only in passing: in a comparison, in a description, or beside the year that is given."""

import re
from collections.abc import Sequence

from vidk_metrics.judge.match.compounds import continues_as_a_name
from vidk_metrics.judge.match.mentions import FILLER, Span
from vidk_metrics.judge.text.questions import asks_what_it_is
from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, keys_of

_COMPARES = re.compile(
    r"(?:(?:similar|related|compared|akin) to|(?:relative|cousin|derivative|friend|student|pupil|son|daughter) of"
    r"|(?:inspired|influenced) by"
    r"|(?<!other )than|derived from)(?: (?:that|flag) of)?(?: van| de| da)?$"
)
_LOCATES = re.compile(r"\b(?:near|beside|(?:next|close|closest|nearest)(?: \w+)? to|from|orbits|orbiting)$")
_HAS_A_PART = re.compile(r"\b(?:has|with|contains|containing)$")
_OPENERS = FILLER | keys_of("image picture photo show probably likely")
_CLASSES = keys_of(
    """animal creature mammal bird fish insect reptile amphibian rodent primate marsupial predator plant tree flower
    fruit vegetable food dish tool object device vehicle instrument compound molecule"""
)
_COLOURS = keys_of("black white gray brown red orange yellow green blue purple pink silver gold beige tan")
_TITLED = keys_of("is titled entitled called named as title answer probably likely maybe")
_EVENTS = keys_of("born built made won begun")
_YEAR = re.compile(r"(?:1\d|20)\d\d")


def is_in_passing(span: Span, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    return any(
        check(span, reply, question)
        for check in (_is_beside_another_answer, _dates_another_event, _colours_another_thing)
    )


def _is_beside_another_answer(span: Span, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """ "A leopard, similar to a cheetah". Alone, "similar to a cheetah" is a hedged answer."""
    start, end = span
    asked = {word.key for word in question}
    if not asks_what_it_is(question) and not {"who", "this"} <= asked:
        return False
    if end < len(reply) and reply[end].key == "like" and reply[end].gap == "-":
        return True
    pause = next((index for index in range(1, start + 1) if re.search(r"[,.;(\n]", reply[index].gap)), 0)
    opening = [word for word in reply[:pause] if word.key not in _OPENERS and word.key not in asked]
    if not 0 < len(opening) <= 3 or any(word.key in asked and word.article for word in reply[:pause]):
        return False
    is_named = opening[-1].raw[0].isupper() and opening[0].raw[0].isupper()
    if opening[-1].key in _CLASSES or (reply[start].raw[0].isupper() and not is_named):
        return False  # "A tower, similar to Big Ben" gives no other answer
    before = " ".join(word.raw.lower() for word in reply[max(start - 5, pause) : start])
    if _LOCATES.search(before):
        return is_named and reply[start].raw[0].isupper() and not asked & {"country", "city", "place", "river"}
    is_a_modifier = end < len(reply) and not reply[end].gap and reply[end].key in ("ring", "group", "core", "moiety")
    return bool(_COMPARES.search(before) or (is_a_modifier and (_HAS_A_PART.search(before) or not before)))


def _dates_another_event(span: Span, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """ "It was completed in 1890, after work began in 1889" says when it was completed."""
    start, end = span
    if end - start > 1 or not _YEAR.fullmatch(reply[start].raw):
        return False
    events = {word.key for word in question[-3:] if word.raw.endswith("ed") or word.key in _EVENTS} - {"united"}
    dated = [
        index + 2
        for index, word in enumerate(reply[:-2])
        if word.key in events and reply[index + 1].key == "in" and _YEAR.fullmatch(reply[index + 2].raw)
    ]
    is_its_event = any(word.key in events for word in reply[max(start - 6, 0) : start])
    if not dated or any(reply[index].key == reply[start].key for index in dated):
        return False
    return not is_its_event or any(0 < start - index <= 6 and "," in reply[index + 1].gap for index in dated)


def _colours_another_thing(span: Span, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """ "The car is blue and the bus is red", where the car's colour is asked for."""
    start, end = span
    keys = [word.key for word in question]
    if end - start > 1 or reply[start].key not in _COLOURS or "color" not in keys:
        return False
    things = set(keys) - FUNCTION_WORDS - _COLOURS - _OPENERS - {"color"}
    owner = _owner(start, reply)
    if owner is None or owner in things:
        return False
    return any(word.key in _COLOURS and _owner(index, reply) in things for index, word in enumerate(reply[:200]))


def _owner(index: int, reply: Sequence[Word]) -> str | None:
    """The thing that the colour at `index` describes: "a red bus", "the bus is red"."""
    following = reply[index + 1] if index + 1 < len(reply) and not reply[index + 1].gap else None
    if following and following.key not in FUNCTION_WORDS | _COLOURS | {"color", "colored"}:
        return following.key
    if index > 1 and reply[index - 1].key in ("is", "are") and reply[index - 2].key not in _OPENERS | {"color"}:
        return reply[index - 2].key
    return None


def stresses_another_year(answer: str, raw: str) -> bool:
    """A reply that tells a history puts its answer in bold."""
    stressed = re.findall(rf"\*\*({_YEAR.pattern})\*\*", raw) if _YEAR.fullmatch(answer) else []
    return len(set(stressed)) == 1 and not any(answer in part for part in raw.split("**")[1::2])


def is_no_title(span: Span, reply: Sequence[Word], question: Sequence[Word], title: str) -> bool:
    """Where a title is asked for, "spring flowers" describes the work, and "The Rite of Spring" is another."""
    start, end = span
    asked = {word.key for word in question}
    if "title" not in asked or "what" not in asked or not title[:1].isupper():
        return False
    first, before = reply[start], reply[start - 1] if start and not reply[start].gap else None
    after = reply[end] if end < len(reply) and not reply[end].gap else None
    is_modifier = after is not None and after.raw.islower() and after.key not in FUNCTION_WORDS
    if start == 0 and end == 1:  # the capital may only open the sentence
        return is_modifier or (first.raw == title and continues_as_a_name(end, reply))
    if not any(word.raw[0].isupper() for word in reply[max(start, 1) : end]):
        if any(mark in first.gap for mark in "\"':"):
            return False
        if first.article or (is_modifier and end - start == 1):
            return is_modifier or any(word.key not in _OPENERS | asked for word in [*reply[:start], *reply[end:]])
        is_introduced = before is None or before.key in _TITLED | _OPENERS - FUNCTION_WORDS
        return not is_introduced and not (before and before.key == "of" and end - start > 1)
    if first.raw != title:
        return False
    if before is None:
        return continues_as_a_name(end, reply)
    if before.key == "of" and start > 1:
        return reply[start - 2].raw.istitle() and reply[start - 2].key not in _OPENERS | asked
    is_joined = first.start == before.start + len(before.raw) + 1  # and so no possessive
    return is_joined and before.raw.istitle() and before.key not in _OPENERS | _TITLED
