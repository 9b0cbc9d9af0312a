"""Says why a graded notebook lost marks."""

import re

from cells import is_students, name_of
from nbformat import NotebookNode

_PLAIN = {
    "NotImplementedError": "not attempted",
    "CellTimeoutError": "timed out",
    "KeyboardInterrupt": "timed out",
}


def lost_marks(notebook: NotebookNode) -> dict[str | None, str]:
    """The reason for each test that failed: the error that began it, and not a later symptom."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    reasons = {}
    for at, test in enumerate(code):
        if not _is_test(test):
            continue
        if _error(test):
            cause = _cause(test, code[:at])
            text = _describe(_error(cause))
            plain = cause is test or text == "not attempted"
            reasons[name_of(test)] = text if plain else f"{text} (in {_called(cause)})"
        elif any(output.get("name") == "stderr" for output in test.outputs):
            reasons[name_of(test)] = "printed a warning, which nbgrader counts as a failure"
    return reasons


def remarks(notebook: NotebookNode) -> list[str]:
    """What loading the case printed, and each of the student's cells that had to be stopped."""
    found = []
    for cell in notebook.cells:
        if name_of(cell) == "load":
            found += [_line(output.text, 300) for output in cell.outputs if "text" in output]
        if is_students(cell) and _error(cell).get("ename") in (
            "CellTimeoutError",
            "DeadKernelError",
        ):
            found.append(f"Stopped in {_called(cell)}: {_describe(_error(cell))}.")
    return found


def _cause(cell: NotebookNode, before: list[NotebookNode]) -> NotebookNode:
    error = _error(cell)
    suspects = [c for c in before if is_students(c) or name_of(c) == "load"]
    if missing := error["ename"] == "NameError" and re.search(r"'(\w+)'", error["evalue"]):
        suspects = [c for c in suspects if re.search(rf"\b{missing[1]}\b", c.source)]
    elif _is_test(cell):
        suspects = [c for c in suspects if name_of(c)][-1:]  # the answer that it tests
    elif error["ename"] == "KeyError":  # An earlier cell may have left a dictionary unfilled.
        indexed = set(re.findall(r"\w+\[", cell.source))
        suspects = [c for c in suspects if indexed & set(re.findall(r"\w+\[", c.source))]
    elif "'NoneType' object is not callable" in error["evalue"]:
        # A hidden test leaves None in place of a function that was never defined.
        suspects = [c for c in suspects if "def " in c.source]
    else:
        return cell
    for at, earlier in enumerate(before):
        if _error(earlier) and any(earlier is suspect for suspect in suspects):
            return _cause(earlier, before[:at])
    return cell


def _is_test(cell: NotebookNode) -> bool:
    return cell.metadata.get("nbgrader", {}).get("grade", False)


def _error(cell: NotebookNode) -> dict:
    return next((out for out in cell.get("outputs", []) if out.output_type == "error"), {})


def _called(cell: NotebookNode) -> str:
    return f"the cell {name_of(cell)}" if name_of(cell) else "a cell that the student added"


def _describe(error: dict) -> str:
    bare = error["ename"] in ("AssertionError", "NotebookStopped", "DeadKernelError")
    parts = [error["evalue"]] if bare and error["evalue"] else [error["ename"], error["evalue"]]
    return _PLAIN.get(error["ename"]) or _line(": ".join(filter(None, parts)), 120)


def _line(text: str, length: int) -> str:
    """A student's text, without the codes that could rewrite the teacher's terminal."""
    return "".join(c for c in " ".join(text.split()) if c.isprintable())[:length]
