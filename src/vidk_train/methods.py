"""The table of methods. The commands, the recipes' sections and the study all come from it."""

from typing import NamedTuple

from vidk_train.settings import GrpoSettings, LossSettings, MethodSettings, SftSettings


class Method(NamedTuple):
    """Code is named, and not imported, so that `--help` does not wait for torch."""

    help: str
    loss: str | None = None
    """A function of `losses`, for the trainer on fixed replies."""
    pairs: bool = False
    """Whether a row needs a rejected reply."""
    reference: bool = False
    """Whether the loss needs the margin of the model that training starts from."""
    rollouts: bool = False
    """Whether it trains on the model's own replies, which takes a judge."""
    settings: type[MethodSettings] = LossSettings
    """The keys of its section in a recipe."""
    trainer: str = "vidk_train.preference:PreferenceTrainer"


METHODS = {
    "sft": Method("Supervised fine-tuning on the chosen replies.", "sft", settings=SftSettings),
    "dpo": Method(
        "Direct preference optimisation, against the model that it starts from.", "dpo", pairs=True, reference=True
    ),
    "cpo": Method("Contrastive preference optimisation.", "cpo", pairs=True),
    "orpo": Method("Odds-ratio preference optimisation.", "orpo", pairs=True),
    "grpo": Method(
        "Group-relative policy optimisation on the judge's verdicts: right +1, refusal 0, wrong -1.",
        rollouts=True,
        settings=GrpoSettings,
        trainer="vidk_train.grpo:GrpoTrainer",
    ),
}
