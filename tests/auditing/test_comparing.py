"""Several reports in one table: pairing, Holm's correction, and p-values that can survive it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import faithlab
from faithlab.core.randomisation import Trials, swap_p_value

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
X = np.random.default_rng(0).random((250, 5))


def audit(weight, rows=X, names=("first",), **options):
    def predict(batch):
        return weight * np.asarray(batch)[:, 0]

    given = dict.fromkeys(names, (5, 4, 3, 2, 1))
    options = {"k": 1, "bins": (), "baseline": 0, "target": "score"} | options
    return faithlab.audit(predict, rows, given, **options)


def pairs(compared):
    return compared.to_frame().query("against != 'floor'")


def test_a_fall_between_two_versions_shows_with_its_interval():
    compared = faithlab.compare_reports({"old": audit(0.66), "new": audit(0.44, pd.DataFrame(X))})
    fall, same = pairs(compared).itertuples()
    peer = stats.ttest_rel(0.44 * X[:, 0], 0.66 * X[:, 0]).confidence_interval()
    assert (fall.report, fall.against, fall.verdict) == ("new", "old", "lower")
    assert (fall.low, fall.high) == pytest.approx(peer)
    assert same.verdict == "equal" and "new − old" in repr(compared)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (lambda: audit(1, X[::-1]), "examples differ"),
        (lambda: audit(1, X[:99]), "examples differ"),
        (lambda: audit(1, np.vstack([X[:1], X[1:2] + 1, X[2:]])), "examples differ"),
        (lambda: audit(1, target="regression"), "targets differ"),
        (lambda: audit(1, stop_early=True), "stopped early"),
    ],
)
def test_other_examples_are_never_paired(other, reason):
    compared = faithlab.compare_reports([audit(1), other()])
    assert pairs(compared).empty and reason in " ".join(compared.notes)


def test_other_questions_on_the_same_passages_are_other_examples():
    def cited(question):
        asked = [question] * 2, [["a", "b"]] * 2, ["c"] * 2
        return faithlab.audit_citations(lambda p, a: [-1 / len(x) for x in p], *asked)

    assert pairs(faithlab.compare_reports([cited("Who?"), cited("Why?")])).empty
    assert len(pairs(faithlab.compare_reports([cited("Who?"), cited("Who?")]))) == 2


def test_unknown_examples_are_paired_only_on_the_user_s_word():
    models = [faithlab.Erasable(lambda e, k: 0.6 + 0.3 * k[:, 0], [2] * n) for n in (9, 9, 8)]
    a, b, shorter = map(faithlab.audit_erasable, models)
    assert "same_examples=True" in faithlab.compare_reports([a, b]).notes[0]
    assert len(pairs(faithlab.compare_reports([a, b], same_examples=True))) == 2
    with pytest.raises(ValueError, match="has 9 examples"):
        faithlab.compare_reports([a, shorter], same_examples=True)


def test_a_clear_effect_survives_many_tests_and_a_marginal_one_does_not():
    clear, marginal = audit(1, X[:30], "abcdefghijklmnopqrst"), audit(1, X[:6] + 1)
    assert marginal.compare("first").outcome("sufficiency") == "better"
    frame = faithlab.compare_reports({"clear": clear, "marginal": marginal}).to_frame()
    assert set(frame.query("report == 'clear'").verdict) == {"better"}
    ranked = sorted(frame.p)
    by_hand = [min(1, max((42 - i) * q for i, q in enumerate(ranked) if q <= p)) for p in frame.p]
    assert frame.p_holm.tolist() == pytest.approx(by_hand)
    noise = {str(s): np.random.default_rng(s).random((30, 5)) for s in range(1, 101)}
    many = faithlab.audit(lambda rows: rows.max(axis=1), X[:30], noise, bins=(), target="score")
    frame = faithlab.compare_reports([many]).to_frame()
    assert (frame.p <= 0.05).any() and set(frame.verdict) == {"cannot tell"}


@pytest.mark.parametrize("seed", range(6))
def test_a_p_value_below_the_trials_reach_is_never_below_the_exact_one(seed):
    rng = np.random.default_rng(seed)
    differences = 1 + rng.random(16) * seed / 5
    assert 2 / 2**16 <= swap_p_value(differences, seed, 0) <= 0.002
    own, rivals = 1.05 + rng.random(9) / 9, rng.random((9, 3))
    trials = Trials(seed, 1, 1)
    trials.add(own[:, None, None], rivals[..., None])
    totals = np.array(list(itertools.product(*np.column_stack([own, rivals])))).sum(axis=1)
    assert trials.p_values(0, [1], 0)[0] >= 2 * np.mean(totals >= own.sum() - 1e-12)


def test_names_stay_text():
    compared = faithlab.compare_reports({"<b>v_1</b>": audit(1, names=["50% & $x$"])})
    assert r"{\textless{}b\textgreater{}v\_1" in compared.to_latex()
    assert r"{50\% \& \$x\$}" in compared.to_latex() and "<b>" not in compared._repr_html_()
    with pytest.raises(TypeError, match="reports must be"):
        faithlab.compare_reports(audit(1))


def test_masks_of_other_sizes_are_pointed_out():
    def masks(least):
        cited = np.arange(5) < least + np.arange(8)[:, None] % 2
        return faithlab.audit(lambda rows: rows[:, 0], X[:8], {"m": cited}, bins=())

    reports = {"old": masks(1), "new": masks(3)}
    assert "m cites 1.5 parts in old and 3.5 in new" in faithlab.compare_reports(reports).notes[0]
    assert "Each ranking at k = the size of m," in repr(faithlab.robustness(reports))


def test_only_one_model_at_one_size_is_called_better_or_worse():
    def verdicts(a, b):
        return pairs(faithlab.compare_reports([a, b])).verdict.tolist()

    last = faithlab.audit(
        lambda batch: batch[:, 0], X, {"first": range(5)}, k=1, baseline=0, target="score"
    )
    assert verdicts(last, audit(1)) == ["better", "better"]
    assert verdicts(last, audit(4)) == ["higher", "lower"]
    assert verdicts(last, audit(1, k=3)) == ["cannot tell"] * 2
