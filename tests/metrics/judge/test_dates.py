import pytest
from judging import verdict

from vidk_metrics.judge.text.dates import spell_dates


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("July 4th, 1951", "correct"),
        ("1951/07/04", "correct"),
        ("4. 7. 1951", "correct"),
        ("am 4. Juli 1951", "correct"),
        ("el 4 de julio de 1951", "correct"),
        ("le 4 juillet 1951", "correct"),
        ("4 июля 1951 года", "correct"),
        ("1951년 7월 4일", "correct"),
        ("le 4 juin 1951", "wrong"),
        ("4. června 1951", "wrong"),
        ("July 5, 1951, at 4 pm", "wrong"),
        ("July 1951", "wrong"),
        ("7.4.1951", "wrong"),
    ],
)
def test_a_day(reply, expected):
    assert verdict(reply, "When did it open?", answers=["4 July 1951"]) == expected


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("luglio 1951", "Nel luglio del 1951.", "correct"),
        ("luglio 1951", "Nel maggio del 1951.", "wrong"),
        ("Únor 1973", "V listopadu 1973.", "wrong"),
        ("July 1951", "On 4 July 1951.", "correct"),
        ("July 1951", "In 1951.", "wrong"),
        ("1951", "Work began in 1948, and it opened in 1951.", "correct"),
    ],
)
def test_a_month_or_a_year(answer, reply, expected):
    assert verdict(reply, "When did it open?", answers=[answer]) == expected


def test_a_date_that_reads_either_way_round_is_not_taken_as_day_first():
    assert spell_dates("3/4/1932") == "3/4/1932"
    assert spell_dates("3.4.1932") == "3 april 1932"
