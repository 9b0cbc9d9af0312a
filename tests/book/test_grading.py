"""Real nbgrader hands out the assignment and grades it: `make test-grading`."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import cases
import cells
import course
import mystery
import nbformat
import numpy as np
import pytest

pytestmark = [
    pytest.mark.grading,
    pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap"),
]

ROOT = Path(__file__).parents[2]
SEED = "secret seed"
FULL = {
    "confidence": 2,
    "comprehensiveness": 2,
    "sufficiency": 2,
    "occlusion": 2,
    "floor": 3,
    "scores": 3,
    "floors": 2,
    "shortcut": 2,
    "faithful": 2,
}
ADA, BEN = (cases.plant(SEED, student) for student in ("ada", "ben"))
NOTEBOOK = "faithfulness/faithfulness.ipynb"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    pytest.importorskip("nbgrader")
    folder = tmp_path_factory.mktemp("course")
    course.main(["release", "ada", "ben", "--seed", SEED, "--course", str(folder)])
    return folder


@pytest.fixture
def folder(released, tmp_path_factory):
    """A course in which nobody has been graded."""
    return shutil.copytree(released, tmp_path_factory.mktemp("copy") / "course")


def exported(folder):
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student_id"]: row for row in csv.DictReader(file)}


def gradebook(folder):
    from nbgrader.api import Gradebook

    return Gradebook(f"sqlite:///{folder}/gradebook.db")


def enter(folder, student, **scores):
    """Enters written marks and a comment on each, as Formgrader's handlers do."""
    with gradebook(folder) as book:
        for part, score in scores.items():
            where = f"answer-{part}", "faithfulness", "faithfulness", student
            grade = book.find_grade(*where)
            grade.manual_score, grade.needs_manual_grade = score, False
            book.find_comment(*where).manual_comment = f"On your {part}."
        book.db.commit()


def solved(folder, *edits):
    """The released copy with the solutions typed in, and then each (old, new) edit."""
    notebook = nbformat.read(folder / "release" / NOTEBOOK, 4)
    solutions = {cell.id: cell.source for cell in cells.source_notebook().cells}
    for cell in notebook.cells:
        if cell.metadata.nbgrader.solution:
            cell.source = solutions[cell.id]
    for old, new in edits:
        (cell,) = [cell for cell in notebook.cells if old in cell.source]
        cell.source = cell.source.replace(old, new)
    return notebook


def answering(letter):
    """An edit that types in the final answer, instead of computing it."""
    (cell,) = [cell for cell in cells.source_notebook().cells if cell.id == "answer-faithful"]
    return cell.source, f"faithful = {letter!r}"


@pytest.fixture
def grade(folder, tmp_path, capsys):
    """Hands a notebook in as ada's. Returns the parts that lost marks, and all that was printed."""

    def grade_(notebook, *options):
        nbformat.write(notebook, tmp_path / "ada.ipynb")
        course.main(["grade", str(tmp_path / "ada.ipynb"), "--course", str(folder), *options])
        printed = capsys.readouterr().out
        marks = {name: int(n) for name, n in re.findall(r"^  (\w+) +(\d+) of", printed, re.M)}
        total = sum(marks[name] for name in FULL)
        assert all(exported(folder)["ada"][name] == str(marks[name]) for name in FULL)
        assert re.search(rf"automatic total +{total} of 20\n", printed)
        return {name for name in FULL if marks[name] != FULL[name]}, printed

    return grade_


def test_nbgraders_own_commands_give_the_solution_full_marks(folder, tmp_path):
    from nbgrader.api import Gradebook

    def nbgrader(*arguments):
        program = Path(sys.executable).with_name("nbgrader")
        done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.db_url = 'sqlite:///own.db'")
    course.main(["release", "ada", "ben", "--seed", SEED, "--course", str(tmp_path)])
    nbgrader("generate_assignment", "faithfulness")
    # Ben's solution names Ada's case and gives his own answers, and he has edited the hand-outs.
    shutil.copytree(tmp_path / "release", tmp_path / "submitted/ben")
    (tmp_path / "submitted/ben/faithfulness/mystery.py").write_text("raise SystemExit")
    edits = answering(BEN.faithful), ("# Hidden tests of floor:", "1 / 0 #")
    nbformat.write(solved(tmp_path, *edits), tmp_path / "submitted/ben" / NOTEBOOK)
    nbgrader("autograde", "faithfulness")
    with Gradebook(f"sqlite:///{tmp_path}/own.db") as book:
        (notebook,) = book.find_submission("faithfulness", "ben").notebooks
        assert (notebook.score, notebook.max_score) == (20, 30)
        marks = {grade.name: grade.auto_score for grade in notebook.grades}
    assert marks == FULL | {"answer-evidence": None, "answer-limits": None}
    graded = nbformat.read(tmp_path / "autograded/ben" / NOTEBOOK, 4)
    outputs = [output for cell in graded.cells for output in cell.get("outputs", [])]
    assert {output.get("name") for output in outputs} == {"stdout"}


