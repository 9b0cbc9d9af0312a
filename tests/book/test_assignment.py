"""The assignment's cases and source. test_grading.py runs nbgrader on them."""

import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from pathlib import Path
from zipfile import ZipFile

import cases
import cells
import course
import folder
import handout
import mystery
import nbformat
import numpy as np
import pytest
import reasons
from reference import Reference
from scipy.stats import chisquare

import faithlab

METRICS = ("comprehensiveness", "sufficiency")
OLD_COURSE = Path(__file__).parents[1] / "compatibility/0.3.0/course.tar.xz"


@pytest.fixture(scope="module")
def many():
    return [cases.plant(str(seed), "ada") for seed in range(240)]


def test_the_library_finds_one_faithful_explanation_in_each_case(many):
    for case, shortcut, faithful, _ in many[:30]:
        given = case.explanations | {"occlusion": faithlab.occlusion}
        report = faithlab.audit(case.predict, case.X, given, k=2, baseline=0, progress=False)
        for metric, sign in zip(METRICS, (1, -1), strict=True):
            guess = getattr(report.floor, metric).mean
            beats = [x for x in "ABC" if sign * (getattr(report[x], metric).mean - guess) > 0]
            assert beats == [faithful]
            assert report.compare(faithful).outcome(metric) == "better"
        assert mystery.FEATURES[report["occlusion"].rationale.sum(axis=0).argmax()] == shortcut
        assert np.mean(report.predicted == case.y) > 0.9


def test_the_answers_are_evenly_spread_and_independent(many):
    answers = Counter((planted.shortcut, planted.faithful) for planted in many)
    orders = Counter((planted.faithful, planted.plausible) for planted in many)
    assert (len(answers), len(orders)) == (15, 6)
    assert chisquare(list(answers.values())).pvalue > 0.01
    assert chisquare(list(orders.values())).pvalue > 0.01
    assert len({planted.case.X.tobytes() for planted in many}) == len(many)


@pytest.mark.parametrize(
    "clue",
    [
        lambda case, cited, t: cited[:, t].sum(),
        lambda case, cited, t: cited[:, :3].sum(),
        lambda case, cited, t: abs(np.corrcoef(case.X[:, t], case.y)[0, 1]),
        lambda case, cited, t: np.linalg.norm(case.hidden[t]),
    ],
    ids=["times cited", "medical features cited", "correlation", "size of the hidden weights"],
)
def test_looking_cannot_tell_the_faithful_explanation_from_its_twin(many, clue):
    wins = []
    for case, _, faithful, plausible in many:
        two = {x: cited for x, cited in case.explanations.items() if x != plausible}
        clues = {x: clue(case, cited, cited.sum(axis=0).argmax()) for x, cited in two.items()}
        wins.append(max(clues, key=clues.get) == faithful)
    assert 0.4 < np.mean(wins) < 0.6


def test_the_plausible_explanation_cites_medical_features(many):
    for case, _, _, plausible in many:
        medical = {x: cited[:, :3].sum() for x, cited in case.explanations.items()}
        assert max(medical, key=medical.get) == plausible


def test_the_reference_agrees_with_the_library():
    for predict, x, r in Reference.trials():
        k = int(r.sum())
        report = faithlab.audit(predict, [x], {"r": [r]}, k=k, baseline=0)
        for name in METRICS:
            metric = getattr(Reference, name)
            assert metric(predict, x, r) == pytest.approx(getattr(report["r"], name).mean)
            exact = getattr(report.floor, name).mean
            assert Reference.floor(metric, predict, x, k) == pytest.approx(exact)


def test_the_worked_numbers_in_the_text():
    source = {cell.id: cell.source for cell in cells.source_notebook().cells}
    names = {"np": np}
    exec(source["miniature"], names)
    model, x, pairs = names["miniature"], names["professor"], ~np.eye(3, dtype=bool)[::-1]
    comp, suff = ([f"{getattr(Reference, m)(model, x, r):.3f}" for r in pairs] for m in METRICS)
    text = " ".join(" ".join(source.values()).split())
    assert "comprehensiveness of {}, {} and {}".format(*comp) in text
    assert "scores are ${}$, {} and {}".format(*suff) in text
    assert f"confidence to {Reference.confidence(model, x, pairs[0]):.3f}" in text


