"""The scholars' knowledge base as statements for the reasoner."""

from faithlab.experiments.scholars import EDGES, ROLES

FACTS = [
    *(f"{role}({person})" for person, role in ROLES.items()),
    *(f"{name}({a}, {b})" for name in ("advises", "authored", "cites") for a, b in EDGES[name]),
]
RULES = {
    "grand-advisor rule": "grandAdvisor(?x, ?z) if advises(?x, ?y) and advises(?y, ?z)",
    "advising rule": "influenced(?x, ?y) if advises(?x, ?y)",
    "citing rule": "influenced(?x, ?y) if authored(?x, ?p) and cites(?q, ?p) and authored(?y, ?q)",
}
STATEMENTS = [*FACTS, *RULES.values()]


def short(statement: str) -> str:
    """A rule's name, or the fact itself."""
    return {rule: name for name, rule in RULES.items()}.get(statement, statement)
