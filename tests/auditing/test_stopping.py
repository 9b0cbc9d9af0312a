"""A verdict from few rows: that it comes soon, is rarely false, and says what it is worth."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
import shap
from benchmarks.blind import SHORTCUTS, outcomes, shortcut
from scipy.special import expit
from sklearn import datasets, ensemble
from test_exports import assert_same
from test_paying import AUDITS, Meter

import faithlab
from faithlab.core.betting import ENOUGH, evidence
from faithlab.results.stopping import evidence_of

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
METRICS = ("comprehensiveness", "sufficiency")
X = np.random.default_rng(0).normal(size=(60, 8))
WEIGHTS = np.linspace(0.2, 2, 8)


def linear(rows):
    return rows @ WEIGHTS


def stopped(explanations, predict=linear, **options):
    options = {"k": 2, "baseline": 0, "target": "score", "stop_early": True} | options
    return faithlab.audit(predict, X, explanations, **options)


def test_the_readme_s_audit_takes_at_most_150_rows():
    rows, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    forest = ensemble.RandomForestClassifier(random_state=0).fit(rows[::2], y[::2])
    given = {"shap": shap.Explainer(forest)(rows[1::2])}
    reports = [
        faithlab.audit(forest.predict_proba, rows[1::2], given, k=5, stop_early=True, seed=seed)
        for seed in range(9)
    ]
    assert all(r.compare("shap").outcome(m) == "better" for r in reports for m in METRICS)
    assert np.median([r.rows_evaluated for r in reports]) <= 150


@pytest.mark.parametrize(("win", "loss"), [(1, 1), (0.1, 0.9), (0.8, 0.05)])
def test_the_bet_is_fair_whenever_the_mean_lead_is_zero(win, loss):
    patterns = np.array(list(itertools.product((True, False), repeat=12)))
    chances = (np.where(patterns, loss, win) / (win + loss)).prod(axis=1)
    runs = [evidence(np.where(each, win, -loss)) for each in patterns]
    assert chances @ [run.wealth for run in runs] == pytest.approx(1)
    assert chances @ [run.sign != 0 for run in runs] <= 1 / ENOUGH


def test_without_a_bound_the_bet_is_fair_whichever_rationale_is_the_explanation():
    values = np.random.default_rng(0).standard_cauchy((6, 3, 2))
    wealth = []
    for picks in itertools.product(range(3), repeat=6):
        own = values[np.arange(6), picks]
        leads = own - (values.sum(axis=1) - own) / 2
        tests = evidence_of(leads, np.ptp(values, axis=1), np.ones(6), bounded=False)
        wealth.append([each.wealth for each in tests])
    assert np.mean(wealth, axis=0) == pytest.approx(1)


@pytest.mark.parametrize("name", SHORTCUTS)
def test_missing_a_shortcut_is_not_called_better(name):
    assert (outcomes(SHORTCUTS[name], 40, 20, stop_early=True) == "better").any(axis=1).sum() <= 1


def test_a_shortcut_among_more_parts_than_rivals_is_waited_for():
    report = shortcut(np.random.default_rng(0), 30, parts=1024, stop_early=True)
    assert len(report.examples) == 30  # 256 rivals an example cite each part ten times in 40.
    assert report.compare("e").outcome("comprehensiveness") == "cannot tell"


def test_labels_take_seven_clear_examples_of_five_rows():
    def label(rows):
        return rows[:, 0] > 0

    cited = np.arange(400) == 0
    report = faithlab.audit(
        label, np.ones((50, 400)), {"e": cited}, target="label", baseline=0, stop_early=True
    )
    assert report.compare("e").verdict.endswith("both metrics, better.")
    assert report.rows_evaluated == 7 * 5 + 3


@pytest.mark.parametrize(
    ("predict", "scores"),
    [
        (linear, lambda rng: rng.random(X.shape)),
        (lambda rows: abs(rows[:, 0]), lambda rng: rng.integers(2, size=X.shape) / 2),
        (lambda rows: abs(rows[:, 0]), lambda rng: np.zeros(X.shape)),
    ],
)
def test_scores_that_know_nothing_seldom_get_a_verdict(predict, scores):
    found = [
        stopped({"e": scores(np.random.default_rng(seed))}, predict, seed=seed).compare("e")
        for seed in range(20)
    ]
    assert sum(any(each.sign for each in c.evidence.values()) for c in found) <= 2


def test_only_the_examples_reached_are_asked_about_and_their_values_are_right():
    meter = Meter(lambda row: linear(row[0]))
    report = stopped({"truth": X * WEIGHTS}, meter, check_repeatable=False)
    seen = report.examples
    assert len(set(seen)) == len(seen) < 20 and len(meter.seen) <= (3 + 2 * 4) * len(seen)
    cells = {cell for (row,) in meter.seen for cell in row} - {0}
    assert cells == set(X[seen].ravel())
    top_two = np.sort(X[seen] * WEIGHTS)[:, -2:].sum(axis=1)
    assert report["truth"].comprehensiveness.values == pytest.approx(top_two)
    assert report.to_frame(per_example=True).loc["truth"].index.tolist() == seen.tolist()
    assert report.worst("truth", 1).rows[0][0] == seen[top_two.argmin()]
    assert f"{len(seen)} of 60 examples" in repr(report) and "overstate" in repr(report)


def test_a_bad_explanation_is_called_worse_and_the_seed_sets_the_order():
    first, again, other = (stopped({"e": -X * WEIGHTS}, seed=seed) for seed in (1, 1, 2))
    assert first.compare("e").verdict == "e against floor: on both metrics, worse."
    assert first.examples.tolist() == again.examples.tolist() != other.examples.tolist()


def test_the_cap_stops_the_run_and_the_report_says_what_is_undecided():
    given = {"truth": X * WEIGHTS, "noise": np.random.default_rng(1).random(X.shape)}
    report = stopped(given, max_rows=300)
    text = " ".join(repr(report).split())
    assert 285 < report.rows_evaluated <= 300
    assert "truth against floor: on both metrics, better" in text and "reached max_rows" in text
    assert "Still undecided: noise on comprehensiveness, noise on sufficiency." in text
    assert "ran out of examples" in " ".join(repr(stopped(given)).split())


def test_each_class_s_own_scores_and_target_follow_the_order_of_the_visits():
    by_class = np.stack([-X * WEIGHTS, X * WEIGHTS], axis=2)
    wanted = np.arange(60) % 2
    report = stopped({"e": by_class}, lambda rows: expit(linear(rows)), target=wanted)
    seen = report.examples
    assert report.predicted.tolist() == report.target.tolist() == wanted[seen].tolist()
    assert report["e"].scores == pytest.approx(by_class[seen, :, wanted[seen]])
    rows = report.to_eraser("e", ids=[f"id{i}" for i in range(60)])
    assert [row["annotation_id"] for row in rows] == [f"id{i}" for i in seen]


@pytest.mark.parametrize("kind", AUDITS)
def test_every_audit_stops_and_its_report_is_saved_whole(kind, tmp_path):
    report = AUDITS[kind](Meter(), stop_early=True, max_rows=50)
    assert 0 < len(report.examples) < 12
    report.save(tmp_path / "report.zip")
    loaded = faithlab.load(tmp_path / "report.zip")
    assert_same(report, loaded)
    assert repr(loaded) == repr(report)


def test_the_plot_tells_a_worse_verdict_from_a_better():
    axes = faithlab.plots.evidence(stopped({"truth": X * WEIGHTS, "reversed": -X * WEIGHTS}))
    for axis in axes:
        truth, up, reversed_, down, _ = axis.lines
        assert (up.get_marker(), down.get_marker()) == ("^", "v")
        for path, mark in [(truth, up), (reversed_, down)]:
            assert mark.get_xydata().tolist() == path.get_xydata()[-1:].tolist()
    plt.close(axes[0].figure)


def test_the_plot_ends_each_path_at_its_verdict(tmp_path):
    report = stopped({"truth": X * WEIGHTS})
    axes = faithlab.plots.evidence(report)
    for axis in axes:
        path = axis.lines[0].get_ydata()
        assert path[0] == 1 and path[:-1].max() < ENOUGH <= path[-1]
    plt.close(axes[0].figure)
    report.to_html(tmp_path / "report.html")
    assert "The evidence against the floor" in (tmp_path / "report.html").read_text()
    with pytest.raises(ValueError, match="stop_early=True"):
        faithlab.plots.evidence(stopped({"truth": X * WEIGHTS}, stop_early=False))


def test_ties_with_a_few_rivals_are_undecided_and_not_equal():
    report = stopped({"any": WEIGHTS}, lambda rows: 0 * rows[:, 0], max_rows=100)
    assert len(report.examples) >= 6
    assert report.compare("any").verdict.endswith("on both metrics, still undecided.")


@pytest.mark.parametrize("stop_early", [True, False])
def test_a_run_does_not_depend_on_earlier_ones_and_pays_for_none_again(stop_early):
    meter = Meter(lambda row: expit(np.sin(row[0] + row[1] @ WEIGHTS)))
    model, scores = faithlab.Erasable(meter, [8] * 60), {"e": X}
    options = {"stop_early": stop_early, "max_rows": 100 if stop_early else None}
    first = faithlab.audit_erasable(model, scores, **options)
    for _ in range(2):
        assert_same(faithlab.audit_erasable(model, scores, **options), first)
    assert len(meter.seen) == first.rows_evaluated


def test_one_column_below_a_half_is_looked_for_before_any_erasure():
    rare, never = (Meter(lambda row, at=at: 0.8 if row[0] == at else 0.2) for at in (7, None))
    assert faithlab.audit_erasable(
        faithlab.Erasable(rare, [3] * 20), stop_early=True
    ).predicted.any()
    with pytest.raises(ValueError, match="pass target=1"):
        faithlab.audit_erasable(faithlab.Erasable(never, [3] * 99), stop_early=True, max_rows=40)
    assert len(never.seen) <= 40 and all(keep.all() for _, keep in never.seen)
