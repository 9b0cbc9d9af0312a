"""The audit page after a reader has changed its marked cell, against plain numpy."""

import ast
import re
import warnings

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading_time
from contents import ROOT
from test_teaching import read, visible_cells

from faithlab.lessons.audit import Numbered, shap_steps

MARK = "# YOUR DATA AND MODEL"
PAGE = jupytext.read(ROOT / "notebooks/audit.md", fmt="md:myst")
CELLS = [cell.source for cell in PAGE.cells if cell.cell_type == "code"]
READERS_CELL = """
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
inputs, labels = {data}
X_train, X_test, y_train, y_test = train_test_split(
    inputs, labels, test_size=8, stratify=labels, random_state=0
)
model = {model}.fit(X_train, y_train)
"""
#: The data, the model, and then k and ERASER's five sizes, worked out from the number of columns.
SWAPS = {
    "wine": (
        "datasets.load_wine(return_X_y=True)",
        "ensemble.RandomForestClassifier(10, random_state=0)",
        3,
        [1, 1, 2, 3, 7],
    ),
    "logistic regression": (
        "datasets.load_breast_cancer(return_X_y=True)",
        "make_pipeline(StandardScaler(), linear_model.LogisticRegression())",
        5,
        [1, 2, 3, 6, 15],
    ),
    "gradient boosting": (
        "datasets.load_breast_cancer(return_X_y=True)",
        "ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0)",
        5,
        [1, 2, 3, 6, 15],
    ),
    # The labels are words, and the model picks its columns by name.
    "DataFrame": (
        "(iris := datasets.load_iris(as_frame=True)).data, iris.target_names[iris.target]",
        "make_pipeline(make_column_transformer((StandardScaler(), list(inputs)[1:])),"
        " linear_model.LogisticRegression())",
        1,
        [1, 1, 1, 1, 2],
    ),
}


#: The label follows the category "job". "region" has too many codes to be taken for a category.
MIXED = """
made = np.random.default_rng(0)
people = pd.DataFrame({
    "height": made.normal(size=400),
    "job": made.choice(["baker", "nurse", "pilot"], 400),
    "town": pd.Categorical(made.choice(["Askel", "Halvik"], 400)),
    "owner": made.random(400) < 0.3,
    "region": 10 * made.integers(15, size=400),
    "grade": made.choice([0.5, 1.5, 4.0], 400),
})
"""
ONE_HOT = (
    "make_pipeline(make_column_transformer((OneHotEncoder(), {}), remainder=StandardScaler()),"
    " linear_model.LogisticRegression())"
)


def run_all(cells):
    """The names that the cells leave. As in a notebook, a last expression is displayed."""
    page = {}
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("error", UserWarning)  # The page must not fill with warnings.
        patch.setattr(plt, "show", plt.close)
        for source in cells:
            *body, last = statements = ast.parse(source).body
            displays = isinstance(last, ast.Expr)
            exec(compile(ast.Module(body if displays else statements, []), "cell", "exec"), page)
            if displays and (shown := eval(ast.unparse(last), page)) is not None:
                shown._repr_html_()
    return page


@pytest.fixture(scope="module", params=SWAPS)
def swapped(request):
    data, model, k, sizes = SWAPS[request.param]
    own = READERS_CELL.format(data=data, model=model)
    return run_all(own if cell.startswith(MARK) else cell for cell in CELLS), k, sizes


def up_to_the_report(own):
    last = next(i for i, cell in enumerate(CELLS) if "\nreport = " in cell)
    return [own if cell.startswith(MARK) else cell for cell in CELLS[: last + 1]]


