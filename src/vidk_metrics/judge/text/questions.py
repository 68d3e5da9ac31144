"""What a question asks for."""

import re
from collections.abc import Sequence
from itertools import pairwise

from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, keys_of

_WHAT_IT_IS = re.compile(
    r"\b(?:name|title|kind|type|breed|specy) of (?:this|these)\b|\bthis(?: \w+)? called\b"
    r"|^(?:what|which)(?: \w+){0,3} is (?:this|shown)(?: in \w+(?: \w+)?| on this \w+| in \w+ on this \w+)?$"
)
_A_NAME = re.compile(
    r"^(?:(?:in|on|to|from) )?(?:who(?:m|se)?|how many|(?:what|which)(?: is)?(?: name of)?(?: this)? "
    r"(?:building|landmark|monument|bridge|mountain|lake|river|city|town|country|capital|museum|company|brand|year)"
    r"(?! (?:made|used|for|built|material|style|type)\b))\b"
)
_NO_TOPIC = FUNCTION_WORDS | keys_of("image picture photo shown answer specific exact name")


def _first_sentence(question: Sequence[Word]) -> str:
    """Without the instructions that follow it."""
    end = next((index for index, word in enumerate(question) if "?" in word.gap), len(question))
    return " ".join(word.key for word in question[:end])


def asks_what_it_is(question: Sequence[Word]) -> bool:
    """ "Which bird is this?", as against a fact about the bird."""
    return bool(_WHAT_IT_IS.search(_first_sentence(question)))


def asks_for_a_name(question: Sequence[Word]) -> bool:
    """Whether only a proper name or a number could answer."""
    return bool(_A_NAME.search(_first_sentence(question)))


def topics(question: Sequence[Word]) -> set[str]:
    """The words that say what is asked: "height" in "What is the height of this building?"."""
    keys = [word.key for word in question]
    subjects = {key for before, key in pairwise(keys) if before in ("this", "these")}
    subjects |= {key for key, later in zip(keys, keys[2:], strict=False) if later in ("image", "photo")}
    return set(keys) - subjects - _NO_TOPIC
