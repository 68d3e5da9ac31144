"""The last replies of a batch decode alone, where the choice of matrix product decides the time."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def products_for(rows: int, device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """In bf16 oneDNN rearranges the weights for every product. For a row or two, torch's own takes half the time."""
    before = torch.backends.mkldnn.enabled
    if rows <= 2 and device.type == "cpu" and dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported():
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        yield
    finally:
        torch.backends.mkldnn.enabled = before
