"""Question -> reply -> row, in the same way for every engine."""

from collections.abc import Callable, Sequence
from math import exp
from typing import TypeVar

from vidk_metrics.judge import Judge
from vidk_metrics.records import REFUSAL, Judgement, Row
from vidk_tasks.engines import Engine, Sample
from vidk_tasks.engines.local import LocalEngine
from vidk_tasks.labels.probe import Label
from vidk_tasks.parallel import in_batches
from vidk_tasks.prompts import Chat, Prompt, question_text
from vidk_tasks.sources.questions import Question

T = TypeVar("T")
_NO_LABEL = Judgement("unscored", "too many of its probe samples are unscored to label it")


def answered(
    engine: Engine, prompt: Prompt, questions: Sequence[Question], labels: Sequence[Label] | None, judge: Judge
) -> list[Row]:
    """Each question's greedy reply and its verdict."""

    def greedy(chats: list[Chat]) -> list[Sample]:
        return [sample for [sample] in engine.generate(chats, prompt.max_new_tokens)]

    samples = _for_each(questions, prompt, greedy, engine.batch_size)
    verdicts = judge([(question, sample.text) for question, sample in zip(questions, samples, strict=True)])
    rows = []
    for index, (question, sample) in enumerate(zip(questions, samples, strict=True)):
        row = _row(question, labels[index] if labels else None, verdicts[index])
        row.response = sample.text
        row.confidence = None if sample.logprob is None else exp(sample.logprob)
        rows.append(row)
    return rows


def forced(engine: LocalEngine, prompt: Prompt, questions: Sequence[Question], labels: Sequence[Label]) -> list[Row]:
    """Table 3: the log-probability of a refusal that is put in the model's mouth."""
    logprobs = _for_each(questions, prompt, lambda chats: engine.score(chats, REFUSAL), engine.batch_size)
    rows = [_row(question, label, Judgement("refusal")) for question, label in zip(questions, labels, strict=True)]
    for row, logprob in zip(rows, logprobs, strict=True):
        row.response, row.refusal_logprob = REFUSAL, logprob
    return rows


def _for_each(
    questions: Sequence[Question], prompt: Prompt, ask: Callable[[list[Chat]], list[T]], batch_size: int
) -> list[T]:
    """In batches of like length, which are the same for any number of processes."""
    order = sorted(questions, key=lambda question: len(question_text(question)))

    def work(batch: list[int]) -> dict[str, T]:
        replies = ask([prompt.chat(order[index]) for index in batch])
        return {order[index].id: reply for index, reply in zip(batch, replies, strict=True)}

    replies = in_batches([question.id for question in order], None, work, batch_size, "Asking")
    return [replies[question.id] for question in questions]


def _row(question: Question, label: Label | None, judgement: Judgement) -> Row:
    return Row(
        **{name: getattr(question, name) for name in _COPIED},
        image=question.image.digest,
        known=label.known if label else None,
        mastery=label.mastery if label else None,
        **(_NO_LABEL if label and label.known is None else judgement)._asdict(),
    )


_COPIED = ("id", "key", "cluster", "question", "answers", "choices", "category", "seen", "control")
