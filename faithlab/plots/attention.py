"""Figures for the page on adversarial attention."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from faithlab.core.types import Floats
from faithlab.experiments.attention import FairTests, Rival
from faithlab.experiments.lab import FEATURES
from faithlab.plots.legend import legend_above
from faithlab.plots.style import ACCENT, INK, MUTED, colour, panels


def two_maps(own: Floats, counterfeit: Floats) -> Any:
    """Heat maps of a model's attention and of its counterfeit, one column an example."""
    axes = panels(2, height=3.2, sharey=True)
    for ax, title, alpha in zip(axes, ("own", "counterfeit"), (own, counterfeit), strict=True):
        image = ax.imshow(alpha.T, cmap="Oranges", vmin=0, vmax=1, aspect="auto")
        ax.set(title=title, xlabel="probe row")
        ax.locator_params(axis="x", integer=True, nbins=4)
    axes[0].set_yticks(np.arange(len(FEATURES)), FEATURES)
    axes[0].figure.colorbar(image, ticks=[0, 0.5, 1]).set_label("attention", fontsize=11)
    return axes


def rivals(tests: Mapping[str, FairTests]) -> Any:
    """For each task, how far every rival's attention and output lie from the original's."""

    def points(models: list[Rival]) -> Floats:
        return np.array([(model.attention_moved, model.output_moved) for model in models]).T

    axes = panels(2, height=3.6, sharex=True, sharey=True)
    for ax, (name, test) in zip(axes, tests.items(), strict=True):
        ax.axhline(points(test.seeds)[1].max(), color=MUTED, lw=0.8, ls="--")
        ax.plot(
            *points(test.seeds), "o", color=colour("attention"), mfc="none", label="other seeds"
        )
        ax.plot(*points([test.uniform]), "s", color=INK, label="uniform", zorder=3)
        ax.plot(*points([*test.adversaries.values()]), "^-", color=ACCENT, label="adversaries")
        ax.set(title=f"{name} signal", xlabel="attention moved", xlim=(0, 1.05), xticks=[0, 0.5, 1])
    axes[0].set(ylabel="output moved", yscale="log", ylim=(1e-3, 1))
    axes[0].yaxis.set_major_formatter("{x:g}")
    legend_above(axes[0])
    return axes
