"""What a release stored must open in every later one. `formats/N/` was written in format N: never regenerate it."""

import json
import shutil
from pathlib import Path

import pytest
from support import evaluate, read_jsonl, vidk, vidk_train

from vidk_metrics.compare.runs import latest_by_task
from vidk_metrics.storage import FORMAT
from vidk_tasks import Assistant


@pytest.fixture(autouse=True, params=range(1, FORMAT + 1))
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "formats" / str(request.param), tmp_path / "stored"))
    monkeypatch.setenv("VIDK_CACHE", "cache")


def samples(folder):
    return {row["id"]: row["samples"] for row in read_jsonl(Path(folder, "labels.jsonl"))}


def test_the_cache_still_spares_the_probe():
    """Its samples are a stand-in's, which the random model could not give again."""
    vidk("probe", "questions/questions.jsonl", "--model", "model", "--out", "again", "--max-new-tokens", 8)
    assert samples("again") == samples("probed")


@pytest.mark.parametrize("labels", ["", "probed", "built", "run", "baseline.json"])
def test_a_checkpoint_scores_as_it_did_on_each_kind_of_labels(labels, monkeypatch):
    monkeypatch.setenv("VIDK_DATA", "built")
    monkeypatch.setenv("VIDK_LABELS", labels)
    then = latest_by_task(Path("run"))["vidk_zeroshot"]
    now = evaluate(["vidk_zeroshot"], "pretrained=checkpoint,dtype=float32")["vidk"]["runs"]["vidk_zeroshot"]
    assert now["model"]["digest"] == then.model.digest
    assert [(row["key"], row["known"], row["response"]) for row in now["rows"]] == [
        (row.key, row.known, row.response) for row in then.rows
    ]


def test_a_built_folder_and_a_checkpoint_can_be_trained_on():
    assert vidk_train("orpo", "--data", "built", "--from", "checkpoint", "--out", "orpo", "--recipe", "cpu").status == 0
    assert json.loads(Path("orpo/vidk.json").read_text())["parent"]["name"].endswith("checkpoint")


def test_runs_can_be_compared():
    assert vidk("gate", "run", "--baseline", "baseline.json").status == 0
    assert [vidk("gate", "graded.jsonl", "--min", f"truthful={floor}").status for floor in (0.5, 0.51)] == [0, 1]


def test_a_threshold_applies():
    cut = json.loads(Path("threshold.json").read_text())["fits"]["zeroshot"]["confidence"]
    answer = Assistant(threshold="threshold.json", dtype="float32").ask("questions/0.png", "What is this thing?")
    assert answer.refused == (answer.confidence < cut)
