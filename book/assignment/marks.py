"""Keeps marks in nbgrader's gradebook. The terminal and grades.csv show only what it holds."""

import csv
import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple
from warnings import catch_warnings, filterwarnings

import cells
import folder
import nbformat
from folder import NAME, Problem
from nbformat import NotebookNode
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.utils import compute_checksum, determine_grade, is_grade, is_solution
from sqlalchemy.exc import DatabaseError


class Mark(NamedTuple):
    cell: str
    score: float | None  # None until the teacher marks it
    points: float
    written: bool
    by_teacher: bool
    # nbgrader keeps a teacher's mark when it grades another notebook, and flags it.
    in_doubt: bool

    @property
    def part(self) -> str:
        return self.cell.removeprefix("answer-")


def total(marks: Sequence[Mark]) -> float | None:
    scores = [mark.score for mark in marks if mark.score is not None]
    return round(sum(scores), 6) if len(scores) == len(marks) else None


def status(marks: Sequence[Mark]) -> str:
    if not marks:
        return "not graded"
    if waiting := [mark.part for mark in marks if mark.score is None]:
        return f"to mark: {', '.join(waiting)}"
    if doubted := [mark.part for mark in marks if mark.in_doubt]:
        return f"to check: {', '.join(doubted)}"
    return "graded"


class Book:
    def __init__(self, course: Path) -> None:
        self.course = course
        if not (course / folder.GRADEBOOK).exists():
            raise Problem(f"{course / folder.GRADEBOOK} is missing. Run make assignment again.")
        with self._open() as book:
            notebook = book.find_notebook(NAME, NAME)
            self.tests = {cell.name: (cell.source, cell.checksum) for cell in notebook.source_cells}
        self.released = cells.read(folder.released(course) / folder.NOTEBOOK)
        parts = [cell for cell in self.released.cells if is_grade(cell)]
        self.parts = {cells.name_of(cell) or "": is_solution(cell) for cell in parts}
        self.points = sum(cell.metadata.nbgrader.points for cell in parts)

    @contextmanager
    def _open(self) -> Iterator[Gradebook]:
        with catch_warnings():
            filterwarnings("ignore", module="nbgrader")  # about its use of SQLAlchemy
            path = self.course / folder.GRADEBOOK
            try:
                with Gradebook(f"sqlite:///{path}") as book:
                    yield book
            except DatabaseError as error:
                raise Problem(f"{path} cannot be used: {error.orig}.") from error

    def with_tests(self, handed_in: NotebookNode) -> tuple[NotebookNode, list[str]]:
        """The student's work among our cells and hidden tests, and notes for the teacher."""
        notebook, notes = cells.restore(handed_in, self.released)
        for cell in notebook.cells:
            if not cells.is_students(cell):
                cell.source, cell.metadata.nbgrader.checksum = self.tests[cells.name_of(cell) or ""]
            elif cell.cell_type != "code":
                cell.source = cells.without_html(cell.source)
        return notebook, notes

    def marks(self, student: str) -> list[Mark]:
        """Empty for a student who has not been graded."""
        with self._open() as book:
            try:
                submitted = book.find_submission_notebook(NAME, NAME, student)
            except MissingEntry:
                return []
            grades = {grade.name: grade for grade in submitted.grades}
            marks = []
            for name, written in self.parts.items():
                grade = grades[name]
                manual = grade.manual_score is not None
                score = grade.score if manual or grade.auto_score is not None else None
                by_teacher = manual or bool(grade.extra_credit)
                doubt = manual and grade.needs_manual_grade
                marks.append(Mark(name, score, grade.max_score, written, by_teacher, doubt))
        return marks if any(mark.score is not None for mark in marks) else []

    def comments(self, student: str) -> dict[str, str]:
        with self._open() as book:
            found = book.find_submission_notebook(NAME, NAME, student).comments
            return {each.name: each.manual_comment for each in found if each.manual_comment}

    def save(self, student: str, graded: NotebookNode, changed: set[str]) -> None:
        """The teacher's marks and comments are cleared from the cells named in `changed`."""
        path, text = folder.graded(self.course, student), nbformat.writes(graded)
        (self.course / "autograded").mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        named = {cells.name_of(cell): cell for cell in graded.cells}
        with self._open() as book:
            book.update_or_create_student(student)
            book.update_or_create_submission(NAME, student)
            submitted = book.find_submission_notebook(NAME, NAME, student)
            for grade in submitted.grades:
                grade.auto_score = determine_grade(named[grade.name])[0]
                if grade.name in changed:
                    grade.manual_score = grade.extra_credit = None
                if grade.manual_score is None:
                    grade.needs_manual_grade = grade.auto_score is None
            for comment in submitted.comments:
                cell = named[comment.name]
                blank = cell.metadata.nbgrader.checksum == compute_checksum(cell)
                comment.auto_comment = "No response." if blank else None
                if comment.name in changed:
                    comment.manual_comment = None
            # If this is cut short, no notebook is left beside marks that are not its own.
            path.unlink(missing_ok=True)
            book.db.commit()
        folder.write_private(path, text)

    def export(self, students: Sequence[str]) -> dict[str, str]:
        """Writes grades.csv, and returns each student's status. An empty cell is no mark."""
        table = io.StringIO()
        if not all(student.isascii() for student in students):
            table.write("\N{BYTE ORDER MARK}")  # Excel reads UTF-8 only after this.
        # An id is quoted as text, and roster.ID lets none begin as a formula does.
        writer = csv.writer(table, quoting=csv.QUOTE_NONNUMERIC)
        parts = [name.removeprefix("answer-") for name in self.parts]
        writer.writerow(["student_id", "status", "score", "max_score", "automatic", *parts])
        statuses = {}
        for student in students:
            marks = self.marks(student)
            statuses[student] = status(marks)
            automatic = [mark for mark in marks if not mark.written]
            numbers = [total(marks), self.points, total(automatic), *(m.score for m in marks)]
            if not marks:
                numbers = [None, self.points, None, *[None] * len(parts)]
            writer.writerow([student, statuses[student], *map(_short, numbers)])
        self._replace_export(table.getvalue())
        return statuses

    def _replace_export(self, text: str) -> None:
        """A file that we did not write may hold marks that the teacher typed, so it is kept."""
        path, stamp = self.course / folder.GRADES, self.course / ".grades.sha256"
        ours = stamp.read_text(encoding="utf-8") if stamp.exists() else None
        if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() != ours:
            names = (self.course / f"grades-{number}.csv" for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            print(f"\n{path.name} was written or changed by another program. It is now {kept}")
        folder.write_private(path, text)
        folder.write_private(stamp, hashlib.sha256(path.read_bytes()).hexdigest())


def _short(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number
