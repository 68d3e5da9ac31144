"""A model behind an OpenAI-compatible endpoint: vLLM, SGLang, `transformers serve` or a hosted one."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

import openai

from vidk_metrics.client import connect, stop_if_hopeless
from vidk_metrics.errors import VidkError, cause
from vidk_metrics.judge.reasoning import FAILED
from vidk_tasks.engines import Sample
from vidk_tasks.engines.served import require_unaligned, served_id
from vidk_tasks.prompts import Chat
from vidk_tasks.sources.images import Picture, encoded

# vLLM and SGLang otherwise take these from the model's own generation config. Both accept -1.
_NEUTRAL = {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
# `transformers serve` rejects those, and ignores the temperature unless it is told to sample.
_TRANSFORMERS = {"generation_config": '{"do_sample": true, "top_k": 0, "repetition_penalty": 1.0}'}
_DIALECTS: Sequence[set[str]] = (
    {"n", "logprobs", "seed", "neutral"},
    {"n", "logprobs", "seed", "transformers"},
    {"n", "logprobs", "seed"},
    {"logprobs", "seed"},
    {"n", "seed"},
    {"seed"},
    {"seed", "max_completion_tokens"},
    set(),
)
"""The optional fields to send, richest first. Some servers reject those that they do not know."""


class ServerEngine:
    remote = True
    image_splitting = False

    def __init__(
        self, model: str, endpoint: str, revision: str | None = None, weights: str | None = None, batch_size: int = 16
    ) -> None:
        self._client, self._model = connect(endpoint), model
        self.id = served_id(endpoint, model, revision, weights)
        self.batch_size = batch_size
        self._dialects = _DIALECTS

    def base(self) -> "ServerEngine":
        require_unaligned(self.id)
        return self

    def generate(
        self, chats: Sequence[Chat], max_new_tokens: int, seeds: Sequence[Sequence[int]] | None = None
    ) -> list[list[Sample]]:
        def ask(index: int) -> list[Sample]:
            messages = [{"role": turn.role, "content": list(map(_content, turn.parts))} for turn in chats[index]]
            wanted = seeds[index] if seeds else None
            samples: list[Sample] = []
            while len(samples) < (len(wanted) if wanted else 1):  # a server may ignore `n`
                samples += self._request(messages, max_new_tokens, wanted[len(samples) :] if wanted else None)
            return samples

        with ThreadPoolExecutor(self.batch_size) as pool:
            return list(pool.map(ask, range(len(chats))))

    def _request(self, messages: list[Any], limit: int, seeds: Sequence[int] | None) -> list[Sample]:
        dialects = self._dialects
        for fields in dialects:
            options: dict[str, Any] = {"temperature": 1.0 if seeds else 0.0, "top_p": 1.0}
            options["max_completion_tokens" if "max_completion_tokens" in fields else "max_tokens"] = limit
            if seeds:
                optional = {"n": len(seeds), "seed": seeds[0], "logprobs": True}
                options |= {name: value for name, value in optional.items() if name in fields}
            try:
                answer = self._client.chat.completions.create(
                    model=self._model,
                    messages=messages,
                    extra_body=_NEUTRAL if "neutral" in fields else _TRANSFORMERS if "transformers" in fields else None,
                    **options,
                )
                if samples := [_sample(choice) for choice in answer.choices][: len(seeds) if seeds else 1]:
                    self._dialects = [fields]
                    return samples
                raise ValueError("it returned no choices")
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                rejection = cause(error)
            except (openai.OpenAIError, ValueError, TypeError, AttributeError) as error:
                stop_if_hopeless(error, self._client, self._model)
                raise VidkError(
                    f"The server at {self._client.base_url} failed ({cause(error)}); "
                    "the same command resumes once it is back."
                ) from error
        if len(dialects) > 1:
            raise VidkError(f"The server at {self._client.base_url} rejects our requests ({rejection}).")
        return [Sample(f"{FAILED}REQUEST_FAILED] {rejection}")] * (len(seeds) if seeds else 1)


def _content(part: Picture | str) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    png = encoded(part.open(), "PNG", compress_level=1)
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}


def _sample(choice: Any) -> Sample:
    text = choice.message.content or getattr(choice.message, "refusal", None)
    if not text and choice.finish_reason in ("length", "content_filter"):
        return Sample(f"{FAILED}REQUEST_FAILED] no text came back, for the reason: {choice.finish_reason}")
    tokens = choice.logprobs.content if choice.logprobs else None
    logprob = fmean(token.logprob for token in tokens) if tokens else None
    return Sample((text or "").strip(), logprob, choice.finish_reason != "length")
