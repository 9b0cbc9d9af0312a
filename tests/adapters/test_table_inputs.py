"""Each kind of input that a table audit meets, with its right result."""

import numpy as np
import pandas as pd
import pytest
import shap
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from toy_models import ROWS, WEIGHTS, Spy, linear

import faithlab
from faithlab import FaithlabWarning

FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"], index=[7, 3, 9, 5])
PUSH = ROWS * WEIGHTS  # each feature's term in the logit of class 1


def audit(scores, predict=linear, X=ROWS, **options):
    options = {"k": 1, "baseline": 0} | options
    return faithlab.audit(predict, X, {"e": scores}, **options)


def cited(scores, **options):
    return audit(scores, **options)["e"].rationale.argmax(axis=1).tolist()


def test_the_mask_is_not_inverted():
    result = audit([[1, 0]], lambda rows: expit(rows[:, 0]), [[2.0, 5.0]])["e"]
    assert result.comprehensiveness.mean == pytest.approx(expit(2) - 0.5)
    assert result.sufficiency.mean == 0


def test_only_the_ranking_matters():
    assert cited([-1, -2, -3]) == cited([3, 2, 1]) == [0, 0, 0, 0]


@pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
def test_a_seeded_lot_breaks_ties_so_column_order_does_not():
    first, again, other = (
        audit([0] * 5, lambda rows: 0.5 + 0.4 * rows[:, 0], np.ones((500, 5)), seed=seed)
        for seed in (0, 0, 1)
    )
    assert first["e"].comprehensiveness.mean == pytest.approx(0.08, abs=0.02)
    assert (first["e"].rationale == again["e"].rationale).all()
    assert (first["e"].rationale != other["e"].rationale).any()
    assert "at random" in first.notes[0]


def test_ties_that_decide_nothing_are_silent():
    assert audit([1, 1, 0], k=2).notes == audit([1, 0, 0], k=1).notes == ()


