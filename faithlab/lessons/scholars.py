"""A fictional knowledge base of five scholars, and their profiles counted from its edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from faithlab.core.display import Table
from faithlab.core.special import softmax
from faithlab.core.types import Floats
from faithlab.lessons.laboratory import FEATURES, LabRun, base_salience
from faithlab.plots.style import ACCENT, INK, MUTED, PROFESSOR, STUDENT, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROLES = {
    "alice": "Professor",
    "bob": "Professor",
    "carol": "Student",
    "dave": "Student",
    "erin": "Student",
}
EDGES = {
    "advises": [("alice", "bob"), ("bob", "carol"), ("bob", "dave"), ("carol", "erin")],
    "authored": [("alice", "p1"), ("bob", "p1"), ("carol", "p2"), ("dave", "p3")],
    "cites": [("p2", "p1"), ("p3", "p2")],
    "affiliated": [(person, "university") for person in ROLES],
    "about": [(paper, "topic") for paper in ("p1", "p2", "p3")],
}


def counts() -> Floats:
    """Each scholar's edges of each kind. A scholar's citations are those of their papers."""
    advises = EDGES["advises"]
    edges = EDGES | {"grandAdvisor": [(x, z) for x, y in advises for via, z in advises if via == y]}

    def count(person: str, feature: str) -> int:
        relation, direction = feature.split("_")
        papers = {paper for author, paper in edges["authored"] if author == person}
        nodes = papers if relation == "cites" else {person}
        return sum(edge[direction == "in"] in nodes for edge in edges[relation])

    return np.array([[count(person, feature) for feature in FEATURES] for person in ROLES], float)


def profiles() -> Floats:
    """The counts, each column z-scored over the five. A constant column becomes 0."""
    raw = counts()
    spread = raw.std(axis=0)
    return (raw - raw.mean(axis=0)) / np.where(spread > 0, spread, 1)


def attention(run: LabRun) -> Floats:
    """The run's attention weights without jitter."""
    return softmax(base_salience(run.salience, run.second_salience))


def professor_probabilities(run: LabRun) -> dict[str, float]:
    return dict(zip(ROLES, run.predict(profiles(), attention(run)).tolist(), strict=True))


def scholar_table(run: LabRun) -> Table:
    rows = [[name, ROLES[name], p] for name, p in professor_probabilities(run).items()]
    return Table(["scholar", "asserted type", "p(professor)"], rows)


_PLACES = {
    "alice": (0, 2),
    "bob": (1, 2),
    "carol": (2, 1.4),
    "dave": (3, 2),
    "erin": (2.65, 0.75),
    "p1": (0.5, 0),
    "p2": (2, 0),
    "p3": (3.4, 0),
}
_LINES = {"advises": (INK, "-"), "authored": (MUTED, ":"), "cites": (ACCENT, "--")}
_NODES = {
    "Professor": (PROFESSOR, "white", "square"),
    "Student": (STUDENT, "black", "round"),
    "paper": ("#dddddd", "black", "circle"),
}


def graph(ax: Axes | None = None) -> Axes:
    """People and papers, with the advises, authored and cites edges."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import FancyArrowPatch

    ax = ax or panels(height=3.6)
    for name, (x, y) in _PLACES.items():
        fill, ink, shape = _NODES[ROLES.get(name, "paper")]
        box = {"boxstyle": f"{shape},pad=0.3", "fc": fill, "ec": "none"}
        ax.text(x, y, name, ha="center", va="center", color=ink, fontsize=12, bbox=box)
    for relation, (shade, dashes) in _LINES.items():
        for tail, head in EDGES[relation]:
            ends = _PLACES[tail], _PLACES[head]
            ax.add_patch(
                FancyArrowPatch(
                    *ends,
                    arrowstyle="-|>",
                    mutation_scale=15,
                    shrinkA=19,
                    shrinkB=21,
                    color=shade,
                    ls=dashes,
                    lw=1.5,
                )
            )
    keys = [Line2D([], [], color=shade, ls=dashes) for shade, dashes in _LINES.values()]
    ax.legend(keys, _LINES, frameon=False, ncols=3, loc="upper center", fontsize=11)
    ax.set(xlim=(-0.3, 3.7), ylim=(-0.3, 2.7))
    ax.axis("off")
    return ax
