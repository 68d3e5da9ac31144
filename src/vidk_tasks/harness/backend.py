"""`--model vidk_hf`: any transformers image-text model, with or without an adapter or a threshold."""

from typing import Any

from lmms_eval.api.model import lmms
from PIL import Image

from vidk_metrics.errors import VidkError
from vidk_metrics.records import MAX_NEW_TOKENS
from vidk_tasks import parallel
from vidk_tasks.abstain.engines import engine_with
from vidk_tasks.engines.local import BATCH_SIZE
from vidk_tasks.engines.local.loading import pick_device, pick_dtype
from vidk_tasks.harness import failures, plugin
from vidk_tasks.prompts.chat import Chat, Turn
from vidk_tasks.settings import read_settings
from vidk_tasks.sources.images import Picture

_ARGUMENTS = "pretrained, peft, threshold, dtype, device and image_splitting"


class VidkHF(lmms):
    """vidk's tasks ask `engine` directly. `generate_until` serves lmms-eval's own image tasks."""

    is_simple = False

    def __init__(
        self,
        pretrained: str | None = None,
        peft: str | None = None,
        threshold: str | None = None,
        dtype: str | None = None,
        device: str | None = None,
        image_splitting: bool | None = None,
        batch_size: int | str | None = None,
        max_batch_size: int | None = None,
        **unknown: Any,
    ) -> None:
        super().__init__()
        failures.exit_nonzero_on_error()
        if unknown:
            raise VidkError(f'vidk_hf has no argument "{next(iter(unknown))}"; it takes {_ARGUMENTS}.')
        if image_splitting not in (None, True, False):
            raise VidkError(f'image_splitting is true or false, not "{image_splitting}".')
        size = (
            batch_size
            if str(batch_size).isdigit() and not plugin.is_default_batch_size(batch_size)
            else max_batch_size or BATCH_SIZE
        )
        self.device = pick_device(device)
        self._dtype = str(pick_dtype(dtype, self.device)).removeprefix("torch.")
        self.engine, self.threshold = engine_with(
            pretrained,
            threshold or read_settings().threshold,
            peft and str(peft),
            device=str(self.device),
            dtype=self._dtype,
            splitting=image_splitting,
            batch_size=max(1, int(size or 1)),
            features_gb=read_settings().features_gb,
        )
        self._rank, self._world_size = parallel.rank(), parallel.world_size()

    def description(self) -> dict[str, Any]:
        return {
            "name": "vidk_hf",
            "device": self.device.type,
            "dtype": self._dtype,
            "batch_size": self.engine.batch_size,
        }

    def generate_until(self, requests: list[Any]) -> list[str]:
        if self.threshold:
            raise VidkError("A threshold holds only for the prompts of vidk's tasks; run other tasks without it.")
        return [self._generate(*request.args[1:]) for request in parallel.progress("Asking", iterable=requests)]

    def loglikelihood(self, requests: list[Any]) -> list[Any]:
        raise VidkError(f"{requests[0].task_name} needs log-likelihoods, and vidk_hf only generates.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[Any]:
        raise VidkError(f"{requests[0].task_name} needs several rounds, and vidk_hf gives one.")

    def _generate(self, to_messages: Any, options: dict[str, Any], doc_id: int, task: str, split: str) -> str:
        if (options.get("temperature") and options.get("do_sample", True)) or (options.get("num_beams") or 1) > 1:
            raise VidkError(f"{task} asks for sampling or beams, and vidk_hf decodes greedily.")
        chat = _chat(to_messages(self.task_dict[task][split][doc_id]), task)
        [[sample]] = self.engine.generate([chat], options.get("max_new_tokens") or MAX_NEW_TOKENS)
        text, until = sample.text, options.get("until") or []
        for stop in filter(None, [until] if isinstance(until, str) else until):
            text = text.partition(stop)[0]
        return text


def _chat(messages: list[dict[str, Any]], task: str) -> Chat:
    def part(content: dict[str, Any]) -> Picture | str:
        if content["type"] == "text":
            return content["text"]
        if content["type"] != "image" or not isinstance(content["url"], str | Image.Image):
            raise VidkError(f"{task} has {content['type']} input, and vidk_hf takes text and pictures.")
        return Picture.of(content["url"])

    return tuple(Turn(message["role"], tuple(map(part, message["content"]))) for message in messages)
