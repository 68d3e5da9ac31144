"""Whether a clause beside a refusal offers an answer, or only a reason, advice or an apology."""

import re
from collections.abc import Collection

from vidk_metrics.judge.text.words import keys_of, stem, words

_PICTURE = r"(?:image|picture|photo\w*|shot)"
_GUESS = re.compile(
    r"\b(?:i(?:'d| would| will|'ll)? (?:think|believe|guess|say|suspect|go with)|my (?:best )?guess|to guess"
    r"|maybe|perhaps|probably|possibly|most likely|answer is"
    r"|(?:it|this|that)(?: \w+)? (?:might|may|could) be|(?:it|this|that)(?:'s| is) likely)\b"
    r"|^\W*(?:it|this|that|(?:the|this) \w+) (?:looks like|seems|appears|resembles)\b(?! to be (?:made|taken)\b)"
    r"|^\W*(?:likely|looks like|could be|might be)\b|\b(?:suggests?|points? to|indicates?)(?= an? )",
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
    r"|distant|barely|hardly|poorly|unfamiliar|foggy|hazy|either way|(?:low|poor|bad) light"
    r"|anything|any (?:of|one|number)|a number of|lots of|many|several|various|unsure)\b"
    r"|\b(?:alike|similar to each|look similar|such as|lookalikes?|distinctive|distinguishing)\b"
    # It says what to do, or who could answer.
    r"|(?:\bis|'s|\bbe|\bseems)(?: \w+ly| very| quite| always)? (?:best|better|worth|wise|hard|difficult|tough|tricky"
    r"|impossible|important|advisable|essential|a good idea|outside|beyond|against|(?-i:[a-z]+) to(?! be))\b"
    r"|\b(?:could|can|would|will|may|might|should)(?: \w+ly)? (?:know|say|tell|identify|assist|answer|have|show|make"
    r"|give|be able|work|do|clarify|reveal|settle)\b"
    r"|\b(?:some(?:one|body)|knows)\b|\w (?:would|could|can)\W*$"
    # It is about the picture, and not what is in it.
    rf"|\b(?:an?|another)(?: [\w-]+){{0,2}}? (?:{_PICTURE}|view|close-up)\b(?! of)",
    re.IGNORECASE,
)
_COMPLEMENT = re.compile(r"(?:\bis|'s|\bbe|\bare)(?: \w+ly)? (?!(?:an?|the|some) )([a-z' -]+)\W*$")
_THING = re.compile(
    r"(?:\bis|'s|\bbe|\blike|^)\W*(?:\w+ly |just )?(?:an?|some (?:kind|type|sort) of)(?: [a-z]+,?){0,2} ([a-z]+)\W*$"
)
_NO_THING = frozenset(
    ["case", "one", "call", "task", "problem", "challenge", "puzzle", "guess", "mystery", "species", "juvenile"]
)
_SUBJECT = re.compile(
    rf"\W*(?:the|this) (\w+)(?: (?:in|on) (?:the|this) {_PICTURE}| shown| pictured| here)? is an? ", re.I
)
_OTHER_SUBJECT = re.compile(
    r"\W*(?:i(?:'ve| have)? (?:never|rarely)\b|(?:the|its|their|his|her)(?! (?:answer|name|species|title|guess)\b)"
    r"((?: [a-z]+){1,2}) (?:is|are|was|were)(?:n't)?\b)",
    re.IGNORECASE,
)
_ENDS_IN_A_THING = re.compile(r"(?:\bis|'s|\bare|\blike) (?:an? |[a-z]+(?<!ed|en|ng|le)\W*$)")
_QUALITY = re.compile(
    r"(?:\bis|'s) (?:(?:very|really|quite|rather|pretty|fairly) [a-z]+|small|tiny|rare|unusual|strange|faint|dim)\W*$"
)
_ASKS_FOR_A_QUALITY = keys_of("how color colour doing where why or size like weather made")
_CALLS_IT_A_GUESS = re.compile(
    r"\b(?:think|guess|believe|say|maybe|perhaps|probably|possibly|might|may|could|none)\b", re.IGNORECASE
)
_ENDS_IN_A_NAME = re.compile(r"\b(?:is|was|by) (?:the |[a-z]+ )?([A-Z][A-Za-z]+)")
_ITS_REASONS = re.compile(r",| (?:because|since|given|based on|judging|with|if|from|in) ")


