"""Run a page's cells. This is the Python that the browser's worker starts.

A cell's result depends only on the code that the page now shows. Each run starts from no names,
and gets them from the cells that it needs. Such a cell runs again only if it, or one that it
needs, has changed.
"""

import ast
import base64
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from itertools import count
from types import ModuleType
from typing import Any

from cell_needs import Names, names, needs

#: A run shows this many characters of text, so that an endless loop cannot flood the page.
MOST_TEXT = 20_000
_ELSEWHERE = (
    "This page has Python's standard library, numpy and faithlab. Other packages need Jupyter."
)

#: Takes the cell's position, a kind, and its text. The kinds are "start", "text", "html",
#: "image" and "error".
Emit = Callable[[int, str, str], object]


@dataclass(frozen=True)
class _Run:
    serial: int
    #: The cell's source, and the serial numbers of the runs that it relied on.
    inputs: tuple[str, list[int]]
    values: dict[str, Any]


class _Stream(io.TextIOBase):
    def __init__(self, show: Callable[[str], object]) -> None:
        self._show, self._room = show, MOST_TEXT

    def write(self, text: str) -> int:
        if self._room >= 0 and text:
            cut = f"\n[Only the first {MOST_TEXT:,} characters are shown.]\n"
            self._show(text[: self._room] + cut * (len(text) > self._room))
            self._room -= len(text)
        return len(text)


class Kernel:
    def __init__(self, book: Sequence[str], emit: Emit) -> None:
        self._book, self._emit = list(book), emit
        self._runs: dict[int, _Run] = {}
        self._serials = count()
        self._namespace: dict[str, Any] = {}
        self._edited: set[int] = set()

    def run(self, sources: Sequence[str], last: int) -> None:
        """Run cell `last` after those that it needs, and stop at the first error."""
        sources = list(sources)
        edited = {i for i, source in enumerate(sources) if source != self._book[i]}
        if self._edited - edited:  # Nothing that an edit did may outlast its reset.
            self._runs.clear()
        self._edited = edited
        cells = [self._names(i, source) for i, source in enumerate(sources[: last + 1])]
        self._namespace.clear()
        self._namespace["__name__"] = "__main__"
        self._runs.pop(last, None)
        serials: dict[int, int] = {}
        for i in [*needs(cells, last), last]:
            inputs = sources[i], [serials.get(each, -1) for each in needs(cells, i)]
            run = self._runs.get(i)
            if run is None or run.inputs != inputs:
                self._runs.pop(i, None)
                if not self._execute(i, sources[i], cells[i].alters):
                    return
                bound = cells[i].binds & self._namespace.keys()
                values = {name: self._namespace[name] for name in bound}
                run = self._runs[i] = _Run(next(self._serials), inputs, values)
            self._namespace.update(run.values)
            serials[i] = run.serial

    def _names(self, i: int, source: str) -> Names:
        """A cell that cannot be read stands for the book's, so its error stops what needs it."""
        try:
            return names(source)
        except SyntaxError:
            return names(self._book[i])

    def _execute(self, i: int, source: str, alters: set[str]) -> bool:
        self._emit(i, "start", "")
        name = f"cell {i + 1}"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        stream: Any = _Stream(lambda text: self._emit(i, "text", text))
        altered = [self._namespace[each] for each in alters & self._namespace.keys()]
        try:
            with redirect_stdout(stream), redirect_stderr(stream), warnings.catch_warnings():
                if (value := _evaluate(source, name, self._namespace)) is not None:
                    self._show(i, value, stream)
                for picture in _figures():
                    self._emit(i, "image", picture)
        except BaseException as error:
            self._emit(i, "error", _explain(error, name))
            return False
        finally:
            self._forget(altered)
        return True

    def _forget(self, altered: list[Any]) -> None:
        """A value that was changed in place must be made afresh for the next run."""
        gone = {id(value) for value in altered if not isinstance(value, ModuleType)}
        for i, run in list(self._runs.items()):
            if gone & set(map(id, run.values.values())):
                del self._runs[i]

    def _show(self, i: int, value: Any, stream: io.TextIOBase) -> None:
        if hasattr(type(value), "_repr_html_"):
            self._emit(i, "html", value._repr_html_())
        else:
            stream.write(f"{value!r}\n")


def _evaluate(source: str, name: str, namespace: dict[str, Any]) -> Any:
    """The value of the last line, if that is an expression. A final semicolon hides it."""
    tree = ast.parse(source, name)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or source.rstrip().endswith(";"):
        return exec(compile(tree, name, "exec"), namespace)
    tree.body.pop()
    exec(compile(tree, name, "exec"), namespace)
    return eval(compile(ast.Expression(last.value), name, "eval"), namespace)


def _figures() -> list[str]:
    """Each figure that has been drawn, as a PNG in base64."""
    pictures = []
    if plt := sys.modules.get("matplotlib.pyplot"):
        for number in plt.get_fignums():
            plt.figure(number).savefig(file := io.BytesIO(), format="png")
            pictures.append(base64.b64encode(file.getvalue()).decode())
        plt.close("all")
    return pictures


def _explain(error: BaseException, name: str) -> str:
    """The error, and the reader's own lines that led to it."""

    def place(file: str | None, line: object) -> str:
        return f"Line {line} of {'this' if file == name else 'an earlier'} cell"

    frames = traceback.extract_tb(error.__traceback__)
    lines = [
        f"{place(frame.filename, frame.lineno)}: {frame.line}\n"
        for frame in frames
        if frame.filename.startswith("cell ")
    ][-5:]
    message = traceback.TracebackException.from_exception(error).format_exception_only()
    if isinstance(error, SyntaxError) and error.filename == name:
        next(message)  # It names a file.
        lines.append(f"{place(name, error.lineno)}:\n")
    advice = _ELSEWHERE * isinstance(error, ModuleNotFoundError)
    return "".join([*lines, *message, advice]).rstrip()
