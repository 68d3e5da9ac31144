"""The releases that produced a stored result."""

from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version


def versions() -> dict[str, str]:
    found = {}
    for name in ("vidk", "lmms-eval", "transformers", "torch", "peft", "trl"):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found
