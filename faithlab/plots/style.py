"""One colour for each method on every page, from Okabe and Ito's and Paul Tol's palettes."""

from collections.abc import Iterable
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np

INK, MUTED = "#222222", "#767676"
#: For things that are not methods: the two classes, and something to look at.
PROFESSOR, STUDENT, ACCENT = "#332288", "#44AA99", "#CC3311"

#: A figure's width in inches and its text in points, which together give 9 px on a phone.
WIDEST, SMALLEST_TEXT = 5.9, 11

_METHODS = {
    "occlusion": "#0072B2",
    "leave one out": "#0072B2",
    "patching": "#0072B2",
    "absolute occlusion": "#AA4499",
    "attention": "#D55E00",
    "random": "#999999",
    "floor": MUTED,
    "ceiling": INK,
    "shap": "#009E73",
    "shapley": "#009E73",
    "lime": "#CC79A7",
    "surrogate": "#CC79A7",
    "rollout": "#E69F00",
    "saliency": "#56B4E9",
    "input × gradient": "#882255",
    "integrated gradients": "#332288",
    "guided backprop": "#999933",
    "activation": "#117733",
    "global": "#997700",
}
_OTHERS = ("#332288", "#999933", "#882255", "#44AA99", "#E69F00", "#56B4E9", "#AA4499", "#117733")


def colour(name: str) -> str:
    """The colour of the method that `name` starts with, or else contains; grey if there is none."""
    return _known(name) or MUTED


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name: its method's, or else the next one that is free."""
    known = {name: _known(name) for name in names}
    spare = cycle([c for c in _OTHERS if c not in known.values()] or _OTHERS)
    chosen: dict[str, str] = {}
    for name, own in known.items():
        chosen[name] = own if own and own not in chosen.values() else next(spare)
    return chosen


def _known(name: str) -> str | None:
    text = name.lower().replace("_", " ").replace("-", " ").replace(" x ", " × ")
    if "rollout" in text:
        return _METHODS["rollout"]
    found = sorted((text.index(method), method) for method in _METHODS if method in text)
    return _METHODS[found[0][1]] if found else None


def literal(text: object) -> str:
    """Text that matplotlib shows as it is, instead of reading dollars as mathematics."""
    return str(text).replace("$", r"\$")


def wrapped(text: object, width: int) -> str:
    """`literal` text in lines of at most `width` characters."""
    return literal(fill(str(text), width))


def panels(columns: int = 1, rows: int = 1, *, height: float = 3.0, **options: Any) -> Any:
    """Axes on a new figure that is narrow enough to read on a phone and opaque in a dark theme."""
    import matplotlib.pyplot as plt

    from faithlab.plots.figure import Figure

    _, axes = plt.subplots(
        rows,
        columns,
        figsize=(5.6 if columns == 1 else WIDEST, height),
        dpi=110,
        layout="constrained",
        facecolor="white",
        FigureClass=Figure,
        **options,
    )
    for ax in np.ravel(axes):
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=SMALLEST_TEXT)
        for text in (ax.xaxis.label, ax.yaxis.label):
            text.set_fontsize(SMALLEST_TEXT)
    return axes
