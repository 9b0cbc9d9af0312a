"""The words page: how attention, integrated gradients, LIME and AOPC get their numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from faithlab.core.types import Bools, Floats
from faithlab.plots.legend import legend_above
from faithlab.plots.style import ACCENT, INK, SMALLEST_TEXT, colour, literal, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def attention_heads(tokens: Sequence[str], heads: Sequence[Sequence[float]]) -> Axes:
    """A column of shaded weights for each head, and beside them each token's mean weight."""
    from matplotlib.colors import LinearSegmentedColormap

    weights = np.transpose(heads)
    grid, bars = panels(2, height=3.4, sharey=True, width_ratios=[5, 2])
    shades = LinearSegmentedColormap.from_list("attention", ["white", colour("attention")])
    grid.imshow(weights, cmap=shades, vmin=0, aspect="auto")
    grid.set_xticks(range(len(heads)), [str(head + 1) for head in range(len(heads))])
    grid.set_yticks(range(len(tokens)), [literal(token) for token in tokens])
    grid.set_xlabel("head")
    means = weights.mean(axis=1)
    drawn = bars.barh(range(len(tokens)), means, color=colour("attention"))
    bars.bar_label(drawn, fmt="%.2f", padding=3, fontsize=SMALLEST_TEXT)
    bars.set(xlabel="mean of heads", xticks=[], xlim=(0, 1.6 * means.max()))
    return grid


def sampled_slopes(path: Sequence[float], steps: int) -> tuple[Floats, Floats, Floats]:
    """Where integrated gradients looks along a path, the slope there, and that slope's weight.

    `path` holds the logit at evenly spaced points. The places are Gauss-Legendre points.
    """
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    shares, places = np.linspace(0, 1, len(path)), (nodes + 1) / 2
    return places, np.interp(places, shares, np.gradient(path, shares)), weights / 2


def integration_path(path: Sequence[float], steps: int) -> Axes:
    """The logit from the baseline to the input, and below it the slopes that `steps` steps see."""
    top, bottom = panels(rows=2, height=4.2, sharex=True)
    shares, line = np.linspace(0, 1, len(path)), colour("integrated gradients")
    top.plot(shares, path, color=line)
    top.set_ylabel("logit")
    bottom.axhline(0, color=INK, lw=0.8)
    bottom.plot(shares, np.gradient(path, shares), color=line)
    places, slopes, _ = sampled_slopes(path, steps)
    bottom.plot(places, slopes, "o", color=ACCENT, ms=5, label=f"the {steps} steps")
    bottom.legend(frameon=False, fontsize=SMALLEST_TEXT)
    bottom.set(xlabel="share of the path covered", ylabel="slope")
    bottom.set_xticks([0, 0.5, 1], ["0\nmasked", "0.5", "1\nreview"])
    return bottom


def lime_lines(kept: Mapping[str, Bools], confidences: Floats) -> Sequence[Axes]:
    """For each word, the copies without it and with it, and a line between the two means."""
    axes = np.atleast_1d(panels(len(kept), height=3.0, sharey=True))
    spread = np.linspace(-0.2, 0.2, len(confidences))  # so that equal confidences stay apart
    for ax, (word, present) in zip(axes, kept.items(), strict=True):
        ax.plot(present + spread, confidences, ".", color=colour("LIME"), alpha=0.6)
        means = [confidences[~present].mean(), confidences[present].mean()]
        ax.plot([0, 1], means, "o-", color=INK)
        ax.set_xticks([0, 1], ["erased", "kept"])
        ax.set_title(f"“{literal(word)}”", fontsize=SMALLEST_TEXT)
    axes[0].set_ylabel("confidence")
    return list(axes)


def size_curves(curves: Mapping[str, Sequence[float]], sizes: Sequence[int]) -> Axes:
    """Each method's comprehensiveness from k = 1, and how often AOPC counts each of `sizes`."""
    ax = panels(height=3.3)
    for (name, curve), style in zip(curves.items(), ["o-", "s--"] * len(curves), strict=False):
        ks = range(1, len(curve) + 1)
        ax.plot(ks, curve, style, color=colour(name), label=name)
        ax.set_xticks(ks)
    for k, count in zip(*np.unique(sizes, return_counts=True), strict=True):
        ax.axvspan(k - 0.3, k + 0.3, color=INK, alpha=0.07, lw=0)
        ax.text(k, 1.1, f"× {count}", ha="center", color=INK, fontsize=SMALLEST_TEXT)
    ax.set(xlabel="words erased, k", ylabel="comprehensiveness")
    ax.set_ylim(top=1.22)
    ax.set_yticks([0, 0.5, 1])
    legend_above(ax)
    return ax
