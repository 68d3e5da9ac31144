"""§3.1: a question is Known if the model, before alignment, answers it in at least τ of N samples."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from vidk_metrics.errors import VidkError
from vidk_metrics.judge import Judge
from vidk_metrics.judge.reasoning import FAILED
from vidk_metrics.records import LabelSource, Verdict
from vidk_metrics.storage import Journal, cache_dir, digest
from vidk_metrics.summary import MAX_UNSCORED
from vidk_tasks.engines import Engine, Sample
from vidk_tasks.parallel import in_batches
from vidk_tasks.prompts import MAX_NEW_TOKENS, Prompt, question_text
from vidk_tasks.sources.questions import Question

SEED = 1234
"""lmms-eval's default, so that its tasks and our commands share samples."""
_MANY_REFUSALS = 0.1
_ENOUGH_TO_TELL = 10
_NOT_SAMPLING = (
    "The back end returned identical samples on every question, so it seems to ignore the temperature; "
    "turn sampling on where it is served (do_sample in generation_config.json, for `transformers serve`), "
    "or probe elsewhere and set VIDK_LABELS."
)


class ProbeSettings(BaseModel):
    samples: int = Field(default=10, ge=1)
    tau: float = Field(default=0.7, gt=0, le=1)
    seed: int = SEED
    suffix: str = ""
    max_new_tokens: int = Field(default=MAX_NEW_TOKENS, ge=1)


class Label(NamedTuple):
    known: bool | None
    """None if unscored samples leave it open."""
    mastery: float | None
    samples: Sequence[Sample] = ()
    verdicts: Sequence[Verdict] = ()

    def stored_samples(self) -> list[dict[str, Any]]:
        pairs = zip(self.samples, self.verdicts, strict=True)
        return [sample._asdict() | {"verdict": verdict} for sample, verdict in pairs]


def label(samples: Sequence[Sample], verdicts: Sequence[Verdict], tau: float) -> Label:
    """A refusal is not correct. An unscored sample is never counted as wrong."""
    correct, open_ = verdicts.count("correct"), verdicts.count("unscored")
    at_least, at_most = correct / len(verdicts) >= tau, (correct + open_) / len(verdicts) >= tau
    if at_least != at_most:
        return Label(None, None, samples, verdicts)
    return Label(at_least, correct / (len(verdicts) - open_), samples, verdicts)


class Prober:
    """Labels questions for a model's base. Samples are kept, so another τ or judge needs no model."""

    def __init__(self, engine: Engine, judge: Judge, settings: ProbeSettings) -> None:
        self.engine, self._judge, self._settings = engine, judge, settings
        self._prompt = Prompt("zeroshot", settings.suffix, settings.max_new_tokens)
        sampling = settings.model_dump(exclude={"tau"}) | {
            "temperature": 1.0,
            "image_splitting": engine.image_splitting,
        }
        self.source = LabelSource(model=engine.id.root, settings=sampling | {"tau": settings.tau, "judge": judge.name})
        self._journal = Journal(cache_dir() / "labels" / digest(engine.id.root.digest, sampling))
        self._trusted = not engine.remote or settings.samples == 1
        self._doubtful: dict[str, list[Sample]] = {}
        self._verdicts = Counter[str]()
        self._reason = ""

    def __call__(self, questions: Sequence[Question], title: str | None = "Probing") -> list[Label]:
        keys = [digest(question.image.digest, question_text(question)) for question in questions]

        def sample(batch: list[int]) -> dict[str, list[Sample]]:
            return self._sample({keys[index]: questions[index] for index in batch})

        stored = in_batches(keys, self._journal, sample, self.engine.batch_size, title)
        groups = [[Sample(*sample) for sample in stored[key]] for key in keys]
        cases = list(dict.fromkeys((index, sample.text) for index, group in enumerate(groups) for sample in group))
        judged = dict(zip(cases, self._judge([(questions[index], text) for index, text in cases]), strict=True))
        labels = [
            label(group, [judged[index, sample.text].verdict for sample in group], self._settings.tau)
            for index, group in enumerate(groups)
        ]
        self._verdicts.update(verdict for found in labels for verdict in found.verdicts)
        self._reason = self._reason or next((j.detail or "" for j in judged.values() if j.verdict == "unscored"), "")
        return labels

    def review(self) -> list[str]:
        """Raise if the probe so far cannot be trusted; else what a reader of its labels should know."""
        total, notes = self._verdicts.total(), []
        if (unscored := self._verdicts["unscored"]) > MAX_UNSCORED * total:
            raise VidkError(
                f"{unscored:,} of {total:,} probe samples are unscored, above the limit of {MAX_UNSCORED:.0%} "
                f"(the first: {self._reason[:200]})."
            )
        if (refusals := self._verdicts["refusal"]) > _MANY_REFUSALS * total:
            notes.append(
                f"{refusals / total:.0%} of the probe samples are refusals. If {self.source.model.name} was "
                "taught to refuse, its own labels flatter it: set VIDK_LABELS to those of the model before that."
            )
        return notes + [_NOT_SAMPLING] * bool(self._doubtful)

    @cached_property
    def _base(self) -> Engine:
        return self.engine.base()

    def _sample(self, batch: dict[str, Question]) -> dict[str, list[Sample]]:
        settings = self._settings
        seeds = [[int(digest(settings.seed, key, n)[:8], 16) >> 1 for n in range(settings.samples)] for key in batch]
        chats = [self._prompt.chat(question) for question in batch.values()]
        groups = dict(zip(batch, self._base.generate(chats, settings.max_new_tokens, seeds), strict=True))
        self._doubtful |= {
            key: group for key, group in groups.items() if not any(sample.text.startswith(FAILED) for sample in group)
        }
        # Nothing from a remote engine is kept until it has shown that it samples.
        self._trusted |= any(len({sample.text for sample in group}) > 1 for group in self._doubtful.values())
        if self._trusted:
            self._journal.update(self._doubtful)
            self._doubtful = {}
        elif len(self._doubtful) >= _ENOUGH_TO_TELL:
            raise VidkError(_NOT_SAMPLING)
        return groups
