"""`faithlab.reference` against hand calculation and scipy."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from faithlab import reference

#: Three classes' probabilities, for each set of the three parts that is kept.
ANSWERS = {
    "abc": [0.2, 0.7, 0.1],
    "ab": [0.1, 0.8, 0.1],
    "ac": [0.3, 0.5, 0.2],
    "bc": [0.6, 0.3, 0.1],
    "a": [0.2, 0.6, 0.2],
    "b": [0.3, 0.2, 0.5],
    "c": [0.8, 0.1, 0.1],
    "": [0.4, 0.3, 0.3],
}
X, BASELINE = np.array([1.0, 2.0, 3.0]), -1


def predict(x):
    return np.array(ANSWERS["".join(np.array([*"abc"])[x != BASELINE])])


def comp(r):
    return reference.comprehensiveness(predict, X, r, BASELINE)


def suff(r):
    return reference.sufficiency(predict, X, r, BASELINE)


def test_one_example_by_hand():
    importances = reference.occlusion(predict, X, BASELINE)
    assert importances == pytest.approx([0.4, 0.2, -0.1])
    r = reference.top_k(importances, 2)
    assert r.tolist() == [True, True, False]
    assert reference.erase(X, r, BASELINE).tolist() == [1, 2, -1] and X.tolist() == [1, 2, 3]
    assert (comp(r), suff(r)) == pytest.approx((0.6, -0.1))
    assert reference.floor(comp, 3, 2) == pytest.approx((0.6 + 0.5 + 0.1) / 3)
    assert reference.floor(suff, 3, 2) == pytest.approx((-0.1 + 0.2 + 0.4) / 3)
    assert reference.ceiling(comp, 3, 2, True) == pytest.approx(0.6)
    assert reference.ceiling(suff, 3, 2, False) == pytest.approx(-0.1)
    assert reference.aopc(comp, importances, [1, 1, 2, 3]) == pytest.approx(1.8 / 4)


def test_the_top_parts_keep_their_sign_and_their_number():
    assert reference.top_k(np.array([-9.0, 1, 1, 1]), 2).tolist() == [False, True, True, False]


@pytest.mark.parametrize("n", [*range(2, 12), 30, 511, 512, 5000])
def test_the_interval_is_scipys(n):
    assert reference.t_factor(n) == pytest.approx(stats.t.ppf(0.975, n - 1), rel=1e-9)
    values = np.random.default_rng(n).exponential(size=n)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert reference.interval(values) == pytest.approx(tuple(expected), rel=1e-9)


@pytest.mark.parametrize("shift", [-0.6, -0.2, 0.3, 0.8])
def test_with_one_rival_the_p_value_is_that_of_scipys_exact_test(shift):
    own, other = np.random.default_rng(0).standard_normal((2, 8)) + np.array([[shift], [0]])
    exact = stats.permutation_test((own - other,), np.sum, permutation_type="samples").pvalue
    found = reference.p_value(own, other[:, None], trials=20_000)
    assert found == pytest.approx(exact, abs=4 * np.sqrt(exact * (2 - exact) / 20_000))


def test_p_values_by_hand():
    # Two examples, each with three rivals behind: one trial in 16 picks both own scores.
    assert reference.p_value(np.ones(2), np.zeros((2, 3)), 20_000) == pytest.approx(1 / 8, abs=0.01)
    assert reference.p_value(np.ones(40), np.zeros((40, 1))) == 2 / 1000
    assert reference.p_value(np.full(9, 0.1 + 0.2), np.full((9, 1), 0.3)) == 1


@pytest.mark.parametrize(
    ("own", "rivals", "expected"),
    [
        ([1] * 6, [0] * 9, "better"),
        ([-1] * 6, [0] * 9, "worse"),
        ([1] * 5 + [0], [0] * 9, "cannot tell"),  # only five differ
        ([1] * 7 + [99], [0] * 9, "cannot tell"),  # the interval holds 0
        ([0] * 10, [0] * 9 + [0.4], "cannot tell"),  # a guess often misses ten times
        ([0.1] * 6, [0.1] * 3, "equal"),
        ([0.1] * 5, [0.1] * 3, "cannot tell"),
    ],
)
def test_verdicts_by_hand(own, rivals, expected):
    own, rivals = np.array(own, float), np.tile(rivals, (len(own), 1))
    assert reference.verdict(own, rivals, higher_is_better=True) == expected
    assert reference.verdict(-own, -rivals, higher_is_better=False) == expected


def test_the_file_is_short_and_runs_with_only_numpy():
    assert len(Path(reference.__file__).read_text(encoding="utf-8").splitlines()) <= 200
    program = (
        "import runpy, sys, numpy; before = set(sys.modules); runpy.run_path(sys.argv[1]); "
        "print({m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, reference.__file__], text=True)
    assert loaded.strip() in ("set()", "{'numpy'}")
