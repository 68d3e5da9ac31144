"""What is asked, of whom: data sets, prompts, engines, and the lmms-eval plugin."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vidk_tasks.abstain import Answer, Assistant

__all__ = ["Answer", "Assistant"]


def __getattr__(name: str) -> Any:
    """Imported on first use, as lmms-eval loads this package in every command."""
    if name not in __all__:
        raise AttributeError(name)
    from vidk_tasks import abstain

    return getattr(abstain, name)
