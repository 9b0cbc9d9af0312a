"""Figures for the laboratory's pages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from faithlab.core.types import Bools, Floats
from faithlab.experiments.lab import FEATURES, SIGNAL, LabRun
from faithlab.plots.style import ACCENT, INK, MUTED, PROFESSOR, STUDENT, colour, panels


def two_tests(cited: Bools, confidences: Sequence[float], ax: Axes | None = None) -> Axes:
    """An input, the input without the rationale and the rationale alone, with each confidence."""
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
        ax.text(start + 0.15, y + 0.4, f"{p:.2f}", color="white", va="center", fontsize=12)
    ax.text(start + length, 1.1, "confidence", ha="right", fontsize=12, color=MUTED)
    ax.set(xlim=(-0.1, start + length + 0.1), ylim=(-4.6, 1.8), aspect="equal")
    ax.axis("off")
    return ax


def signal_and_noise(run: LabRun, ax: Sequence[Axes] | None = None) -> Any:
    """The probe set in the plane of the two signal features, and of two others."""
    axes = panels(2, height=3.4, sharex=True, sharey=True) if ax is None else ax
    noise = [FEATURES.index("cites_in"), FEATURES.index("cites_out")]
    for axis, (a, b) in zip(axes, (SIGNAL, noise), strict=True):
        for y, name, shade, marker in (
            (1, "professor", PROFESSOR, "o"),
            (0, "student", STUDENT, "^"),
        ):
            x = run.probe.x[run.probe.y == y]
            axis.scatter(x[:, a], x[:, b], s=9, c=shade, marker=marker, alpha=0.7, lw=0, label=name)
        axis.set(xlabel=FEATURES[a], ylabel=FEATURES[b])
    axes[1].legend(frameon=False, loc="upper center", ncols=2, markerscale=2, columnspacing=0.5)
    return axes


def attention_and_importance(run: LabRun, ax: Sequence[Axes] | None = None) -> Any:
    """Each feature's mean attention weight beside its mean occlusion importance."""
    axes = panels(2, height=3.2, sharey=True) if ax is None else ax
    shown = [("attention", run.probe.alpha, "weight"), ("occlusion", run.importance, "importance")]
    for axis, (name, values, unit) in zip(axes, shown, strict=True):
        axis.barh(FEATURES, values.mean(axis=0), color=colour(name))
        axis.set(xlabel=f"{name} {unit}", ylim=(len(FEATURES) - 0.5, -0.5))
    return axes


def random_draws(means: Floats, floor: float, one_draw: float, ax: Axes | None = None) -> Axes:
    """The spread of a random rationale's mean score, around the exact floor."""
    ax = ax or panels(height=2.8)
    ax.hist(means, bins=30, color="#cccccc")
    ax.axvline(floor, color=colour("floor"), ls="--", label="exact floor")
    ax.axvline(one_draw, color=ACCENT, label="the table's draw")
    ax.set(xlabel="comprehensiveness of a random rationale", ylabel="draws")
    ax.legend(frameon=False)
    return ax