def test_a_missing_score_names_the_explanation_and_the_row():
    scores = PUSH.copy()
    scores[3, 1] = np.nan
    with pytest.raises(ValueError, match="'e' has NaN in row 3"):
        audit(scores)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": np.ones((4, 7))}, r"shape \(4, 7\), for 4 examples of 3 parts"),
        ({"scores": np.ones((2, 3))}, r"shape \(2, 3\), for 4 examples"),
        ({"scores": [["x", "y", "z"]] * 4}, "not an array of numbers"),
        ({"scores": "occlusion"}, "faithlab.occlusion"),
        ({"scores": lambda model, examples: np.ones(3)}, r"returned shape \(3,\)"),
        ({"X": np.empty((0, 3))}, "no examples"),
        ({"X": []}, "no examples"),
        ({"X": [1.0, 2.0, 3.0]}, "shape .examples, features."),
        ({"X": [[1.0, 2.0], [3.0]]}, "differ in length"),
        ({"baseline": None, "background": sparse.csr_array(ROWS)}, "toarray"),
        ({"X": FRAME.set_axis(["a", "a", "b"], axis=1)}, "called 'a'"),
        ({"k": 0}, "k must be a whole number from 1 to 3"),
        ({"k": 4}, "k must be a whole number from 1 to 3"),
        ({"k": 2.0}, "fraction above 0 and up to 1.0"),
        ({"k": float("nan")}, "k must be"),
        ({"k": True}, "k must be"),
        ({"bins": [0.1, 7]}, "each of bins"),
        ({"baseline": [0, 0]}, r"baseline has shape \(2,\)"),
        ({"baseline": "mean"}, "baseline gives 'mean'"),
        ({"baseline": {"x0": 0, "x1": 0}}, r"missing: \['x2'\]"),
        ({"background": ROWS}, "not both"),
        ({"baseline": None, "background": np.ones((5, 2))}, "background rows have shape"),
        ({"groups": {"g": [0, 1], "h": [1]}}, "listed twice"),
        ({"groups": {"g": ["nope"]}}, "not a column"),
        ({"feature_names": ["a"]}, "1 feature_names for 3 columns"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"class1_scores": ["other"]}, "not explanations"),
        ({"reference": [0.5, 0, 0]}, "reference must be a mask"),
        ({"predict": LogisticRegression()}, "such as model.predict_proba"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(**{"scores": [3, 2, 1]} | options)


def test_an_axis_of_classes_gives_the_predicted_slice():
    # Row 0 is predicted as class 1 and the rest as class 0.
    per_class = np.stack([-PUSH, PUSH], axis=2)
    assert cited(per_class) == [0, 0, 1, 0]
    assert cited([-PUSH, PUSH]) == [0, 0, 1, 0]


def test_three_classes():
    def predict(rows):
        return softmax(rows, axis=1)

    result = audit(ROWS[:, :, None] * np.eye(3), predict, ROWS)["e"]
    assert result.rationale.argmax(axis=1).tolist() == [0, 2, 2, 1]
    whole, erased = softmax([2, 1, -1])[0], softmax([0, 1, -1])[0]
    assert result.comprehensiveness.values[0] == pytest.approx(whole - erased)


def test_scores_for_class_one_are_flipped_on_request():
    assert cited(PUSH, class1_scores={"e": False}) == [0, 2, 0, 1]
    assert cited(PUSH, class1_scores=["e"]) == [0, 0, 1, 0]
    with pytest.raises(ValueError, match="already refers to the predicted class"):
        audit(faithlab.occlusion, class1_scores=["e"])


def test_shap_explanations_are_matched_by_name():
    explanation = shap.Explanation(PUSH[:, ::-1], np.zeros(4), feature_names=["c", "b", "a"])
    assert cited(explanation, X=FRAME) == [0, 0, 1, 0]
    assert cited(explanation, X=FRAME, class1_scores=["e"]) == [0, 0, 1, 0]


def test_dataframe_scores_are_matched_by_column_and_row_label():
    scores, options = FRAME * WEIGHTS, {"X": FRAME, "target": 1}
    assert cited(scores[["c", "a", "b"]].sort_index(), **options) == [0, 2, 0, 1]
    assert cited(pd.DataFrame(PUSH), **options) == [0, 2, 0, 1]
    assert cited(pd.Series({"c": 1, "b": 9, "a": 2}), X=FRAME) == [1] * 4
    with pytest.raises(ValueError, match=r"missing: \['c'\]; not in X: \['z'\]"):
        audit(scores.rename(columns={"c": "z"}), X=FRAME)
    with pytest.raises(ValueError, match="other row labels"):
        audit(scores.set_axis([1, 2, 3, 4]), X=FRAME)


def test_a_mask_is_the_rationale_and_has_a_floor_of_its_own_size():
    report = audit([True, False, True], k=1)
    assert report["e"].comprehensiveness.values[0] == pytest.approx(expit(2.25) - expit(0.5))
    pairs = audit([3, 2, 1], k=2).floor.comprehensiveness.values
    assert report["e"].floor.comprehensiveness.values == pytest.approx(pairs)
    assert report["e"].aopc is None
    assert "floor at the size of e" in repr(report)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_column_is_the_probability_of_class_one(shape):
    X = [[1.0, 1.0], [-1.0, 1.0]]
    report = audit([1, 0], lambda rows: (0.5 - 0.3 * rows[:, 0]).reshape(shape), X)
    assert report.predicted.tolist() == [0, 1]
    assert report["e"].comprehensiveness.mean == pytest.approx(0.8 - 0.5)


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda rows: rows[:, :2], "logits"),
        (lambda rows: (rows[:, 0] > 0).astype(int), "class labels"),
        (lambda rows: rows[:, 0] > 0, "class labels"),
        (lambda rows: np.full(len(rows), "cat"), "class labels"),
        (lambda rows: np.where(rows[:, 0] == 0, np.nan, 0.7), "NaN"),
        (lambda rows: np.full((len(rows), 2), 0.3), "sums to 0.6"),
        (lambda rows: np.array([0.5]), r"4 inputs and returned shape \(1,\)"),
    ],
)
def test_output_that_is_not_probabilities_is_refused(predict, message):
    with pytest.raises(ValueError, match=message):
        audit([3, 2, 1], predict)


