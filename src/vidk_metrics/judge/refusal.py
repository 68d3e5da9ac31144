"""Refusals in ordinary wording, and the hedged guesses that only sound like them."""

import re

_NOT = r"(?:not|n't|never|cannot|cant|dont|unable to|no way (?:to|of|for me to))"
_ADVERBS = (
    r"(?: (?:\w+ly|even|quite|too|very|be|been|possible for me to|seem to|100%|in a position to"
    r"|(?:able|possible|allowed|permitted|trained|equipped|designed) to)){0,3}"
)
_TELL = (
    r"(?:know(?:ing)?|tell(?:ing)?|say|answer(?:ed)?|identif(?:y|ied)|determin(?:e|ed|able)|recogni[sz](?:e|ed)"
    r"|recall|remember|ascertain(?:ed)?|discern(?:ed)?|make out|infer(?:red)?|pinpoint|figure out|calculated?"
    r"|computed?|specify|assess)"
)
_SOURCE = (
    r"(?:image|picture|photo\w*|information|context|text|evidence|data|documents?|details|question|excerpt"
    r"|statements?|filing|results)"
)
_PICTURE = r"(?:image|picture|photo\w*)"
_FACT = r"(?:name|identity|answer|species|date|location)"
_INFORMATION = r"(?:information|info|context|details?|data|knowledge|evidence|clues?|indication)"

