"""The opening page: attention and the two tests as pictures, and the answer to a guess."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from faithlab.core.types import Bools, Floats
from faithlab.lessons.laboratory import FEATURES
from faithlab.plots.style import INK, MUTED, colour, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: What each of the laboratory's features counts.
MEANINGS = {
    "about_out": "links to topics",
    "advises_out": "people advised",
    "affiliated_out": "affiliations",
    "authored_out": "papers written",
    "cites_out": "citations made",
    "advises_in": "advisors",
    "cites_in": "citations received",
    "grandAdvisor_out": "advisees of advisees",
}
#: A mean drop smaller than this is not worth a number.
_NEGLIGIBLE = 0.001


def attention_flow(shares: Floats, ax: Axes | None = None) -> Axes:
    """Each feature flows into the classifier along a band as wide as its share of attention."""
    from matplotlib.patches import Rectangle

    ax = ax or panels(height=3.6)
    along = np.linspace(0, 1, 50)
    bend = (1 - np.cos(np.pi * along)) / 2
    widths, middle = 2.2 * shares, (len(shares) - 1) / 2
    arrivals = middle + np.cumsum(widths) - widths / 2 - widths.sum() / 2
    for t, name in enumerate(FEATURES):
        centre, half = t + bend * (arrivals[t] - t), widths[t] / 2
        ax.fill_between(along, centre - half, centre + half, fc=colour("attention"), ec="white")
        ax.text(-0.3, t, name, ha="right", va="center", fontsize=12)
        ax.text(-0.03, t, f"{shares[t]:.0%}", ha="right", va="center", fontsize=12)
    ax.add_patch(Rectangle((1, middle - 1.4), 0.62, 2.8, fc=INK))
    ax.text(1.31, middle, "professor\nor\nstudent?", color="w", ha="center", va="center", size=12)
    ax.text(-0.3, -1, "feature", ha="right", va="center", fontsize=12, color=MUTED)
    ax.text(-0.2, -1, "attention", va="center", fontsize=12, color=MUTED)
    ax.text(1.31, middle - 1.7, "classifier", ha="center", fontsize=12, color=MUTED)
    ax.set(xlim=(-1.3, 1.65), ylim=(len(shares) - 0.5, -1.4))
    ax.axis("off")
    return ax


def answer_to_guess(guess: str, shares: Floats, drops: Floats) -> str:
    """What erasing the guess does, given each feature's attention and its signed mean drop."""
    if guess not in FEATURES:
        return "The result appears here."
    t, best = FEATURES.index(guess), int(drops.argmax())
    if abs(drops[t]) < _NEGLIGIBLE:
        effect = "leaves the average confidence almost unchanged"
    else:
        direction = "lowers" if drops[t] > 0 else "raises"
        effect = f"{direction} the average confidence by {abs(drops[t]):.2f}"
    verdict = (
        "No other feature costs as much."
        if t == best
        else f"Erasing {FEATURES[best]} lowers it by {drops[best]:.2f}."
    )
    return f"{guess} gets {shares[t]:.0%} of the attention. Erasing it {effect}. {verdict}"


def two_tests(cited: Bools, confidences: Sequence[float], ax: Axes | None = None) -> Axes:
    """An input, the input without the rationale and the rationale alone, with each confidence."""
    from matplotlib.patches import Rectangle

    ax = ax or panels(height=3.4)
    rows = [
        ("The input, with the cited parts filled in", np.ones_like(cited)),
        ("Erase them: confidence must fall", ~cited),
        ("Keep only them: it must survive", cited),
    ]
    start, length = len(cited) + 1.3, 4.0
    for row, ((title, keep), p) in enumerate(zip(rows, confidences, strict=True)):
        y = -2.2 * row
        ax.text(0, y + 1.1, title, fontsize=12)
        for t, kept in enumerate(keep):
            fill = colour("occlusion") if cited[t] else "#dddddd"
            style: dict[str, Any] = (
                {"fc": fill, "ec": INK} if kept else {"fc": "none", "ec": MUTED, "ls": ":"}
            )
            ax.add_patch(Rectangle((t, y), 0.85, 0.85, **style))
        ax.annotate(
            "", (start - 0.2, y + 0.42), (len(cited), y + 0.42), arrowprops={"arrowstyle": "->"}
        )
        ax.add_patch(Rectangle((start, y), length, 0.85, fc="none", ec=MUTED))
        ax.add_patch(Rectangle((start, y), length * p, 0.85, fc=INK))
        ax.text(start + 0.15, y + 0.4, f"{p:.3f}", color="white", va="center", fontsize=12)
    ax.text(start + length, 1.1, "confidence", ha="right", fontsize=12, color=MUTED)
    ax.set(xlim=(-0.1, start + length + 0.1), ylim=(-4.6, 1.8), aspect="equal")
    ax.axis("off")
    return ax
