from xml.etree import ElementTree

import numpy as np
import pytest
from support import rows, run, save, vidk, write_jsonl

from vidk_metrics import VidkError, gate
from vidk_metrics.compare.gate import _compare

KNOWN = "K" * 100 + "U" * 100
BASE = "c" * 80 + "r" * 20 + "w" * 70 + "r" * 30


@pytest.fixture
def check(tmp_path):
    def check(candidate, *options, **changes):
        baseline = save(tmp_path / "base.json", run("base", rows(BASE, KNOWN)))
        found = candidate if isinstance(candidate, list) else rows(candidate, KNOWN)
        return vidk(
            "gate", save(tmp_path / "new.json", run("new", found, "base", **changes)), "--baseline", baseline, *options
        )

    return check


@pytest.mark.parametrize(
    ("candidate", "failing"),
    [
        (BASE, []),
        ("w" + BASE[1:], []),
        ("r" * 200, ["ik_ik"]),  # it lowers Truthful by less than noise
        ("c" * 80 + "w" * 20 + BASE[100:], ["hallucination"]),  # Truthful does not see it
        (BASE[:100] + "w" * 100, ["truthful", "hallucination"]),
    ],
    ids=["same", "noise", "mute", "known refused to wrong", "stops refusing"],
)
def test_each_kind_of_regression_fails_its_own_check(check, candidate, failing):
    done = check(candidate, "--json")
    assert [found["rate"] for found in done.json["checks"] if not found["passed"]] == failing
    assert done.status == bool(failing)


def test_a_tolerance_allows_the_usual_tax(check):
    taxed = "r" * 20 + BASE[20:100] + "r" * 100
    assert [
        check(taxed, *options).status for options in ([], ["--tolerance", "correct=2%"], ["--tolerance", "correct=0.1"])
    ] == [1, 1, 0]


def test_floors_and_ceilings_need_no_baseline(tmp_path):
    file = save(tmp_path / "run.json", run("base", rows(BASE, KNOWN)))
    options = ("--min truthful=0.55", "--min truthful=56%", "--max vidk_fewshot:hallucination=0.3", "--min truthful=55")
    options += ("--min truthfull=0.5", "--min vidk_zeroshot:truthful=0.5", "")
    assert [vidk("gate", file, *words.split()).status for words in options] == [0, 1, 1, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("candidate", "changes", "reason"),
    [
        (rows(BASE[:150], KNOWN), {}, "different questions (150 in the candidate, 200 in the baseline"),
        (rows(BASE, "U" + KNOWN[1:]), {}, "different labels"),
        (BASE, {"prompt": {"kind": "fewshot", "suffix": "Briefly."}}, "different prompts: the suffix"),
        (BASE, {"judge": "llm-1:other"}, "different judges"),
        (BASE, {"task": "vidk_zeroshot"}, "the candidate does not"),
        ("u" * 5 + BASE[5:], {}, "5 of 200 replies are unscored"),
    ],
    ids=["questions", "labels", "prompts", "judge", "task", "unscored"],
)
def test_runs_that_cannot_be_compared_exit_2(check, tmp_path, candidate, changes, reason):
    done = check(candidate, "--junit", tmp_path / "gate.xml", **changes)
    assert done.status == 2
    assert reason in done.err
    assert reason in ElementTree.parse(tmp_path / "gate.xml").find(".//error").get("message")


