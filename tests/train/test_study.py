import csv

from support import build_for, vidk_train


def test_the_plan_passes_everything_on(tiny, questions, tmp_path, caplog):
    options = ["--selector", "picker", "--processes", 2, "--vizwiz", "somewhere", "--recipe", "paper", "--dry-run"]
    plan = vidk_train("study", questions, "--model", tiny["llava"], "--out", tmp_path / "out", *options).out
    assert all(
        words in plan for words in ("--selector picker", "--known-share 0.6", "vidk_vizwiz_fewshot", "threshold=")
    )
    assert "vidk_scienceqa" not in plan
    assert "the rule judge is used" in caplog.text
    assert "selector VLM" not in caplog.text
    assert not (tmp_path / "out").exists()


def test_a_study_can_be_kept_to_one_prompt(tiny, questions, tmp_path):
    options = ["--set", "study.prompts=fewshot", "--vizwiz", "somewhere", "--recipe", "cpu", "--dry-run"]
    plan = vidk_train("study", questions, "--model", tiny["llava"], "--out", tmp_path / "out", *options).out
    assert all(words in plan for words in ("--prompt=fewshot", "vidk_vizwiz_fewshot", "--rank vidk_fewshot"))
    assert "zeroshot" not in plan


def test_a_study_runs_to_its_report_and_repeats_only_what_changed(tiny, questions, tmp_path, monkeypatch):
    build_for(tiny["llava"], questions, tmp_path / "warm", probe={"max_new_tokens": 64})  # so that some are Known
    monkeypatch.setenv("VIDK_SUFFIX", "")
    command = ("study", questions, "--model", tiny["llava"], "--out", tmp_path / "out", "--recipe", "cpu", "--val", 4)
    command += ("--set", "study.thresholds=base")
    assert vidk_train(*command).status == 0
    rows = list(csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines()))
    controls = {"Refuse everything", "Refuse by the question's text"}
    assert {row["model"] for row in rows} == {"llava", "llava + threshold", "sft", "dpo", "cpo", "orpo", *controls}
    assert all(row["vidk_idk_prompt.truthful"] for row in rows)
    assert "Table 3" in (tmp_path / "out/report.html").read_text()
    again = vidk_train(*command).out
    assert "[to do]" not in again
    assert "Stage" not in again
    changed = vidk_train(*command, "--set", "cpo.epochs=2", "--dry-run").out
    assert changed.count("[to do]") == 4  # CPO, its run and the two reports
