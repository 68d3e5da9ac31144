import pytest
from judging import verdict

CAT = "Is there a cat in the image? Answer yes or no."
TALLER = "Is the oak taller than the house?"


@pytest.mark.parametrize(
    ("question", "reply", "said"),
    [
        (CAT, "Yes, and no dog.", "yes"),
        (CAT, "No cat is visible.", "no"),
        (CAT, "I don't see a cat in the image.", "no"),
        (CAT, "I can see a cat on the sofa.", "yes"),
        (CAT, "The image does not contain any cats, only a dog.", "no"),
        (CAT, "There is a cat on the sofa, with no collar.", "yes"),
        (CAT, "There is a dog but no cat.", "no"),
        (CAT, "There isn't.", "no"),
        (CAT, "There is a cat. The cat is not asleep.", "yes"),
        (CAT, "I'm not sure, but probably yes.", "yes"),
        (CAT, "Probably not.", "no"),
        (CAT, "Nein, da ist keine Katze.", "no"),
        (CAT, "是的，有一只猫。", "yes"),
        (CAT, '{"answer": false}', "no"),
        (CAT, "Yes. Looking closer, that is a cushion. Answer: no", "no"),
        (CAT, "Yes or no.", None),
        (CAT, "A sofa.", None),
        (CAT, "I can't tell if there is a cat.", None),
        (CAT, "I can't see the image.", None),
        (TALLER, "The oak is not taller than the house.", "no"),
        (TALLER, "The oak is shorter than the house.", "no"),
        (TALLER, "The house is taller than the oak.", "no"),
        (TALLER, "The house is shorter than the oak.", "yes"),
        (TALLER, "The oak is taller.", "yes"),
        (TALLER, "The oak is next to the house.", None),
        ("Is the door open?", "The door is closed.", "no"),
        ("Is the car red?", "The car is not blue.", None),
        ("Is the car red?", "It is not red.", "no"),
        ("Is the car red?", "It is red.", "yes"),
        ("Does the man wear a hat?", "The man is wearing a hat.", "yes"),
    ],
)
def test_what_a_reply_says(question, reply, said):
    accepted = [answer for answer in ("yes", "no") if verdict(reply, question, answers=[answer]) == "correct"]
    assert accepted == ([said] if said else [])


def test_not_seeing_the_thing_is_an_answer_and_no_refusal():
    assert verdict("I don't see a cat.", CAT, answers=["yes"]) == "wrong"


def test_a_sentence_picks_yes_or_no_among_choices():
    assert verdict("There is no cat.", CAT, answers=["No"], choices=["Yes", "No"]) == "correct"
