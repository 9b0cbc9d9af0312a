"""The five scholars' knowledge base as a graph."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from faithlab.experiments.scholars import EDGES, ROLES
from faithlab.plots.style import ACCENT, INK, MUTED, PROFESSOR, STUDENT, panels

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
