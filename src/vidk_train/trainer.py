"""One TRL trainer for all four methods. TRL's own CPO and ORPO trainers never look at the picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import ProgressCallback, default_data_collator
from trl import DPOTrainer

from vidk_metrics.errors import VidkError
from vidk_metrics.storage import write_record
from vidk_tasks.engines.checkpoints import RECORD, Training
from vidk_tasks.engines.local.stock import StockRunner
from vidk_train.examples import Example, score, score_all
from vidk_train.losses import LOSSES
from vidk_train.output import last_checkpoint


class Trainer(DPOTrainer):
    loss_is_scaled_for_ga = False

    def __init__(
        self,
        record: Training,
        runner: StockRunner,
        examples: Sequence[Example],
        validation: Sequence[Example],
        **stock: Any,
    ) -> None:
        super().__init__(data_collator=default_data_collator, processing_class=runner.processor, **stock)
        zero = self.accelerator.deepspeed_plugin.zero_stage if self.is_deepspeed_enabled else 0
        if self.is_fsdp_enabled or zero > 2:
            raise VidkError("Each process needs the whole model, so use DDP or ZeRO-2, not ZeRO-3 or FSDP.")
        self.record, self.runner, self.examples, self.validation = record, runner, examples, validation
        self.model.delete_adapter("ref")  # `set_reference` stands in for this second copy
        self.remove_callback(ProgressCallback)
        self.add_callback(_Progress)

    def set_reference(self, examples: Sequence[Example]) -> None:
        """DPO's reference is the model as it is before training, so its log-probabilities are computed once."""
        found = self._score_all(examples, "Reference")
        for example, margin in zip(examples, (found.chosen - found.rejected).tolist(), strict=True):
            example.reference_margin = margin

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **_: Any) -> torch.Tensor:
        examples, method = [self.examples[index] for index in inputs["example"].tolist()], self.record.method
        found = score(model, self.runner, examples, sides=1 if method == "sft" else 2)
        losses = LOSSES[method](found._replace(mean_length=inputs["mean_length"]), self.beta)
        loss = (losses * inputs["weight"]).mean()
        self._require_finite(loss, "loss is")
        return loss

    def evaluate(self, *_: Any, **__: Any) -> dict[str, float]:
        """A reply is preferred if the model finds it the likelier of the two."""
        found, method = self._score_all(self.validation, None), self.record.method
        known, paired = (torch.tensor([getattr(e, name) for e in self.validation]) for name in ("known", "paired"))
        losses, preferred = LOSSES[method](found, self.beta), (found.chosen > found.rejected).float()
        figures = {"loss": losses}
        for name, kind in (("known", known), ("unknown", ~known)):
            figures |= {f"loss_{name}": losses[kind], f"preferred_{name}": preferred[kind & paired]}
        self.record.validation = {name: values.mean().item() for name, values in figures.items() if len(values)}
        metrics = {f"eval_{name}": value for name, value in self.record.validation.items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def require_finite_weights(self) -> None:
        trained = [weight.detach().abs().max() for weight in self.model.parameters() if weight.requires_grad]
        self._require_finite(torch.stack(trained).max(), "weights are")

    def _score_all(self, examples: Sequence[Example], title: str | None) -> Any:
        with self.accelerator.autocast():
            return score_all(self.model.eval(), self.runner, examples, self.args.per_device_train_batch_size, title)

    def _require_finite(self, value: torch.Tensor, what: str) -> None:
        if not self.accelerator.gather(value.detach().float()[None]).isfinite().all():
            last = last_checkpoint(Path(self.args.output_dir))
            kept = f"the last good checkpoint is {last}" if last else "no checkpoint had been saved"
            raise VidkError(
                f"The {what} not finite after step {self.state.global_step}, and {kept}; "
                "lower the learning rate, or use --set dtype=float32."
            )

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        """The record goes last, and marks the checkpoint as whole."""
        self.require_finite_weights()
        super()._save_checkpoint(model, trial)
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            write_record(Path(self.args.output_dir, f"checkpoint-{self.state.global_step}", RECORD), self.record)

    def create_model_card(self, *_: Any, **__: Any) -> None:
        """TRL's would call every method DPO."""

    def _send_telemetry(self) -> None:
        """Nothing is reported to anyone."""


class _Progress(ProgressCallback):
    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if self.training_bar is None:
            return
        if "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.3f}")
        if "eval_loss" in logs:
            parts = [
                f"{kind.title()}: loss {logs[f'eval_loss_{kind}']:.3f}, chosen preferred {share:.0%}"
                for kind in ("known", "unknown")
                if (share := logs.get(f"eval_preferred_{kind}")) is not None
            ]
            line = "; ".join([f"Step {state.global_step}: validation loss {logs['eval_loss']:.3f}", *parts])
            self.training_bar.write(line)
