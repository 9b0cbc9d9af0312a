"""The real libraries' output goes straight in. Each is checked against plain calls of its model."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from test_docs import ROOT, examples

import faithlab

pytestmark = [
    pytest.mark.peers,
    pytest.mark.filterwarnings("error::faithlab.FaithlabWarning"),
]
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def ranked(predict, X, scores, **options):
    return faithlab.audit(predict, X, {"e": scores}, k=2, bins=(), **options)["e"].scores


def test_every_example_in_the_docs_runs_from_the_installed_wheel(tmp_path):
    def python(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        )
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    python("-m", "build", "-o", tmp_path, ROOT)
    python("-m", "pip", "install", "--no-deps", "-t", tmp_path / "site", *tmp_path.glob("*.whl"))
    pages = ("README.md", "docs/auditing.md", "docs/verdicts.md", "docs/recipes.md")
    programs = [program for page in pages for program in examples(page)]
    runner = f"for p in {programs!r}: exec(p, {{}}); print('@@')\n"
    runner += "import faithlab; print(faithlab.__file__)"
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    *outputs, location = python("-c", runner, **away).split("@@")
    assert location.strip().startswith(str(tmp_path)) and len(outputs) == len(programs) > 10
    for program, output in zip(programs, outputs, strict=True):
        verdict = "new − old" if "compare_reports" in program else "on both metrics, better."
        # That table has a row for each metric. The example with occlusion has two explanations.
        rows = 2 if "compare_reports" in program or "faithlab.occlusion" in program else 1
        assert " ".join(output.split()).count(verdict) == rows * program.count("print("), program


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_lime_on_a_table(load):
    from lime.lime_tabular import LimeTabularExplainer

    frame, y = load(return_X_y=True, as_frame=True)
    X, names = frame.to_numpy(), list(frame)
    model, rows = GradientBoostingClassifier(n_estimators=20).fit(X, y), X[::30]
    lime = LimeTabularExplainer(X, feature_names=names, random_state=0)
    found = [
        lime.explain_instance(r, model.predict_proba, top_labels=3, num_samples=300) for r in rows
    ]
    expected, classes = np.zeros(rows.shape), model.predict(rows)
    for i, each in enumerate(found):
        for column, weight in each.as_map()[classes[i]]:
            expected[i, column] = weight
    described = [each.as_list(c) for each, c in zip(found, classes, strict=True)]
    for given in (found, [each.as_map() for each in found], described):
        assert ranked(model.predict_proba, rows, given, feature_names=names) == pytest.approx(
            expected
        )
    only_class_1 = [{1: each.as_map()[1]} for each in found]
    if load is load_wine:
        with pytest.raises(ValueError, match=r"labels=range\(3\)"):
            ranked(model.predict_proba, rows, only_class_1)
    else:
        assert ranked(model.predict_proba, rows, only_class_1) == pytest.approx(expected)


def test_lime_on_a_regressor():
    from lime.lime_tabular import LimeTabularExplainer

    X, y = load_diabetes(return_X_y=True)
    model, lime = (
        LinearRegression().fit(X, y),
        LimeTabularExplainer(X, "regression", random_state=0),
    )
    found = [lime.explain_instance(row, model.predict, num_samples=200) for row in X[:3]]
    column, weight = found[2].as_map()[1][0]
    assert ranked(model.predict, X[:3], found, target="regression")[2, column] == abs(weight)


@pytest.fixture
def reviews():
    train = ["lovely film", "dull film", "it's lovely", "it's dull - truly"]
    return make_pipeline(CountVectorizer(), LogisticRegression(C=50)).fit(train, [1, 0, 1, 0])


@pytest.mark.parametrize("kind", ["lime", "lime by position", "shap"])
def test_tokens_land_on_their_words(reviews, kind):
    import shap
    from lime.lime_text import LimeTextExplainer

    texts = ["it's - it's lovely, truly", "a film -- a (dull) film"]
    if kind == "shap":
        found = shap.Explainer(reviews.predict_proba, shap.maskers.Text())(texts, silent=True)
    else:
        lime = LimeTextExplainer(bow=kind == "lime", random_state=0)
        found = [lime.explain_instance(t, reviews.predict_proba, num_samples=500) for t in texts]
    report = faithlab.audit_text(reviews.predict_proba, texts, {"e": found}, k=1)
    assert report.predicted.tolist() == [1, 0]
    assert report["e"].rationale.argmax(axis=1).tolist() == [3, 4]
    with pytest.raises(ValueError, match="explains another text"):
        faithlab.audit_text(reviews.predict_proba, texts[::-1], {"e": found})


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_booster_s_own_contributions_equal_shap_s(library, load):
    import lightgbm
    import shap
    import xgboost

    X, y = load(return_X_y=True)
    rows = X[::10]
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=10).fit(X, y)
        own = model.get_booster().predict(xgboost.DMatrix(rows), pred_contribs=True)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=10, verbose=-1).fit(X, y)
        own = model.predict(rows, pred_contrib=True)
    values, classes = shap.TreeExplainer(model).shap_values(rows), model.predict(rows)
    if values.ndim == 2:
        expected = values * (2 * classes[:, None] - 1)
        with pytest.raises(ValueError, match="rises with class 1"):
            ranked(model.predict_proba, rows, values)
    else:
        expected = values[np.arange(len(rows)), :, classes]
    assert ranked(model.predict_proba, rows, own) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("stop_early", [False, True])
@pytest.mark.parametrize("kind", ["svc", "isotonic", "calibrated forest", "even odds", "sparse"])
def test_one_output_is_turned_towards_the_class_explained(kind, stop_early):
    import shap
    import xgboost

    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if kind == "even odds":  # The bias is then close to 0.
        model = xgboost.XGBClassifier(n_estimators=10, base_score=0.5).fit(X, y)
        given = model.get_booster().predict(xgboost.DMatrix(X), pred_contribs=True)
        values = given[:, :-1]
    elif kind == "sparse":
        X = sparse.csr_matrix(X)
        model = LogisticRegression().fit(X, y)
        given = shap.LinearExplainer(model, X)(X)
        values = given.values
    else:
        is_forest = kind == "calibrated forest"
        inner = RandomForestClassifier(10, random_state=0) if is_forest else SVC(kernel="linear")
        inner, method = inner.fit(X[::2], y[::2]), "isotonic" if kind == "isotonic" else "sigmoid"
        model = CalibratedClassifierCV(FrozenEstimator(inner), method=method).fit(X, y)
        given = shap.Explainer(inner)(X)[..., 1] if is_forest else shap.LinearExplainer(inner, X)(X)
        values = given.values
    options = {"stop_early": True} if stop_early else {"bins": (), "floor_draws": 1}
    report = faithlab.audit(model.predict_proba, X, {"e": given}, k=1, **options)
    expected = values[report.examples] * (2 * report.predicted[:, None] - 1)
    assert report["e"].scores == pytest.approx(np.asarray(expected))


def test_sparse_rows_reach_xgboost_with_their_cells_missing():
    import lightgbm
    import xgboost

    rng = np.random.default_rng(0)
    cells = np.where(rng.random((400, 6)) < 0.7, rng.standard_normal((400, 6)), np.nan)
    X, y = sparse.csr_matrix(np.nan_to_num(cells)), np.isnan(cells[:, 0]) | (cells[:, 1] > 1)
    model = xgboost.XGBClassifier(n_estimators=10).fit(X, y)
    assert np.abs(model.predict_proba(X) - model.predict_proba(X.toarray())).max() > 0.5
    rows = np.flatnonzero(~np.isnan(cells[:, 0]))[:30]
    report = faithlab.audit(model.predict_proba, X[rows], {"e": [6, 5, 4, 3, 2, 1]}, k=1)
    erased = np.where(np.arange(6) == 0, np.nan, cells[rows])
    drop = (model.predict_proba(cells[rows]) - model.predict_proba(erased))[
        range(30), report.predicted
    ]
    assert report["e"].comprehensiveness.values == pytest.approx(drop, abs=1e-6)
    for labels in (y, y + (cells[:, 2] > 0).astype(int)):  # LightGBM answers sparse with sparse.
        light = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1).fit(X, labels)
        own = [light.predict(each, pred_contrib=True) for each in (X[rows], X[rows].toarray())]
        found, expected = (ranked(light.predict_proba, X[rows], each) for each in own)
        assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("fill", ["default", "baseline", "background", "pandas background"])
def test_polars_gives_what_pandas_gives(fill, tmp_path):
    import polars as pl

    columns = {
        "x": [0.5, None, 2.0, 1.0],
        "n": [1, 5, 2, 9],
        "s": list("abbc"),
        "t": [True, False] * 2,
    }
    frames = (
        pl.DataFrame(columns).with_columns(pl.col("s").cast(pl.Enum(list("abc")))),
        pd.DataFrame(columns),
    )
    scores = {"t": [1, 2, 3, 4], "s": [4, 3, 2, 1], "n": [2, 4, 1, 3], "x": [3, 1, 4, 2]}
    other = {"t": [False, True], "s": ["a", "c"], "n": [3, 4], "x": [7.0, 8.0]}
    found = []
    for X in frames:

        def predict(rows, X=X):
            assert type(rows) is type(X) and list(rows.dtypes) == list(X.dtypes)
            x, n, s, t = (rows[name].to_numpy() for name in columns)
            return np.nan_to_num(x) + n * (s == "b") + 3 * t

        options = {
            "default": {},
            "baseline": {"baseline": type(X)(other)[:1]},
            "background": {"background": type(X)(other)},
            "pandas background": {"background": pd.DataFrame(other)},
        }[fill]
        for _ in range(2):
            options["cache"] = tmp_path / f"{type(X).__module__}.db"
            report = faithlab.audit(
                predict, X, {"e": pl.DataFrame(scores)}, target="score", **options
            )
            found.append(report.to_frame(per_example=True))
    assert report["e"].scores[0].tolist() == [3, 2, 4, 1]
    for frame in found[1:]:
        pd.testing.assert_frame_equal(frame, found[0])


def test_polars_dummies_widen_for_a_mean():
    import polars as pl

    X = pl.DataFrame({"a": [True, False], "b": [1, 2]})
    report = faithlab.audit(lambda r: r.sum_horizontal(), X, baseline=X.mean(), target="score")
    assert report["occlusion"].scores.tolist() == [[0.5, -0.5], [-0.5, 0.5]]


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_torch_modules_tensors_and_captum(dtype):
    import torch
    from captum.attr import InputXGradient

    module = torch.nn.Linear(3, 1).to(getattr(torch, dtype))
    module.load_state_dict(
        {"weight": torch.tensor([[0.05, 0.3, 0.1]]), "bias": torch.tensor([0.5])}
    )
    X = torch.ones(4, 3, dtype=module.weight.dtype, requires_grad=True)
    scores = InputXGradient(module).attribute(X, target=0)
    assert scores.requires_grad
    for predict, rows, given in (
        (module, np.ones((4, 3)), scores),
        (lambda x: module(x), X, [*scores]),
    ):
        report = faithlab.audit(predict, rows, {"e": given}, k=1, baseline=torch.zeros(3))
        assert report["e"].comprehensiveness.mean == pytest.approx(0.3, abs=0.005)


@pytest.mark.parametrize("enabled", [True, False])
def test_a_plain_function_gets_gradients_only_if_the_caller_has_them(enabled):
    import torch

    seen = set()

    def predict(rows):
        seen.add(torch.is_grad_enabled())
        return rows.sum(1)

    with torch.set_grad_enabled(enabled):
        report = faithlab.audit(predict, torch.tensor([[1.0, 2]]), k=1, baseline=0, target="score")
    assert seen == {enabled}
    assert str(report).startswith("1 example; ")


def test_token_ids_reach_an_embedding():
    import torch

    bag = torch.nn.EmbeddingBag.from_pretrained(torch.tensor([[0.0], [1], [2], [4]]), mode="sum")
    ids = torch.tensor([[3, 1], [0, 2], [0, 2]])
    for X in (ids, ids.numpy()):
        assert ranked(bag, X, faithlab.occlusion, target="score")[0].tolist() == [4, -1]


def test_a_pipeline_and_its_shap_values(tmp_path):
    import shap
    import transformers

    pipeline = transformers.pipeline("text-classification", SENTIMENT, top_k=None)
    texts = pd.Series(["an unwatchable mess", "it's lovely - truly"], index=[7, 3])
    values = shap.Explainer(pipeline)(texts.tolist(), silent=True)
    report = faithlab.audit_text(pipeline, texts, {"e": values}, k=1)
    assert report.predicted.tolist() == [0, 1]
    assert report["e"].scores[0, 1] == pytest.approx(values.values[0][2:5, 0].sum())
    for _ in range(2):
        wrapped = faithlab.hf.Classifier(pipeline)
        same = wrapped.audit(texts, {"e": values}, k=1, cache=tmp_path / "answers.db")
        pd.testing.assert_frame_equal(same.to_frame(), report.to_frame(), atol=1e-4)
    assert wrapped.rows_evaluated <= 5
