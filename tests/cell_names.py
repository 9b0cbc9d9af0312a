"""Whether a page's cells can be run again, in any order."""

import ast

import cell_needs


def names(source):
    """Imports are left out of what a cell binds: importing a name twice changes nothing."""
    found = cell_needs.names(source)
    aliases = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.alias)]
    imported = {(alias.asname or alias.name).split(".")[0] for alias in aliases}
    return found._replace(reads=found.reads | found.looks_up, binds=found.binds - imported)


def clashes(cells):
    """Why the order in which a reader reruns, skips or opens these cells would matter."""
    problems, owner, needed = [], {}, set()
    for cell in cells:
        found, tags = names(cell.source), cell.metadata.get("tags", [])
        solution = "solution" in tags
        for name in sorted(found.reads & owner.keys() - found.binds):
            if owner[name] != "page" and owner[name] not in tags and "check" not in tags:
                problems.append(f"{name} comes from a {owner[name]} cell")
        needed |= found.reads & owner.keys()
        for name in sorted(found.binds & owner.keys()):
            if name in needed:
                problems.append(f"{name} is used, then overwritten")
            elif solution and owner[name] == "page":
                problems.append(f"{name} is overwritten by a solution")
        role = "solution" if solution else "check" if "check" in tags else "page"
        owner |= dict.fromkeys(found.binds, role)
        needed |= found.reads & found.binds
    return problems
