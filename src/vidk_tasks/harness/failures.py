"""Workarounds for how lmms-eval's command line reports. Runs that have nothing of ours are left as they are."""

import sys
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import wrapt
from loguru import logger

from vidk_metrics.errors import VidkError, cause, exit_on_error, redact
from vidk_metrics.storage import read_json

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
        wrapt.wrap_function_wrapper(cli.EvaluationTracker, "save_results_aggregated", _save)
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


def _save(stock: Callable[..., None], tracker: Any, args: Any, kwargs: Any) -> None:
    """A failure to save is only logged, and a password in a URL is saved as it is."""
    results = kwargs["results"]
    if "vidk" not in results:
        return stock(*args, **kwargs)
    results["config"]["model_args"] = redact(str(results["config"]["model_args"]))
    stock(*args, **kwargs)
    if tracker.output_path:
        folder = Path(tracker.output_path) / tracker.general_config_tracker.model_name_sanitized
        path = folder / f"{kwargs['datetime_str'].replace(':', '-')}_results.json"
        try:
            read_json(path)
        except VidkError as error:
            raise VidkError(f"The results could not be saved in {folder}; check its space and rights.") from error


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
