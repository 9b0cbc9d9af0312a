"""Legends that hide no data."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from faithlab.plots.style import literal


def legend(ax: Axes, keys: Mapping[str, Any], *, own_figure: bool = True, columns: int = 3) -> None:
    """Put the keys above the figure if it is ours, and otherwise inside the caller's axes."""
    entries = list(keys.values()), [literal(label) for label in keys]
    if own_figure:
        ax.figure.legend(
            *entries, loc="outside upper center", ncols=columns, frameon=False, fontsize=11
        )
    else:
        ax.legend(*entries, frameon=False)


def legend_above(ax: Axes, columns: int = 3) -> None:
    """Put each distinct label of `ax` once above its figure."""
    handles, labels = ax.get_legend_handles_labels()
    legend(ax, dict(zip(labels, handles, strict=True)), columns=columns)
