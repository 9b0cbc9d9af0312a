"""One legend for a whole figure."""

from matplotlib.axes import Axes


def legend_above(ax: Axes, columns: int = 3) -> None:
    """Put each distinct label of `ax` once above its figure, where it hides no data."""
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    ax.figure.legend(
        entries.values(),
        entries,
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        fontsize=11,
    )