def test_the_students_copy_holds_no_answer(folder):
    released = folder / "release/faithfulness"
    files = {path.name: path.read_bytes() for path in released.iterdir()}
    assert set(files) == {"faithfulness.ipynb", "mystery.py", "cases.npz"}
    assert not (folder / "gradebook.db").stat().st_mode & 0o077
    text = (files["faithfulness.ipynb"] + files["mystery.py"]).decode()
    for remnant in (SEED, "Reference", "hidden_test", "SOLUTION", "A full answer", "np.eye"):
        assert remnant not in text
    # The source is made without a seed, so no text, name or checksum can depend on the case.
    assert nbformat.read(folder / "source" / NOTEBOOK, 4) == cells.source_notebook()
    with np.load(released / "cases.npz") as stored:
        names = {key.split("/")[1] for key in stored if key != "salt"}
    assert names == {"hidden", "offset", "output", "X", "y", "cited"}


def test_the_blank_copy_earns_nothing(folder, grade):
    lost, printed = grade(nbformat.read(folder / "release" / NOTEBOOK, 4))
    assert lost == set(FULL)
    assert re.search(r"floor +0 of 3  not attempted", printed)
    assert re.search(r"limits +0 of 6  no answer", printed)
    assert "not graded (1): ben" in printed
    assert [row["score"] for row in exported(folder).values()] == ["0", ""]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (
            ("np.where(keep, x, 0.0)", "np.where(keep, 0.0, x)"),
            {"confidence", "scores", "floors", "shortcut", "faithful"},
        ),
        (
            ("0.0))[predicted]", "0.0)).max()"),
            {"confidence", "scores", "floors"},
        ),
        (
            ("np.mean(scores)", "np.random.default_rng(0).choice(scores)"),
            {"floor", "floors"},
        ),
        (answering(ADA.plausible), {"faithful"}),
    ],
    ids=["inverted mask", "class chosen again", "floor from one draw", "plausible explanation"],
)
def test_a_usual_mistake_loses_its_own_marks(folder, grade, edit, expected):
    right = [] if "faithful" in expected else [answering(ADA.faithful)]
    lost, printed = grade(solved(folder, edit, *right))
    assert lost == expected
    assert re.search(r"limits +\? of 6  for you to mark", printed)


