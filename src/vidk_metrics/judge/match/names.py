"""Whether a reply gives a name, a date or any other answer in words."""

import re
from collections.abc import Sequence
from itertools import islice

from vidk_metrics.judge.match import mentions
from vidk_metrics.judge.match.codes import code_spans, is_a_code
from vidk_metrics.judge.match.compounds import is_a_namesake, is_inside_another
from vidk_metrics.judge.match.guesses import is_one_guess_of_several, is_settled_on
from vidk_metrics.judge.match.paraphrases import loose
from vidk_metrics.judge.match.passing import is_in_passing, is_no_title, stresses_another_year
from vidk_metrics.judge.passage import Passage, read
from vidk_metrics.judge.text.cleaning import clean
from vidk_metrics.judge.text.dates import contradicts
from vidk_metrics.judge.text.words import Word

_MAX_MENTIONS = 50
"""Of one alias: keeps the time linear on a reply that loops."""


def names(answers: Sequence[str], passage: Passage, question: Sequence[Word]) -> bool:
    if passage.refusals:
        if any(any(mentions.exact(alias, passage.words)) and read(alias).refusals for alias in answers):
            return True
    reply = passage.asserted
    asks_for_the_year = any(word.key == "year" for word in question)
    spans = sorted(
        span
        for alias in mentions.variants(answers)
        if asks_for_the_year or not re.search(r"\d", alias) or not contradicts(clean(alias), passage.text)
        if not stresses_another_year(alias, passage.raw)
        for span in _mentions(alias, reply, question)
        if not mentions.is_denied(span, reply, question)
        and not mentions.echoes(span, reply, question)
        and not is_inside_another(span, reply, question)
        and not is_a_namesake(span, reply, answers)
        and not is_in_passing(span, reply, question)
        and not is_no_title(span, reply, question, answers[0])
    )
    return bool(spans) and (is_settled_on(spans, reply) or not is_one_guess_of_several(spans, reply, question))


def _mentions(alias: str, reply: Sequence[Word], question: Sequence[Word]) -> list[mentions.Span]:
    if is_a_code(alias):
        return list(islice(code_spans(alias, reply, question), _MAX_MENTIONS))
    found = list(islice(mentions.exact(alias, reply), _MAX_MENTIONS))
    return found or list(islice(loose(alias, reply, question), _MAX_MENTIONS))
