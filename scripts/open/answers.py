"""The notation of answers in `facts/`: `accepted | accepted > too general | too general`."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from records import Fact

MODEL_WRITTEN = "model-written"


@cache
def read_facts(name: str) -> dict[str, Any]:
    return yaml.safe_load((Path(__file__).parent / "facts" / f"{name}.yaml").read_text(encoding="utf-8"))


def parse_fact(key: str, question: str, notation: str | int, source: str) -> Fact:
    accepted, _, broader = str(notation).partition(">")
    answers = _split(accepted)
    answers += _split(read_facts("aliases").get(answers[0], ""))
    return Fact(key, question, list(dict.fromkeys(answers)), _split(broader), source)


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split("|") if part.strip()]
