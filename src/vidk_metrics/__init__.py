"""What a reply is worth: judges, rates, and comparisons of saved runs. Loads no model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vidk_metrics.compare.gate import GateResult, gate
    from vidk_metrics.errors import VidkError

__all__ = ["GateResult", "VidkError", "gate"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `vidk --help` is quick."""
    if name not in __all__:
        raise AttributeError(name)
    from vidk_metrics.compare import gate

    return getattr(gate, name)
