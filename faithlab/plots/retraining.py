"""Figures for the page on removing and retraining."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from faithlab.core.types import Floats, Ints
from faithlab.experiments.retraining import Accuracies
from faithlab.plots.legend import legend_above
from faithlab.plots.style import MUTED, PROFESSOR, STUDENT, colours, panels


def roar_curves(results: Mapping[str, Accuracies]) -> Any:
    """Accuracy over k without and with retraining: the mean over seeds, and their range."""
    axes = panels(2, height=3.8, sharey=True)
    palette = colours(results)
    for ax, protocol in zip(axes, ("frozen", "retrained"), strict=True):
        for (name, result), marker in zip(results.items(), "oDs^", strict=True):
            values, shade = getattr(result, protocol), palette[name]
            k = np.arange(values.shape[1])
            ax.plot(k, values.mean(axis=0), marker=marker, ms=4, color=shade, label=name)
            ax.fill_between(
                k, values.min(axis=0), values.max(axis=0), color=shade, alpha=0.15, lw=0
            )
        ax.axhline(0.5, color=MUTED, lw=0.8, zorder=0)
        ax.set(title=f"{protocol} model", xlabel="features erased, k", xticks=k[::2])
    axes[0].set_ylabel("probe accuracy")
    legend_above(axes[0], columns=2)
    return axes


def survivors(sums: Mapping[str, Floats], y: Ints) -> Any:
    """For two ways of masking, a histogram by class of the noise features' summed terms."""
    axes = panels(2, height=3.0, sharey=True)
    edge = max(np.percentile(np.abs(values), 99) for values in sums.values())
    for ax, (title, values) in zip(axes, sums.items(), strict=True):
        for label, name, shade in ((1, "professors", PROFESSOR), (0, "students", STUDENT)):
            ax.hist(values[y == label], 40, (-edge, edge), color=shade, alpha=0.65, label=name)
        ax.set(title=title, xlabel="noise's part of the logit")
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_ylabel("training rows")
    legend_above(axes[0])
    return axes
