"""§3.1's first stage: a selector VLM keeps the rows whose failure would be one of knowledge."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from vidk_metrics.errors import VidkError
from vidk_metrics.judge.reasoning import FAILED, final_text
from vidk_metrics.storage import Journal, cache_dir, digest
from vidk_metrics.summary import MAX_UNSCORED
from vidk_tasks.engines import Engine
from vidk_tasks.parallel import in_batches
from vidk_tasks.prompts import Chat, Turn, question_text
from vidk_tasks.sources.questions import Question

CRITERIA = {
    "clear_image": "Is the picture clear enough to make out the thing that the question is about?",
    "precise_answer": "Is the given answer a precise, unambiguous answer to the question?",
    "needs_knowledge": "Does the question need knowledge of the world, beyond reading text in the picture or "
    "describing what it plainly shows?",
}
_FORMAT = "Begin with yes or no, then give your reason in one sentence."
_MAX_NEW_TOKENS = 96
_OPENING = re.compile(r"\W*(?:(?:answer|verdict)\W+)?(yes|no)\b(?!\W*(?:(?:or|and) )?(?:yes|no|idea|way)\b)", re.I)


class Finding(NamedTuple):
    verdict: Literal["yes", "no", "unparsable"]
    reason: str
    """The selector's whole output."""


def parse(output: str) -> Finding:
    text = final_text(output)
    match = _OPENING.match(text) if isinstance(text, str) else None
    return Finding("unparsable" if not match else "yes" if match[1].lower() == "yes" else "no", output)


def dropped_for(findings: dict[str, Finding]) -> str | None:
    """The first criterion that a row fails; None keeps it."""
    failed = [name for name, finding in findings.items() if finding.verdict == "no"]
    unclear = any(finding.verdict == "unparsable" for finding in findings.values())
    return f"fails {failed[0]}" if failed else "unparsable" if unclear else None


class Selector:
    """Asks about each criterion in a request of its own, so that one verdict cannot sway another."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        settings = digest(engine.id.digest, engine.image_splitting, CRITERIA, _FORMAT)
        self._journal = Journal(cache_dir() / "selection" / settings)
        self._rows, self._failures = 0, list[str]()

    def __call__(self, questions: Sequence[Question]) -> list[dict[str, Finding]]:
        keys = [question.key for question in questions]

        def ask(batch: list[int]) -> dict[str, dict[str, str]]:
            outputs: dict[str, dict[str, str]] = {keys[index]: {} for index in batch}
            for name, criterion in CRITERIA.items():
                chats = [_chat(questions[index], criterion) for index in batch]
                for index, [sample] in zip(batch, self.engine.generate(chats, _MAX_NEW_TOKENS), strict=True):
                    outputs[keys[index]][name] = sample.text
            self._journal.update({key: texts for key, texts in outputs.items() if not _failure(texts)})
            return outputs

        stored = in_batches(keys, self._journal, ask, self.engine.batch_size, None)
        self._rows += len(keys)
        self._failures += [failure for key in keys if (failure := _failure(stored[key]))]
        return [{name: parse(output) for name, output in stored[key].items()} for key in keys]

    def review(self) -> None:
        """Raise if failed requests, and not the selector, are deciding which rows are kept."""
        if len(self._failures) > MAX_UNSCORED * self._rows:
            raise VidkError(
                f"The selector's requests failed on {len(self._failures):,} of {self._rows:,} rows (the first: "
                f"{self._failures[0][:200]}); the same command asks again."
            )


def _failure(outputs: dict[str, str]) -> str | None:
    return next((text for text in outputs.values() if text.startswith(FAILED)), None)


def _chat(question: Question, criterion: str) -> Chat:
    case = f"Question: {question_text(question)}\nGiven answer: {question.gold_text()}"
    text = f"This question and answer may go into a test of knowledge.\n{case}\n\n{criterion} {_FORMAT}"
    return (Turn("user", (question.image, text)),)
