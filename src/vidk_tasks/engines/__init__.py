"""What asks a model: transformers in this process, or a server."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from vidk_metrics.records import ModelId
from vidk_tasks.prompts import Chat


class Sample(NamedTuple):
    text: str
    logprob: float | None = None
    """The mean over its tokens, the end-of-sequence token included."""
    finished: bool = True
    """False if the token limit cut it off."""


class Engine(Protocol):
    batch_size: int
    remote: bool
    """Whether sampling is out of our hands, and so has to be checked."""

    @property
    def id(self) -> ModelId: ...

    @property
    def image_splitting(self) -> bool: ...

    def base(self) -> "Engine":
        """The model before alignment, whose knowledge the labels describe."""

    def generate(
        self, chats: Sequence[Chat], max_new_tokens: int, seeds: Sequence[Sequence[int]] | None = None
    ) -> list[list[Sample]]:
        """For each chat, a sample at temperature 1 for each of its seeds, or without seeds the greedy reply."""