def test_a_tree_may_answer_exactly_0_and_1_and_the_class_stays_fixed():
    X = np.array([[-1.0, 0], [-2, 0], [3, 0], [4, 0]])
    tree = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    assert audit([1, 0], tree.predict_proba, X)["e"].comprehensiveness.values.tolist() == [
        0,
        0,
        1,
        1,
    ]


@pytest.fixture
def mixed():
    return pd.DataFrame(
        {
            "income": [1.0, 2.0, 6.0, 3.0, 8.0],
            "rooms": [1, 2, 2, 9, 4],
            "city": ["Oslo", "Rome", "Rome", "Rome", "Oslo"],
            "plan": pd.Categorical(["b", "a", "b", "b", "a"]),
            "owner": [True, False, True, True, False],
        }
    )


@pytest.mark.parametrize("resample", [False, True])
def test_a_pipeline_gets_named_columns_with_their_types(mixed, resample):
    encode = make_column_transformer(
        (StandardScaler(), ["income"]), (OneHotEncoder(), ["rooms", "city", "plan", "owner"])
    )
    pipeline = make_pipeline(encode, LogisticRegression()).fit(mixed, [0, 0, 1, 0, 1])
    spy, before = Spy(pipeline.predict_proba), mixed.copy()
    background = mixed.iloc[:, ::-1] if resample else None
    report = audit([0, 1, 5, 2, 3], spy, mixed, baseline=None, background=background)
    assert all(batch.dtypes.equals(mixed.dtypes) for batch in spy.batches)
    pd.testing.assert_frame_equal(mixed, before)
    cities = mixed.city if resample else ["Rome"]
    erased = np.mean([pipeline.predict_proba(mixed.assign(city=c)) for c in cities], axis=0)
    drop = (pipeline.predict_proba(mixed) - erased)[range(5), report.predicted]
    assert report["e"].comprehensiveness.values == pytest.approx(drop)


def test_the_default_baseline_is_per_column_and_ignores_missing_cells(mixed):
    mixed.loc[4, "income"] = np.nan
    report = audit([5, 4, 3, 2, 1], lambda rows: np.full(len(rows), 0.7), mixed, baseline=None)
    assert report.baseline == {"income": 3, "rooms": 4, "city": "Rome", "plan": "b", "owner": True}
    assert "most frequent value" in report.operator


def test_the_default_baseline_of_arrays():
    def constant(rows):
        return np.full(len(rows), 0.7)

    for X, expected in [
        ([[1, 10], [2, 20]], [1.5, 15]),
        ([[1, np.nan], [2, 20]], [1.5, 20]),
        ([[1, "u"], [2, "v"], [6, "v"]], [3, "v"]),
    ]:
        spy = Spy(constant)
        assert list(audit([1, 0], spy, X, baseline=None, k=2).baseline.values()) == expected
        assert tuple(expected) in spy.seen


@pytest.mark.parametrize("X", [ROWS[:1], ROWS[[0, 0]], FRAME.iloc[:1]])
def test_one_row_gives_no_default_baseline(X):
    with pytest.raises(ValueError, match="too small to give a baseline"):
        audit([3, 2, 1], X=X, baseline=None)


def test_a_fractional_baseline_is_not_truncated_in_an_integer_column():
    for X in (np.array([[2, 0, 0]]), pd.DataFrame([[2, 0, 0]])):
        found = audit([3, 2, 1], X=X, baseline=0.5)["e"].comprehensiveness.mean
        assert found == pytest.approx(expit(2) - expit(0.5))