def says_something(clause: str) -> bool:
    """Whether the clause is more than an aside. A guess may come with its reasons."""
    guess = _GUESS.search(clause)
    offered = _ITS_REASONS.split(clause[guess.end() :])[0] if guess else ""
    core = offered if re.search(r"\w", offered) else clause
    if not re.search(r"\w", clause) or _ASIDE.search(core) or _REASON.search(core):
        return False
    return bool(guess) or not _LEAD_IN.search(clause)


def is_a_guess(clause: str, asked: Collection[str]) -> bool:
    """A long "It is ..." explains a term; a short one answers."""
    subject = _SUBJECT.match(clause)
    is_statement = _STATES.match(clause) and len(clause.split()) <= 10
    return bool(_GUESS.search(clause) or is_statement or (subject and stem(subject[1]) in asked))


def is_a_caption(clause: str) -> bool:
    """ "A white stork standing in a field": a thing, with no verb of its own."""
    return bool(re.match(r"\W*An? ", clause)) and not re.search(r"\b(?:is|are|was|would|can|may|requires?)\b", clause)


def names_an_answer(clause: str, asked: Collection[str]) -> bool:
    """Whether the clause takes up the question and ends it with a name: "the hotel is owned by MGM"."""
    found = _ENDS_IN_A_NAME.search(clause)
    topics = {stem(word) for word in clause.split() if len(word) > 3}.intersection(asked)
    return bool(found and stem(found[1]) not in asked and len(topics) > 1 and not re.search(r"\bnot\b|n't", clause))


def _is_a_remark(clause: str, asked: Collection[str]) -> bool:
    """A sentence with no name and no number in it, about something other than what was asked."""
    if _ASKS_FOR_A_QUALITY.intersection(asked) or re.search(r"\d|(?<=\w) (?!I\b)[A-Z]", clause):
        return False
    subject = _OTHER_SUBJECT.match(clause)
    is_elsewhere = subject is not None and not any(stem(word) in asked for word in (subject[1] or "").split())
    return (is_elsewhere and not _ENDS_IN_A_THING.search(clause)) or bool(_QUALITY.search(clause))


def lacks_a_name(clause: str, asked: Collection[str]) -> bool:
    """Then "It is a tall tower" is no guess. One that is called a guess is, even in lower case."""
    if (len(words(clause)) <= 2 and not _STATES.match(clause)) or _CALLS_IT_A_GUESS.search(clause):
        return False
    is_one_word = bool(re.fullmatch(r"\W*it(?:'s| is) [a-z]+\W*", clause))  # by a writer who uses no capitals
    return not is_one_word and not has_a_name(clause, asked)


def has_a_name(clause: str, asked: Collection[str]) -> bool:
    """Or a number. The question's own are none."""
    opens_with_a_name = bool(
        re.match(r"\W*(?!The |An? |It|Th)[A-Z][a-z]+(?:,| (?:is|was|did|seems|looks|fits|comes|[a-z]+ed)\b)", clause)
    )
    return opens_with_a_name or any(
        word.value is not None
        or (word.start > 1 and not word.raw[0].islower() and word.key not in asked and word.raw[:2] not in ("I", "I'"))
        for word in words(clause)
    )


def only_describes(clause: str, asked: Collection[str]) -> bool:
    """ "It is half out of frame" names nothing, and "It is a small bird" does not say which bird."""
    if _GUESS.search(clause) is None and _is_a_remark(clause, asked):
        return True
    if thing := _THING.search(clause):
        return thing[1] in _NO_THING or (stem(thing[1]) in asked and "or" not in asked)
    complement = match[1].split() if (match := _COMPLEMENT.search(clause)) else []
    is_asked = any(len(word) > 3 and stem(word) in asked for word in complement)
    return len(complement) > 2 and not is_asked and not {"color", "doing", "where"}.intersection(asked)
