"""From a report to a paper: files, LaTeX, HTML, frames, and findings across audits."""

import itertools
import json
import pickle
import shutil
import subprocess
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import stats
from scipy.special import expit
from toy_models import ROWS, linear, sentiment

import faithlab
from faithlab.auditing.exports import schema, storage

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
STORED = Path(__file__).parents[1] / "compatibility"
NAMES = ["[a] & 50% of x_1 #2", r"$\nope$ {~^} <b>x</b> | --", "input × gradient, μ", "*"]


def sample():
    """The audit that report-1.zip holds."""
    X = np.random.default_rng(0).standard_normal((12, 3))
    given = {"occlusion": faithlab.occlusion, "mask": [True, True, False], "ties": [0, 0, 0]}
    return faithlab.audit(linear, X, given, k=1, ceiling=True, reference=[1, 0, 0], target=1)


def dated():
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=3), "x": [1.0, 2, 4]})
    baseline = {"day": pd.Timestamp("2020-02-02"), "x": np.nan}
    return faithlab.audit(lambda rows: rows.x.fillna(0), X, baseline=baseline, target="score")


def assert_same(a, b):
    if is_dataclass(a):
        assert type(a) is type(b)
        for each in fields(a):
            assert_same(getattr(a, each.name), getattr(b, each.name))
    elif isinstance(a, faithlab.Estimate):
        np.testing.assert_array_equal(a.values, b.values, strict=True)
    elif isinstance(a, dict):
        assert list(a) == list(b)
        assert_same(list(a.values()), list(b.values()))
    elif isinstance(a, list | tuple):
        assert type(a) is type(b)
        for x, y in zip(a, b, strict=True):
            assert_same(x, y)
    else:
        np.testing.assert_equal(a, b)


@pytest.mark.parametrize(
    "make",
    [
        sample,
        dated,
        lambda: faithlab.audit_text(
            sentiment, ["good \ud83d 电影", "dull"], bins="all", target=[0, 1]
        ),
        lambda: pickle.loads((STORED / "0.1.0/reports.pickle").read_bytes())["table"],
    ],
)
def test_a_saved_report_comes_back_whole(make, tmp_path):
    report, path = make(), tmp_path / "report"
    report.save(path)
    loaded = faithlab.load(path)
    assert_same(report, loaded)
    assert repr(loaded) == repr(report)
    assert loaded["occlusion"].floor is loaded.floor
    assert list(tmp_path.iterdir()) == [path]


def test_a_version_1_file_still_loads():
    then, now = faithlab.load(STORED / "0.2.0/report-1.zip"), sample()
    for curves in (False, True):  # Its ties went to the earlier part.
        a, b = (each.to_frame(curves=curves).drop("ties") for each in (then, now))
        pd.testing.assert_frame_equal(a, b)
    assert then["ties"].rationale[:, 0].all()
    with zipfile.ZipFile(STORED / "0.2.0/report-1.zip") as archive:
        verdicts = json.loads(archive.read("report.json"))["verdicts"]
    assert [then.compare(name).verdict for name in then] == verdicts
    assert (then.version, then.target, then.settings["floor_draws"]) == ("0.2.0", 1, 32)


