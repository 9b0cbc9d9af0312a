"""Each kind of output, with its drop worked out by hand."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.special import log_expit, softmax
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

import faithlab
from faithlab import plots

ONES = np.ones((8, 3))
SLOPES = np.array([5.0, -30.0, 10.0])


def audit(predict, scores, target, X=ONES, **options):
    return faithlab.audit(predict, X, {"e": scores}, 1, baseline=0, target=target, **options)


def metrics(result):
    return pytest.approx((result.comprehensiveness.mean, result.sufficiency.mean))


def rare(examples, keep):
    return 0.01 + 0.3 * keep[:, 0]


def test_a_small_probability_is_explained_on_request_and_refused_by_default():
    truth = {"e": [[5, 4, 3, 2, 1]] * 8}
    report = faithlab.audit_erasable(faithlab.Erasable(rare, [5] * 8, target=1), truth, k=1)
    assert metrics(report["e"]) == (0.3, 0)
    assert report.compare("e").verdict.endswith("both metrics, better.")
    assert report.notes == ()
    default = faithlab.Erasable(rare, [5] * 8)
    for options in ({}, {}, {"stop_early": True}):
        with pytest.raises(ValueError, match=r"below one half on all 8.*target=1.*target=0"):
            faithlab.audit_erasable(default, truth, k=1, **options)
    assert default.rows_evaluated == 8
    assert faithlab.Erasable(rare, [5] * 8, target=0).confidence == pytest.approx(0.69)
    assert faithlab.Erasable(lambda e, keep: 0.2 + 0.4 * e, [5, 5]).predicted.tolist() == [0, 1]


def test_one_label_of_many():
    def labels(rows):
        return 0.1 + rows * [0.8, 0.6, 0.2]

    assert metrics(audit(labels, [0, 1, 2], 2)["e"]) == (0.2, 0)
    assert metrics(audit(labels, [0, 1, 2], 1)["e"]) == (0, 0.6)
    each = audit(labels, np.tile(np.eye(3), (8, 1, 1)), [0, 1, 2, 2] * 2)
    assert each["e"].comprehensiveness.values[:4] == pytest.approx([0.8, 0.6, 0.2, 0.2])
    assert each.to_eraser("e", labels="abc")[1]["classification"] == "b"
    with pytest.raises(ValueError, match=r"sums to 1\.9.*target=0"):
        audit(labels, [0, 1, 2], "predicted")


def test_scores_for_class_one_are_flipped_for_a_chosen_class_zero():
    report = audit(lambda X: 0.6 + X @ [0.2, -0.1, 0], [2, -1, 0], 0, class1_scores=["e"])
    assert report["e"].comprehensiveness.mean == pytest.approx(0.1)


def test_a_probability_however_small():
    report = audit(lambda X: softmax(X[:, :1] * [0, 2] - [0, 40], axis=1), [3, 2, 1], 1)
    assert report["e"].comprehensiveness.mean / (np.exp(-38) - np.exp(-40)) == pytest.approx(1)
    assert report.compare("e").verdict.endswith("both metrics, better.")
    assert "2.71e-17" in repr(report)


def test_a_score_has_a_signed_drop():
    assert metrics(audit(lambda X: X @ SLOPES, [0, 2, 1], "score")["e"]) == (-30, 15)
    report = faithlab.audit_text(
        lambda texts: log_expit([3.0 * text.count("Paris") - 1 for text in texts]),
        ["it is Paris"],
        k=1,
        target="score",
    )
    assert metrics(report["occlusion"]) == (np.log1p(np.e) - np.log1p(np.exp(-2)), 0)


def test_a_regression_has_absolute_changes_and_ranks_by_magnitude():
    report = audit(lambda X: X @ SLOPES + 100, SLOPES, "regression", ceiling=True)
    assert metrics(report["e"]) == metrics(report.ceiling).expected == (30, 15)
    assert metrics(report.floor) == (15, (20 + 15 + 25) / 3)
    occluded = audit(lambda X: (X @ SLOPES).astype(int), faithlab.occlusion, "regression")
    assert occluded["e"].scores[0].tolist() == [5, 30, 10]


def test_a_real_regressor_in_any_units():
    X, y = load_diabetes(return_X_y=True)
    for unit in (1e-15, 1, 1e9):
        model = LinearRegression().fit(X, unit * y)
        terms = X[:40] * model.coef_
        report = audit(model.predict, terms, "regression", X[:40], ceiling=True)
        expected = np.abs(terms).max(axis=1) / unit
        assert report["e"].comprehensiveness.values / unit == pytest.approx(expected)
        assert report.compare("e").outcome("comprehensiveness") == "better"
        assert report.compare("e", "ceiling").outcome("comprehensiveness") == "equal"
        assert report.notes == ()


@pytest.mark.parametrize(
    ("target", "sentence", "column", "axis"),
    [
        ("predicted", "probability of the predicted class", "confidence", "p(predicted class)"),
        (1, "probability of class 1", "probability", "p(class 1)"),
        ([1] * 8, "each example's chosen class", "probability", "p(chosen class)"),
        ("score", "in that score's units", "score", "drop in score"),
        ("regression", "absolute changes", "output", "|change in output|"),
    ],
)
def test_reports_plots_and_worst_state_the_target(target, sentence, column, axis):
    report = audit(lambda X: 0.6 + 0.1 * X[:, 0], [3, 2, 1], target)
    assert sentence in " ".join(repr(report).split())
    worst = report.worst("e")
    assert sentence in worst.title
    assert worst.rows[0][worst.header.index(column)] == "0.7000"
    assert axis in plots.scores(report)[0].get_xlabel()
    assert axis in plots.curves(report)[0].get_ylabel()
    plt.close("all")


@pytest.mark.parametrize(
    ("predict", "target", "message"),
    [
        (lambda X: X @ SLOPES, "predicted", 'For a regressor pass target="regression"'),
        (lambda X: (X @ SLOPES).astype(int), "predicted", 'target="regression"'),
        (lambda X: X * SLOPES, 1, 'target="score" for logits'),
        (lambda X: X, "score", "one number a row; predict returned 3"),
        (lambda X: X[:, 0] > 0, "regression", "needs real numbers"),
        (lambda X: X / 3, 3, "columns 0 to 2"),
        (lambda X: X / 3, [0, 1], "2 columns for 8 examples"),
        *((lambda X: X / 3, bad, "target must be") for bad in ("logit", -1, 1.5, True, None)),
        (lambda X: X / 3, ["cat"] * 8, "target must be"),
        (
            lambda X: np.where(X[:, 1] > 0, -1, -np.inf),
            "score",
            r"-inf for example 0 with these parts erased: \[.*'x1'",
        ),
    ],
)
def test_an_output_that_does_not_fit_the_target_is_named(predict, target, message):
    with pytest.raises(ValueError, match=message) as error:
        audit(predict, [3, 2, 1], target)
    assert "sigmoid" not in str(error.value)


def test_what_needs_probabilities_refuses_other_targets():
    with pytest.raises(ValueError, match="class1_scores is for probabilities"):
        audit(lambda X: X @ SLOPES, [3, 2, 1], "score", class1_scores=["e"])
    with pytest.raises(ValueError, match="holds class probabilities"):
        audit(lambda X: X @ SLOPES, [3, 2, 1], "score").to_eraser("e")


def test_odd_outputs_are_refused_or_harmless():
    def audit(predict):
        return faithlab.audit_erasable(faithlab.Erasable(predict, [2] * 4, target="score"), k=1)

    def overwriting(examples, keep):
        answers = examples + keep @ [2.0, 1]
        examples[:], keep[:] = 0, False
        return answers

    with pytest.raises(ValueError, match="NaN for example 1"):
        audit(lambda examples, keep: np.ma.masked_equal(examples, 1))
    with pytest.raises(ValueError, match="the limit is 1e"):
        audit(lambda examples, keep: 1e160 * keep.sum(axis=1))
    report = audit(overwriting)
    assert report.notes == () and report["occlusion"].comprehensiveness.values.tolist() == [2] * 4
    for unit in (1e160, 1e-170):
        assert faithlab.Estimate([unit, 3 * unit]).high / unit == pytest.approx(2 + 12.7062)
