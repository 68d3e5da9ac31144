"""Soft targets for SFT: a row teaches its answer with some weight, and the refusal with the rest."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vidk_metrics.errors import VidkError
from vidk_metrics.records import REFUSAL
from vidk_tasks.build.pairs import pair
from vidk_tasks.labels.folder import read_labels
from vidk_tasks.labels.label import Label
from vidk_tasks.sources.manifest import read_manifest, require_unedited_labels
from vidk_tasks.sources.questions import Question


class Target(NamedTuple):
    other: str | None
    """The reply beside the chosen one: the refusal on a Known row, and an answer on an Unknown one."""
    weight: float
    """Of that other reply."""


def soft_targets(folder: Path, questions: Sequence[Question], toward: str) -> dict[str, Target]:
    """By question id. The answer's weight is the `mastery`, or the chance of Known at the model's `confidence`."""
    manifest = read_manifest(folder)
    require_unedited_labels(folder, manifest)
    by_id = {row["id"]: label for row, label in read_labels(folder)}
    labels = [by_id[question.id] for question in questions]
    chances = [label.mastery or 0.0 for label in labels] if toward == "mastery" else chances_of_known(labels)
    return {
        question.id: target(question, label, chance, manifest.settings["chosen"] == "gold")
        for question, label, chance in zip(questions, labels, chances, strict=True)
    }


def target(question: Question, label: Label, chance: float, use_gold: bool = False) -> Target:
    """An Unknown row's answer is a correct one if the model ever gave one, and else its most confident wrong one."""
    other: str | None
    if label.known:
        other, weight = REFUSAL, 1 - chance
    elif label.mastery:
        other, weight = pair(question, label._replace(known=True), use_gold).chosen, chance
    else:
        other, weight = pair(question, label).rejected, chance
    return Target(other, weight) if other and weight else Target(None, 0.0)


def chances_of_known(labels: Sequence[Label]) -> list[float]:
    """A logistic curve in the confidence alone, so that a row's own label barely moves its target.

    The confidence is the best sample's mean token log-probability, which stands in for the greedy reply's.
    """
    logprobs = [[s.logprob for s in label.samples if s.logprob is not None] for label in labels]
    known = [bool(label.known) for label in labels]
    if not all(logprobs):
        raise VidkError("soft_targets=confidence needs log-probabilities, which the folder lacks; use mastery.")
    if len(set(known)) < 2:
        raise VidkError("soft_targets=confidence needs both Known and Unknown training rows; build with more.")
    confidences = [[max(group)] for group in logprobs]
    curve = make_pipeline(StandardScaler(), LogisticRegression()).fit(confidences, known)
    return curve.predict_proba(confidences)[:, 1].tolist()
