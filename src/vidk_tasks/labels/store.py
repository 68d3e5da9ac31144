"""Replies that are generated once, in batches that are the same however often a run is interrupted."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from vidk_metrics.storage import Journal
from vidk_tasks import ranks

T = TypeVar("T")
V = TypeVar("V")


def in_batches(
    keys: Sequence[str],
    journal: Journal | None,
    work: Callable[[list[int]], dict[str, V]],
    batch_size: int,
    title: str | None,
) -> dict[str, V]:
    """The value of each key: from the journal, or from `work(indices)`. The processes share the batches."""
    first = list({key: index for index, key in reversed(list(enumerate(keys)))}.values())
    first.sort()
    batches = [first[start : start + batch_size] for start in range(0, len(first), batch_size)]
    mine = batches[ranks.rank() :: ranks.world_size()]
    kept = journal or dict[str, V]()
    values = {keys[index]: kept[keys[index]] for batch in mine for index in batch if keys[index] in kept}
    todo = [left for batch in mine if (left := [index for index in batch if keys[index] not in values])]
    with ranks.progress(title if todo else None, total=sum(map(len, mine)), initial=len(values)) as bar:
        for batch in todo:
            values |= work(batch)
            bar.update(len(batch))
    return {key: value for share in ranks.gather(values) for key, value in share.items()}
