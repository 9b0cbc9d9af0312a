"""Plot means with intervals, whether they were computed here or read from a record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from faithlab.plots.legend import legend
from faithlab.plots.style import INK, colour, literal, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# Colour names the method, so shape has to name the series.
_SERIES: list[dict[str, Any]] = [
    {"marker": "o"},
    {"marker": "s", "mfc": "white"},
    {"marker": "x"},
    {"marker": "^", "mfc": "white"},
]


def intervals(series: Mapping[str, Mapping[str, Any]], label: str, ax: Axes | None = None) -> Axes:
    """A row for each name, and in it a mark for each of up to four series.

    Args:
        series: A dict from a series' name to a dict from a row's name to anything with `.mean`,
            `.low` and `.high`. A series may leave rows out.
        label: What the horizontal axis measures.
        ax: Where to draw.
    """
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator

    if not 1 <= len(series) <= len(_SERIES):
        raise ValueError(f"there are marks for 1 to {len(_SERIES)} series; got {len(series)}")
    names = list(dict.fromkeys(name for each in series.values() for name in each))
    height = 1.2 + (0.2 + 0.07 * len(series)) * len(names)
    axis = panels(height=height) if ax is None else ax
    for place, (each, style) in enumerate(zip(series.values(), _SERIES, strict=False)):
        offset = 0.75 * ((place + 0.5) / len(series) - 0.5)
        for name, e in each.items():
            row = names.index(name) + offset
            axis.plot([e.low, e.high], [row, row], color=colour(name), lw=1.3)
            axis.plot(e.mean, row, color=colour(name), ms=5, **style)
    for row in range(0, len(names), 2):
        axis.axhspan(row - 0.5, row + 0.5, color=INK, alpha=0.05, lw=0)
    axis.axvline(0, color=INK, lw=0.8)
    axis.set_yticks(range(len(names)), [literal(name) for name in names])
    axis.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    axis.xaxis.set_major_locator(MaxNLocator(5))
    if len(series) > 1:
        marks = [Line2D([], [], color=INK, ls="", **style) for style in _SERIES[: len(series)]]
        legend(axis, dict(zip(series, marks, strict=True)), own_figure=ax is None)
    return axis


def interval_curves(
    curves: Mapping[str, Sequence[Any]], shares: Sequence[float], label: str, ax: Axes | None = None
) -> Axes:
    """A line with a band for each name, over the shares of the words that are cited."""
    from matplotlib.ticker import PercentFormatter

    axis = panels(height=3.8) if ax is None else ax
    lines: list[Line2D] = []
    for (name, points), marker in zip(curves.items(), "osD^vP*X" * len(curves), strict=False):
        style: dict[str, Any] = {"ls": "--"} if name == "floor" else {"marker": marker, "ms": 4}
        lines += axis.plot(shares, [e.mean for e in points], color=colour(name), **style)
        low, high = [e.low for e in points], [e.high for e in points]
        axis.fill_between(shares, low, high, color=colour(name), alpha=0.12, lw=0)
    axis.set(xlabel="share of words cited", ylabel=label)
    axis.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(axis, dict(zip(curves, lines, strict=True)), own_figure=ax is None)
    return axis