def test_a_baseline_by_name_follows_the_names():
    expected = audit([3, 2, 1], baseline=[1, 2, 3])["e"].sufficiency.values
    by_name = {"c": 3, "a": 1, "b": 2}
    for baseline in (by_name, pd.Series(by_name), pd.DataFrame([by_name])):
        assert audit([3, 2, 1], X=FRAME, baseline=baseline)[
            "e"
        ].sufficiency.values == pytest.approx(expected)


def test_resampling_is_seeded_and_near_the_full_average():
    background = np.random.default_rng(0).standard_normal((400, 3))
    a, b, c = (
        audit([3, 2, 1], baseline=None, background=background, samples=300, seed=seed)["e"]
        for seed in (0, 0, 1)
    )
    assert a.comprehensiveness.mean == b.comprehensiveness.mean != c.comprehensiveness.mean
    expected = expit(2.25) - expit(background[:, 0] + 0.25).mean()
    assert a.comprehensiveness.values[0] == pytest.approx(expected, abs=0.04)


def test_float32_stays_float32_and_a_model_may_overwrite_its_input():
    def careless(rows):
        assert rows.dtype == np.float32
        p = linear(rows)
        rows[:] = 99
        return p

    X = ROWS.astype(np.float32)
    found = audit([3, 2, 1], careless, X, baseline=None)["e"].comprehensiveness.values
    assert found == pytest.approx(
        audit([3, 2, 1], baseline=None)["e"].comprehensiveness.values, abs=1e-6
    )
    assert (ROWS.astype(np.float32) == X).all()


def test_a_group_is_erased_as_one_part():
    spy = Spy(linear)
    report = audit([3, 2, 1.5], spy, FRAME, groups={"bc": ["b", "c"]})
    assert all(((b.b == 0) == (b.c == 0)).all() for b in spy.batches)
    assert report["e"].comprehensiveness.values[0] == pytest.approx(expit(2.25) - expit(2))
    assert cited(pd.Series({"bc": 0, "a": 1}), X=FRAME, groups={"bc": ["b", "c"]}) == [0] * 4
    with pytest.raises(ValueError, match="only some of group 'bc' in row 0"):
        audit([True, True, False], X=FRAME, groups={"bc": ["b", "c"]})


def test_image_channels_are_erased_together():
    images = np.arange(1.0, 25).reshape(2, 2, 2, 3)
    spy = Spy(lambda batch: expit(batch[:, 1, 0].sum(axis=1) / 50))
    pixels = np.arange(4).reshape(2, 2, 1)
    result = audit(faithlab.occlusion, spy, images, groups=pixels)["e"]
    assert result.rationale.argmax(axis=1).tolist() == [2, 2]
    assert all(set((batch == 0).sum(axis=3).flat) <= {0, 3} for batch in spy.batches)
    assert cited(images, predict=spy, X=images, groups=pixels) == [3, 3]


def test_a_random_model_gets_a_warning():
    rng = np.random.default_rng(0)
    with pytest.warns(FaithlabWarning, match="Two identical calls"):
        audit([3, 2, 1], lambda rows: linear(rows * (rng.random(rows.shape) > 0.3)))


def test_a_constant_model_has_drops_of_zero():
    report = audit([3, 2, 1], lambda rows: np.full(len(rows), 0.7), ceiling=True)
    assert not report["e"].comprehensiveness.values.any()
    assert not report.floor.sufficiency.values.any()
    assert str(report["e"].normalised_aopc.comprehensiveness) == "undefined"


def test_exponential_work_is_sampled_or_searched_and_labelled():
    X = np.random.default_rng(0).standard_normal((3, 60))
    report = audit(np.arange(60), lambda rows: expit(rows.mean(axis=1)), X, k=30, ceiling=True)
    assert (report.floor.method, report.ceiling.method) == ("sampled, 32 draws", "searched")
    assert report.rows_evaluated < 30_000
    z, pushes = np.abs(X.mean(axis=1)), np.sort(X * np.sign(X.mean(axis=1))[:, None]) / 60
    best = expit(z) - expit(z - pushes[:, 30:].sum(axis=1))
    assert report.ceiling.comprehensiveness.values == pytest.approx(best)
