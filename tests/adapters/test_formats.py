"""What explainers and data libraries return, on a model whose right answer is 0.30.

test_peers.py repeats the kinds with the real libraries.
"""

import numpy as np
import pandas as pd
import pytest
import shap
from scipy import sparse
from scipy.special import softmax
from toy_models import Spy

import faithlab

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
WEIGHTS = np.array([0.05, 0.3, 0.1])
ONES = np.ones((4, 3))
FRAME = pd.DataFrame(ONES, columns=list("abc"))
SIGNED = np.array([[1.0, 1, 1], [-1, -1, -1], [1, 1, 0.4], [-0.5, -1, -1]])


def model(rows):
    rows = rows.toarray() if sparse.issparse(rows) else rows
    return 0.5 + np.asarray(rows, dtype=float) @ WEIGHTS


def drop(scores, X=ONES, predict=model, **options):
    report = faithlab.audit(predict, X, {"e": scores}, **{"k": 1, "baseline": 0} | options)
    return round(report["e"].comprehensiveness.mean, 9)


def cited_words(scores, texts, **options):
    def predict(batch):
        return [0.9 - 0.3 / (1 + len(text)) for text in batch]

    report = faithlab.audit_text(predict, texts, {"e": scores}, k=1, **options)
    return [row[~np.isnan(row)].round(9).tolist() for row in report["e"].scores]


@pytest.mark.parametrize(
    "row",
    [
        [(1, 0.3), (2, 0.1), (0, 0.05)],
        [[1, 0.3], [2, 0.1]],
        [("b", 0.3), ("a", 0.05)],
        [("0.50 < b <= 1.00", 0.3), ("c > -2.00", 0.1), ("a=yes", 0.05)],
        {"c": 0.1, "b": 0.3},
        {1: [(np.int64(1), 0.3), (2, 0.1)]},
        {0: [(1, -0.3), (2, -0.1)]},
    ],
)
def test_pairs(row):
    assert drop([row] * 4, FRAME) == drop(pd.Series([row] * 4), FRAME) == 0.3
    assert drop([row] * 4, sparse.csr_array(ONES), feature_names=list("abc")) == 0.3


def test_pairs_for_any_erasable():
    erasable = faithlab.Erasable(lambda e, keep: model(keep), [3], parts=["abc"])
    for row in ([(1, 0.3), (2, 0.1), (0, 0.05)], [("b", 0.3)]):
        report = faithlab.audit_erasable(erasable, {"e": [row]}, k=1)
        assert report["e"].comprehensiveness.mean == pytest.approx(0.3)


def test_pairs_of_words():
    texts = ["good, not good"]
    assert cited_words([[("not", 3), ("good", 1)]], texts) == [[1, 3, 1]]
    assert cited_words([[("a", 1), ("b", 2), ("a", 3)]], ["a b a"]) == [[1, 2, 3]]
    assert cited_words([[(1, 0.5)]], ["a b"]) == [[0, 0.5]]
    for rows, message in (([[(1, 0.5)]], "distinct tokens"), ([[("good", 1)] * 2], "twice")):
        with pytest.raises(ValueError, match=message):
            cited_words(rows, texts)


def three_classes(rows):
    p = model(rows)
    return np.column_stack([(1 - p) / 2, (1 - p) / 2, p])


BY_CLASS = np.tile([[9, 0, 0, 7], [0, 0, 9, 7], [0.05, 0.3, 0.1, 7]], (4, 1, 1))


def test_a_booster_s_contributions():
    with_bias = np.column_stack([SIGNED * WEIGHTS, np.full(4, 7)])
    assert drop(with_bias, SIGNED, class1_scores=["e"]) == 0.3
    assert drop(np.column_stack([SIGNED * WEIGHTS, np.full(4, 0.5)]), SIGNED) == 0.3
    for scores in (BY_CLASS, BY_CLASS.reshape(4, -1)):
        assert drop(scores, predict=three_classes) == 0.3
    assert drop(np.stack([-ONES * WEIGHTS, ONES * WEIGHTS], axis=1)) == 0.3
    with pytest.raises(ValueError, match=r"last column of bias.*values\[:, :-1\]"):
        drop(np.arange(16.0).reshape(4, 4))


