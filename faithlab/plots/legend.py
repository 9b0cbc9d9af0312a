"""Legends that hide no data, however many and long their labels are."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from faithlab.plots.style import SMALLEST_TEXT, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LONGEST_LINE = 44
# The room in inches that a figure's own height already leaves for a legend.
_ALLOWANCE = 0.6


def legend(ax: Axes, keys: Mapping[str, Any], *, own_figure: bool = True, columns: int = 3) -> None:
    """Put the keys above the figure if it is ours, and otherwise beside the caller's axes."""
    if not own_figure:
        _draw(ax, keys, loc="upper left", bbox_to_anchor=(1, 1))
        return
    figure: Any = ax.figure
    for count in range(columns, 0, -1):
        drawn = _draw(figure, keys, loc="outside upper center", ncols=count, fontsize=SMALLEST_TEXT)
        width, height = drawn.get_window_extent().size / figure.dpi
        if width < figure.get_figwidth() - 0.1 or count == 1:
            break
        drawn.remove()
    figure.set_figheight(figure.get_figheight() + max(0, height - _ALLOWANCE))


def legend_above(ax: Axes, columns: int = 3) -> None:
    """Put each distinct label of `ax` once above its figure."""
    handles, labels = ax.get_legend_handles_labels()
    legend(ax, dict(zip(labels, handles, strict=True)), columns=columns)


def _draw(parent: Any, keys: Mapping[str, Any], **options: Any) -> Any:
    # Matplotlib 3.9 drops a label that starts with an underscore, so the text comes afterwards.
    drawn = parent.legend(list(keys.values()), ["key"] * len(keys), frameon=False, **options)
    for text, label in zip(drawn.get_texts(), keys, strict=True):
        text.set_text(wrapped(label, _LONGEST_LINE))
    return drawn
