"""Makes the folder that every student is given."""

import io
import logging
import os
import re
import secrets
import shutil
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import cases
import cells
import folder
import mystery
import nbformat
import roster
from folder import NAME, NOTEBOOK, Problem
from traitlets.config import Config


def release(course: Path, students: Sequence[str], seed: str | None) -> None:
    write_source(course, students, seed)
    if folder.has_own_settings(course):
        print(f"This course has its own settings. In it, run: nbgrader generate_assignment {NAME}")
        return
    _generate(course)
    print(f"Give every student the folder {folder.released(course)}")


def write_source(course: Path, students: Sequence[str], seed: str | None) -> None:
    """Writes source/faithfulness. Cases and files that are already there stay as they are."""
    source, seed_file = folder.source(course), course / folder.SEED
    known = folder.students(course)
    _check_ids(students, known)
    if seed_file.exists():
        saved = seed_file.read_text(encoding="utf-8").strip()
        if seed not in (None, saved):
            raise Problem(f"{course} was made with another seed. Omit it, or use a new folder.")
        seed = saved
    seed = seed or secrets.token_hex(16)
    source.mkdir(parents=True, exist_ok=True)
    folder.write_private(seed_file, seed + "\n")
    folder.make_private(course)
    if not students and not known:
        students = ["student"]
    salt, coded = cases.new_salt(), {}
    if (source / mystery.CASES).exists():
        salt = mystery.salt(source)
        coded = {code: mystery.read(code, source) for code in mystery.students(source)}
    for student in students:
        if (code := mystery.code(student, salt)) not in coded:
            coded[code] = cases.plant(seed, student).case
    folder.save_students(course, {*known, *students})
    cases.save(coded, salt, source)
    if not (source / NOTEBOOK).exists():
        nbformat.write(cells.source_notebook(), source / NOTEBOOK)
        shutil.copy(mystery.__file__, source)
    print(f"Cases for: {', '.join(folder.students(course))}")
    print(f"The seed is in {seed_file}. Keep a copy, and keep it from the students.")


def _check_ids(students: Sequence[str], known: Sequence[str]) -> None:
    spellings = {mystery.plain(student): student for student in known}
    for student in students:
        if not roster.ID.fullmatch(student):
            raise Problem(f"{student!r} is not an id. {roster.ID_RULE}")
        if students.count(student) > 1:
            raise Problem(f"{student!r} is listed twice.")
        if (other := spellings.setdefault(mystery.plain(student), student)) != student:
            raise Problem(f"{student!r} and {other!r} differ only in their capitals.")


def _generate(course: Path) -> None:
    """nbgrader takes out the solutions, and keeps the hidden tests in its gradebook."""
    from nbgrader import converters, coursedir

    # nbgrader runs `alembic` from the PATH, and this environment may not be active.
    programs = str(Path(sys.executable).parent)
    if programs not in os.get_exec_path():
        os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
    (course / folder.GRADEBOOK).touch(mode=0o600)
    config = Config({"CourseDirectory": {"root": str(course), "assignment_id": NAME}})
    directory = coursedir.CourseDirectory(config=config)
    converter = converters.GenerateAssignment(directory, config=config, force=True)
    # nbgrader logs why it failed, as a traceback, and raises an error that does not say.
    logged = io.StringIO()
    handler = logging.StreamHandler(logged)
    handler.setLevel(logging.ERROR)
    converter.log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="nbgrader")  # about its use of SQLAlchemy
            converter.start()
    except converters.NbGraderException as error:
        causes = re.findall(r"^[\w.]+(?:Error|Exception): .*", logged.getvalue(), re.M)
        raise Problem(f"nbgrader stopped: {causes[-1] if causes else error}") from error
    finally:
        converter.log.removeHandler(handler)