@pytest.mark.parametrize(
    ("rows", "encoded"), [("people", "list(people)[1:]"), ("people.to_numpy()", "[1, 2, 3, 4, 5]")]
)
def test_a_one_hot_pipeline_gets_a_report_on_its_own_columns(rows, encoded):
    data = f"{rows}, np.where(people.job == 'pilot', 'flies', 'walks')"
    own = MIXED + READERS_CELL.format(data=data, model=ONE_HOT.format(encoded))
    page = run_all(own if cell.startswith(MARK) else cell for cell in CELLS)
    model, rows, result = page["model"], page["X_test"], page["report"]["SHAP"]
    assert page["data"].categories == [1, 2, 3, 5]
    assert page["predict"](page["test"]) == pytest.approx(model.predict_proba(rows))
    for name in ("SHAP", "LIME"):
        assert page["report"][name].rationale[:, 1].all()
    erased, commonest = rows.copy(), pd.DataFrame(page["X_train"]).iloc[:, 1].mode()[0]
    getattr(erased, "iloc", erased)[:, 1] = commonest
    full, left = model.predict_proba(rows), model.predict_proba(erased)
    lost = (full - left)[np.arange(len(rows)), full.argmax(axis=1)]
    assert result.comprehensiveness.values == pytest.approx(lost) and lost.max() > 0.5


def advice_for(own):
    """The line of code that the page's error gives, and that its text gives too."""
    with pytest.raises(TypeError) as refusal:
        run_all(up_to_the_report(own))
    line = str(refusal.value).splitlines()[-1]
    assert f"`{line}`" in read("notebooks/audit")
    return line


@pytest.mark.parametrize("data", ["load_breast_cancer", "load_iris"])
def test_the_advice_for_a_default_svc_leads_to_a_report(data):
    own = READERS_CELL.format(data=f"datasets.{data}(return_X_y=True)", model="SVC()")
    mended = own.replace("SVC().fit", f"SVC()\n{advice_for(own)}\nmodel = model.fit")
    page = run_all(up_to_the_report(mended))
    cited = top(scores_for_the_predicted_class(page)["SHAP"], page["k"])
    assert page["report"]["SHAP"].comprehensiveness.values == pytest.approx(drop(page, ~cited))


def test_the_advice_for_a_regressor_leads_to_a_report():
    own = READERS_CELL.replace("stratify=labels, ", "").format(
        data="datasets.load_diabetes(return_X_y=True, as_frame=True)",
        model="make_pipeline(StandardScaler(), linear_model.Ridge())",
    )
    page = run_all([CELLS[0], own, f"report = {advice_for(own)}"])
    model, rows, result = page["model"], page["X_test"], page["report"]["occlusion"]
    erased = rows.mask(result.rationale, rows.mean(), axis=1)
    moved = np.abs(model.predict(rows) - model.predict(erased))
    assert result.comprehensiveness.values == pytest.approx(moved)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (pd.DataFrame({"age": [1.0, np.nan], "height": [1.0, 2.0]}), "drop those in: age$"),
        (["a good film", "a bad film"], "audit_text"),
    ],
)
def test_rows_that_the_page_cannot_use_are_refused_with_advice(rows, words):
    from sklearn.dummy import DummyClassifier

    with pytest.raises(ValueError, match=words):
        Numbered(DummyClassifier(), rows, rows)


def test_the_page_takes_about_half_an_hour_and_its_code_fits_the_column():
    source = read("notebooks/audit")
    minutes = reading_time.minutes(reading_time.count(reading_time.read("notebooks/audit")))
    assert re.findall(r"About (\d+) minutes", source) == [str(round(minutes))] and minutes < 32
    lines = [line for cell in visible_cells(source) for line in cell.source.splitlines()]
    assert [line for line in lines if len(line) > 69] == []  # The column, at 1200 px.


def probabilities(page, rows):
    columns = getattr(page["X_test"], "columns", None)
    given = rows if columns is None else pd.DataFrame(rows, columns=columns)
    return page["model"].predict_proba(given)


