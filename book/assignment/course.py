"""Hands out the assignment, and grades it. docs/assignment.md describes both commands."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import folder
import handout
import roster
from folder import Problem


def _listed(path: Path | None, column: str | None) -> list[str]:
    if path is None:
        if column:
            raise Problem("COLUMN names a column of the class list. Give that too, with LIST.")
        return []
    ids, notes = roster.read(path.expanduser(), column)
    print(*notes, sep="\n")
    return ids


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    making = commands.add_parser("release", help="make the students' copy")
    making.add_argument("students", nargs="*", help="their ids (default: one, called student)")
    making.add_argument("--list", type=Path, help="a class list: CSV, or one id a line")
    making.add_argument("--column", help="the heading of the list's ids (default: look for it)")
    making.add_argument("--seed", help="any text (default: a random secret)")
    grading = commands.add_parser("grade", help="grade notebooks, and write grades.csv")
    grading.add_argument("notebooks", nargs="*", type=Path, help="notebooks, folders or zips")
    grading.add_argument("--timeout", type=int, default=30, help="seconds a cell (default: 30)")
    grading.add_argument("--replace", default="", help="the ids whose grades may be replaced")
    grading.add_argument("--no-sandbox", action="store_true", help="only inside a container")
    for command in (making, grading):
        command.add_argument("--course", type=Path, help=f"default: {folder.DEFAULT}")
    return parser


def _grade(course: Path, options: argparse.Namespace) -> None:
    import grading  # Only this command needs nbgrader from the start.

    if options.timeout < 1:
        raise Problem("The timeout must be at least 1 second.")
    if options.replace and not options.notebooks:
        raise Problem("REPLACE needs the notebooks too. Name them with NOTEBOOKS.")
    paths = [path.expanduser() for path in options.notebooks]
    grading.grade(course, paths, options.timeout, options.replace.split(), not options.no_sandbox)


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        course = folder.open_course(options.course)
        if options.command == "release":
            students = options.students + _listed(options.list, options.column)
            handout.release(course, students, options.seed and options.seed.strip())
        else:
            _grade(course, options)
    except ModuleNotFoundError as error:
        sys.exit(f"{error.name} is not installed here. Use make, as docs/assignment.md says.")
    except (Problem, roster.RosterError, OSError) as problem:
        sys.exit(str(problem))


if __name__ == "__main__":
    main()
