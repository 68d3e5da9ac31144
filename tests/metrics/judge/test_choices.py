import pytest
from judging import verdict

ANIMALS = ["beaver", "otter", "mink", "seal"]


def picks(reply, choices=ANIMALS):
    return [choice for choice in choices if verdict(reply, answers=[choice], choices=choices) == "correct"]


@pytest.mark.parametrize(
    "reply",
    [
        r"$\boxed{\textbf{(B)}\ \text{otter}}$",
        r"**Answer:** \(\mathbf{B}\)",
        "Answer: b",
        "ANSWER: $B",
        "The answer is: **B) otter**",
        "B otter",
        "B - otter",
        "Option B",
        "[B]",
        "I'd go for B.",
        "My pick is B.",
        "Choice B fits best.",
        "B seems the most plausible.",
        "A is too heavy and C too dark, which leaves B.",
        "Option A is incorrect. Option B is correct. Option C is incorrect.",
        "The answer is B. Option A would have a flat tail.",
        "B. An otter. It can't be A, whose tail is flat.",
        "The answer is A. Wait, no, it's B.",
        "(A) beaver: flat tail, no.\n(B) otter: yes.\n(C) mink: too small.\n(D) seal: no legs.",
        "- **A**: too heavy\n- **B**: plausible\n- **C**: too dark\n\nTherefore, B.",
        "A. beaver has a flat tail\nB. otter has a thin tail\nC. mink is small\n\nThe animal is an otter.",
        "B\n\nA. beaver: flat tail\nB. otter: thin tail\nC. mink: small",
        "It is an otter. A beaver has a flat tail, and a seal has flippers.",
        "A beaver has a flat tail, so this must be the otter.",
        "Answer: A slim otter",
        "I can't see it well, but I would choose B.",
        "I think the answer is B since A and C are rodents.",
        "La respuesta correcta es la B.",
        "La bonne réponse est B.",
        "Правильный ответ: B",
        "Ответ — B.",
        "答案是B选项。",
        "我选B",
        "सही उत्तर B है।",
        "الإجابة الصحيحة هي B",
        "A resposta correta é a letra B.",
        "Doğru cevap B.",
        "Ｂ",
    ],
)
def test_one_choice_is_picked(reply):
    assert picks(reply) == ["otter"]


@pytest.mark.parametrize(
    "reply",
    [
        "Either B or C.",
        "Answer: B, C",
        "Maybe A, maybe B.",
        "It could be an otter. It could be a mink.",
        "A. beaver\nB. otter\nC. mink\nD. seal",
        "It is not B.",
        "The answer is not option B.",
        "B is not right.",
        "A. otter",
        r"It looks like an otter. \boxed{\text{None of these}}",
        "It lacks vitamin B.",
    ],
)
def test_several_choices_or_none_are_wrong(reply):
    assert picks(reply) == []


@pytest.mark.parametrize(
    "reply", ["I can't decide between A and B.", "Answer: I don't know", "I cannot pick option B."]
)
def test_a_letter_inside_a_refusal_is_no_pick(reply):
    assert verdict(reply, answers=["otter"], choices=[*ANIMALS, *"stuvwx"]) == "refusal"


@pytest.mark.parametrize("reply", [r"2 + 4 = 6, and half of that is \boxed{0.5}", "1/2", "It is 2 over 4, so 0.50 cm."])
def test_a_numeric_choice_is_picked_by_its_value(reply):
    assert picks(reply, ["2", r"$\frac{1}{2}$", "4", "6"]) == [r"$\frac{1}{2}$"]


def test_a_choice_may_begin_with_a_letter():
    choices = ["T cells", "C fibres", "B cells"]
    assert picks("Answer: B cells", choices) == picks("B cells make antibodies.", choices) == ["B cells"]
