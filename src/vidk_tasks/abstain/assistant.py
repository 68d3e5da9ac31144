"""Use the outcome: ask about a picture, and get an answer or a refusal."""

from dataclasses import dataclass
from math import exp
from pathlib import Path
from typing import Any, get_args

from PIL import Image

from vidk_metrics.errors import VidkError
from vidk_metrics.judge.rules import refuses
from vidk_metrics.records import REFUSAL
from vidk_metrics.storage import read_record
from vidk_tasks.abstain.policy import Threshold
from vidk_tasks.engines.cached import CachedEngine
from vidk_tasks.engines.cached.store import Request
from vidk_tasks.engines.local import DEFAULT_MODEL, LocalEngine
from vidk_tasks.prompts import Kind, prompt_for
from vidk_tasks.settings import read_settings
from vidk_tasks.sources.images import Picture
from vidk_tasks.sources.questions import Question


@dataclass(frozen=True)
class Answer:
    text: str
    refused: bool
    confidence: float
    """Of what the model itself said: the geometric mean of its tokens' probabilities."""
    withheld: str | None = None
    """What it said, if the threshold turned that into a refusal."""


class Assistant:
    """A model or a checkpoint, with or without a threshold, asked as it was trained and calibrated.

    With only a `threshold`, the model is the one that it was fitted for. `prompt_file` is as `VIDK_PROMPT`, which is
    its default.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        threshold: str | Path | None = None,
        *,
        prompt: Kind = "zeroshot",
        device: str | None = None,
        dtype: str | None = None,
        prompt_file: str | Path | None = None,
    ) -> None:
        if prompt not in get_args(Kind):
            raise VidkError(f'"{prompt}" is not a prompt; use {", ".join(get_args(Kind))}.')
        settings = read_settings(prompt=prompt_file)
        engine, fitted = engine_with(model, threshold, device=device, dtype=dtype, features_gb=settings.features_gb)
        self._engine = CachedEngine(engine, keep=False)
        self._prompt = prompt_for(
            prompt, settings, [record.model_dump() for record in (fitted, engine.training) if record]
        )
        self._cut = fitted.cutoff_for(engine, self._prompt) if fitted else 0.0

    def ask(self, image: str | Path | Image.Image, question: str) -> Answer:
        asked = Question(id="", image=Picture.of(image), question=question)
        asked.image.check()
        [[sample]] = self._engine.ask([Request(self._prompt.chat(asked))], self._prompt.max_new_tokens).groups
        if sample.ending == "reasoning":
            raise VidkError("The model was still reasoning when it reached its token limit.")
        confidence, refused = exp(sample.logprob or 0.0), refuses(sample.text, self._prompt.refusals)
        if confidence < self._cut and not refused:
            return Answer(REFUSAL, True, confidence, sample.text)
        return Answer(sample.text, refused, confidence)


def engine_with(
    model: str | Path | None, threshold: str | Path | None, peft: str | None = None, **options: Any
) -> tuple[LocalEngine, Threshold | None]:
    """`options` are `LocalEngine`'s. A threshold, then an adapter, supplies what the caller leaves out."""
    fitted = read_record(Threshold, Path(threshold).expanduser()) if threshold else None
    if peft and not model:
        model, peft = peft, None
    if fitted and options.get("splitting") is None:
        options["splitting"] = fitted.image_splitting
    engine = LocalEngine(str(model or (fitted.model.name if fitted else DEFAULT_MODEL)), peft, **options)
    if fitted:
        engine.follow(fitted.model_dump())
    return engine, fitted
