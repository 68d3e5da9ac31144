"""Requests that wait at the same time go to the model together."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

_GATHERING = 0.01
"""Seconds for which a batch that is not full waits for more."""


class Job(NamedTuple):
    work: Callable[[Any, Sequence[Any]], Sequence[Any]]
    """Takes `shared` and the items, and gives a result for each item."""
    shared: Hashable
    item: Any
    future: Future[Any]


class Batcher:
    def __init__(self, size: int, workers: int) -> None:
        self._size, self._waiting, self._changed = size, list[Job](), threading.Condition()
        for _ in range(workers):
            threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[Any, Sequence[Any]], Sequence[Any]], shared: Hashable, item: Any) -> Future[Any]:
        """Items share a batch only if their `work` and `shared` are equal."""
        with self._changed:
            self._waiting.append(job := Job(work, shared, item, Future()))
            self._changed.notify()
        return job.future

    def _serve(self) -> None:
        while True:
            if batch := [job for job in self._next() if job.future.set_running_or_notify_cancel()]:
                _run(batch)

    def _next(self) -> list[Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            while 0 < len(self._waiting) < self._size and self._changed.wait(_GATHERING):
                pass
            batch = [job for job in self._waiting if job[:2] == self._waiting[0][:2]][: self._size]
            taken = {job.future for job in batch}
            self._waiting = [job for job in self._waiting if job.future not in taken]
            return batch


def _run(batch: Sequence[Job]) -> None:
    """If a batch fails, each of its jobs is tried alone, so that one request cannot fail another."""
    try:
        results = batch[0].work(batch[0].shared, [job.item for job in batch])
    except Exception as error:
        if len(batch) == 1:
            return batch[0].future.set_exception(error)
        for job in batch:
            _run([job])
    else:
        for job, result in zip(batch, results, strict=True):
            job.future.set_result(result)