@pytest.mark.parametrize("axis", [1, 3])
def test_one_map_for_all_channels(axis):
    def cited(maps, n):
        images, pixels = np.ones((n, 3, 2, 4)), np.arange(8).reshape(1, 1, 2, 4)
        images, pixels = np.moveaxis(images, 1, axis), np.moveaxis(pixels, 1, axis)[0]
        options = {"k": 1, "baseline": 0, "groups": pixels, "target": "score"}
        report = faithlab.audit(lambda x: x.sum(axis=(1, 2, 3)), images, {"e": maps}, **options)
        return report["e"].rationale.argmax(axis=1).tolist()

    maps = np.eye(8)[[5, 2, 7]].reshape(3, 2, 4)
    assert cited(maps[:2], 2) == cited(np.expand_dims(maps[:2], axis), 2) == [5, 2]


def test_scores_that_support_the_class_explained_go_straight_in():
    assert drop([-3, -1, -2], SIGNED) == 0.3
    right = np.abs(SIGNED * WEIGHTS)
    assert drop(right, SIGNED) == drop(shap.Explanation(right, np.zeros(4)), SIGNED) == 0.3


def test_an_explanation_of_other_rows():
    X = np.random.default_rng(0).uniform(0.5, 1, (12, 3))

    def of(data):
        return shap.Explanation(X * WEIGHTS, np.zeros(12), data)

    assert drop(of(X), X) == drop(of(3 * X - 1), X) == pytest.approx(0.3 * X[:, 1].mean())
    with pytest.raises(ValueError, match="its row 0 is row 11 of X"):
        drop(of(X[::-1].astype(np.float32)), X)


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [
        ("an unwatchable mess", ["", "an ", "un", "watch", "able ", "mess", ""], [2, 28, 32]),
        ("it's lovely - truly", ["it'", "s ", "lovely - ", "truly"], [3, 4, 0, 8]),
        ("Good film!", ["good ", "film"], [1, 2]),
    ],
)
def test_shap_tokens_are_matched_to_words(text, tokens, expected):
    values = 2.0 ** np.arange(len(tokens))
    explanation = shap.Explanation(values[None], np.zeros(1), (np.array(tokens, dtype=object),))
    assert cited_words(explanation, [text]) == [expected]
    with pytest.raises(ValueError, match="explains another text"):
        cited_words(explanation, [f"not {text}"])


def test_labelled_rows_are_matched_by_label():
    X = FRAME.set_axis([2, 0, 3, 1])
    scores = pd.DataFrame(np.eye(3)[[1, 1, 0, 2]], X.index, X.columns)
    target = pd.Series([1, 0, 0, 1], X.index)
    options = {"target": target.sort_index(), "reference": scores.sort_index(), "baseline": 0}
    report = faithlab.audit(model, X, {"e": scores.sort_index()}, k=1, **options)
    assert report["e"].comprehensiveness.values == pytest.approx([0.3, -0.3, -0.05, 0.1])
    assert report["e"].plausibility.mean == 1
    texts = pd.Series(["a b", "c d"], index=["y", "x"])
    assert cited_words(pd.Series({"x": [1, 2], "y": [3, 4]}), texts) == [[3, 4], [1, 2]]


def test_labelled_parts_are_matched_by_label():
    assert drop(pd.Series(WEIGHTS).sort_values()) == 0.3
    assert drop(WEIGHTS, baseline=pd.Series([0.5, 0, 0], index=[1, 2, 0])) == 0.15
    assert drop([pd.Series({"c": 0.1, "a": 0.05, "b": 0.3})] * 4, FRAME) == 0.3
    assert cited_words([pd.Series({"film": 1, "good": 2})], ["good film"]) == [[2, 1]]


