"""A verdict is rarely false, finds what is there, and says when a comparison is unfair."""

from itertools import combinations, product

import numpy as np
import pytest
from benchmarks.blind import BLIND, outcomes
from benchmarks.verdicts import MODELS, audit, rates
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier
from toy_models import linear

import faithlab
from faithlab.adapters.text.rivals import text_rivals
from faithlab.auditing import engine
from faithlab.core.randomisation import Trials, swap_p_value
from faithlab.measure.metrics import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")


def test_the_trials_estimate_the_share_of_all_swaps():
    leads = np.random.default_rng(0).standard_normal((6, 3)) + 0.6
    totals = [sum(pick) for pick in product(*([*row, 0] for row in leads))]
    trials = Trials(seed=0, explanations=1, tests=1)
    trials.add(np.ones((2, 1, 1)), 1 - leads[:2, :, None])
    trials.add(np.ones((4, 1, 1)), 1 - leads[2:, :, None])
    exact = 2 * np.mean(np.array(totals) <= 0)
    assert 0.1 < exact < 0.9
    assert trials.p_values(0, [+1], 1e-12)[0] == pytest.approx(exact, abs=0.08)


@pytest.mark.parametrize("shift", [-0.7, 0.0, 0.4])
def test_the_swap_test_agrees_with_scipy(shift):
    differences = np.random.default_rng(1).standard_normal(12) + shift
    peer = stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
    assert swap_p_value(differences, 0, 1e-12) == pytest.approx(peer, abs=0.07)


@pytest.mark.parametrize("kind", MODELS)
def test_random_scores_rarely_get_a_verdict_and_informed_ones_do(kind):
    found = rates(kind, examples=10, repeats=100)
    for name, metric in product(("false at k", "false on AOPC", "false between two"), METRICS):
        assert found[name, metric] <= 0.09, (name, metric)  # 5%, and two standard errors
    if kind == "sparse":
        assert found["false at k, interval alone", "comprehensiveness"] > 0.25
    report = audit(kind, 100, np.random.default_rng(0))
    for aopc in (False, True):
        assert report.compare("informed", aopc=aopc).verdict.endswith("both metrics, better.")


def test_random_scores_and_masks_on_a_decision_tree():
    X, y = load_breast_cancer(return_X_y=True)
    tree, rng = DecisionTreeClassifier(random_state=0).fit(X[::2], y[::2]), np.random.default_rng(0)
    outcomes = []
    for seed in range(60):
        rows, scores = rng.permutation(X[1::2])[:30], rng.random((30, 30))
        given = {"scores": scores, "mask": scores < 0.1}
        report = faithlab.audit(tree.predict_proba, rows, given, k=2, bins=(), seed=seed)
        outcomes += [report.compare(name).outcome("comprehensiveness") for name in given]
    assert np.isin(outcomes, ["better", "worse"]).mean() <= 0.05


def test_missing_the_one_useful_part_is_evidence_only_when_chance_would_have_hit_it():
    def outcome(examples):
        model = faithlab.Erasable(lambda e, keep: 0.55 + 0.4 * keep[:, 0], [10] * examples)
        report = faithlab.audit_erasable(model, {"last": [range(10)] * examples}, k=1)
        return report.compare("last").outcome("comprehensiveness")

    # Ten random picks all miss with probability 0.9**10 = 35%; eighty, 0.02%.
    assert (outcome(10), outcome(80)) == ("cannot tell", "worse")


def test_the_test_is_repeatable_and_blocks_change_nothing(monkeypatch):
    def p_values():
        report = audit("dense", 20, np.random.default_rng(3))
        return [report.compare("random", aopc=aopc).p_values for aopc in (False, True)]

    whole = p_values()
    monkeypatch.setattr(engine, "_BLOCK_BYTES", 1)
    assert p_values() == whole
    assert len({p for each in whole for p in each.values()}) == 4


def test_a_comparison_says_when_sizes_differ():
    X = np.random.default_rng(0).random((30, 3)) + 1
    given = {"all": [True] * 3, "one": [True, False, False], "scores": [3, 2, 1]}
    report = faithlab.audit(linear, X, given, k=1, baseline=0, ceiling=True)
    beyond = report.compare("all", "ceiling")
    assert beyond.comprehensiveness.low > 0
    assert beyond.outcome("comprehensiveness") == "cannot tell"
    assert "sizes differ: on average 3 parts against 1" in beyond.verdict
    assert "cannot tell. The sizes differ" in report.compare("all", "scores").verdict
    for first, second in (("one", "ceiling"), ("one", "scores"), ("all", "floor")):
        assert "differ" not in report.compare(first, second).verdict


