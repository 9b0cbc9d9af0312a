"""Parts whose erasure changes nothing: in sparse rows, and in dense tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from toy_models import Spy, linear

import faithlab


@pytest.fixture(scope="module")
def corpus():
    """TF-IDF rows, their model, and random scores that favour each document's own words."""
    rng = np.random.default_rng(0)
    words = rng.integers(300, size=(400, 20))
    X = TfidfVectorizer().fit_transform([" ".join(f"w{i}" for i in row) for row in words])
    model = LogisticRegression(C=100).fit(X, np.median(words, axis=1) > 150)
    return model, X[:60], (X[:60].toarray() > 0) + rng.random((60, X.shape[1]))


def test_a_blind_choice_of_a_document_s_words_does_not_beat_the_sparse_floor(corpus):
    model, X, blind = corpus
    given = {"blind": blind, "terms": X.multiply(model.coef_)}
    report = faithlab.audit(model.predict_proba, X, given, k=5, baseline=0, class1_scores=["terms"])
    assert "both metrics, cannot tell" in report.compare("blind").verdict
    assert report.compare("terms").verdict.endswith("both metrics, better.")
    assert report.notes == ()
    erased = X.toarray()
    np.put_along_axis(erased, np.argsort(-blind)[:, :5], 0, axis=1)
    drop = (model.predict_proba(X) - model.predict_proba(erased))[range(60), report.predicted]
    assert report["blind"].comprehensiveness.values == pytest.approx(drop)


@pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
def test_nor_does_it_beat_the_dense_floor(corpus):
    model, X, blind = corpus
    report = faithlab.audit(model.predict_proba, X.toarray(), {"blind": blind}, 5, baseline=0)
    assert "both metrics, cannot tell" in report.compare("blind").verdict
    assert "many parts that differ from the baseline" in " ".join(repr(report).split())


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix, sparse.csc_array])
def test_the_model_gets_sparse_rows_without_the_erased_entry(kind):
    X = kind(([2.0, 0.0, 3.0], ([0, 0, 0], [0, 1, 3])), shape=(1, 4), dtype=np.float32)
    stored = set()

    def predict(rows):
        assert (type(rows), rows.dtype) == (kind, np.float32)
        stored.update(map(tuple, rows.tolil().rows))
        return 0.5 + rows @ np.array([0.05, 0, 0, 0.1])

    given = {"e": [1, 0, 9, 2], "sparse": X, "mask": [False, False, True, True]}
    report = faithlab.audit(predict, X, given, k=1, feature_names=list("abcd"))
    assert stored == {(0, 1, 3), (0, 1), (0, 3), (1, 3), (0,), (1,), (3,)}
    for name in given:
        assert report[name].comprehensiveness.mean == pytest.approx(0.3)
    assert report.floor.comprehensiveness.mean == pytest.approx(0.4 / 3)
    assert report.worst("e").rows[0][-1] == "d"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": 1}, "takes no baseline"),
        ({"groups": [0, 0, 1]}, "takes no groups"),
        ({"X": sparse.csr_array([[1.0, 0, 0], [0, 0, 0]])}, "row 1 of X has no entries"),
        ({"explanations": {"e": sparse.eye_array(2)}}, r"shape \(2, 2\); X has \(3, 3\)"),
    ],
)
def test_bad_sparse_input_names_the_cause(options, message):
    given = {"X": sparse.csr_array(np.eye(3))} | options
    with pytest.raises(ValueError, match=message):
        faithlab.audit(lambda rows: linear(rows.toarray()), **given)


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.array([[2.0, 0, 0]]), {"baseline": 0}),
        (np.array([[2.0, np.nan, 1]]), {"baseline": [0, np.nan, 1]}),
        (np.array([[2, 0, 5]]), {"background": [[0, 0, 5]] * 2, "samples": 1}),
        (np.array([[2.0, 0, 0, 0]]), {"baseline": 0, "groups": [0, 0, 1, 2]}),
        (pd.DataFrame({"a": [2.0], "b": ["x"], "c": [True]}), {"baseline": [0, "x", True]}),
    ],
)
def test_no_row_is_spent_on_an_erasure_that_changes_nothing(X, options):
    spy = Spy(lambda rows: 0.6 + 0.1 * np.asarray(rows)[:, 0].astype(float))
    report = faithlab.audit(spy, X, k=1, ceiling=True, check_repeatable=False, **options)
    assert report.rows_evaluated == sum(map(len, spy.batches)) == 2
    assert report.floor.comprehensiveness.mean == pytest.approx(0.2 / 3)


def test_a_cell_is_idle_only_if_every_donor_agrees_with_it():
    report = faithlab.audit(linear, [[1.0, 1, 1]], k=1, background=[[1, 0, 0], [0, 0, 0]])
    expected = (linear([[1, 1, 1]]) - linear([[0, 1, 1]]))[0] / 2
    assert report["occlusion"].scores[0, 0] == pytest.approx(expected)
    assert report.notes == ()