@pytest.mark.parametrize(
    "groups",
    [
        [np.nan, 0, 0],
        [None, "g", "g"],
        [np.nan, "g", "g"],
        pd.Series({"c": "g", "a": pd.NA, "b": "g"}),
    ],
)
def test_columns_without_a_group_stay_alone(groups):
    assert drop(WEIGHTS, FRAME, groups=groups) == 0.4


def given_to_the_model(X, **options):
    spy = Spy(lambda rows: np.full(len(rows), 0.7))
    faithlab.audit(spy, X, k=1, bins=[1.0], **options)
    return pd.concat(spy.batches) if isinstance(X, pd.DataFrame) else np.concatenate(spy.batches)


def test_the_model_gets_types_that_it_can_use():
    X = pd.DataFrame({"dummy": [True, False], "n": [1, 2], "x": [0.5, 1.5]})
    assert given_to_the_model(X, baseline=X.mean()).dtypes.tolist() == [float] * 3
    nullable = X.convert_dtypes().assign(s=pd.array(["u", None], "string"))
    rows = given_to_the_model(nullable, baseline=pd.NA)
    assert rows.dtypes.equals(nullable.dtypes) and rows.isna().all(axis=1).any()
    widened = given_to_the_model(nullable.iloc[:, :3], baseline=0.5)
    assert widened.dtypes.tolist() == ["Float64"] * 3


def test_a_model_may_read_a_date_index():
    X = FRAME.set_axis(pd.date_range("2024-01-01", periods=4))
    assert drop(WEIGHTS, X, lambda rows: 0.5 + rows.b * rows.index.day.to_numpy() / 10) == 0.25


def test_token_ids_stay_whole():
    table, ids = np.array([0.0, 0.1, 0.2, 0.4]), np.array([[3, 1], [0, 2], [0, 2]])
    report = faithlab.audit(lambda rows: table[rows].sum(axis=1), ids, k=2, target="score")
    assert report.baseline == {"x0": 0, "x1": 2}
    assert report["occlusion"].scores[0] == pytest.approx([0.4, -0.1])
    assert "predict rejected floats" in report.notes[0]


@pytest.mark.parametrize("kind", [bool, int, float])
@pytest.mark.parametrize("drop_first", [False, True])
def test_a_one_hot_group_is_erased_to_its_most_frequent_category(kind, drop_first):
    dummies = pd.get_dummies(list("bbacd"), dtype=kind, drop_first=drop_first).assign(x=range(5))
    for X in (dummies, dummies.to_numpy(float)):
        rows = given_to_the_model(X, groups={"letter": range(dummies.shape[1] - 1)})
        seen = {tuple(row[:-1]) for row in np.asarray(rows, dtype=float)}
        assert seen == {tuple(row[:-1]) for row in dummies.to_numpy(float)}
    assert rows[rows[:, -1] == 4, 1 - drop_first].any()


def test_a_pipeline_s_dicts():
    def pipeline(texts):
        rows = (softmax([0, text.count("good")]) for text in texts)
        return [[{"label": "POS", "score": p[1]}, {"label": "NEG", "score": p[0]}] for p in rows]

    report = faithlab.audit_text(pipeline, ["good film"], k=1)
    assert report.predicted.tolist() == [1] and "NEG, POS" in repr(report)
    with pytest.raises(ValueError, match="top_k=None"):
        faithlab.audit_text(lambda texts: [row[0] for row in pipeline(texts)], ["good film"])


def test_nan_on_an_erased_text_names_the_example_and_the_input():
    def predict(texts):
        return [0.7 if text else np.nan for text in texts]

    with pytest.raises(ValueError, match="NaN for example 1 as the text ''"):
        faithlab.audit_text(predict, ["a b", "c"], k=1, bins=())