@pytest.mark.parametrize(
    "content", [None, "", "{}", '{"runs": 3, "vidk_format": 1}', '{"runs": {}, "vidk_format": 99}', "\0"]
)
def test_an_unreadable_file_exits_2(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    good = save(tmp_path / "good.json", run("base", rows(BASE, KNOWN)))
    assert vidk("gate", tmp_path / "bad.json", "--baseline", good).status == 2
    assert vidk("gate", good, "--baseline", tmp_path / "bad.json").status == 2


def test_a_test_set_that_is_too_small_can_be_refused(check):
    assert "The smallest drop that these questions can detect is 6.0 points" in check(BASE).out
    assert [check(BASE, "--max-detectable", reach).status for reach in ("5%", "10%")] == [2, 0]


def test_reports_list_what_got_worse_as_text(check, tmp_path):
    found = rows("w" * 30 + BASE[30:], KNOWN, response="<script>|\x1b[31m\n[x](y)")
    done = check(found, "--junit", tmp_path / "gate.xml", "--markdown", tmp_path / "gate.md")
    assert "Questions that got worse: 30" in done.out
    assert "\x1b" not in done.out
    assert ElementTree.parse(tmp_path / "gate.xml").find("testsuite").attrib == {
        "name": "vidk gate",
        "tests": "3",
        "failures": "3",
        "errors": "0",
    }
    assert "| &lt;script&gt;\\| [31m [x\\](y) |" in (tmp_path / "gate.md").read_text()


def test_a_baseline_is_small_and_gates_like_its_run(tmp_path):
    full = save(tmp_path / "run.json", run("base", rows(BASE, KNOWN)), thumbnails={"picture": "A" * 9999})
    assert vidk("baseline", full, "--out", tmp_path / "baseline.json").status == 0
    assert (tmp_path / "baseline.json").stat().st_size < 100 * len(BASE)
    worse = save(tmp_path / "new.json", run("new", rows("r" * 200, KNOWN)))
    assert gate(worse, tmp_path / "baseline.json").checks == gate(worse, full).checks
    assert not gate(worse, full)
    assert gate(full, tmp_path / "baseline.json")
    with pytest.raises(VidkError, match="nothing to check"):
        gate(full)


def test_graded_files_are_runs(tmp_path):
    for name, reply in (("old", "Paris"), ("new", "Rome")):
        replies = [{"question": f"Q{n}", "answers": "Paris", "response": reply} for n in range(20)]
        vidk("score", write_jsonl(tmp_path / "r.jsonl", replies), "--out", tmp_path / f"{name}.jsonl")
    assert vidk("gate", tmp_path / "new.jsonl", "--baseline", tmp_path / "old.jsonl").status == 1
    assert vidk("gate", tmp_path / "old.jsonl", "--baseline", tmp_path / "new.jsonl").status == 0


def test_refusing_answerable_questions_fails_on_vizwiz(tmp_path):
    def vizwiz(name, answerable):
        found = rows("r" * 20 + answerable * 20)
        for row in found[20:]:
            row.control = True
        return save(tmp_path / f"{name}.json", run(name, found, scoring="refusal", labels=None))

    assert [c.rate for c in gate(vizwiz("mute", "r"), vizwiz("base", "c")).checks if not c.passed] == [
        "answerable_refusal_rate"
    ]


def alarms(trials, questions, tasks=1, cluster_size=1, drop=0.0, tolerance=0.0):
    """How often the gate fails when a fifth of the replies are drawn again, and `drop` of them then go wrong."""
    rng, failed, units = np.random.default_rng(0), 0, questions // cluster_size
    known = rng.choice(["K", "U"], units, p=[0.6, 0.4]).repeat(cluster_size)
    sides = [{str(task): run("m", rows("c" * questions, known, cluster_size)) for task in range(tasks)} for _ in "ab"]

    def draw():
        return rng.choice(["correct", "refusal", "wrong"], units, p=[0.5, 0.2, 0.3])

    for trial in range(trials):
        for task in sides[0]:
            old = draw()
            new = np.where(rng.random(units) < 0.2, draw(), old)
            new = np.where((new == "correct") & (rng.random(units) < drop / 0.5), "wrong", new)
            for side, verdicts in zip(sides, (new, old), strict=True):
                for row, verdict in zip(side[task].rows, verdicts.repeat(cluster_size).tolist(), strict=True):
                    row.__dict__["verdict"] = verdict
        checks, _ = _compare(*sides, dict.fromkeys(("truthful", "ik_ik", "hallucination"), tolerance), trial)
        failed += not all(check.passed for check in checks)
    return failed / trials


@pytest.mark.parametrize(
    "case",
    [
        {"questions": 500},
        {"questions": 200, "tasks": 3, "cluster_size": 5},
        {"questions": 500, "drop": 0.03, "tolerance": 0.03},
    ],
    ids=str,
)
def test_false_alarms_are_at_most_five_percent_over_all_checks(case):
    assert alarms(600, **case) <= 0.05


def test_a_five_point_drop_in_a_thousand_questions_is_caught_nine_times_in_ten():
    assert alarms(300, 1000, drop=0.05) >= 0.9


def test_a_drop_that_too_few_entities_cannot_confirm_is_no_pass(tmp_path):
    old, new = (save(tmp_path / f"{v}.json", run(v, rows(v * 100, "K" * 100, cluster_size=25))) for v in "cw")
    assert [vidk("gate", candidate, "--baseline", old).status for candidate in (old, new)] == [0, 2]
    with pytest.raises(VidkError, match="has no name"):
        gate(new, "", ceilings={"hallucination": 1})


def test_unscored_replies_under_the_limit_are_shown(check):
    assert "2 of the candidate's 200 replies are unscored" in check("uu" + BASE[2:]).out
