"""Which earlier cells a cell needs, from the names that each one reads and changes."""

import ast
import dis
from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple


class Names(NamedTuple):
    #: Those whose value from before the cell matters.
    reads: set[str]
    #: Those that its functions look up, whenever they are called.
    looks_up: set[str]
    binds: set[str]
    #: Those whose value it may change in place, as `x[0] = 1` and `x.sort()` do.
    alters: set[str]


def names(source: str) -> Names:
    tree = ast.parse(source)
    found = Names(set(), set(), set(), set())
    for step in dis.get_instructions(compile(tree, "cell", "exec")):
        if step.opname == "LOAD_NAME" and step.argval not in found.binds:
            found.reads.add(step.argval)
        elif step.opname in ("STORE_NAME", "STORE_GLOBAL"):
            found.binds.add(step.argval)
        elif isinstance(step.argval, CodeType):
            found.reads.update(_globals(step.argval) - found.binds)
            if not step.argval.co_name.endswith(("comp>", "genexpr>")):
                found.looks_up.update(_globals(step.argval))
    found.alters.update(_altered(tree) & found.reads)
    return found


def _globals(code: CodeType) -> set[str]:
    steps = dis.get_instructions(code)
    found = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return found.union(*(_globals(c) for c in code.co_consts if isinstance(c, CodeType)))


def _altered(tree: ast.Module) -> set[str]:
    targets: list[ast.AST] = []
    for node in ast.walk(tree):
        match node:
            case ast.AugAssign(target=target):
                targets.append(target)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                targets.append(node)
            # A last line such as `report.table()` is there for its value.
            case ast.Expr(ast.Call(ast.Attribute() as method)) if node is not tree.body[-1]:
                targets.append(method)
    found = set()
    for each in targets:
        while isinstance(each, ast.Attribute | ast.Subscript):
            each = each.value
        if isinstance(each, ast.Name):
            found.add(each.id)
    return found


def needs(cells: Sequence[Names], last: int) -> list[int]:
    """The cells to run before cell `last`, in order."""
    late: set[str] = set()
    while True:
        wanted, chosen = cells[last].reads | late, []
        for i in reversed(range(last)):
            if wanted & (cells[i].binds | cells[i].alters):
                wanted = wanted - cells[i].binds | cells[i].reads
                chosen.append(i)
        # A function sees the newest value of a name, even one from a cell after its own.
        looked_up = late.union(*(cells[i].looks_up for i in chosen))
        if looked_up == late:
            return chosen[::-1]
        late = looked_up
