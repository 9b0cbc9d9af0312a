"""The page "Build the instrument" shows the reference, and gives the table once it is finished."""

import ast
import inspect
import re

import pytest
import reading_time
from contents import ROOT
from lab_notebook import from_source

import faithlab
from faithlab import reference
from faithlab.lessons.exercises.steps import STEPS

SOURCE = ROOT / "notebooks/build.md"
TEXT = SOURCE.read_text(encoding="utf-8")
SOLUTIONS = dict(zip(STEPS, re.findall(r"^```python\n(.*?)^```$", TEXT, re.M | re.S), strict=True))
STUB = re.compile(
    r"(?P<function>def (?P<name>\w+)\(.*?)\n\n\n# [^\n]+\n"
    r"# (?P<step>from faithlab\.reference import (?P=name))\n"
    r"(?P<check>check_step\((?P<number>\d+), (?P=name)\))",
    re.S,
)


def page():
    """The code before the exercises."""
    for cell in from_source(SOURCE).cells:
        if cell.source.startswith("## Exercises"):
            return
        if cell.cell_type == "code":
            yield cell.source


def without_annotations(source):
    function = ast.parse(source).body[0]
    function.returns = None
    for argument in function.args.args:
        argument.annotation = None
    if ast.get_docstring(function):
        del function.body[0]
    return ast.unparse(function)


def test_each_step_has_a_stub_and_shows_the_references_own_function():
    stubs = [stub for stub in map(STUB.fullmatch, page()) if stub]
    assert [(int(stub["number"]), stub["name"]) for stub in stubs] == list(enumerate(STEPS, 1))
    for stub, (name, solution) in zip(stubs, SOLUTIONS.items(), strict=True):
        assert stub["function"].splitlines()[0] == solution.splitlines()[0]
        original = without_annotations(inspect.getsource(getattr(reference, name)))
        assert ast.unparse(ast.parse(solution)) == original


def taking_the_books_step(stub):
    return stub[0].replace(f"# {stub['step']}", stub["step"])


def pasting_the_solution(stub):
    return f"{SOLUTIONS[stub['name']]}\n{stub['check']}"


@pytest.mark.parametrize(
    ("finish", "own"), [(taking_the_books_step, 0), (pasting_the_solution, 12)]
)
def test_the_finished_page_reproduces_the_table(finish, own, capsys):
    scope = {}
    for source in page():
        exec(STUB.sub(finish, source), scope)
    printed = capsys.readouterr().out
    assert printed.count("Correct.") == len(STEPS) and "yet" not in printed
    assert printed.endswith(f"Steps that are your own: {own} of 12.\n")
    assert all(getattr(scope["mine"], name) is scope[name] for name in STEPS)
    table = str(faithlab.run_lab().report.table())
    for name in scope["names"]:
        row = next(line for line in table.splitlines() if line.startswith(name))
        entries = [scope["entry"](scope[metric][name]) for metric in ("comp", "suff")]
        assert re.findall(r"\S+ \[.*?\]", row) == entries


def test_the_page_states_the_reading_time_that_the_rule_gives():
    minutes = reading_time.minutes(reading_time.count(reading_time.read("notebooks/build")))
    assert re.findall(r"about (\d+) minutes to read", TEXT) == [str(5 * round(minutes / 5))]
