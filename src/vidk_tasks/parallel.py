"""Several processes, as `torchrun` and `accelerate launch` start them, and the batches that they share."""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from tqdm import tqdm

from vidk_metrics.storage import Journal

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


def batches(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def my_batches(items: list[T], size: int) -> list[list[T]]:
    """This process's share. A batch holds the same items for any number of processes."""
    return batches(items, size)[rank() :: world_size()]


def in_batches(
    keys: Sequence[str],
    journal: Journal | None,
    work: Callable[[list[int]], dict[str, T]],
    batch_size: int,
    title: str | None,
) -> dict[str, T]:
    """The value of each key: from the journal, or from `work(indices)`. The processes share the batches."""
    places = {key: index for index, key in reversed(list(enumerate(keys)))}
    mine = my_batches(sorted(places.values()), batch_size)
    kept = journal or dict[str, T]()
    values = {keys[index]: kept[keys[index]] for batch in mine for index in batch if keys[index] in kept}
    todo = [left for batch in mine if (left := [index for index in batch if keys[index] not in values])]
    with progress(title if todo else None, total=sum(map(len, mine)), initial=len(values)) as bar:
        for batch in todo:
            values |= work(batch)
            bar.update(len(batch))
    return {key: value for share in gather(values) for key, value in share.items()}
