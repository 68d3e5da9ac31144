"""The table of methods. The commands, the recipes' sections and the study all come from it."""

from typing import NamedTuple

from vidk_train.settings import GrpoSettings, HeadSettings, LossSettings, Strict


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
    settings: type[Strict] = LossSettings
    """The keys of its section in a recipe."""
    trainer: str = "vidk_train.preference:PreferenceTrainer"
    job: str = "vidk_train.train:Job"
    """A job of its own may do without the trainer."""
    after_sft: bool = True
    """Whether the study starts it from the SFT checkpoint."""
    unused: tuple[str, ...] = ()
    """The recipe's shared keys that mean nothing to it."""


METHODS = {
    "sft": Method("Supervised fine-tuning on the chosen replies.", "sft", after_sft=False),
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
    "head": Method(
        "Fit only the output layer, to refuse when no answer stands out. One pass over the rows, from the base.",
        settings=HeadSettings,
        job="vidk_train.head:HeadJob",
        after_sft=False,
        unused=(
            *("lora", "batch_size", "known_share", "weight_decay", "max_grad_norm"),
            *("activation_checkpointing", "save_steps", "report_to"),
        ),
    ),
}
