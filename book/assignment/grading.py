"""Grades what was handed in, and reports on it."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import cases
import cells
import folder
import handins
import mystery
import reasons
import sandbox
from folder import NAME, NOTEBOOK, Problem
from marks import Book, Mark, total
from nbformat import NotebookNode

# A function that never returns holds up as many as eight cells, and the others must still run.
CELLS_A_NOTEBOOK = 15


def grade(
    course: Path, paths: Sequence[Path], timeout: int, replace: Sequence[str], sandboxed: bool
) -> None:
    """Grades the notebooks under `paths`, if any, and brings grades.csv up to date."""
    if folder.has_own_settings(course):
        raise Problem(
            f"{course} has its own settings, so nbgrader grades it, with no sandbox. "
            f"In a container, run: nbgrader autograde {NAME}"
        )
    if not (folder.released(course) / NOTEBOOK).exists():
        raise Problem(f"{course} holds no released assignment. Name the course that made it.")
    students = folder.students(course)
    known = {mystery.plain(student): student for student in students}
    if strangers := [each for each in replace if mystery.plain(each) not in known]:
        raise Problem(f"REPLACE names {strangers[0]!r}, which is nobody's id.")
    again = {known[mystery.plain(each)] for each in replace}
    if paths and sandboxed:
        sandbox.check(course)
    elif paths:
        print("The sandbox is off: each student's code runs with your permissions.", flush=True)
    limits = sandbox.Limits(timeout, CELLS_A_NOTEBOOK * timeout)
    book, failed = Book(course), []
    with TemporaryDirectory() as scratch:
        found = handins.find(paths, students, Path(scratch))
        try:
            for each in found:
                try:
                    if each.problem or not each.student:
                        raise Problem(each.problem)
                    asked = each.student in again
                    lines = _grade_one(book, each.path, each.student, asked, limits, sandboxed)
                    print(f"\n{each.student}, from {each.label}", *lines, sep="\n  ", flush=True)
                except Exception as error:  # Whatever is in one notebook, the rest are graded.
                    why = error if isinstance(error, Problem) else ascii(error)[:300]
                    failed.append(f"{each.label} was not graded: {why}")
        finally:
            _summarise(book, students)
            for failure in failed:
                print(f"\n{failure}", flush=True)
    if failed:
        raise Problem(f"Notebooks not graded: {len(failed)} of {len(found)}.")


def _grade_one(
    book: Book, path: Path, student: str, replace: bool, limits: sandbox.Limits, sandboxed: bool
) -> list[str]:
    try:
        notebook, notes = book.with_tests(cells.read(path))
    except ValueError as error:
        raise Problem(f"{error}.") from error
    saved, before = folder.graded(book.course, student), book.marks(student)
    earlier = cells.read(saved) if before and saved.exists() else None
    changed = cells.changed(earlier, notebook)
    if before and not replace:
        if changed or earlier is None:
            raise Problem(
                f"{student} already has {_sum_up(before)} from another notebook, and keeps them. "
                "If this one is that student's and should count instead, put their id in REPLACE."
            )
        notes.append("This notebook was graded before. To run it again, put its id in REPLACE.")
        return [*_table(before, earlier), *notes, f"Read it in {saved}"]
    _execute(notebook, book.course, student, limits, sandboxed)
    if before:
        kept = _keep(book, student, before, earlier)
        notes.append(f"This replaces {_sum_up(before)}, which are kept in {kept}")
        notes += [
            f"Your {mark.score:g} for {mark.part} is cleared, because the answer changed."
            for mark in before
            if mark.by_teacher and mark.score is not None and mark.cell in changed
        ]
        cleared = sorted(changed & set(book.comments(student)))
        notes += [f"Your comment on {name} is cleared too." for name in cleared]
    book.save(student, notebook, changed)
    return [*_table(book.marks(student), notebook), *notes, f"Read it in {saved}"]


def _execute(
    notebook: NotebookNode, course: Path, student: str, limits: sandbox.Limits, sandboxed: bool
) -> None:
    """Fills in the outputs. Beside the notebook is the hand-out, with only this student's case."""
    source = folder.source(course)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    with TemporaryDirectory() as temporary:
        files, salt = Path(temporary, NAME), mystery.salt(source)
        left_out = shutil.ignore_patterns("*.ipynb", ".*", "__pycache__", mystery.CASES)
        shutil.copytree(source, files, ignore=left_out)
        cases.save({mystery.code(student, salt): mystery.read(student, source)}, salt, files)
        results = sandbox.run([cell.source for cell in code], files, student, limits, sandboxed)
    for number, (cell, outputs) in enumerate(zip(code, results, strict=True), start=1):
        cell.execution_count, cell.outputs = number, outputs


def _keep(book: Book, student: str, marks: list[Mark], earlier: NotebookNode | None) -> Path:
    """Sets aside a grade that is about to be replaced, with its notebook and comments."""
    (book.course / "replaced").mkdir(mode=0o700, exist_ok=True)
    places = (book.course / "replaced" / student / str(number) for number in count(1))
    place = next(place for place in places if not place.exists())
    place.mkdir(parents=True)
    if earlier:
        shutil.copy(folder.graded(book.course, student), place)
    comments = [f"{name}: {text}" for name, text in book.comments(student).items()]
    folder.write_private(place / "marks.txt", "\n".join([*_table(marks, earlier), *comments, ""]))
    return place


def _sum_up(marks: list[Mark]) -> str:
    given = [mark for mark in marks if mark.score is not None]
    return f"{total(given):g} of {sum(mark.points for mark in given):g} marks"


def _table(marks: list[Mark], graded: NotebookNode | None) -> list[str]:
    """A line for each part, with the reason for any marks lost, and the totals."""
    lost = reasons.lost_marks(graded) if graded else {}

    def line(title: str, some: list[Mark], remark: str = "") -> str:
        score = "?" if total(some) is None else f"{total(some):g}"
        return f"{title:18} {score:>2} of {sum(m.points for m in some):g}  {remark}".rstrip()

    def part(mark: Mark) -> str:
        if mark.in_doubt:
            remark = "your mark, perhaps for an earlier notebook: check it"
        elif mark.score is None:
            remark = "for you to mark"
        elif mark.by_teacher:
            remark = "your mark"
        else:
            remark = "no answer in its cell" if mark.written else lost.get(mark.cell, "")
        return line(mark.part, [mark], remark)

    automatic = [mark for mark in marks if not mark.written]
    return [
        *map(part, automatic),
        line("automatic total", automatic),
        *(part(mark) for mark in marks if mark.written),
        line("total", marks),
        *(reasons.remarks(graded) if graded else []),
    ]


def _summarise(book: Book, students: list[str]) -> None:
    groups = defaultdict(list)
    for student, status in book.export(students).items():
        groups[status].append(student)
    print(f"\nThe marks are in {book.course / folder.GRADES}")
    for status, group in sorted(groups.items()):
        print(f"  {status} ({len(group)}): {', '.join(group)}")
