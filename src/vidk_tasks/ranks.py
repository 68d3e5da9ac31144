"""Several processes, as `torchrun` and `accelerate launch` start them."""

import os
from datetime import timedelta
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def rank() -> int:
    return int(os.environ.get("RANK", "0"))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def progress(title: str | None, **options: Any) -> tqdm:
    """A bar on the first process, if it has a title. Passing `disable=False` would override `TQDM_DISABLE`."""
    hidden: dict[str, Any] = {} if title and rank() == 0 else {"disable": True}
    return tqdm(desc=title, unit="question", **options, **hidden)


def join() -> None:
    """Join the other processes, if there are any."""
    if world_size() > 1:
        import torch
        import torch.distributed as dist

        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
        if not dist.is_initialized():
            # One rank may wait for the whole of another's share, when its own is already in the cache.
            dist.init_process_group(timeout=timedelta(days=1))


def gather(value: T) -> list[T]:
    """Every process's value, on every process."""
    if world_size() == 1:
        return [value]
    import torch.distributed as dist

    join()
    values = [value] * world_size()
    dist.all_gather_object(values, value)
    return values