def drop(page, keep):
    """The confidence lost on each row when only `keep` stays."""
    rows, train = np.asarray(page["X_test"]), np.asarray(page["X_train"])
    means = train.mean(axis=0)
    for t, column in enumerate(np.vstack([train, rows]).T):
        if (column == column.round()).all():  # Two of the wine's columns hold whole numbers.
            means[t] = column[np.abs(column - means[t]).argmin()]
    full, left = probabilities(page, rows), probabilities(page, np.where(keep, rows, means))
    return (full - left)[np.arange(len(rows)), full.argmax(axis=1)]


def top(scores, k):
    return np.argsort(np.argsort(-scores, kind="stable")) < k


def scores_for_the_predicted_class(page):
    predicted = probabilities(page, np.asarray(page["X_test"])).argmax(axis=1)
    assert len(set(predicted)) == len(page["model"].classes_)
    shap, lime = [], []
    for i, c in enumerate(predicted):
        shap.append(page["shap_values"].values[i, :, c])
        lime.append([weight for _, weight in sorted(page["lime_fits"][i].as_map()[c])])
    return {"SHAP": np.array(shap), "LIME": np.array(lime)}


@pytest.mark.parametrize("name", ["SHAP", "LIME"])
def test_the_report_is_right_after_a_swap(swapped, name):
    page, k, sizes = swapped
    scores, result = scores_for_the_predicted_class(page)[name], page["report"][name]
    assert result.comprehensiveness.values == pytest.approx(drop(page, ~top(scores, k)))
    assert result.sufficiency.values == pytest.approx(drop(page, top(scores, k)))
    aopc = np.mean([drop(page, ~top(scores, size)) for size in sizes])
    assert result.aopc.comprehensiveness.mean == pytest.approx(aopc)
    assert result.comprehensiveness.mean > page["report"].floor.comprehensiveness.mean


def test_sizes_names_and_pictures_follow_the_data(swapped):
    page, k, sizes = swapped
    assert (page["k"], page["sizes"]) == (k, sizes)
    assert page["five"] == pytest.approx(page["report"]["SHAP"].aopc.comprehensiveness.mean)
    confidence = probabilities(page, np.asarray(page["X_test"])[:1]).max()
    assert page["start"] + page["credits"].sum() == pytest.approx(confidence)
    cited = top(scores_for_the_predicted_class(page)["SHAP"], k)
    columns = np.array(getattr(page["X_test"], "columns", range(cited.shape[1])), dtype=str)
    for example, *_, shown in page["report"].worst("SHAP", 3).rows:
        assert shown == ", ".join(columns[cited[example]])


def test_a_boosters_single_output_is_turned_to_the_predicted_class(swapped):
    page, k, _ = swapped
    sign = np.where(page["booster"].predict(page["test"]), 1, -1)[:, None]
    assert set(sign.flat) == {1, -1}
    expected = top(sign * page["one_output"].values, k)
    assert np.array_equal(page["signs"]["flipped"].rationale, expected)


def test_one_cell_is_marked_and_the_checks_apply_until_it_changes():
    assert sum(cell.startswith(MARK) for cell in CELLS) == 1
    last = next(i for i, cell in enumerate(CELLS) if "as_in_the_text = " in cell)
    opening = CELLS[: last + 1]
    assert run_all(opening)["as_in_the_text"]
    for old, new in [("Classifier(", "Classifier(5, "), ("inputs, labels, ", "-inputs, labels, ")]:
        assert not run_all(cell.replace(old, new, MARK in cell) for cell in opening)[
            "as_in_the_text"
        ]


@pytest.mark.parametrize("features", [2, 5, 9])
def test_the_steps_lead_from_the_start_to_the_answer(features):
    credits = np.linspace(-0.05, 0.1, features)
    ax = shap_steps(0.3, credits, [f"${t}$" for t in range(features)])
    starts, widths = np.array([(bar.get_x(), bar.get_width()) for bar in ax.patches]).T
    assert [*starts, 0.3 + credits.sum()] == pytest.approx([0.3, *(starts + widths)])
    assert ax.get_yticklabels()[0].get_text() == rf"\${features - 1}\$"
    plt.close()
