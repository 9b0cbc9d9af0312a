"""Figures for the page on correlated and interacting features."""

from collections.abc import Mapping, Sequence
from typing import Any

from faithlab.core.types import Floats
from faithlab.plots.legend import legend_above
from faithlab.plots.style import colour, colours, panels


def redundancy_curves(redundancies: Sequence[float], importance: Mapping[str, Floats]) -> Any:
    """Each model's importance of one twin, as the twins grow alike."""
    ax = panels(height=3.2)
    palette = colours(importance)
    for (name, values), marker in zip(importance.items(), "os^", strict=True):
        ax.plot(redundancies, values, marker=marker, color=palette[name], label=name, clip_on=False)
    ax.set(xlabel="redundancy ρ", ylabel="importance of one twin", ylim=(0, None))
    legend_above(ax)
    return ax


def two_granularities(importance: Mapping[str, Mapping[str, Floats]]) -> Any:
    """Bars of occlusion importance: a row for each network, a column for each kind of part."""
    axes = panels(2, len(importance), height=3.8, sharey=True, sharex="col", width_ratios=[1, 2])
    for row, (network, levels) in zip(axes, importance.items(), strict=True):
        for ax, (level, values), symbol in zip(row, levels.items(), "xh", strict=True):
            names = [f"${symbol}_{t + 1}$" for t in range(len(values))]
            ax.bar(names, values, color=colour("occlusion"), width=0.6)
            ax.set_title(f"{network}: {level}", fontsize=11)
        row[0].set_ylabel("importance")
    return axes
