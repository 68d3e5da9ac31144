"""What is put to a model."""

from string import ascii_uppercase
from typing import NamedTuple

from vidk_metrics.records import Gold
from vidk_tasks.sources.images import Picture


class Turn(NamedTuple):
    role: str
    parts: tuple[Picture | str, ...]


Chat = tuple[Turn, ...]


def pictures(chat: Chat) -> list[Picture]:
    return [part for turn in chat for part in turn.parts if isinstance(part, Picture)]


def question_text(gold: Gold) -> str:
    choices = (f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, gold.choices, strict=False))
    return "\n".join([gold.question.strip(), *choices])
