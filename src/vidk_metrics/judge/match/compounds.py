"""A name inside another name, which is not a mention of it."""

from collections.abc import Sequence

from vidk_metrics.judge.match.places import is_in_a_longer_place
from vidk_metrics.judge.text.words import FUNCTION_WORDS, Word, keys_of, stem

_OTHER_THINGS = {
    modifier: keys_of(heads)
    for modifier, heads in {
        "sea": "lion horse cow cucumber star leopard elephant spider slug monkey pig dragon fan lily",
        "mountain": "lion goat",
        "guinea": "pig",
        "prairie": "dog",
        "hot": "dog",
        "corn": "dog",
        "flying": "fox lemur saucer",
        "teddy": "bear",
        "koala": "bear",
        "water": "bear lily chestnut",
        "red": "panda",
        "lesser": "panda",
        "horseshoe": "crab",
        "ant": "lion",
        "komodo": "dragon",
        "bearded": "dragon",
        "tasmanian": "tiger",
        "sweet": "potato",
        "dragon": "fly",
        "star": "fish",
        "jelly": "fish",
        "pine": "apple",
        "table": "tennis",
        "french": "horn toast",
        "english": "horn",
    }.items()
}
_CREATURES = keys_of(
    """ant bat bear bee beetle bull butterfly camel cat cow crab deer dog eagle eel elephant fish fly fox frog goat hawk
    horse kangaroo leopard lion lizard mole monkey moth mouse owl parrot pig rabbit rat rhinoceros scorpion seal shark
    sheep shrew snake spider squirrel tiger turkey turtle whale wolf zebra lily finch dove vulture gecko mussel"""
)
_ACCESSORIES = keys_of("sharpener holder case rack cage feeder opener dispenser charger")
"""A pencil sharpener is no pencil."""
_ORDINALS = dict(zip("I II III IV V VI VII VIII IX".split(), "123456789", strict=True))  # noqa: SIM905
_ORDINALS |= {"Elder": "Sr", "Younger": "Jr"}
_COMPASS = frozenset(["North", "South", "East", "West", "New", "Latin"])
_ASKS_FOR_A_NAME = keys_of("who whom whose where city country town state architect designer person artist company")


def is_inside_another(span: tuple[int, int], reply: Sequence[Word], question: Sequence[Word] = ()) -> bool:
    start, end = span
    first, last = reply[start], reply[end - 1]
    before = reply[start - 1] if start and first.gap in ("", "-") and not first.article else None
    after = reply[end] if end < len(reply) and reply[end].gap in ("", "-") and not reply[end].article else None
    if before and before.raw in _COMPASS and first.raw.istitle() and not first.gap:
        return True  # New Mexico
    if (before or after) and is_in_a_longer_place(span, reply):
        return True
    if before and end - start == 1 and first.key in _OTHER_THINGS.get(before.raw.lower(), ()):
        return True  # sea lion
    if after and end - start == 1 and {last.key, after.key} <= _CREATURES and not _is_its_class(last.key, after.key):
        return True  # tiger shark
    if after and after.key in _ACCESSORIES and not any(word.key in ("made", "material", "for") for word in question):
        return last.raw.islower() and not any(word.key in (after.key, "color", "kind", "type") for word in question)
    if after and last.value is not None and after.start == last.start + len(last.raw) and len(after.raw) == 1:
        return after.raw.isupper()  # room 214B
    return (
        continues_as_a_name(end, reply)
        and any(word.key in _ASKS_FOR_A_NAME for word in question)
        and _credits_another(end, reply)
    )


def is_a_namesake(span: tuple[int, int], reply: Sequence[Word], answers: Sequence[str]) -> bool:
    """The alias "Napoleon" does not make Napoleon III right, where another says which one is meant."""
    end = span[1]
    if end >= len(reply) or reply[end].gap or reply[end].raw == "I" or not (said := _ordinal(reply[end].raw)):
        return False
    meant = {_ordinal(answer.split()[-1].rstrip(".")) for answer in answers if " " in answer.strip()} - {None}
    return bool(meant) and said not in meant


def _ordinal(word: str) -> str | None:
    return word if word in _ORDINALS.values() else _ORDINALS.get(word)


def continues_as_a_name(end: int, reply: Sequence[Word]) -> bool:
    """Whether a capitalised word follows at once: "Eiffel Tower"."""
    if end >= len(reply) or reply[end].start != reply[end - 1].start + len(reply[end - 1].raw) + 1 or reply[end].gap:
        return False
    return reply[end].raw.istitle() and reply[end].key not in FUNCTION_WORDS | {"jr", "sr"} and reply[end].value is None


def _is_its_class(kind: str, noun: str) -> bool:
    """A bull elephant is no bull, but an eel fish is an eel."""
    return kind == noun or (noun == stem("fish") and kind in ("shark", "eel"))


def _credits_another(end: int, reply: Sequence[Word]) -> bool:
    """ "The Eiffel Tower was designed by Le Corbusier", "The Sydney Opera House is in Melbourne"."""
    rest = reply[end : end + 10]
    verb = next((n for n, word in enumerate(rest) if word.gap or not word.raw.istitle()), None)
    if verb is None or rest[verb].key not in ("is", "was", "stand"):
        return False
    pairs = zip(rest[verb : verb + 4], rest[verb + 1 :], strict=False)
    return any(word.key in ("by", "in") and name.raw.istitle() and not name.gap for word, name in pairs)
