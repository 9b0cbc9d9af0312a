"""The figures of the page on circuits."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from faithlab.lessons.circuits import recorded
from faithlab.plots.style import INK, SMALLEST_TEXT, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def head_map(effects: Sequence[float], outlined: Collection[str]) -> Axes:
    """GPT-2's heads as a grid, coloured by their effects, with a frame around some."""
    from matplotlib.patches import Rectangle

    # The scale runs past the largest effect, since a frame would not show on its darkest colours.
    axis, reach = panels(height=4.4), 1.4 * float(np.abs(effects).max())
    grid = np.reshape(effects, (recorded.SIDE, recorded.SIDE))
    image = axis.imshow(grid, cmap="RdBu", vmin=-reach, vmax=reach)
    for layer, head in np.argwhere(recorded.mask(outlined).reshape(grid.shape)):
        corner = (head - 0.43, layer - 0.43)
        axis.add_patch(Rectangle(corner, 0.86, 0.86, fill=False, ec=INK, lw=1.5))
    ticks = range(recorded.SIDE)
    axis.set(xlabel="head", ylabel="layer", xticks=ticks, yticks=ticks)
    bar = axis.figure.colorbar(image, ax=axis)
    bar.set_label("logit difference lost", fontsize=SMALLEST_TEXT)
    bar.ax.tick_params(labelsize=SMALLEST_TEXT)
    return axis
