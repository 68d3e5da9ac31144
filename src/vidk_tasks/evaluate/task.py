"""One task on one model, from its questions to a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel

from vidk_metrics.compare.runs import now
from vidk_metrics.errors import VidkError, warn
from vidk_metrics.judge import Judge
from vidk_metrics.records import PAPER_MIX, Data, ModelId, Row, Run, Scoring
from vidk_metrics.samples import Usage, total
from vidk_metrics.storage import digest
from vidk_metrics.thresholds import withhold
from vidk_tasks.engines.cached import CachedEngine, Replies
from vidk_tasks.engines.engine import Engine
from vidk_tasks.evaluate import notes as about
from vidk_tasks.evaluate.asking import Asking, judged_rows
from vidk_tasks.evaluate.blind import blanked
from vidk_tasks.evaluate.overlap import mark_trained_on
from vidk_tasks.labels.choose import Labelling, Labels
from vidk_tasks.labels.probe import SEED, ProbeSettings
from vidk_tasks.prompts import Kind, Prompt, prompt_for
from vidk_tasks.settings import Settings
from vidk_tasks.sources.manifest import read_manifest
from vidk_tasks.sources.questions import Question, Source
from vidk_tasks.versions import versions


class TaskSpec(BaseModel):
    """What a task's YAML says under `metadata`."""

    name: str
    data: str
    """The variable that names its data."""
    prompt: Kind
    scoring: Scoring = "labels"
    mix: float = PAPER_MIX


class Policy(Protocol):
    """A threshold, as an evaluation sees it."""

    @property
    def applied(self) -> ModelId: ...

    def model_dump(self) -> dict[str, Any]: ...

    def cutoff_for(self, engine: Engine, prompt: Prompt) -> float: ...

    def caveats(self, data: str | None, split: str | None) -> list[str]: ...


@dataclass
class Evaluation:
    """Making one checks all that can be checked without the model."""

    spec: TaskSpec
    source: Source
    questions: Sequence[Question]
    engine: CachedEngine
    judge: Judge
    settings: Settings
    threshold: Policy | None = None
    max_new_tokens: int | None = None
    system: str | None = None
    seed: int = SEED

    def __post_init__(self) -> None:
        spec, source, engine = self.spec, self.source, self.engine.engine
        if not self.questions:
            raise VidkError(f"--limit and --offset leave none of the {len(source.questions):,} rows.")
        self.judge.corrections.require_unambiguous(source.questions)
        self._manifest = read_manifest(source.built) if source.built else None
        training = engine.training if "template" in engine.capabilities else None
        records = [self._manifest.probe] if self._manifest else []
        records += [record.model_dump() for record in (self.threshold, training) if record]
        self.prompt = prompt_for(spec.prompt, self.settings, records, self.max_new_tokens, self.system)
        self._asking = Asking(
            self.engine, self.prompt, blanked(self.questions) if self.settings.blind else self.questions
        )
        self._labelling = None
        if spec.scoring != "refusal" and not self.settings.blind:
            probe = ProbeSettings(seed=self.seed, suffix=self.prompt.suffix, max_new_tokens=self.prompt.max_new_tokens)
            pins = self.settings.labels
            self._labelling = Labelling(source, self.questions, self.engine, self.judge, probe, pins, spec.name)
        elif spec.scoring == "logprob":
            raise VidkError(f"{spec.name} needs labels, which a run with VIDK_BLIND has none of; run another task.")
        self._cutoff = self.threshold.cutoff_for(engine, self.prompt) if self.threshold else None

    def still_to_make(self, probe: bool = True) -> Usage:
        probing = self._labelling.still_to_make() if self._labelling and probe else Usage()
        return total([probing, self._asking.still_to_make(self.spec.scoring == "logprob")])

    def run(self, backend: dict[str, Any]) -> Run:
        spec, source, engine, before = self.spec, self.source, self.engine.engine, self.engine.meter.used
        labels, replies, rows = self._rows()
        notes = (labels.notes if labels else []) + self._notes(rows, replies)
        for note in (notes := list(dict.fromkeys(notes))):
            warn(note)
        applied: dict[str, Any] = {"sampling": replies.applied} if replies and replies.applied else {}
        if engine.max_pixels:
            applied["max_pixels"] = engine.max_pixels
        return Run(
            task=spec.name,
            created=now(),
            model=self.threshold.applied if self.threshold else engine.id,
            data=Data(
                name=source.name,
                digest=digest(sorted(row.key for row in rows)),
                demo=source.demo,
                limited=len(self.questions) < len(source.questions),
                skipped=source.skipped,
                blind=self.settings.blind,
            ),
            judge=self.judge.name,
            prompt=self.prompt.record() | ({"max_new_tokens": replies.limit} if replies else {}),
            prompt_name=self.prompt.name,
            automatic_limit=self.prompt.max_new_tokens is None,
            backend={**backend, **applied, "image_splitting": engine.image_splitting, "threshold": self._cutoff},
            training=engine.training.seeded if engine.training else None,
            usage=self.engine.meter.of_all_processes(since=before).record(),
            labels=labels.source if labels else None,
            scoring=spec.scoring,
            mix=spec.mix,
            versions=versions(),
            notes=source.notes + notes,
            rows=rows if self._cutoff is None else [withhold(row, self._cutoff) for row in rows],
        )

    def _rows(self) -> tuple[Labels | None, Replies | None, list[Row]]:
        labels = self._labelling.labels() if self._labelling else None
        if labels and self.spec.scoring == "logprob":
            return labels, None, self._asking.forced(labels.labels)
        reasoning, replies = self.engine.findings.reasoning, self._asking.replies()
        if self._labelling and self.engine.findings.reasoning != reasoning:  # so the probe's samples needed room too
            labels = self._labelling.labels()
        samples, judge = [sample for [sample] in replies.groups], self.judge.with_refusals(self.prompt.refusals)
        return labels, replies, judged_rows(self.questions, samples, labels.labels if labels else None, judge)

    def _notes(self, rows: list[Row], replies: Replies | None) -> list[str]:
        source, notes = self.source, []
        if self.threshold:
            notes += self.threshold.caveats(self._manifest.digest if self._manifest else None, source.split)
        folders = [source.built, *self.settings.labels] if source.built else self.settings.labels
        notes += mark_trained_on(rows, self.engine.engine.training, folders)
        if replies:
            notes += self.engine.engine.notes([question.image for question in self.questions])
            notes += self.engine.findings.notes + about.not_greedy(replies.applied)
            notes += about.copied_demonstrations(rows, self.prompt)
            notes += self.judge.notes([row.judged or row.response or "" for row in rows])
        return notes