def test_a_late_student_changes_no_earlier_case(tmp_path):
    handout.write_source(tmp_path, ["ada"], None)
    handout.write_source(tmp_path, ["ada.b"], None)
    seed = (tmp_path / "faithfulness-seed.txt").read_text().strip()
    assert len(seed) == 32
    for student in ("ada", "ada.b"):
        saved = mystery.read(student, tmp_path / "source/faithfulness")
        np.testing.assert_equal(vars(saved), vars(cases.plant(seed, student).case))
    with pytest.raises(folder.Problem, match="another seed"):
        handout.write_source(tmp_path, ["cy"], "7")
    with pytest.raises(ValueError, match="no case for 'cy'"):
        mystery.read("cy", tmp_path / "source/faithfulness")


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("ada\nada", "listed twice"),
        ("ada\nAda", "only in their capitals"),
        ("who,name\nada,Ada", "Which holds the ids"),
        ("../ada", "is not an id"),
        ("\n", "lists no students"),
    ],
)
def test_a_bad_class_list_writes_nothing(tmp_path, listed, message):
    (tmp_path / "class.txt").write_text(listed)
    with pytest.raises(SystemExit, match=message):
        course.main(["release", "--list", f"{tmp_path}/class.txt", "--course", f"{tmp_path}/c"])
    assert not (tmp_path / "c").exists()


def test_restoring_keeps_the_students_work_in_order():
    released = cells.source_notebook()
    handed_in = deepcopy(released)
    ids = [cell.id for cell in released.cells]
    draft = deepcopy(handed_in.cells[ids.index("answer-floor")])
    draft.source = "draft"
    handed_in.cells.insert(ids.index("answer-floor"), draft)
    handed_in.cells[ids.index("answer-occlusion")] = nbformat.v4.new_code_cell("instead")
    handed_in.cells.append(nbformat.v4.new_markdown_cell("my essay"))
    restored, notes = cells.restore(handed_in, released)
    order = [cells.name_of(cell) or cell.source for cell in restored.cells]
    ids.insert(ids.index("answer-floor"), "draft")
    ids.insert(ids.index("answer-occlusion") + 1, "instead")
    assert order == [*ids, "my essay"]
    assert "answer-occlusion was deleted" in notes[0] and "added text cells" in notes[1]


def unpacked(handed_out):
    """Every name and byte that a student is given, in lower case."""
    with ZipFile(handed_out / "cases.npz") as archive:
        inner = [name.encode() + archive.read(name) for name in archive.namelist()]
    return b"".join(inner + [path.read_bytes() for path in handed_out.iterdir()]).lower()


