"""Replies that are true but too general: "a bird", where the species is wanted."""

import re
from collections.abc import Sequence
from itertools import islice

from vidk_metrics.judge.match.mentions import alias_words, exact, is_denied
from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, keys_of
from vidk_metrics.records import Gold

_DESCRIBES = FUNCTION_WORDS | keys_of(
    """small large big little tiny huge tall short long wide round thin slender young old adult baby juvenile male
    female wild domestic common typical ordinary single lone cute beautiful pretty lovely colorful colourful bright
    dark light
    pale fluffy furry shiny modern ancient historic famous vintage medium sized very quite rather black white gray brown
    red orange yellow green blue purple pink golden silver tan wooden stone metal brick glass plastic
    image picture photo photograph close up view shot scene main subject object thing here answer shows depicts features
    contains shown pictured depicted see looks appears seems like think believe guess say tell know im id sure
    certain probably likely maybe perhaps possibly clearly definitely just only simply most some sort kind type species
    breed variety unknown unidentified sorry though although however unfortunately exact exactly specific all well yes
    could might may would background foreground blurry blurred speckled feathered
    winged colored feathers fur wings tail beak head body eyes legs neck"""
)
_IN_NAMES = keys_of("black white gray brown red yellow green blue golden silver common")
_SCENE = keys_of("in on at with near by under over against among beside behind next from has have that which flight")
_NAMES = keys_of(
    """is are be called named known as like resembles resembling probably likely maybe perhaps possibly specifically
    namely"""
)


def is_too_general(gold: Gold, reply: Sequence[Word], question: Sequence[Word]) -> bool:
    """Whether the reply gives a broader answer, and every other word only describes the thing or its scene."""
    spans = [span for alias in gold.broader for span in islice(exact(alias, reply), 50) if not is_denied(span, reply)]
    inside = {index for start, end in spans for index in range(start, end)}
    asked = {word.key for word in question}
    heads = {found[-1].key for found in map(alias_words, gold.answers) if len(found) > 1}
    if any(start and reply[start].key in heads and reply[start - 1].key in _IN_NAMES for start, _ in spans):
        return False  # where the answer is "polar bear", "brown bear" is a rival
    naming = True
    for index, word in enumerate(reply):
        if re.search(r"[.!?:;(\n]", word.gap) or (word.gap in (",", "-") and (word.article or word.raw.istitle())):
            naming = True
        if word.key in _NAMES:
            naming = True
        elif word.key in _SCENE or _is_a_participle(reply, index, inside):
            naming = False
        elif naming and not (index in inside or word.key in asked or _describes(word)):
            return False
    return bool(spans)


def _describes(word: Word) -> bool:
    return (
        word.key in _DESCRIBES
        or word.value in range(10)
        or (word.raw.islower() and word.raw.endswith(("ish", "ly")) and not word.raw.endswith(("fish", "fly", "lily")))
    )


def _is_a_participle(reply: Sequence[Word], index: int, inside: set[int]) -> bool:
    """ "A bird sitting", "it is perched", but not "a starling"."""
    word = reply[index]
    follows = index - 1 in inside or (index > 0 and reply[index - 1].key in ("is", "are", "be", "it"))
    has_more = index + 1 < len(reply) and not reply[index + 1].gap
    is_verb = word.raw.endswith(("ing", "ed")) or word.key in ("sit", "stand", "fly", "flies", "rest", "made", "built")
    return follows and is_verb and word.raw.islower() and not word.article and (has_more or not word.gap)
