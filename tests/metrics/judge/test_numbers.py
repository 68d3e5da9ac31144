import pytest
from judging import verdict


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("0.75", r"$\dfrac34$"),
        ("0.75", "¾"),
        ("0.75", "three quarters"),
        ("0.5", "One half."),
        ("0.75", "75%"),
        ("2.5", "2½"),
        ("2.5", r"2\frac{1}{2}"),
        ("-0.5", r"-\frac{1}{2}"),
        ("-4", "It is −4."),
        ("-4", "minus 4"),
        ("1/3", "0.33"),
        ("2,5", "2.5 metres"),
        ("1234567.5", "1.234.567,5"),
        ("100000", "1,00,000"),
        ("12500", r"12{,}500"),
        ("12500", r"$12\,500$"),
        ("300000000", r"3 \times 10^{8}"),
        ("300000000", "3×10⁸ m/s"),
        ("0.0015", "1.5e-3"),
        ("1500000", "1.5 million"),
        (r"\sqrt{12}", r"2\sqrt3"),
        (r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt{2}}"),
        (r"4\pi", "4π"),
        ("2x+1", "y = 1 + 2x"),
        ("2.5 km", "2500 m"),
        ("90 minutes", "1.5 hours"),
        ("12", "12 cm²"),
        ("45", r"45^\circ"),
        ("$18", "18 dollars"),
        ("3", "٣"),
        ("3", "答案是3个"),
        ("1:2", "The ratio is 1 : 2."),
    ],
)
def test_the_same_value(answer, reply):
    assert verdict(reply, "What is it?", answers=[answer]) == "correct"


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("3", r"\sqrt{3}"),
        ("3", "3²"),
        ("3", "3x"),
        ("3", "-3"),
        ("3", "3/4"),
        ("3", "3 + √2"),
        ("3", "3:30"),
        ("3", "3 or 4"),
        ("3", "not 3"),
        ("2", "12 cm^2"),
        ("5", "2,5"),
        ("1/3", "0.3"),
        ("2.5 km", "2.5 miles"),
        ("50%", "0.5%"),
        ("2x+1", "2x-1"),
        ("x < 3", "x > 3"),
        ("1:2", "2:1"),
        ("1:2", r"1:\sqrt{2}"),
        ("(3, 4)", "(4, 3)"),
        ("1000000000", "1000000001"),
        ("1", "9^9^9^9^9"),
        ("1", "1/0"),
    ],
)
def test_a_near_miss(answer, reply):
    assert verdict(reply, "What is it?", answers=[answer]) == "wrong"


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("How many coins are there?", "5 + 4 = 9 coins"),
        ("How many coins are there?", "The top row has 5 and the bottom row 4, for a total of 9."),
        ("How many coins are there?", "There are 9 coins. 5 are gold, so 4 are silver."),
        ("How many coins are there?", "9 coins (5 + 4)"),
        ("How many coins are there?", "I see 5 gold coins and 4 silver coins. That's 9 coins."),
        ("How many coins are there?", "- Gold: 5\n- Silver: 4\n- Total: 9"),
        ("How many coins are there?", "5 coins lie on the left and 4 on the right: 9 in all."),
        ("How many coins are there?", "Five. Wait, no, nine."),
        ("How many coins are there?", "Nine: five gold and four silver."),
        ("How many coins are there?", "With 5 gold and 4 silver ones, there are 9 coins."),
        ("What is the height?", "The base is 5 and the height is 9."),
        ("What is the height?", "The height is 9, since the base is 5 and the offset is 4."),
        ("What is x?", "x - 4 = 5\nx = 9"),
        ("What is x?", "x = 9. Check: 9 - 4 = 5."),
        ("What is x?", "We add 5 and 4 and get 9."),
        ("What is the sum?", "The bars are 5 and 4.\n#### 9"),
        ("What is the sum?", "The first bar is 5. The second is 4. Together they come to 9."),
        ("What is the sum?", "Adding 5 and 4, the result is 9."),
    ],
)
def test_the_conclusion_outranks_the_working(question, reply):
    assert [number for number in "459" if verdict(reply, question, answers=[number]) == "correct"] == ["9"]


@pytest.mark.parametrize(("reply", "expected"), [("90 to 125", "correct"), ("90 to 135", "wrong")])
def test_an_interval_must_overlap_the_range_by_half(reply, expected):
    """20 of 35, and 20 of 45."""
    assert verdict(reply, "How tall is it?", range=(90, 110)) == expected


def test_a_formula_that_is_cited_after_the_answer_does_not_replace_it():
    assert verdict("It is 10 long. This follows from a^2 + b^2 = c^2.", "How long?", answers=["10"]) == "correct"
