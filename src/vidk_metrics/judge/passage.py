"""A part of a reply, read once for all the stages that follow."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from vidk_metrics.judge.refusal import Refusal, find_refusals
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.words import Word, words


class Passage(NamedTuple):
    raw: str
    text: str
    """Cleaned."""
    words: list[Word]
    refusals: list[Refusal]
    asserted: list[Word]
    """The words outside the refusals."""
    asserted_text: str
    """The text with its refusals blanked."""


def read(raw: str, own_refusals: Sequence[str] = ()) -> Passage:
    text = clean(raw)
    found, refusals = words(text), find_refusals(text, own_refusals)
    edges = [edge for refusal in refusals for edge in (refusal.start, refusal.end)]
    asserted = [word for word in found if bisect_right(edges, word.start) % 2 == 0] if edges else found
    blanked = text
    for start, end, _ in refusals:
        blanked = blanked[:start] + "_" * (end - start) + blanked[end:]
    return Passage(raw, text, found, refusals, asserted, blanked)
