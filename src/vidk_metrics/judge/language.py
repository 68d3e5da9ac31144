"""A warning for replies in a language whose refusals the rules would miss."""

import re
from collections import Counter
from collections.abc import Sequence

from vidk_metrics.judge.text.phrases import LANGUAGES
from vidk_metrics.reasoning import final_text

_COVERED = {"en", *LANGUAGES}
_SAMPLE = 300
_MANY = 0.2
_MARGIN = 8
"""In log-likelihood, by which a language must beat every covered one. Short texts resemble many."""
_ENGLISH = re.compile(r"\b(?:the|this|that|it|with|and|answer|know|can't|cannot|sorry)\b", re.IGNORECASE)
_NOT_PROSE = re.compile(r"\S*[\d\\$={}<>_^]\S*")


def language_note(replies: Sequence[str]) -> str | None:
    """The warning, if a fifth of the replies or more are in languages that the rules do not cover."""
    sample = replies[:: len(replies) // _SAMPLE + 1]
    found = Counter(code for reply in sample if (code := _uncovered_language(reply)))
    if not found or found.total() < _MANY * len(sample):
        return None
    from babel import Locale

    code = found.most_common(1)[0][0]
    return (
        f"About {found.total() / len(sample):.0%} of the replies are in a language that the rule judge does not cover "
        f"(it looks like {Locale('en').languages.get(code, code)}), so it will miss refusals and right answers. "
        "Use the LLM judge: set VIDK_JUDGE to a model's name."
    )


def _uncovered_language(reply: str) -> str | None:
    text = final_text(reply)
    if not isinstance(text, str) or len(_ENGLISH.findall(text[:500])) > 1:
        return None
    first, *rest = _NOT_PROSE.sub("", text[:500]).split() or [""]
    prose = [first, *(word for word in rest if not word[0].isupper())]  # names say nothing of the language
    if len(prose) < 3 and not re.search(r"[\u0e00-\u109f\u1780-\u17ff]{8}", first):  # Thai and its kin have no spaces
        return None
    import py3langid  # its model takes a moment to load

    ranked = py3langid.rank(" ".join(prose))
    (code, score), covered = ranked[0], next(score for code, score in ranked if code in _COVERED)
    return code if score - covered > _MARGIN and code != "la" else None  # Latin is the names of species
