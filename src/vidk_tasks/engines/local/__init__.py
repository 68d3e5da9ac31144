"""A transformers model in this process. Nothing heavy is imported or loaded until it is asked something."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any

from vidk_metrics.errors import VidkError
from vidk_metrics.judge.reasoning import closes_reasoning, opens_reasoning
from vidk_metrics.records import ModelId
from vidk_metrics.samples import Sample, Usage
from vidk_tasks.engines.absent import AbsentEngine
from vidk_tasks.engines.checkpoints import DEFAULT_MODEL, Checkpoint, Training, find, find_again
from vidk_tasks.engines.engine import Engine
from vidk_tasks.prompts.chat import Chat
from vidk_tasks.settings import FEATURES_GB

if TYPE_CHECKING:
    from vidk_tasks.engines.local.stock import StockRunner

BATCH_SIZE = 16


@dataclass
class LocalEngine(Engine):
    pretrained: str = DEFAULT_MODEL
    peft: str | None = None
    device: str | None = None
    dtype: str | None = None
    splitting: bool | None = None
    """By default as the checkpoint was trained, else off."""
    batch_size: int = BATCH_SIZE
    features_gb: float = FEATURES_GB
    capabilities = frozenset({"sampling", "forced_replies", "template", "base", "hidden_states"})

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return find(self.pretrained, self.peft)

    @property
    def id(self) -> ModelId:
        return self.checkpoint.id

    @cached_property
    def fingerprint(self) -> dict[str, Any]:
        from vidk_tasks.engines.local.loading import pick_device, pick_dtype

        return {
            "kind": "vidk_hf",
            "dtype": str(pick_dtype(self.dtype, pick_device(self.device))).removeprefix("torch."),
        }

    @property
    def training(self) -> Training | None:
        return self.checkpoint.training

    @property
    def image_splitting(self) -> bool:
        training = self.checkpoint.training
        return bool(training and training.image_splitting) if self.splitting is None else self.splitting

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        from vidk_tasks.engines.local.loading import load, pick_device, pick_dtype

        device = pick_device(self.device)
        return load(self.checkpoint, device, pick_dtype(self.dtype, device), self.image_splitting)

    @cached_property
    def runner(self) -> "StockRunner":
        from vidk_tasks.engines.local.fast import runner_for

        model, processor = self.loaded
        with self._weights():
            return runner_for(model.get_base_model() if self.checkpoint.adapter else model, processor, self.features_gb)

    def base(self) -> Engine:
        if self.id.base is None:
            return self
        if self.checkpoint.weights_id.base is None:
            return _WithoutAdapter(self)
        try:
            find_again(self.id.root, "it is needed for its labels, unless VIDK_LABELS pins them")
        except VidkError as error:
            return AbsentEngine(self.id.root, self.image_splitting, str(error))
        return replace(self, pretrained=self.id.root.name, peft=None, splitting=self.image_splitting)

    def generate(
        self,
        chats: Sequence[Chat],
        max_new_tokens: int,
        seeds: Sequence[Sequence[int]] | None = None,
        temperature: float = 1.0,
    ) -> list[list[Sample]]:
        from vidk_tasks.engines.local.sampling import start

        replies = start(len(chats), seeds)
        with self._asking() as runner:
            lengths = runner.generate(chats, replies, max_new_tokens, temperature)
        samples: list[list[Sample]] = [[] for _ in chats]
        for reply in replies:
            logprob = self._finite(reply.logprob / len(reply.tokens))
            text = runner.template.decode(reply.tokens[: -1 if reply.finished else None])
            group = samples[reply.prompt]
            usage = Usage(0, 0, len(reply.tokens)) if group else Usage(1, lengths[reply.prompt], len(reply.tokens))
            group.append(Sample(text, logprob, "stop" if reply.finished else "length", usage=usage))
        return samples

    def score(self, chats: Sequence[Chat], reply: str) -> list[Sample]:
        """The end-of-sequence token is left out."""
        with self._asking() as runner:
            forced = runner.force(chats, [[runner.template.completion(chat, reply)[:-1]] for chat in chats])
            return [
                Sample(reply, self._finite(logprobs.mean().item()), usage=Usage(1, runner.length(chat) + len(logprobs)))
                for chat, logprobs in zip(chats, forced.logprobs(runner.model), strict=True)
            ]

    def hidden_states(self, chats: Sequence[Chat]) -> list[list[float]]:
        """Two thirds of the way up the language model."""
        with self._asking() as runner:
            states = runner.hidden_states(chats).float()
        self._finite(states.sum().item())
        return states.tolist()

    def opens_reasoning(self) -> bool:
        from vidk_tasks.engines.local.loading import load_processor

        asked = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
        prompt = load_processor(self.checkpoint).apply_chat_template(asked, add_generation_prompt=True, tokenize=False)
        after = prompt.rpartition("Hello")[2]
        return opens_reasoning(after) and not closes_reasoning(after)

    def _finite(self, logprob: float) -> float:
        if not isfinite(logprob):
            raise VidkError(f"{self.id.name} gives logits that are not finite; check it, or try dtype float32.")
        return logprob

    def _weights(self) -> Any:
        return nullcontext()

    @contextmanager
    def _asking(self) -> Iterator["StockRunner"]:
        import torch

        runner = self.runner
        try:
            with self._weights(), torch.inference_mode():
                yield runner
        except torch.OutOfMemoryError as error:
            raise VidkError(f"The device ran out of memory; use a batch size below {self.batch_size}.") from error


class _WithoutAdapter(LocalEngine):
    """The base of an adapter, on the weights that are already loaded."""

    def __init__(self, adapted: LocalEngine) -> None:
        shared = {name: getattr(adapted, name) for name in ("device", "dtype", "batch_size", "features_gb")}
        super().__init__(splitting=adapted.image_splitting, **shared)
        self._adapted, self.checkpoint = adapted, adapted.checkpoint

    @property
    def id(self) -> ModelId:
        return self.checkpoint.weights_id

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        return self._adapted.loaded

    def _weights(self) -> Any:
        return self.loaded[0].disable_adapter()
