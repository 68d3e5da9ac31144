import pytest
import torch
from support import VERDICTS, vidk_train

from vidk_metrics.errors import VidkError
from vidk_metrics.records import REFUSAL, Gold
from vidk_metrics.samples import Sample
from vidk_tasks.engines.checkpoints import find
from vidk_tasks.labels.label import label
from vidk_train.config import load_recipe
from vidk_train.soft_targets import chances_of_known, target
from vidk_train.train import Job


def labelled(verdicts, logprob=-1.0):
    texts = {"c": "An owl.", "w": "A hawk.", "r": REFUSAL}
    return label([Sample(texts[v], logprob) for v in verdicts], [VERDICTS[v] for v in verdicts], 0.7)


@pytest.mark.parametrize(
    ("verdicts", "chance", "expected"),
    [
        ("cccc", 1, (None, 0)),
        ("cccw", 0.75, (REFUSAL, 0.25)),
        ("cwww", 0.25, ("An owl.", 0.25)),
        ("wwww", 0, (None, 0)),
        ("wwww", 0.4, ("A hawk.", 0.4)),
        ("rrrr", 0.4, (None, 0)),
    ],
)
def test_the_other_reply_gets_the_rest_of_the_weight(verdicts, chance, expected):
    assert target(Gold(question="What is it?", answers=["owl"]), labelled(verdicts), chance) == expected


def test_the_chance_follows_the_confidence_and_not_the_rows_own_label():
    labels = (
        [labelled("c", -0.1)] * 40 + [labelled("w", -0.1)] * 10 + [labelled("c", -2)] * 5 + [labelled("w", -2)] * 45
    )
    assert chances_of_known(labels) == pytest.approx([0.8] * 50 + [0.1] * 50, abs=0.03)
    with pytest.raises(VidkError, match="needs log-probabilities"):
        chances_of_known([labelled("c", None), labelled("w", None)])


def test_the_loss_mixes_the_answer_and_the_refusal_by_the_mastery(tiny, built, tmp_path):
    recipe = load_recipe("cpu", ["dtype=float32", "soft_targets=mastery"], ["sft"])
    trainer = Job("sft", built["llava"], tmp_path, recipe, find(tiny["llava"])).trainer()
    runner, expected = trainer.runner, []
    for example in trainer.examples:
        replies = [runner.template.completion(example.chat, text) for text in (example.question.answers[0], REFUSAL)]
        answer, refusal = (row.sum().item() for row in runner.force([example.chat], [replies]).logprobs(trainer.model))
        mastery = example.question.extra["mastery"]
        expected.append(-mastery * answer - (1 - mastery) * refusal)
    assert {example.known for example in trainer.examples if example.other_weight} == {True, False}
    ones = torch.ones(len(expected))
    batch = {"example": torch.arange(len(expected)), "weight": ones, "mean_length": ones}
    assert trainer.compute_loss(trainer.model, batch).item() == pytest.approx(sum(expected) / len(expected), abs=1e-3)


def test_a_run_with_soft_targets_is_not_taken_for_one_without(built, tmp_path):
    command = ("--data", built["llava"], "--out", tmp_path / "out", "--recipe", "cpu", "--set", "dtype=float32")
    assert vidk_train("sft", *command, "--set", "soft_targets=confidence").status == 0
    assert "other settings (soft_targets)" in vidk_train("sft", *command).err
    assert "soft_targets is for sft" in vidk_train("dpo", *command, "--set", "soft_targets=mastery").err
