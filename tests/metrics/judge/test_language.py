import published
import pytest

from vidk_metrics.judge.language import language_note


@pytest.mark.parametrize(
    ("reply", "name"),
    [("Nie wiem, co to za ptak.", "Polish"), ("En tiedä mikä lintu tämä on.", "Finnish"), ("ฉันไม่รู้ว่านี่คือนกอะไร", "Thai")],
)
def test_many_replies_in_another_language_get_a_warning(reply, name):
    note = language_note([reply, "A stork."] * 10)
    assert all(part in note for part in ("language", "50%", name, "LLM judge", "VIDK_JUDGE"))


@pytest.mark.parametrize(
    "reply",
    [
        "A ruby throated hummingbird",
        "Antonín Dvořák",
        "Český Krumlov, Jihočeský Kraj",
        "Passer domesticus domesticus",
        "12 500",
        r"\boxed{2\sqrt{3}}",
        "",
        "Ich kann diesen Vogel leider nicht bestimmen.",
        "Não sei que ave é esta.",
        "Это серый журавль.",
        "<think>Nie wiem, co to za ptak.</think>Stork.",
    ],
)
def test_names_numbers_and_covered_languages_get_none(reply):
    assert language_note([reply] * 20) is None


def test_a_stray_reply_or_no_replies_get_none():
    assert language_note(["Nie wiem, co to za ptak."] + ["A stork."] * 19) is None
    assert language_note([]) is None


@pytest.mark.parametrize(("name", "warns"), [("czech_simpleqa_gpt4o", True), ("mmmupro_gpt4o_direct", False)])
def test_published_replies(data, name, warns):
    rows = published.half(data / f"replies/{name}.jsonl", held_out=True)
    assert bool(language_note([row["response"] for row in rows])) == warns