def test_one_lot_breaks_ties_for_the_means_and_the_verdict():
    model = faithlab.Erasable(lambda e, keep: 0.55 + 0.4 * keep[:, 0], [5] * 4000)
    report = faithlab.audit_erasable(model, {"zeros": np.zeros((4000, 5))}, k=1)
    result = report["zeros"]
    assert result.comprehensiveness.mean == pytest.approx(0.4 / 5, abs=0.008)
    assert result.comprehensiveness.values == pytest.approx(0.4 * result.rationale[:, 0])
    assert report.compare("zeros").outcome("comprehensiveness") == "cannot tell"
    assert report.notes == (
        "Ties in the rationale of 'zeros' were broken at random on 4000 of 4000 examples.",
    )


@pytest.mark.parametrize("name", BLIND)
def test_an_explanation_that_only_has_a_shape_seldom_gets_a_verdict(name):
    found = np.isin(outcomes(BLIND[name], 20, 25), ["better", "worse"])
    assert found.sum(axis=0).max() <= 4  # At 5%, more would happen once in 140 times.


def test_an_explanation_with_a_shape_can_still_win():
    texts = [f"w{i} w{i} w200 w200 w{i + 100} w{i + 100} w300 w301" for i in range(20)]
    report = faithlab.audit_text(
        lambda batch: [0.55 + 0.4 * ("w200" in text) for text in batch], texts, {"e": {"w200"}}
    )
    assert report.floor.comprehensiveness.mean == pytest.approx(0.4 / 3, abs=0.02)
    images = np.random.default_rng(0).random((20, 32, 32))
    maps = images * (np.indices((32, 32)) < 10).all(axis=0)
    pictures = faithlab.audit_images(
        lambda batch: 0.5 + batch[:, :10, :10].mean(axis=(1, 2)) / 2,
        images,
        {"e": maps},
        baseline=0,
    )
    for each in (report, pictures):
        assert each.compare("e").verdict.endswith("on both metrics, better.")
        assert each.notes[0].startswith("The rivals in the floor of 'e'")


@pytest.mark.parametrize(
    ("text", "cited", "rivals"),
    [
        ("a b c d", "0110", ["1100", "0110", "0011"]),
        ("a b c d", "1010", ["1010", "1001", "0101"]),
        ("a a b B. c d", "110000", ["110000", "001100"]),
        ("a b c a d b", "100100", ["100100", "010001"]),
        ("a b c a d b", "001000", ["001000", "000010"]),
        ("a b c a b c", "110110", ["110110", "011011"]),
        ("a a a b", "1100", ["1100", "0110"]),
    ],
)
def test_the_rivals_of_cited_words_by_hand(text, cited, rivals):
    mask = np.array(list(cited)) == "1"
    draw, rng = text_rivals([text.split()], [mask]).draw, np.random.default_rng(0)
    drawn = np.concatenate([draw(0, 0, 8, rng) for _ in range(20)])
    assert {"".join(map(str, row)) for row in drawn.astype(int)} == set(rivals)


@pytest.mark.parametrize("exact_limit", [256, 0])
def test_a_rival_has_as_many_parts_that_erasing_changes(exact_limit):
    rng = np.random.default_rng(0)
    X, scores = rng.random((2, 40, 6))
    X[X < 0.5] = 0

    def predict(rows):
        return np.sin(rows @ np.arange(1, 7))

    options = {"baseline": 0, "target": "score", "exact_limit": exact_limit, "floor_draws": 999}
    report = faithlab.audit(predict, X, {"e": scores}, k=3, bins=(), **options)
    subsets = np.array([np.isin(range(6), each) for each in combinations(range(6), 3)])
    for i, x in enumerate(X):
        drops = predict(x) - predict(x * ~subsets)
        alike = subsets @ np.sign(x) == np.count_nonzero(x[np.argsort(-scores[i])[:3]])
        found = [floor.comprehensiveness.values[i] for floor in (report.floor, report["e"].floor)]
        tolerance = 1e-9 if exact_limit else 0.1
        assert found == pytest.approx([drops.mean(), drops[alike].mean()], abs=tolerance)


def test_too_few_examples_are_told_how_many_are_needed():
    model = faithlab.Erasable(lambda e, keep: 0.55 + 0.4 * keep[:, 0], [20] * 5)
    comparison = faithlab.audit_erasable(model, k=1).compare("occlusion")
    assert "a verdict needs 6 examples on which they differ, and has 5" in comparison.verdict
