"""On a CPU in bf16, a vision tower's attention takes under half the time as plain products, a head at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS


@contextmanager
def quick_attention() -> Iterator[None]:
    """Any other device or dtype, and anything masked, takes the stock function."""
    ALL_ATTENTION_FUNCTIONS["sdpa"] = _attend
    try:
        yield
    finally:
        ALL_ATTENTION_FUNCTIONS["sdpa"] = sdpa_attention_forward


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    if attention_mask is not None or module.is_causal or not (query.is_cpu and query.dtype == torch.bfloat16):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    heads = zip((query * options["scaling"]).unbind(1), key.unbind(1), value.unbind(1), strict=True)
    return torch.stack([(q @ k.mT).softmax(dim=-1) @ v for q, k, v in heads], dim=2), None
