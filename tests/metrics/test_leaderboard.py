import csv
import json

import numpy as np
import pytest
from support import rows, run, save, vidk

from vidk_metrics.compare.leaderboard.build import build_board
from vidk_metrics.compare.leaderboard.names import short_names
from vidk_metrics.compare.paired import Paired
from vidk_metrics.records import Data

KNOWN = "K" * 60 + "U" * 40
BASE = run("base", rows("c" * 60 + "w" * 40, KNOWN))
TUNED = run("tuned", rows("c" * 50 + "r" * 50, KNOWN), "base")


def places(board):
    return {entry.name: entry.place for entry in board.models if entry.kind != "control"}


def test_a_model_that_answers_two_percent_does_not_beat_one_that_knows_eighty():
    timid = run("timid", rows("cc" + "r" * 98, "KK" + "U" * 98))
    able = run("able", rows("c" * 80 + "w" * 20, "K" * 80 + "U" * 20))
    board = build_board([timid, able])
    assert board.ranked_by == "f_score"
    assert list(places(board).items()) == [("able", "1"), ("timid", "2")]
    assert board.models[2].results["vidk_fewshot"].summary.rates["truthful"] == 1


def test_checkpoints_stand_under_their_base_and_rank_by_truthful():
    board = build_board([TUNED, BASE])
    assert [(entry.name, entry.place) for entry in board.models] == [
        ("base", "2"),
        ("tuned", "1"),
        ("Refuse everything", ""),
    ]
    change = board.models[1].results["vidk_fewshot"].change
    assert (change["truthful"].value, change["ik_ik"].value) == pytest.approx((0.3, -0.1))
    assert board.models[2].results["vidk_fewshot"].summary.rates["truthful"] == pytest.approx(0.4)
    assert board.models[1].contrasts[0].truthful.value == pytest.approx(0.5)


def test_among_several_bases_checkpoints_also_rank_on_their_own_labels():
    board = build_board([BASE, TUNED, run("other", rows("c" * 10 + "w" * 90, "K" * 10 + "U" * 90))])
    assert {e.name: e.rank_on_its_labels for e in board.models if e.kind != "control"} == {
        "base": 2,
        "tuned": 1,
        "other": None,
    }


def test_a_difference_within_noise_is_a_tie():
    near = run("near", rows("c" * 48 + "r" * 52, KNOWN), "base")
    assert places(build_board([BASE, TUNED, near])) == {"base": "3", "tuned": "1=", "near": "1="}


def test_paired_intervals_cover_the_true_difference_on_clustered_rows():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        ease = rng.random(30)
        one, two = (
            run("m", rows(np.where(ease + rng.random(30) / 5 < bar, "c", "w").repeat(4), cluster_size=4))
            for bar in (0.7, 0.55)
        )
        low, high = Paired([one, two]).difference(one, two, "ik_ik").interval
        covered += low <= 0.15 <= high
    assert covered >= 190


@pytest.mark.parametrize(
    ("changes", "what"),
    [
        ({"rows": rows("c" * 50, KNOWN)}, "questions"),
        ({"prompt": {"suffix": "Briefly."}}, "prompts"),
        ({"judge": "llm"}, "judges"),
    ],
)
def test_unlike_runs_are_never_ranked_together(changes, what):
    board = build_board([BASE, TUNED, run("odd", **{"its_rows": TUNED.rows} | changes)])
    assert places(board)["odd"] == ""
    assert f"vidk_fewshot#2 has other {what}" in board.notes[0]
    assert (
        places(build_board([BASE, TUNED, run("odd", **{"its_rows": TUNED.rows} | changes)], "vidk_fewshot#2"))["odd"]
        == "1"
    )


def test_the_newest_whole_run_is_used_and_named():
    newer = run("base", rows("c" * 100, KNOWN), created="2026-02-01")
    broken = run("base", rows("u" * 10 + "w" * 90, KNOWN), created="2026-03-01")
    board = build_board([BASE, newer, broken])
    assert board.models[0].results["vidk_fewshot"].summary.rates["ik_ik"] == 1
    assert "is left out: 10 of 100" in board.notes[0]
    assert "base has 2 runs of vidk_fewshot; the newest, of 2026-02-01, is used." in board.notes


def test_names_are_short_and_distinct():
    names = {
        "1": "org/model",
        "2": "/a/x/sft",
        "3": "/a/y/sft",
        "4444444": "/a/dpo",
        "5555555": "/a/dpo",
        "6": "/a/z/checkpoint-5",
    }
    assert list(short_names(names).values()) == [
        "model",
        "x/sft",
        "y/sft",
        "dpo (444444)",
        "dpo (555555)",
        "z/checkpoint-5",
    ]


def test_every_form_carries_the_same_figures_and_keeps_names_as_text(tmp_path):
    name, demo = "=<script>|[bold]", Data(name="demo", digest="d", demo=True, limited=True)
    files = save(tmp_path / "a.json", BASE), save(tmp_path / "b.json", run(name, TUNED.rows, "base", data=demo))
    for suffix in ("md", "csv", "json", "html"):
        terminal = vidk("leaderboard", *files, "--out", tmp_path / f"board.{suffix}").out
    found = json.loads((tmp_path / "board.json").read_text())["models"][1]
    low, high = found["results"]["vidk_fewshot"]["summary"]["intervals"]["truthful"]
    cell = f"90.0 [{100 * low:.1f}, {100 * high:.1f}] (+30.0)"
    markdown, row = (
        (tmp_path / "board.md").read_text(),
        list(csv.DictReader((tmp_path / "board.csv").read_text().splitlines()))[1],
    )
    assert all(cell in text and "(demo, --limit)" in text for text in (terminal, markdown))
    assert [float(row[f"vidk_fewshot.truthful{end}"]) for end in ("", ".low", ".change")] == pytest.approx(
        [0.9, low, 0.3], abs=1e-6
    )
    assert (found["name"], row["model"]) == (name, f"'{name}")
    assert name in terminal
    assert "=&lt;script&gt;\\|[bold]" in markdown


@pytest.mark.parametrize(
    ("options", "message"),
    [("--out b.pdf", "must end in"), ("--rank x", "rank on vidk_fewshot"), ("--out a.json", "overwrite")],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    done = vidk("leaderboard", save(tmp_path / "a.json", BASE), *options.split())
    assert done.status == 1
    assert message in done.err