def test_a_damaged_or_newer_file_is_named(tmp_path, monkeypatch):
    report, path = faithlab.audit(linear, ROWS, bins=()), tmp_path / "report"
    report.save(path)
    whole = path.read_bytes()
    for content in (b"", whole[:-40], pickle.dumps(report)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged, or was not written by"):
            faithlab.load(path)
    for place in range(0, len(whole), 13):  # A flipped bit is noticed, or lies in what is unused.
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            assert_same(faithlab.load(path), report)
        except ValueError as error:
            assert "damaged" in str(error)
    with monkeypatch.context() as newer:
        newer.setattr(storage, "FORMAT", 4)
        report.save(path)
    with pytest.raises(ValueError, match=r"format 4.*newer faithlab"):
        faithlab.load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "report"
    path.write_text("old")
    monkeypatch.setattr(np.lib.format, "write_array", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        sample().save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def named():
    return faithlab.audit(linear, ROWS, {name: [3, 2, 1] for name in NAMES}, ceiling=True)


def test_latex_has_the_numbers_and_escapes_the_names(run):
    assert r"{attention} & $0.250$ $[0.238, 0.261]$ & $0.046$" in run.report.to_latex()
    area = run.report["attention"].aopc.comprehensiveness.mean
    assert f"{{attention}} & ${area:.3f}$" in run.report.to_latex(aopc=True)
    assert r"{[a] \& 50\% of x\_1 \#2} &" in named().to_latex()


@pytest.mark.peers
def test_latex_compiles_and_shows_the_names(tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not on the PATH")
    tiny = faithlab.audit(lambda rows: 1e-9 * linear(rows), ROWS, target=1)
    tables = "\n".join([named().to_latex(), sample().to_latex(aopc=True), tiny.to_latex()])
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text(f"{head}\n{tables}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], cwd=tmp_path, text=True)
    assert "[a] & 50% of x" in text and "<b>x</b> |" in text


def test_the_html_page_stands_alone(tmp_path):
    report, path = named(), tmp_path / "report.html"
    report.to_html(path)
    soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    assert [tag["src"][:15] for tag in soup(src=True)] == ["data:image/png;"] * 2
    assert not soup(href=True) and not soup(["b", "script"])
    assert f"The worst examples for {NAMES[1]}, by sufficiency" in soup.get_text()
    assert str(report.floor.sufficiency) in soup.get_text()


def test_curves_as_a_frame_and_a_comparison_at_one_bin(run):
    frame = run.report.to_frame(curves=True)
    assert frame.loc[("attention", 1), "comprehensiveness"] == pytest.approx(0.0004, abs=5e-5)
    assert frame.loc[("floor", 1), "comprehensiveness"] == pytest.approx(0.0369, abs=5e-5)
    rows = run.report.to_frame(curves=True, per_example=True)
    assert rows.xs(("attention", 2)).sufficiency.mean() == pytest.approx(0.0464, abs=5e-5)
    direct = faithlab.run_lab(k=3).report
    for pair in (("random", "floor"), ("attention", "occlusion"), ("attention", "ceiling")):
        there, expected = run.report.compare(*pair, k=3), direct.compare(*pair)
        assert (repr(there), there.p_values) == (repr(expected), expected.p_values)
    for bad in ({"k": 1.0}, {"k": 9}, {"k": 1, "aopc": True}):
        with pytest.raises(ValueError, match=r"one of the report's bins|not both"):
            run.report.compare("attention", **bad)


def under(baseline, X=None, seed=0):
    X = 1 + np.random.default_rng(0).random((30, 4)) / 10 if X is None else X
    given = {"first": [4, 1, 2, 3], "second": [1, 4, 2, 3], "last": [1, 2, 3, 4]}
    options = {"baseline": baseline, "seed": seed, "exact_limit": 0, "floor_draws": 4}
    return faithlab.audit(lambda rows: expit(rows @ [1, 1, 0, 0]), X, given, k=1, **options)


def test_which_verdicts_survive():
    found = faithlab.robustness({"a": under([0, 0.2, 0, 0]), "b": under([0.2, 0, 0, 0])})
    assert found.ranking("comprehensiveness") == {
        "a": ["first", "second", "floor", "last"],
        "b": ["second", "first", "floor", "last"],
    }
    assert found.outcome("first", metric="comprehensiveness") == "better"
    assert found.outcome("last", "second", metric="sufficiency") == "worse"
    assert found.outcome("first", "second", metric="comprehensiveness") == "varies"
    assert "varies: better (a); worse (b)" in repr(found)
    assert found.notes == ()


def test_pooling_counts_an_example_once():
    reports = [under(0, seed=seed) for seed in range(3)]
    gaps = np.mean([r.compare("first").comprehensiveness.values for r in reports], axis=0)
    pooled = faithlab.robustness(reports).pooled("first", "floor").comprehensiveness
    peer = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert (pooled.low, pooled.high) == pytest.approx(peer)
    same = faithlab.robustness(reports).pooled("first").sufficiency
    assert same.high == pytest.approx(reports[0]["first"].sufficiency.high)


def test_reports_on_other_examples_are_noticed():
    X = np.random.default_rng(1).random((9, 4))
    with pytest.raises(ValueError, match="9 examples and '0' has 30"):
        faithlab.robustness([under(0), under(0, X)])
    with pytest.raises(ValueError, match="another order"):
        faithlab.robustness([under(0, X), under(0, X[::-1])])
    plain = faithlab.Erasable(lambda e, keep: expit((X[e] * keep).sum(axis=1)), [4] * 9)
    given = {name: result.scores for name, result in under(0, X).items()}
    reports = [faithlab.audit_erasable(plain, given, k=k) for k in (1, 2)]
    name = next(iter(given))
    with pytest.raises(ValueError, match="same_examples=True"):
        faithlab.robustness(reports).pooled(name)
    pooled = faithlab.robustness(reports, same_examples=True).pooled(name).sufficiency.mean
    assert pooled == pytest.approx(np.mean([each[name].sufficiency.mean for each in reports]))
    with pytest.raises(TypeError, match="two or more reports"):
        faithlab.robustness(under(0))


@pytest.mark.parametrize("write", ["save", "to_html"])
def test_saving_replaces_only_the_content(tmp_path, write):
    report, real, link = faithlab.audit(linear, ROWS), tmp_path / ("r" * 250), tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    getattr(report, write)(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600 and real.stat().st_size


def rewritten(source, path, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["report.json"])
    change(manifest["report"], members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"report.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def test_any_entry_that_is_null_or_absent_fails_on_loading_or_never(tmp_path):
    source, path = tmp_path / "whole.zip", tmp_path / "damaged.zip"
    faithlab.audit(linear, ROWS, bins=[1]).save(source)
    owners = {
        lambda report: report: schema.REPORT,
        lambda report: report["results"]["dict"]["occlusion"]["Result"]: schema.RESULT,
    }
    refused = set()
    for owner, names in owners.items():
        for name, how in itertools.product(names, ("__setitem__", "pop")):
            rewritten(source, path, lambda r, _, o=owner, n=name, h=how: getattr(o(r), h)(n, None))
            try:
                report = faithlab.load(path)
            except ValueError as error:
                assert "damaged" in str(error)
                refused.add(name)
            else:
                assert repr(report) and report.worst("occlusion") and report.to_eraser("occlusion")
    assert {"floor", "outputs", "rationale", "sufficiency", "curve"} <= refused


@pytest.mark.parametrize(
    "old, new", [(b"(12,)", b"(12, "), (b"(12,)", b"(11,)"), (b"'<f8'", b"'<U2'")]
)
def test_a_broken_array_header_is_damage(tmp_path, old, new):
    def change(_, members):
        members["0.npy"] = members["0.npy"].replace(old, new)

    path = rewritten(STORED / "0.2.0/report-1.zip", tmp_path / "damaged.zip", change)
    with pytest.raises(ValueError, match="damaged"):
        faithlab.load(path)


def test_the_manual_names_every_entry_of_the_schema():
    page = (STORED.parents[1] / "docs/formats.md").read_text(encoding="utf-8")
    assert [name for name in schema.CITATIONS | schema.RESULT if f"`{name}`" not in page] == []


def test_a_mask_is_ranked_against_the_floor_that_judges_it():
    X = np.ones((8, 6))
    given = {"wide but poor": [False, True, True, True, True, True]}

    def audit(seed):
        options = {"k": 1, "baseline": 0, "target": "score", "seed": seed}
        return faithlab.audit(lambda rows: rows @ [9, 1, 1, 1, 1, 1], X, given, **options)

    found = faithlab.robustness([audit(0), audit(1)])
    assert found.outcome("wide but poor", metric="comprehensiveness") == "worse"
    assert found.ranking("comprehensiveness")["0"] == ["floor", "wide but poor"]
