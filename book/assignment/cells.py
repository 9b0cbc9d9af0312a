"""Turns faithfulness.md into an nbgrader notebook, and restores a student's copy of it.

A cell of the source is marked `answer: NAME` (the student writes it), `test: NAME` (hidden, with
`points`) or `given: NAME`. Everything except the answers is locked.
"""

import re
from collections import defaultdict
from copy import deepcopy
from pathlib import Path
from textwrap import indent

import jupytext
import nbformat
from folder import Problem
from nbformat import NotebookNode

HERE = Path(__file__).parent


def source_notebook() -> NotebookNode:
    """The teacher's version, with solutions and hidden tests."""
    written = jupytext.read(HERE / "faithfulness.md")
    reference = (HERE / "reference.py").read_text(encoding="utf-8").split("\n\n", 1)[1]
    for position, cell in enumerate(written.cells):
        answer, test, points = map(cell.metadata.get, ("answer", "test", "points"))
        name = f"answer-{answer}" if answer else test or cell.metadata.get("given")
        cell.id = name or f"text-{position}"
        if test:
            # Inside a function, the test's variables cannot overwrite the student's.
            body = f"def hidden_test():\n{indent(cell.source, '    ')}\n\n\nhidden_test()"
            cell.source = (
                f"# Hidden tests of {test}: {points} marks. There is nothing to do here.\n"
                f"### BEGIN HIDDEN TESTS\n{reference}\n\n{body}\n### END HIDDEN TESTS"
            )
        nbgrader = {
            "schema_version": 3,
            "grade_id": cell.id,
            "solution": bool(answer),
            "locked": not answer,
            "grade": bool(points),
            "task": False,
        }
        cell.metadata = {"nbgrader": nbgrader | ({"points": points} if points else {})}
    metadata = {"kernelspec": written.metadata.kernelspec}
    return nbformat.v4.new_notebook(cells=written.cells, metadata=metadata)


def name_of(cell: NotebookNode) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def is_students(cell: NotebookNode) -> bool:
    """Whether it is an answer, or a cell that the student added."""
    return cell.metadata.get("nbgrader", {}).get("solution", True)


def read(path: Path) -> NotebookNode:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        for cell in notebook.cells:
            if cell.cell_type not in ("code", "markdown", "raw"):
                raise ValueError("a cell has no type")
            if not isinstance(cell.source, str) or not isinstance(name_of(cell), str | None):
                raise ValueError("a cell's source or name is not text")
    except OSError as error:
        raise Problem(f"it cannot be opened: {error.strerror}.") from error
    except Exception as error:  # nbformat raises half a dozen kinds for a malformed file.
        raise Problem("it is damaged, or is not a notebook. Ask for it again.") from error
    return notebook


def without_html(text: str) -> str:
    """Formgrader would run a script in a student's text. A space undoes a tag, and spares maths."""
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", text)


def changed(earlier: NotebookNode | None, later: NotebookNode) -> set[str]:
    """The named cells for which the student's work differs between two restored notebooks.

    A test rests on all of the code. A written answer may go on in any text cell that was added.
    """

    def work(notebook: NotebookNode, cell: NotebookNode) -> list[str]:
        own = [c for c in notebook.cells if is_students(c) and c.source.strip()]
        if cell.cell_type != "code":
            text = [c for c in own if c.cell_type != "code" and name_of(c) in (None, name_of(cell))]
            return [without_html(c.source) for c in text]
        code = [c for c in own if c.cell_type == "code"]
        return [c.source for c in code if not is_students(cell) or name_of(c) == name_of(cell)]

    named = {name: cell for cell in later.cells if (name := name_of(cell))}
    return {
        n for n, cell in named.items() if not earlier or work(earlier, cell) != work(later, cell)
    }


def restore(handed_in: NotebookNode, released: NotebookNode) -> tuple[NotebookNode, list[str]]:
    """The released notebook with the student's answers and added cells, and notes for the teacher.

    This undoes editing, deleting, moving and relabelling the cells that are not the student's.
    """
    restored = deepcopy(released)
    names = [name_of(cell) for cell in restored.cells]
    answers = {name_of(c): c for c in restored.cells if c.metadata.nbgrader.solution}
    present = {name_of(cell) for cell in handed_in.cells}
    if not present & set(answers):
        raise ValueError(
            "it has none of this assignment's answer cells. It is another notebook, or was saved "
            "by a program that drops cell metadata"
        )
    lost = [name for name in answers if name not in present]
    notes = [f"The cell {name} was deleted." for name in lost]
    # Of a duplicated answer, the last counts and the others run before it.
    last = {name_of(cell): cell for cell in handed_in.cells}
    before, place = defaultdict(list), 0
    for cell in handed_in.cells:
        name = name_of(cell)
        if name in answers and cell is last[name]:
            answers[name].source = cell.source
        elif name in answers or name not in names:
            make = getattr(nbformat.v4, f"new_{cell.cell_type}_cell")
            before[place].append(make(cell.source))
            continue
        place = names.index(name) + 1
        while place < len(names) and names[place] in lost:
            place += 1  # What was written in place of a deleted answer must run after its stub.
    if any(cell.cell_type != "code" for added in before.values() for cell in added):
        notes.append("The student added text cells, which may hold written answers.")
    ordered = [c for place, cell in enumerate(restored.cells) for c in (*before[place], cell)]
    restored.cells = ordered + before[len(names)]
    return restored, notes
