"""One of lmms-eval's own back ends, as an engine."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from lmms_eval.api.instance import Instance, unwrap_generation_output

from vidk_metrics.errors import SECRETS, VidkError, cause, redact
from vidk_metrics.judge.reasoning import FAILED
from vidk_metrics.records import ModelId
from vidk_tasks.engines import Sample
from vidk_tasks.engines.checkpoints import find
from vidk_tasks.engines.served import require_unaligned, served_id
from vidk_tasks.prompts import Chat, pictures

_TASK, _SPLIT = "vidk", "chats"
_NAMES = ("model_version", "model_name", "pretrained", "model_path", "model")


class StockEngine:
    remote = True
    batch_size = 32

    def __init__(self, lm: Any) -> None:
        self._lm, self._name = lm, type(lm).__name__
        if lm.is_simple:
            raise VidkError(
                f"The back end {self._name} takes no chats, which vidk's prompts are; use a chat back end, such "
                "as vidk_hf, openai or vllm, without --force_simple."
            )
        self._endpoint = getattr(getattr(lm, "client", None), "base_url", None)
        SECRETS.add(str(getattr(getattr(lm, "client", None), "api_key", "")))

    @cached_property
    def id(self) -> ModelId:
        """A local back end is known by its weights, and a served one by endpoint, name and revision."""
        names = [getattr(self._lm, name, None) for name in _NAMES]
        names.append(getattr(getattr(self._lm, "config", None), "_name_or_path", None))
        name = next((name for name in names if name and isinstance(name, str)), None)
        weights = os.environ.get("VIDK_WEIGHTS") or (None if self._endpoint else name)
        if not (name or weights):
            raise VidkError(f"{self._name} does not say which model it runs; name it in VIDK_WEIGHTS.")
        return served_id(str(self._endpoint), name or "", os.environ.get("VIDK_REVISION"), weights)

    @cached_property
    def image_splitting(self) -> bool:
        """A local back end tiles pictures if the model's own files say so, and then its labels are not vidk_hf's."""
        files = () if self._endpoint else find(self.id.name).weights.glob("*processor_config.json")
        return any('"do_image_splitting": true' in file.read_text(encoding="utf-8") for file in files)

    def base(self) -> "StockEngine":
        require_unaligned(self.id)
        return self

    def generate(
        self, chats: Sequence[Chat], max_new_tokens: int, seeds: Sequence[Sequence[int]] | None = None
    ) -> list[list[Sample]]:
        groups: Sequence[Sequence[int | None]] = seeds or [[None]] * len(chats)
        requests = [self._request(index, max_new_tokens, seed) for index, group in enumerate(groups) for seed in group]
        self._lm.task_dict[_TASK] = {_SPLIT: chats}
        try:
            samples = iter([self._sample(reply) for reply in self._lm.generate_until(requests)])
        except Exception as error:
            raise VidkError(
                f"{self._name} failed on a prompt with {len(pictures(chats[0]))} picture(s) ({cause(error)}); "
                "try the zero-shot tasks, or another chat back end such as vidk_hf."
            ) from error
        return [list(islice(samples, len(group))) for group in groups]

    def _request(self, index: int, max_new_tokens: int, seed: int | None) -> Instance:
        sampling = seed is not None
        options = {
            "max_new_tokens": max_new_tokens,
            "temperature": float(sampling),
            "do_sample": sampling,
            "top_p": 1.0,
        }
        if sampling and self._endpoint:  # local back ends batch only requests whose options are equal
            options["seed"] = seed or 0
        metadata = {"task": _TASK, "doc_id": index, "repeats": 1}
        return Instance("generate_until", ("", _messages, options, index, _TASK, _SPLIT), 0, metadata)

    def _sample(self, reply: Any) -> Sample:
        text = unwrap_generation_output(reply)[0]
        # Local back ends such as llava_hf return an empty text for an error, and `openai` returns None.
        if not isinstance(text, str) or not (text or self._endpoint):
            return Sample(f"{FAILED}REQUEST_FAILED] the back end returned no text")
        return Sample(redact(text) if text.startswith(FAILED) else text.strip())


def _messages(chat: Chat) -> list[dict[str, Any]]:
    return [
        {
            "role": turn.role,
            "content": [
                {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "url": part.open()}
                for part in turn.parts
            ],
        }
        for turn in chat
    ]