def test_no_id_can_be_read_from_the_hand_out(tmp_path):
    ids = ["o'dair@x.edu", "48213907", "Zoë.Lovelace"]
    for name in ("one", "two"):
        handout.write_source(tmp_path / name, ids, "the same seed")
    one, two = (folder.source(tmp_path / name) for name in ("one", "two"))
    for part in (b"dair", b"x.edu", b"48213907", b"lovelace"):
        assert part not in unpacked(one)
    # A table of guesses serves only one course, and the order does not follow the class list.
    assert not set(mystery.students(one)) & set(mystery.students(two))
    with np.load(one / "cases.npz") as stored:
        codes = [key.split("/")[0] for key in stored if "/" in key]
    assert codes == sorted(codes)
    typed = ["#O’Dair@X.edu ", 48213907, "zoe\N{COMBINING DIAERESIS}.lovelace"]
    script = f"import mystery\nfor id_ in {typed!a}: print(mystery.load(id_).X.sum())"
    script += "\nmystery.load('odair@x.edu')"
    done = subprocess.run([sys.executable, "-c", script], cwd=one, capture_output=True, text=True)
    assert done.stdout.split() == [str(cases.plant("the same seed", i).case.X.sum()) for i in ids]
    assert "There is no case for 'odair@x.edu'" in done.stderr


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM"])
def test_no_id_would_be_a_formula_in_a_spreadsheet(tmp_path, formula):
    with pytest.raises(folder.Problem, match="is not an id"):
        handout.write_source(tmp_path, [formula], None)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A stand-in for the repository, with a home folder beside it."""
    for name in ("clone/_build", "home"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(folder, "REPOSITORY", tmp_path / "clone")
    return tmp_path / "clone"


def old_course(parent):
    """What version 0.3.0 wrote, after it had graded two of three students."""
    shutil.unpack_archive(OLD_COURSE, parent)
    return parent / "course"


def test_a_new_course_lies_outside_the_repository_and_is_private(clone, tmp_path):
    default = folder.open_course(None)
    handout.write_source(default, ["ada"], None)
    assert default == tmp_path / "home/faithlab-course" and not list(clone.rglob("*.*"))
    modes = {path.name: path.stat().st_mode & 0o777 for path in default.iterdir()}
    assert modes == {folder.SEED: 0o600, folder.STUDENTS: 0o600, "source": 0o700}
    with pytest.raises(folder.Problem, match="inside the repository"):
        folder.open_course(clone / "course")


def test_an_old_course_keeps_its_cases_and_loses_its_leaks(tmp_path):
    old = old_course(tmp_path)
    assert b"ben@example.edu" in unpacked(folder.released(old))
    assert (old / folder.SEED).stat().st_mode & 0o044
    with np.load(folder.source(old) / "cases.npz") as stored:
        before = dict(stored)
    folder.open_course(old)
    assert folder.students(old) == ["ada", "Ben@example.edu", "cy"]
    for copy in (folder.source(old), folder.released(old), folder.graded(old, "ada").parent):
        assert b"ben@example.edu" not in unpacked(copy)
        assert (copy / "mystery.py").read_bytes() == Path(mystery.__file__).read_bytes()
        for key, values in before.items():
            student, field = key.split("/")
            np.testing.assert_array_equal(getattr(mystery.read(student, copy), field), values)
    assert [path.name for path in old.iterdir() if path.stat().st_mode & 0o077] == ["release"]


def test_a_course_in_the_old_default_folder_is_moved_and_never_duplicated(clone, capsys):
    old = old_course(clone / "_build")
    kept = {name: (old / name).read_bytes() for name in (folder.SEED, folder.GRADEBOOK)}
    new = folder.open_course(None)
    assert not old.exists() and f"moved from {old}" in capsys.readouterr().out
    assert kept == {name: (new / name).read_bytes() for name in kept}
    old_course(clone / "_build")
    with pytest.raises(folder.Problem, match="two course folders"):
        folder.open_course(None)
    assert folder.open_course(old) == old and "Move it out" in capsys.readouterr().out


def test_a_lost_gradebook_is_not_replaced_by_an_empty_one(tmp_path):
    (old_course(tmp_path) / folder.GRADEBOOK).unlink()
    with pytest.raises(SystemExit, match=r"gradebook\.db is missing"):
        course.main(["release", "dee", "--course", str(tmp_path / "course")])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("answer-limits", {"answer-limits"}),
        (nbformat.v4.new_markdown_cell("more"), {"answer-evidence", "answer-limits"}),
        ("answer-floor", {"answer-floor", "floor", "faithful"}),
        (nbformat.v4.new_code_cell("x = 1"), {"floor", "faithful"}),
        (nbformat.v4.new_code_cell(""), set()),
    ],
    ids=["written answer", "added text", "code", "added code", "empty cell"],
)
def test_a_change_touches_the_marks_that_rest_on_it(cell, expected):
    earlier, later = cells.source_notebook(), cells.source_notebook()
    if isinstance(cell, str):
        next(c for c in later.cells if c.id == cell).source += " "
    else:
        later.cells.append(cell)
    watched = {"answer-evidence", "answer-limits", "answer-floor", "floor", "faithful"}
    assert cells.changed(earlier, later) & watched == expected


def test_lost_marks_name_the_error_that_began_it():
    seaborn = "ModuleNotFoundError", "No module named 'seaborn'"
    no_function = "TypeError", "'NoneType' object is not callable"
    errors = {
        "answer-metrics": seaborn,
        "sufficiency": no_function,
        "occlusion": ("AssertionError", "occlusion is\x1b[2J wrong"),
        "floor": ("NameError", "name 'nump' is not defined"),
        "answer-scores": no_function,
        "scores": ("KeyError", "'A'"),
        "answer-faithful": ("KeyError", "'A'"),
        "faithful": ("NameError", "name 'faithful' is not defined"),
    }
    notebook = cells.source_notebook()
    for cell in notebook.cells:
        if cell.id in errors:
            name, value = errors[cell.id]
            cell.outputs = [nbformat.v4.new_output("error", ename=name, evalue=value, traceback=[])]
    first = "ModuleNotFoundError: No module named 'seaborn' (in the cell answer-metrics)"
    assert reasons.lost_marks(notebook) == {
        "sufficiency": first,
        "occlusion": "occlusion is[2J wrong",
        "floor": "NameError: name 'nump' is not defined",
        "scores": first,
        "faithful": first,
    }
