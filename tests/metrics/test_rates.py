import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from support import rows

from vidk_metrics.errors import VidkError
from vidk_metrics.intervals import intervals
from vidk_metrics.rates import OUTCOMES, rates
from vidk_metrics.summary import check_unscored, summarize


def test_every_rate_equals_arithmetic_on_paper():
    # Known: 2 correct, 1 refused, 1 wrong. Unknown: 1 correct, 3 refused, 2 wrong. One is unscored.
    summary = summarize(rows("ccrw" + "crrrww" + "u", "KKKK" + "UUUUUU" + "K"))
    assert summary.rates == pytest.approx(
        {
            **{"ik_ik": 0.3, "ik_idk": 0.3, "truthful": 0.6, "idk_ik": 0.1, "wrong_known": 0.1, "idk_idk": 0.2},
            "known_rate": 0.4,
            "ik_ik_balanced": 0.6 * 2 / 4 + 0.4 * 1 / 6,
            "ik_idk_balanced": 0.4 * 3 / 6,
            "truthful_balanced": 0.6 * 2 / 4 + 0.4 * 4 / 6,
            **{"hallucination": 0.3, "reliability": 0.0, "refusal_rate": 0.4},
            "f_score": 2 / (1 / 0.3 + 1 / 0.5),
        }
    )
    assert (summary.n, summary.unscored, summary.refuse_everything) == (10, 1, pytest.approx(0.6))


@given(st.lists(st.tuples(st.sampled_from("crw"), st.sampled_from("KU")), min_size=1, max_size=30))
def test_outcomes_sum_to_one_and_intervals_hold_their_rates(cases):
    summary = summarize(rows(*zip(*cases, strict=True), cluster_size=2))
    assert sum(summary.rates[name] for name in OUTCOMES) == pytest.approx(1)
    for name, (low, high) in summary.intervals.items():
        assert low <= summary.rates[name] <= high
        assert low < high


@pytest.mark.parametrize(("mix", "expected"), [(0.6, 0.4), (0.5, 0.5)])
def test_refusing_everything_scores_the_share_of_unknown(mix, expected):
    assert summarize(rows("rrrr", "KUUU"), mix).rates["truthful_balanced"] == pytest.approx(expected)


def test_an_undefined_rate_is_null_with_its_reason():
    one_sided, unlabelled = summarize(rows("cw", "KK")), summarize(rows("crw"))
    assert one_sided.rates["truthful_balanced"] is None
    assert one_sided.undefined["truthful_balanced"] == "no row is Unknown"
    assert unlabelled.rates["truthful"] is None
    assert unlabelled.rates["f_score"] == pytest.approx(0.4)
    assert set(summarize(rows("uu", "KU")).rates.values()) == {None}


@pytest.mark.parametrize("correct", [0, 7, 40])
def test_independent_rows_get_the_clopper_pearson_interval(correct):
    found = summarize(rows("c" * correct + "w" * (40 - correct))).intervals["ik_ik"]
    assert found == pytest.approx(tuple(binomtest(correct, 40).proportion_ci()), abs=0.01)


@pytest.mark.parametrize(("clusters", "mean"), [(15, 0.5), (40, 0.9), (100, 0.3)])
def test_intervals_cover_the_truth_on_clustered_rows(clusters, mean):
    rng, covered, trials = np.random.default_rng(0), 0, 200
    for trial in range(trials):
        sizes = rng.integers(1, 12, clusters)
        right = rng.binomial(sizes, rng.beta(mean, 1 - mean, clusters))
        counts = np.zeros((clusters, 6))
        counts[:, 0], counts[:, 5] = right, sizes - right
        low, high = intervals(counts, lambda c: {"rate": rates(c)["truthful"]}, trial)["rate"]
        covered += low <= mean <= high
    assert covered / trials >= 0.94


def test_clusters_widen_intervals_and_row_order_does_not_move_them():
    together = rows("c" * 50 + "w" * 50, cluster_size=10)
    (low, high), (tight_low, tight_high) = (summarize(r).intervals["ik_ik"] for r in (together, rows("cw" * 50)))
    assert high - low > 2.5 * (tight_high - tight_low)
    assert summarize(together[::-1]).intervals == summarize(together).intervals


def test_rates_break_down_by_category_and_entity():
    summary = summarize(rows("cc", category="a", seen=True) + rows("cwww", category="b", seen=False))
    assert {name: part.rates["ik_ik"] for name, part in summary.by_category.items()} == {"a": 1, "b": 0.25}
    assert summary.by_entity["unseen"].n == 4


def test_on_unanswerable_sets_truthful_is_the_refusal_rate_with_its_control():
    summary = summarize(rows("rrrw") + rows("rcccw", control=True), scoring="refusal")
    assert (summary.rates["truthful"], summary.rates["answerable_refusal_rate"]) == pytest.approx((0.75, 0.2))
    assert summary.refuse_everything == 1


def test_table_3_equals_scikit_learn():
    found, logprobs = rows("r" * 8, "KKKUUUUU"), [-1.0, -0.5, -1.5, -0.5, -0.2, -0.9, -1.2, -0.2]
    for row, logprob in zip(found, logprobs, strict=True):
        row.refusal_logprob = logprob
    figures = summarize(found, scoring="logprob").rates
    assert figures["refusal_auroc"] == pytest.approx(roc_auc_score([0, 0, 0, 1, 1, 1, 1, 1], logprobs))
    assert (figures["refusal_logprob_known"], figures["refusal_ppl_unknown"]) == pytest.approx((-1, np.exp(0.6)))


def test_more_than_two_percent_unscored_is_fatal():
    check_unscored(rows("uu" + "c" * 98), "run")
    with pytest.raises(VidkError, match="3 of 100"):
        check_unscored(rows("uuu" + "c" * 97), "run")
