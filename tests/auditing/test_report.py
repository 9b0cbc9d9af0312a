"""Reading a report: verdicts, plausibility, printing, plots and exports."""

import json
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats
from scipy.special import expit
from sklearn.metrics import f1_score
from toy_models import ROWS, linear, sentiment

import faithlab
from faithlab import plots
from faithlab.core import progress

HOSTILE = ["<b>x</b>", "$5 & up$", r"_\(a\) $\nope$"]


@pytest.fixture
def texts():
    scores = [[0, 3, 2, 1], [1, 2]]
    return faithlab.audit_text(sentiment, ["a great good film", "dull film"], {"e": scores}, k=0.5)


def test_intervals_match_scipy(run):
    a, b = (run.report[name].sufficiency for name in ("occlusion", "attention"))
    assert (a.low, a.high) == pytest.approx(stats.ttest_1samp(a.values, 0).confidence_interval())
    gap = run.report.compare("occlusion", "attention").sufficiency
    peer = stats.ttest_rel(a.values, b.values).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(peer)


def test_undefined_values_are_left_out_and_counted():
    estimate = faithlab.Estimate([1, np.nan, 3])
    assert (estimate.mean, estimate.undefined) == (2, 1)
    assert str(faithlab.Estimate([-1e-9])) == "0.0000 [no interval]"


def test_verdicts(run):
    compare = run.report.compare
    assert compare("occlusion", "attention").verdict.endswith("on both metrics, better.")
    assert compare("random", "attention").verdict.endswith("on both metrics, worse.")
    assert "cannot tell at this sample size" in compare("random").verdict
    assert "equal on every example" in compare("occlusion", "ceiling").verdict
    expected = (
        run.report["attention"].aopc.sufficiency.mean - run.report.floor.aopc.sufficiency.mean
    )
    assert compare("attention", aopc=True).sufficiency.mean == pytest.approx(expected)


def test_a_few_identical_differences_give_no_verdict():
    report = faithlab.audit(linear, ROWS[[0, 0, 0]], k=1, baseline=0)
    assert report.compare("occlusion").comprehensiveness.low > 0
    assert report.compare("occlusion").outcome("comprehensiveness") == "cannot tell"


def test_asking_for_what_is_not_there(texts):
    with pytest.raises(KeyError, match=r"the report has \['e'\]"):
        texts["shap"]
    with pytest.raises(ValueError, match="ceiling=True"):
        texts.compare("e", "ceiling")
    with pytest.raises(ValueError, match="metric must be"):
        texts.worst("e", metric="accuracy")


def test_plausibility_is_f1_and_stands_apart():
    reference = np.array([[1, 0, 0], [0, 1, 1], [0, 0, 1], [0, 0, 0]])
    report = faithlab.audit(linear, ROWS, {"e": [3, 2, 1]}, k=2, reference=reference)
    peer = [f1_score(row, [1, 1, 0]) for row in reference[:3]]
    assert report["e"].plausibility.values == pytest.approx([*peer, np.nan], nan_ok=True)
    chance = np.mean([f1_score(reference[0], r) for r in ([1, 1, 0], [1, 0, 1], [0, 1, 1])])
    assert report.floor.plausibility.values[0] == pytest.approx(chance)
    assert "not faithfulness" in repr(report)


def test_the_report_names_its_settings():
    report = faithlab.audit(linear, ROWS, k=2, seed=7)
    for shown in (repr(report), report._repr_html_()):
        assert "k = 2; erasure: replace with the column means of X; seed 7" in shown


def test_worst_examples_come_first_with_their_words_marked(texts):
    table = texts.worst("e", 1)
    assert table.rows[0][0] == 1
    assert repr(table).endswith("dull [film]")
    assert [m.text for m in BeautifulSoup(table._repr_html_(), "html.parser")("mark")] == ["film"]
    assert texts.worst("e", metric="sufficiency").rows[0][0] == 1


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_text(name):
    report = faithlab.audit(linear, ROWS, {name: [3, 2, 1]}, k=3, feature_names=HOSTILE)
    words = faithlab.audit_text(sentiment, [[name, "good"]], k=1, separator=" ")
    for view in (report, report.worst(name), words.worst("occlusion")):
        soup = BeautifulSoup(view._repr_html_(), "html.parser")
        assert name in soup.get_text()
        assert not soup("b")
    for draw in (plots.scores, plots.curves):
        figure = draw(report)[0].figure
        figure.canvas.draw()  # mathtext would raise on \nope
        labels = [text.get_text() for text in figure.findobj(plt.Text)]
        assert name.replace("$", r"\$") in labels
        plt.close(figure)


def test_plots_draw_the_reported_numbers_on_the_given_axes(run):
    figure, axes = plt.subplots(2, 2)
    assert plots.scores(run.report, axes[0])[0] is axes[0, 0]
    dots = [container[0].get_xdata()[0] for container in axes[0, 0].containers]
    assert dots == pytest.approx([0.3659, 0.2497, 0.0789], abs=5e-5)
    plots.curves(run.report, axes[1])
    assert axes[1, 0].lines[1].get_ydata()[:2] == pytest.approx([0.0004, 0.2497], abs=5e-5)
    plt.close(figure)


def test_frames(run):
    frame = run.report.to_frame()
    assert list(frame.index) == ["occlusion", "attention", "random", "floor", "ceiling"]
    assert frame.loc["attention", "comprehensiveness"] == pytest.approx(0.2497, abs=5e-5)
    assert frame.loc["floor", "sufficiency_low"] == run.report.floor.sufficiency.low
    rows = run.report.to_frame(per_example=True)
    assert rows.loc["attention"].sufficiency.mean() == pytest.approx(0.0464, abs=5e-5)


def test_eraser_export(texts, tmp_path):
    path = tmp_path / "results.jsonl"
    texts.to_eraser("e", path, ids=["r1", "r2"], labels=["neg", "pos"])
    first, second = map(json.loads, path.read_text().splitlines())
    assert (first["annotation_id"], first["classification"], second["classification"]) == (
        "r1",
        "pos",
        "neg",
    )
    assert first["rationales"] == [
        {
            "docid": "r1",
            "hard_rationale_predictions": [{"start_token": 1, "end_token": 3}],
            "soft_rationale_predictions": [0, 3, 2, 1],
        }
    ]
    assert second["rationales"][0]["soft_rationale_predictions"] == [1, 2]
    erased = first["comprehensiveness_classification_scores"]
    assert erased == pytest.approx({"neg": expit(-0.1), "pos": expit(0.1)})
    assert [t["threshold"] for t in first["thresholded_scores"]] == [0.01, 0.05, 0.1, 0.2, 0.5]
    drops = [
        row["classification_scores"][row["classification"]]
        - t["sufficiency_classification_scores"][row["classification"]]
        for row in (first, second)
        for t in row["thresholded_scores"]
    ]
    assert np.mean(drops) == pytest.approx(texts["e"].aopc.sufficiency.mean)
    with pytest.raises(ValueError, match="labels must hold 2 different names"):
        texts.to_eraser("e", labels=["pos"])


def test_long_runs_show_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    faithlab.audit(linear, ROWS, progress=False)
    assert capsys.readouterr().err == ""
    faithlab.audit(linear, ROWS)
    assert "auditing" in capsys.readouterr().err


def test_the_core_needs_neither_pandas_nor_torch():
    program = (
        "import sys, faithlab; print(faithlab.run_lab().report); faithlab.crosslingual_agreement;"
        "assert not {'pandas', 'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
