"""Workarounds for how lmms-eval's command line reports. Runs that have nothing of ours are left as they are."""

import sys
import traceback
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import wrapt
from loguru import logger

from vidk_metrics.errors import VidkError, cause, exit_on_error, redact
from vidk_tasks.harness import saving

_state = SimpleNamespace(exit_nonzero=False)


def exit_nonzero_on_error() -> None:
    """From here on a failure exits non-zero, and the log holds no secret: lmms-eval logs HF_TOKEN."""
    _state.exit_nonzero = True
    logger.configure(patcher=lambda record: record.update(message=redact(record["message"])))  # type: ignore[call-arg]


@cache
def install() -> None:
    if cli := sys.modules.get("lmms_eval.__main__"):
        # Its handler for every error prints the traceback, goes on, and exits 0.
        cli.traceback = SimpleNamespace(print_exc=_stop)  # type: ignore[attr-defined]
        wrapt.wrap_function_wrapper(cli.EvaluationTracker, "save_results_aggregated", saving.save_results)
        wrapt.wrap_function_wrapper(cli.EvaluationTracker, "save_results_samples", saving.save_samples)
        wrapt.wrap_function_wrapper(cli, "make_table", _table)


def _stop() -> None:
    error = sys.exception()
    if not _state.exit_nonzero or error is None:
        return traceback.print_exc()
    with exit_on_error():
        if isinstance(error, VidkError | OSError):
            raise error
        if str(error).startswith("Tasks not found"):
            raise VidkError(f"{str(error).partition('. Try')[0]}; `lmms_eval --tasks list` shows them all.")
        raise VidkError(f"{cause(error)} ({type(error).__name__}; --verbosity DEBUG shows where).")


def _table(stock: Callable[..., str], _: None, args: Any, kwargs: Any) -> str:
    """Its table has no intervals. This is also the last call of a run, after the results are saved."""
    results, *column = args
    if "vidk" not in results or column:
        return stock(*args, **kwargs)
    from vidk_tasks.harness import report

    others = {name: row for name, row in results["results"].items() if not name.startswith("vidk")}
    if others:
        print(stock({**results, "results": others}))
    with exit_on_error():
        report.show(results)
    return ""
