"""lmms-eval writes its results in place, and only logs a failure. Here they are written whole, or the run fails."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vidk_metrics.errors import VidkError, redact
from vidk_metrics.storage import replacing


def save_results(stock: Callable[..., None], tracker: Any, args: Any, kwargs: Any) -> None:
    results = kwargs["results"]
    if "vidk" not in results:
        return stock(*args, **kwargs)
    results["config"]["model_args"] = redact(str(results["config"]["model_args"]))  # it keeps a password in a URL
    _whole(tracker, lambda: stock(*args, **kwargs), json.loads)


def save_samples(stock: Callable[..., None], tracker: Any, args: Any, kwargs: Any) -> None:
    if not kwargs["task_name"].startswith("vidk"):
        return stock(*args, **kwargs)

    def check(text: str) -> None:
        if text.count("\n") != len(kwargs["samples"]):
            raise ValueError

    _whole(tracker, lambda: stock(*args, **kwargs), check)


def _whole(tracker: Any, save: Callable[[], None], check: Callable[[str], object]) -> None:
    if not (out := tracker.output_path):
        return save()
    with tempfile.TemporaryDirectory() as scratch:
        tracker.output_path = scratch
        try:
            save()
            [file] = (path for path in Path(scratch).rglob("*") if path.is_file())
            check(file.read_text(encoding="utf-8"))
        except ValueError as error:
            raise VidkError(f"The results could not be written; check the space in {Path(scratch).parent}.") from error
        finally:
            tracker.output_path = out
        with replacing(Path(out) / file.relative_to(scratch)) as part:
            shutil.copyfile(file, part)