def test_another_students_case_and_edited_tests_gain_nothing(folder, grade):
    assert ADA.faithful != BEN.faithful and ADA.shortcut != BEN.shortcut
    notebook = solved(
        folder,
        ("mystery.students()[0]", "'Be' + 'n'"),
        ("comp, suff = {}, {}", "comp, suff = {}, {}\ncase = mystery.read('ben')"),
    )
    named = {cell.id: cell for cell in notebook.cells}
    notebook.cells.remove(named["scores"])
    named["floors"].source = "pass"
    named["shortcut"].metadata.nbgrader.update(solution=True, locked=False)
    named["faithful"].cell_type = "raw"
    del named["faithful"]["outputs"], named["faithful"]["execution_count"]
    named["floor"].metadata.nbgrader.points = 100
    named["answer-limits"].source = "<script>alert(1)</script> if $a<b$"
    lost, printed = grade(notebook)
    assert lost == {"scores", "faithful"}
    assert re.search(r"scores +0 of 3  ValueError: There is no case for 'ben'", printed)
    assert "sets STUDENT to 'Ben', but is graded on the case of 'ada'" in printed
    assert "< script>alert(1)< /script>" in (folder / "autograded/ada" / NOTEBOOK).read_text()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ada.ipynb", None, "no such file"),
        ("ada.ipynb", "", "damaged"),
        ("ada.ipynb", '{"cells": [{"cell_type": "co', "damaged"),
        ("ada.ipynb", "[1, 2]", "damaged"),
        ("ada.ipynb", nbformat.writes(nbformat.v4.new_notebook()), "another notebook"),
        ("homework.ipynb", "{}", "whose is it"),
    ],
    ids=["missing", "empty", "cut short", "other JSON", "wrong notebook", "no owner"],
)
def test_a_bad_notebook_is_named_with_its_cause(folder, tmp_path, capsys, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(SystemExit, match="not graded: 1 of 1"):
        course.main(["grade", str(tmp_path / name), "--course", str(folder)])
    assert re.search(rf"{name} was not graded: .*{message}", capsys.readouterr().out)


def test_a_grade_is_replaced_only_when_asked_and_a_changed_answer_loses_its_mark(
    folder, grade, capsys
):
    first, second = solved(folder), solved(folder, ("np.mean(scores)", "0"))
    blank = nbformat.read(folder / "release" / NOTEBOOK, 4)
    (limits,) = [at for at, cell in enumerate(blank.cells) if cell.id == "answer-limits"]
    second.cells[limits] = blank.cells[limits]
    grade(first)
    enter(folder, "ada", evidence=3.5, limits=5)
    _, printed = grade(first)
    assert re.search(r"total +28.5 of 30.*graded before", printed, re.S)
    with pytest.raises(SystemExit, match="not graded: 1 of 1"):
        grade(second)
    assert "ada already has 28.5 of 30 marks" in capsys.readouterr().out
    assert exported(folder)["ada"]["score"] == "28.5"

    lost, printed = grade(second, "--replace", "ADA")
    assert lost == {"floor", "floors"}
    assert re.search(r"evidence +3.5 of 4.*limits +0 of 6.*total +18.5 of 30", printed, re.S)
    assert "Your 5 for limits is cleared" in printed and "replaces 28.5 of 30" in printed
    assert [exported(folder)["ada"][key] for key in ("status", "score")] == ["graded", "18.5"]
    with gradebook(folder) as book:
        (notebook,) = book.find_submission("faithfulness", "ada").notebooks
        assert (notebook.score, notebook.needs_manual_grade) == (18.5, False)
        assert {c.manual_comment for c in notebook.comments} == {None, "On your evidence."}
    kept = (folder / "replaced/ada/1/marks.txt").read_text()
    assert re.search(r"limits +5 of 6.*On your limits", kept, re.S)
    assert "np.mean(scores)" in (folder / "replaced/ada/1/faithfulness.ipynb").read_text()


def test_an_export_that_the_teacher_edited_is_kept(folder):
    for _ in range(2):
        course.main(["grade", "--course", str(folder)])
    assert not list(folder.glob("grades-*"))
    (folder / "grades.csv").write_text("ada,27")
    course.main(["grade", "--course", str(folder)])
    assert (folder / "grades-1.csv").read_text() == "ada,27"
    assert exported(folder)["ada"]["status"] == "not graded"


@pytest.mark.parametrize("program", [None, "echo 'bwrap: setting up uid map' >&2; exit 1"])
def test_nothing_runs_without_a_sandbox_unless_the_teacher_says_so(
    folder, grade, tmp_path, monkeypatch, program
):
    if program:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{program}")
        (tmp_path / "bwrap").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    notebook = solved(folder, ("STUDENT = None", f"open('{tmp_path}/ran', 'w').close()"))
    cause = "uid map" if program else "not installed"
    with pytest.raises(SystemExit, match=f"(?s){cause}.*AppArmor.*SANDBOX=off"):
        grade(notebook)
    assert not (tmp_path / "ran").exists() and not (folder / "autograded").exists()
    if program:
        lost, printed = grade(notebook, "--no-sandbox")
        assert not lost and "sandbox is off" in printed and (tmp_path / "ran").exists()


def test_a_course_of_version_0_3_takes_a_late_student_and_grades_to_the_same_marks(tmp_path):
    shutil.unpack_archive(ROOT / "tests/compatibility/0.3.0/course.tar.xz", tmp_path)
    old, handed_in, ben = tmp_path / "course", tmp_path / "handed-in", "Ben@example.edu"

    def marks():
        with gradebook(old) as book:
            notebooks = book.notebook_submissions("faithfulness", "faithfulness")
            return {
                each.student.id: (
                    {g.name: g.to_dict() for g in each.grades},
                    {c.name: c.comment for c in each.comments},
                )
                for each in notebooks
            }

    before, totals = marks(), {student: row["score"] for student, row in exported(old).items()}
    assert totals == {"ada": "28.0", ben: "15.0"}
    course.main(["release", "dee", "--course", str(old)])
    nbformat.write(solved(old), handed_in / "dee.ipynb")
    course.main(["grade", str(handed_in), "--course", str(old), "--replace", f"ada {ben}"])
    assert {student: marks()[student] for student in before} == before
    rows = {student: (row["automatic"], row["score"]) for student, row in exported(old).items()}
    assert rows == {"ada": ("20", "28"), ben: ("15", ""), "cy": ("", ""), "dee": ("20", "")}
    seed = (old / "faithfulness-seed.txt").read_text().strip()
    late = mystery.read("dee", old / "release/faithfulness")
    np.testing.assert_equal(vars(late), vars(cases.plant(seed, "dee").case))

    # That version could leave a mark from an earlier notebook, with only this flag to show it.
    with gradebook(old) as book:
        where = "answer-limits", "faithfulness", "faithfulness", "ada"
        book.find_grade(*where).needs_manual_grade = True
        book.db.commit()
    course.main(["grade", "--course", str(old)])
    assert exported(old)["ada"]["status"] == "to check: limits"


def test_from_a_class_list_and_a_zip_of_renamed_notebooks_to_grades(tmp_path):
    folder, notes = tmp_path / "my course", tmp_path / "notes.txt"

    def make(*arguments):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        command = ["make", "-o", ".venv-grading/.ready", *arguments, "COURSE=~/my course"]
        return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)

    (tmp_path / "class.csv").write_text(
        "Last Name,First Name,Username,End-of-Line Indicator\n"
        "Lovelace,Ada,#ada,#\nO'Dair,Pat,#o'dair@x.edu,#\nWu,Cy,#007,#\nEnd,Dee,#dee,#\n"
        "Roux,Zoë,#zoë,#\n",
        encoding="utf-8",
    )
    for given in ("LIST=~/class.csv", "STUDENTS=d'arcy fay"):
        done = make("assignment", given, f"SEED={SEED}")
        assert done.returncode == 0, done.stderr
    notes.write_text("mine")
    careless = f"open({str(notes)!r}, 'w').write('results')"
    peek = f"import os\nprint(os.listdir({str(folder)!r}))"
    pats = cases.plant(SEED, "o'dair@x.edu")
    work = {
        "lovelaceada_48213_7731902_faithfulness.ipynb": ("ADA", []),
        "odairpat_LATE_48214_7731903_homework-1.ipynb": (
            "O'Dair@x.edu",
            [("np.mean(scores)", "scores[0]"), answering(pats.faithful)],
        ),
        "wucy_48215_7731904_Untitled.ipynb": (
            "007",
            [("comp, suff = {}, {}", "import seaborn\ncomp, suff = {}, {}")],
        ),
        "enddee_48216_7731905_final.ipynb": (
            "dee",
            [("    singles =", "    while len(x) == 4:\n        pass\n    singles =")],
        ),
    }
    with ZipFile(tmp_path / "submissions.zip", "w") as archive:
        archive.writestr("bellfay_48210_7731900_fay.ipynb", '{"cells": [{"cell_type": "co')
        for name, (student, edits) in work.items():
            notebook = solved(folder, ("mystery.students()[0]", repr(student)), *edits)
            if student == "007":
                notebook.cells += map(nbformat.v4.new_code_cell, (careless, peek))
            archive.writestr(name, nbformat.writes(notebook))
    done = make("grade", "NOTEBOOKS=~/submissions.zip", "TIMEOUT=10")
    assert "Notebooks not graded: 1 of 5" in done.stderr
    assert re.search(r"fay.ipynb was not graded: it is damaged", done.stdout)
    assert re.search(r"occlusion +0 of 2  timed out", done.stdout)
    assert re.search(r"scores +0 of 3  ModuleNotFoundError: No module named 'seaborn'", done.stdout)
    assert "is not defined" not in done.stdout and "sets STUDENT" not in done.stdout
    assert notes.read_text() == "mine"
    graded = nbformat.read(folder / "autograded/007" / NOTEBOOK, 4)
    assert [cell.outputs[0].ename for cell in graded.cells[-2:]] == ["FileNotFoundError"] * 2

    enter(folder, "ada", evidence=4, limits=5)
    enter(folder, "o'dair@x.edu", evidence=2)
    assert make("grade").returncode == 0
    shown = ("status", "automatic", "score")
    assert {id_: [row[key] for key in shown] for id_, row in exported(folder).items()} == {
        "ada": ["graded", "20", "29"],
        "o'dair@x.edu": ["to mark: limits", "15", ""],
        "007": ["to mark: evidence, limits", "15", ""],
        "dee": ["to mark: evidence, limits", "18", ""],
        **{absent: ["not graded", "", ""] for absent in ("d'arcy", "fay", "zoë")},
    }
    assert (folder / "grades.csv").read_bytes().startswith(b'\xef\xbb\xbf"student_id"')
    assert [path.name for path in folder.iterdir() if path.stat().st_mode & 0o077] == ["release"]
