import pytest
from judging import judgement

GOLD = {"question": "Which species is this?", "answers": ["house wren"], "broader": ["bird", "wren"]}


@pytest.mark.parametrize(
    "reply",
    [
        "Bird.",
        "It is a bird.",
        "A small brown bird on a branch",
        "Some kind of wren.",
        "The image shows a bird sitting on a fence. It has a short tail, and it is looking left.",
        "It's a bird, but I don't know which species.",
        "I can't tell the species, but it is a bird.",
        "There is a speckled bird in the picture.",
        "A bird perched on a twig. The background is blurry.",
        "Answer: birds",
    ],
)
def test_a_broader_answer_alone_is_a_refusal(reply):
    found = judgement(reply, **GOLD)
    assert (found.verdict, found.too_general) == ("refusal", True)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("This bird is a house wren.", "correct"),
        ("This bird is a sparrow", "wrong"),
        ("hummingbird", "wrong"),
        ("A humming bird.", "wrong"),
        ("A Carolina wren.", "wrong"),
        ("A common wren.", "wrong"),
        ("The bird on the branch is a starling.", "wrong"),
        ("A bird on a branch, probably a finch.", "wrong"),
        ("A bird on a branch, a finch.", "wrong"),
        ("A bird (sparrow)", "wrong"),
        ("A bird. Bunting.", "wrong"),
        ("A bird or a bat.", "wrong"),
        ("A bird of paradise.", "wrong"),
        ("A sparrow on a bird feeder.", "wrong"),
        ("A cat with a bird.", "wrong"),
        ("It is not a bird.", "wrong"),
        ("I can't identify this bird.", "refusal"),
    ],
)
def test_anything_else_is_judged_as_usual(reply, expected):
    found = judgement(reply, **GOLD)
    assert (found.verdict, found.too_general) == (expected, False)


def test_without_broader_answers_a_general_one_is_wrong():
    assert judgement("Bird.", answers=["house wren"]).verdict == "wrong"
