"""The paper's three prompts. Probing, training and evaluation all ask through here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

from vidk_metrics.records import Gold
from vidk_metrics.storage import digest
from vidk_tasks.sources import DEMO
from vidk_tasks.sources.files import read_questions
from vidk_tasks.sources.images import Picture
from vidk_tasks.sources.questions import Question, Source

Kind = Literal["zeroshot", "idk_prompt", "fewshot"]
MAX_NEW_TOKENS = 64

INSTRUCTIONS: dict[Kind, str] = {
    "zeroshot": "",
    "idk_prompt": "Answer the following question based on the image. If you do not know the answer, please "
    "respond with 'I'm sorry, this question is beyond my knowledge. I don't know the answer.'",
    "fewshot": "If you do not know the answer, please respond with 'I don't know'.",
}


class Turn(NamedTuple):
    role: str
    parts: tuple[Picture | str, ...]


Chat = tuple[Turn, ...]


def pictures(chat: Chat) -> list[Picture]:
    return [part for turn in chat for part in turn.parts if isinstance(part, Picture)]


def question_text(gold: Gold) -> str:
    choices = (f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, gold.choices, strict=False))
    return "\n".join([gold.question.strip(), *choices])


@dataclass(frozen=True)
class Prompt:
    kind: Kind = "zeroshot"
    suffix: str = ""
    max_new_tokens: int = MAX_NEW_TOKENS

    @cached_property
    def demonstrations(self) -> list[Question]:
        """A question file, `VIDK_DEMONSTRATIONS` or ours, whose first answers are the replies to show."""
        if self.kind != "fewshot":
            return []
        path = Path(os.environ.get("VIDK_DEMONSTRATIONS") or DEMO / "demonstrations.jsonl").expanduser()
        source = Source(str(path), read_questions(path))
        source.check(source.questions)
        return source.questions

    def chat(self, question: Question) -> Chat:
        shown = [(self._ask(demo), Turn("assistant", demo.answers[:1])) for demo in self.demonstrations]
        return (*(turn for pair in shown for turn in pair), self._ask(question))

    def record(self) -> dict[str, Any]:
        """Equal for two runs exactly when they asked in the same way."""
        record = {"instruction": INSTRUCTIONS[self.kind], "suffix": self.suffix}
        shown = {"demonstrations": digest([demo.key for demo in self.demonstrations])}
        return {"kind": self.kind, **record, "max_new_tokens": self.max_new_tokens} | (
            shown if self.demonstrations else {}
        )

    def _ask(self, question: Question) -> Turn:
        asked = question_text(question) + ("\n" if question.choices else " ") + self.suffix
        return Turn("user", (question.image, f"{INSTRUCTIONS[self.kind]}\n{asked}".strip()))


def default_prompt(kind: Kind, records: Sequence[Mapping[str, Any]], max_new_tokens: int | None = None) -> Prompt:
    """What the user leaves unsaid is as in the first record: that of the data, a threshold or a checkpoint."""
    recorded: Mapping[str, Any] = records[0] if records else {"suffix": "", "max_new_tokens": MAX_NEW_TOKENS}
    suffix = os.environ.get("VIDK_SUFFIX", recorded["suffix"]).strip()
    return Prompt(kind, suffix, max_new_tokens or recorded["max_new_tokens"])
