"""One task on one model, from its questions to a run. Nothing here knows of lmms-eval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from vidk_metrics.compare.runs import now
from vidk_metrics.errors import VidkError
from vidk_metrics.judge import Judge
from vidk_metrics.records import PAPER_MIX, Data, Run, Scoring
from vidk_metrics.storage import digest
from vidk_metrics.thresholds import withhold
from vidk_tasks.abstain.policy import Threshold
from vidk_tasks.engines import Engine
from vidk_tasks.engines.local import LocalEngine
from vidk_tasks.evaluate import asking
from vidk_tasks.labels.choose import labels_for
from vidk_tasks.labels.probe import ProbeSettings
from vidk_tasks.prompts import Kind, Prompt, default_prompt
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


@dataclass
class Evaluation:
    """Making one checks all that can be checked without the model."""

    spec: TaskSpec
    source: Source
    questions: Sequence[Question]
    engine: Engine
    threshold: Threshold | None = None
    max_new_tokens: int | None = None

    def __post_init__(self) -> None:
        if not self.questions:
            raise VidkError(f"--limit and --offset leave none of the {len(self.source.questions):,} rows.")
        self._manifest = read_manifest(self.source.built) if self.source.built else None
        self._training = self.engine.checkpoint.training if isinstance(self.engine, LocalEngine) else None
        recorded = [record.model_dump() for record in (self.threshold, self._training) if record]
        probed = [self._manifest.probe] if self._manifest else []
        self.prompt: Prompt = default_prompt(self.spec.prompt, [*probed, *recorded], self.max_new_tokens)
        self._asked = self.prompt.record()
        self._cut = self.threshold.cutoff_for(self.engine, self.prompt) if self.threshold else None

    def run(self, judge: Judge, seed: int, backend: dict[str, Any]) -> Run:
        spec, source, questions, engine = self.spec, self.source, self.questions, self.engine
        labels = None
        if spec.scoring != "refusal":
            settings = ProbeSettings(seed=seed, suffix=self.prompt.suffix, max_new_tokens=self.prompt.max_new_tokens)
            labels = labels_for(source, questions, engine, judge, settings, spec.name)
        if spec.scoring == "logprob":
            assert labels and isinstance(engine, LocalEngine)
            rows = asking.forced(engine, self.prompt, questions, labels.labels)
        else:
            rows = asking.answered(engine, self.prompt, questions, labels.labels if labels else None, judge)
        return Run(
            task=spec.name,
            created=now(),
            model=self.threshold.applied if self.threshold else engine.id,
            data=Data(
                name=source.name,
                digest=digest(sorted(row.key for row in rows)),
                demo=source.demo,
                limited=len(questions) < len(source.questions),
                skipped=source.skipped,
            ),
            judge=judge.name,
            prompt=self._asked,
            backend={**backend, "image_splitting": engine.image_splitting, "threshold": self._cut},
            labels=labels.source if labels else None,
            scoring=spec.scoring,
            mix=spec.mix,
            versions=versions(),
            notes=source.notes + (labels.notes if labels else []) + self._notes(),
            rows=rows if self._cut is None else [withhold(row, self._cut) for row in rows],
        )

    def _notes(self) -> list[str]:
        data, split = self._manifest.digest if self._manifest else None, self.source.split
        notes = self.threshold.caveats(data, split) if self.threshold else []
        if self._training and self._training.data == data and split == "train":
            notes.append("The checkpoint was trained on these very questions.")
        return notes
