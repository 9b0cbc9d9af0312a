"""The table's random row: how single random draws scatter around the floor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from faithlab.core.types import Floats
from faithlab.plots.style import ACCENT, colour, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def random_draws(means: Floats, floor: float, one_draw: float, ax: Axes | None = None) -> Axes:
    """The spread of a random rationale's mean score, around the exact floor."""
    ax = ax or panels(height=2.8)
    ax.hist(means, bins=30, color="#cccccc")
    ax.axvline(floor, color=colour("floor"), ls="--", label="exact floor")
    ax.axvline(one_draw, color=ACCENT, label="the table's draw")
    ax.set(xlabel="comprehensiveness of a random rationale", ylabel="draws")
    ax.locator_params(axis="x", nbins=5)
    ax.legend(frameon=False, fontsize=11)
    return ax
