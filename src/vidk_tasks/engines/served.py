"""Who a model is when its weights are not in this process."""

from vidk_metrics.errors import VidkError, redact
from vidk_metrics.records import ModelId
from vidk_metrics.storage import digest
from vidk_tasks.engines.checkpoints import find


def served_id(endpoint: str, name: str, revision: str | None, weights: str | None) -> ModelId:
    """By the local weights that the user says are served, else by endpoint, name and revision."""
    if weights:
        return find(weights).id
    shown = f"{name}@{revision}" if revision else name
    return ModelId(name=shown, digest=digest(redact(endpoint).rstrip("/"), name, revision or None))


def require_unaligned(model: ModelId) -> None:
    if model.base:
        raise VidkError(
            f"{model.name} is aligned, so its labels are those of {model.root.name}, which is not the model "
            "being served; run `vidk probe` on that base first, or set VIDK_LABELS."
        )
