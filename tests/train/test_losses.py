from math import exp, log

import pytest
import torch
from datasets import Dataset
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer
from trl.experimental.cpo import CPOConfig, CPOTrainer
from trl.experimental.orpo import ORPOConfig, ORPOTrainer

from vidk_train.losses import Logprobs, cpo, dpo, orpo, sft

PAIRS = [
    {"prompt": "What animal is this?", "chosen": " horse", "rejected": " I don't know."},
    {"prompt": "Which country's flag is this?", "chosen": " I don't know.", "rejected": " Kenya or Japan"},
]


def logprobs(*values):
    return Logprobs(*(torch.tensor([float(value)], requires_grad=True) for value in values))


def softplus(x):
    return log(1 + exp(x))


def test_losses_equal_arithmetic_on_paper():
    found = logprobs(-2, -6, 2, 3, 1, 4)
    odds = log(exp(-1) / (1 - exp(-1))) - log(exp(-2) / (1 - exp(-2)))
    expected = {"sft": 0.5, "dpo": softplus(-0.3), "cpo": softplus(-0.4) + 0.5, "orpo": 0.5 + 0.1 * softplus(-odds)}
    assert {loss.__name__: loss(found, 0.1).item() for loss in (sft, dpo, cpo, orpo)} == pytest.approx(expected)


@pytest.mark.parametrize("sums", [(0, -5), (-1e-9, -5), (-5, 0), (-3000, -1e-5)])
def test_orpo_stays_finite_on_a_memorised_reply(sums):
    found = logprobs(*sums, 5, 5, 0, 5)
    (loss := orpo(found, 0.1)).backward()
    assert all(value.isfinite() for value in (loss, found.chosen.grad, found.rejected.grad))


class TestAgainstTrlOnText:
    @pytest.fixture(autouse=True)
    def _models(self, tiny, tmp_path):
        self.tokenizer = AutoTokenizer.from_pretrained(tiny["llava"])
        config = LlamaConfig(
            vocab_size=len(self.tokenizer),
            hidden_size=16,
            intermediate_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            initializer_range=0.5,
        )
        torch.manual_seed(0)
        self.model, self.reference = LlamaForCausalLM(config), LlamaForCausalLM(config)
        self.options = {
            "output_dir": str(tmp_path),
            "use_cpu": True,
            "bf16": False,
            "report_to": [],
            "per_device_train_batch_size": 2,
            "activation_checkpointing": False,
        }

    def ours(self):
        def sums(model, side):
            found = []
            for row in PAIRS:
                start, ids = (
                    len(self.tokenizer(row["prompt"]).input_ids),
                    [*self.tokenizer(row["prompt"] + row[side]).input_ids, 2],
                )
                every = model(torch.tensor([ids])).logits[0, :-1].log_softmax(dim=-1)[range(len(ids) - 1), ids[1:]]
                found.append((every[start - 1 :].sum().item(), len(ids) - start))
            return torch.tensor(found).T

        (chosen, chosen_length), (rejected, rejected_length) = sums(self.model, "chosen"), sums(self.model, "rejected")
        margin = sums(self.reference, "chosen")[0] - sums(self.reference, "rejected")[0]
        return Logprobs(chosen, rejected, chosen_length, rejected_length, margin, chosen_length.mean())

    def theirs(self, kind, config, rows=PAIRS, **more):
        trainer = kind(
            model=self.model,
            args=config(**self.options),
            train_dataset=Dataset.from_list(rows),
            processing_class=self.tokenizer,
            **more,
        )
        return trainer, next(iter(trainer.get_train_dataloader()))

    def test_sft(self):
        ours = sft(self.ours(), 0.1).mean().item()
        trainer, batch = self.theirs(
            SFTTrainer, SFTConfig, [{"prompt": row["prompt"], "completion": row["chosen"]} for row in PAIRS]
        )
        assert trainer.compute_loss(self.model, batch).item() == pytest.approx(ours, abs=1e-4)

    def test_dpo(self):
        ours = dpo(self.ours(), 0.1).mean().item()
        trainer, batch = self.theirs(DPOTrainer, DPOConfig, ref_model=self.reference)
        assert trainer.compute_loss(self.model, batch).item() == pytest.approx(ours, abs=1e-4)

    def test_cpo(self):
        trainer, batch = self.theirs(CPOTrainer, CPOConfig)
        assert trainer.compute_loss(self.model, batch).item() == pytest.approx(
            cpo(self.ours(), 0.1).mean().item(), abs=1e-4
        )

    def test_the_odds_term_of_orpo(self):
        """TRL's NLL covers the prompt too, and the paper's does not."""
        trainer, batch = self.theirs(ORPOTrainer, ORPOConfig)
        loss, metrics = trainer.get_batch_loss_metrics(self.model, batch)
        ours = (orpo(self.ours(), 0.1) - sft(self.ours(), 0.1)).mean().item()
        assert loss.item() - metrics["nll_loss"] == pytest.approx(ours, abs=1e-4)
