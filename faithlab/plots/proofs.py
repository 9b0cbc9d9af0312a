"""The figure for the page on proofs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from faithlab.core.types import Bools
from faithlab.plots.style import ACCENT, INK, panels


def membership(names: Sequence[str], families: Mapping[str, Bools]) -> Any:
    """Two families of sets, one column a set, over the parts that any of them holds."""
    used = list(dict.fromkeys(np.nonzero(np.vstack(list(families.values())))[1].tolist()))
    widths = [len(sets) + 1 for sets in families.values()]
    axes = panels(2, height=1 + 0.35 * len(used), sharey=True, width_ratios=widths)
    for ax, (title, sets), shade in zip(axes, families.items(), (INK, ACCENT), strict=True):
        for column, mask in enumerate(sets[:, used], start=1):
            rows = np.flatnonzero(mask)
            ax.plot([column] * len(rows), rows, "o-", color=shade, ms=9, lw=1)
        ax.set(title=title, xticks=range(1, len(sets) + 1), xlim=(0.4, len(sets) + 0.6))
        ax.grid(axis="y", alpha=0.4)
    axes[0].set_yticks(range(len(used)), [names[part] for part in used])
    axes[0].set_ylim(len(used) - 0.5, -0.5)
    return axes