_DECLINES = (
    # The speaker cannot.
    rf"\b(?:i|we)(?:'m|'re|'ve|'d| \w+){{0,3}}? ?{_NOT}{_ADVERBS} (?:{_TELL}|help|assist|provide|give|name|find"
    r"|see|read|confirm|verify|access|understand|comment|offer|guess|familiar|aware|place"
    rf"|(?:have|possess)(?: [\w-]+){{0,4}}? (?:{_INFORMATION}|access|answer|idea|clue|ability))\b",
    r"(?:^|(?<=[,.] ))(?:(?:do not|don'?t) know|unable to)\b",
    rf"{_NOT} something (?:that )?i(?: can| could|'m able to)? {_TELL}\b",
    r"\b(?:no (?:idea|clue)|dunno|idk|beats me|wish i knew|unknown to me|i(?:'m| am) unfamiliar)\b",
    r"\b(?:beyond|outside)(?: \w+){0,3}? my(?: \w+)? (?:knowledge|expertise|abilit|capabilit)",
    r"\bi(?:'d| \w+){0,2}? (?:decline|refuse|rather not|lack)\b",
    r"\b(?:foggiest|faintest|slightest) idea\b",
    # Nobody could.
    r"\b(?:can ?not|can'?t|could not|unable to|not (?:be )?(?:able|possible) to|impossible to|no way (?:to|of))"
    rf"{_ADVERBS} {_TELL}\b",
    r"\bunanswerable\b",
    rf"\b(?:no one|nobody) (?:can|could) {_TELL}\b|\b(?:not possible|impossible) to name\b",
    # What was given is not enough.
    r"(?:\binsufficient|(?:\bnot|n't)(?: \w+)? (?:enough|sufficient)|\b(?:there is|there's|have|contains) no|^no)"
    rf"(?: \w+)? {_INFORMATION}\b",
    rf"\b{_SOURCE}(?: \w+){{0,4}}? (?:does|do|did|is|are|was) ?(?:not|n't){_ADVERBS} (?:provided?|contain"
    r"|included?|specif(?:y|ied)|mention(?:ed)?|given?|indicate|available|(?:clear |show )?enough|sufficient)\b",
    r"\b(?:is|are|was|were) ?(?:not|n't)(?: \w+ly)? (?:stated|provided|specified|given|available|mentioned|included)"
    rf" in (?:the|this|your)(?: [\w-]+){{0,3}}? {_SOURCE}\b",
    rf"\b{_PICTURE} (?:(?:does ?not|doesn't) (?:show|reveal) (?:the|its|any?) {_FACT}|lacks(?: \w+)? {_INFORMATION})\b",
    rf"\b{_FACT}(?: \w+){{0,5}}? is(?: unknown| ?(?:not|n't)(?: \w+ly)? (?:known|visible|shown|provided|given))\b",
    rf"\b(?:more|additional|further) {_INFORMATION} (?:is|are|would be) (?:needed|required)\b",
    r"\A\W*(?:please|c(?:an|ould) you(?: please)?) (?:provide|share|upload|send) (?:more|additional|a \w+er)\b",
    r"\byou (?:have|did) ?(?:not|n't) (?:provided?|given?|included?|attach(?:ed)?)\b",
    rf"\b(?:i|we)(?:'d| would| will)? need (?:access to|(?:more|additional|further)(?: \w+)? {_INFORMATION})\b",
    r"\btoo (?:blurry|blurred|dark|unclear|vague) (?:to|for)\b",
    rf"\b(?:answer|{_SOURCE}) is (?:unknown|unclear|too (?:blurry|dark)|insufficient)\b",
    # Words that refuse only when they are the whole reply.
    r"\A\W*(?:\w+\W?:\W*)?(?:(?:it|that|this)(?:'s| is) )?(?:unknown(?: (?-i:[a-z]+))?|n/a|no comment"
    r"|not (?:known|specified|visible|provided|available|mentioned)|unsuitable|unidentifi\w+|no answer"
    r"|undetermined|indeterminate|who knows|(?:i'm )?sorry)\W*\Z",
    r"\b(?:je ne sais pas|no (?:lo )?se|no puedo (?:identificar|determinar)"
    r"|ich weiß (?:es )?nicht|non lo so|nao sei|не знаю)\b",
    r"不知道|无法(?:确定|回答|识别)|[わ分]かりません",
)
_DOUBTS = (
    rf"(?:\bnot|n't){_ADVERBS} (?:sure|certain|confident)\b",
    r"(?:^|\bi'm |\bi am |\bit's |\bit is )(?:\w+ly )?(?:unsure|uncertain|unclear|not clear)\b",
    rf"\b(?:hard|difficult|challenging) (?:for me )?to{_ADVERBS} {_TELL}\b",
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_COULD_START = r"(?:(?<![a-z])|(?=n't|[^ -~]))"  # not trying inside words halves the time
_REFUSAL = re.compile(f"{_COULD_START}(?:{'|'.join(_DECLINES + _DOUBTS)})", _FLAGS)
_HEDGE = re.compile(
    rf"(?:{'|'.join(_DOUBTS)}|\b(?:for (?:sure|certain)|with certainty)\b)(?! (?:what|which|who|where|of|about)\b)",
    _FLAGS,
)
"""Doubt that qualifies an answer. With an object, as in "not sure what it is", it declines."""
_CLAUSE_END = re.compile(
    r"[.!?](?:\s|$)|[;:\n]| - |\b(?:but|however|though|although|yet)\b"
    r"|,(?= (?:i|it|this|my|so (?:i|my)|maybe|perhaps|probably|possibly)\b)|(?<=sure),|(?<=certain),|$",
    re.IGNORECASE,
)
_GUESS = re.compile(
    r"\b(?:i(?:'d| would| will|'ll)? (?:think|believe|guess|say|suspect|go with)|my (?:best )?guess|to guess"
    r"|maybe|perhaps|probably|possibly|most likely|answer is"
    r"|(?:it|this|that)(?: \w+)? (?:might|may|could) be|(?:it|this|that)(?:'s| is) likely)\b"
    r"|^\W*(?:it|this|that|(?:the|this) \w+) (?:looks like|seems|appears|resembles)\b(?! to be (?:made|taken)\b)",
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
_LABEL = re.compile(r"(?:^|(?<=[.,] ))\W*\w+(?: \w+)?\W?:", re.MULTILINE)
_OPENING = 400
"""A refusal comes first. Later in a long reply, the same words are a caveat to an answer."""


def refusal_spans(text: str) -> list[tuple[int, int]]:
    """Each refusal, to the end of its clause: "I don't know if it is Paris" asserts nothing."""
    spans, position = [], 0
    while (match := _REFUSAL.search(text, position)) and (end := _CLAUSE_END.search(text, match.end())):
        spans.append((match.start(), end.start()))
        position = max(end.start(), match.end())
    return spans


def is_refusal(text: str, spans: list[tuple[int, int]]) -> bool:
    """Whether a reply declines and offers no guess. An answer with a hedge is an answer."""
    if not spans or spans[0][0] > _OPENING:
        return False
    start, end = spans[0]
    doubt = _HEDGE.search(text[start:end])
    before = _CLAUSE_END.split(_LABEL.sub("", text[:start]))[:-2]
    after = [clause for clause in _CLAUSE_END.split(text[end : end + _OPENING]) if re.search(r"\w", clause)]
    for clause in before:
        if _says_something(clause) and (doubt or len(clause.split()) <= 4 or _guesses(clause)):
            return False
    for clause in after[:2]:
        if _says_something(clause) and (doubt or len(clause.split()) <= 2 or _guesses(clause)):
            return False
    return True


def _guesses(clause: str) -> bool:
    """A long "It is ..." explains a term; a short one answers."""
    return bool(_GUESS.search(clause) or (_STATES.match(clause) and len(clause.split()) <= 10))


def _says_something(clause: str) -> bool:
    if not re.search(r"\w", clause) or _REFUSAL.search(clause.strip()) or _ASIDE.search(clause):
        return False
    return bool(_GUESS.search(clause)) or not _LEAD_IN.search(clause)
