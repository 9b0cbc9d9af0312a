"""The course folder: where it is, what is in it, and who can read it."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import cases
import mystery
import numpy as np

NAME = "faithfulness"
NOTEBOOK = f"{NAME}.ipynb"
# Everything in source/ is handed out, so these two lie beside it.
SEED, STUDENTS = f"{NAME}-seed.txt", f"{NAME}-students.txt"
GRADEBOOK, GRADES = "gradebook.db", "grades.csv"
DEFAULT = Path("~/faithlab-course")
REPOSITORY = Path(__file__).resolve().parents[2]


class Problem(Exception):
    """Something that the teacher can put right."""


def open_course(named: Path | None) -> Path:
    """The course's folder, which need not exist yet. One that does is made private and current."""
    course = (named or DEFAULT).expanduser().absolute()
    # nbgrader puts the path, unescaped, into glob patterns and into its gradebook's URL.
    if found := re.search(r"[*?]|\[[^/]+\]|%[0-9A-Fa-f]{2}", course.as_posix()):
        raise Problem(
            f"nbgrader cannot use {course}: it would misread {found[0]!r}. "
            "Choose a course folder with no [ ] * ? or % in its path."
        )
    if named is None:
        _rescue(REPOSITORY / "_build/course", course)
    exists = (source(course) / mystery.CASES).exists()
    if course.resolve().is_relative_to(REPOSITORY):
        risk = f"{course} is inside the repository, where cleaning deletes it."
        if not exists:
            raise Problem(f"{risk} Choose a folder outside, or leave COURSE out.")
        print(f"{risk} Move it out.")
    if exists:
        make_private(course)
        _hide_ids(course)
    graded_here = (course / "autograded").exists() and not has_own_settings(course)
    if graded_here and not (course / GRADEBOOK).exists():
        raise Problem(
            f"{course / GRADEBOOK} is missing, and it held the marks. Put back your copy. To start "
            f"again without them, move autograded and {GRADES} away, and run make assignment."
        )
    return course


def _rescue(old: Path, course: Path) -> None:
    """Moves a course out of the default folder of version 0.3.0."""
    if not (source(old) / mystery.CASES).exists():
        return
    if course.exists():
        raise Problem(f"There are two course folders, {old} and {course}. Name one with COURSE.")
    shutil.move(old.resolve(), course)
    print(f"The course has moved from {old}, where cleaning deletes it, to {course}.")


def source(course: Path) -> Path:
    return course / "source" / NAME


def released(course: Path) -> Path:
    return course / "release" / NAME


def graded(course: Path, student: str) -> Path:
    return course / "autograded" / student / NAME / NOTEBOOK


def has_own_settings(course: Path) -> bool:
    return (course / "nbgrader_config.py").exists()


def make_private(course: Path) -> None:
    """Leaves alone what belongs to an existing nbgrader course, which assistants may share."""
    names = [SEED, STUDENTS]
    if not has_own_settings(course):
        names += [GRADEBOOK, GRADES, "source", "autograded", "feedback", "restored", "replaced"]
    for path in (course / name for name in names):
        if path.exists() and path.stat().st_mode & 0o077:
            path.chmod(path.stat().st_mode & 0o700)
            if path.stat().st_mode & 0o077:
                raise Problem(f"This disk cannot make {path} private. Move the course to another.")


def write_private(path: Path, text: str) -> None:
    """The file is never readable by others, and never half written."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(text.encode(errors="replace"))
    draft.replace(path)


def students(course: Path) -> list[str]:
    if not (source(course) / mystery.CASES).exists():
        return []
    if not (course / STUDENTS).exists():
        raise Problem(f"{course / STUDENTS} is missing. Write it again, with one id on each line.")
    return (course / STUDENTS).read_text(encoding="utf-8").split()


def save_students(course: Path, ids: Iterable[str]) -> None:
    write_private(course / STUDENTS, "".join(f"{id_}\n" for id_ in sorted(ids, key=str.casefold)))


def _hide_ids(course: Path) -> None:
    """Version 0.3.0 filed each case under its student's id. The cases themselves do not change."""
    with np.load(source(course) / mystery.CASES) as stored:
        if mystery.SALT in stored:
            return
    ids = mystery.students(source(course))
    salt = cases.new_salt()
    coded = {mystery.code(id_, salt): mystery.read(id_, source(course)) for id_ in ids}
    save_students(course, ids)
    # The source comes last, so an interrupted run is finished by the next.
    for copy in (*course.glob(f"autograded/*/{NAME}"), released(course), source(course)):
        if (copy / mystery.CASES).exists():
            (copy / "mystery.py").unlink(missing_ok=True)
            shutil.copy(mystery.__file__, copy)
            cases.save(coded, salt, copy)
    print("The hand-out no longer shows the students' ids. Replace any copy that you have posted.")
