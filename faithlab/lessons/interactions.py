"""The page on interactions: features that repeat each other, and how credit is shared out."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from faithlab.adapters.table import TableModel
from faithlab.core.checks import real_number
from faithlab.core.erasable import Erasable
from faithlab.core.special import sigmoid
from faithlab.core.types import Bools, Floats, Ints
from faithlab.lessons.laboratory import PROBE_ROWS, TRAIN_ROWS
from faithlab.lessons.retraining import fit_exactly
from faithlab.plots.legend import legend_above
from faithlab.plots.style import INK, SMALLEST_TEXT, colour, colours, panels

MU = 1.25
Sample = tuple[Floats, Ints]


def twins(redundancy: float) -> tuple[Sample, Sample]:
    """Training and probe sets (x, y) of two signal features, whose noise has this correlation."""
    rho = real_number("redundancy", redundancy, 0, 1)
    rng = np.random.default_rng(0)

    def sample(n: int) -> Sample:
        y = rng.integers(0, 2, n)
        shared, own = rng.standard_normal((n, 1)), rng.standard_normal((n, 2))
        return MU * (2 * y[:, None] - 1) + rho**0.5 * shared + (1 - rho) ** 0.5 * own, y

    return sample(TRAIN_ROWS), sample(PROBE_ROWS)


def louder(x: Floats) -> Floats:
    """Whichever feature of each row is farther from 0, as one column: an OR for real numbers.

    >>> louder(np.array([[1.0, -2.0], [0.0, 0.5]])).ravel().tolist()
    [-2.0, 0.5]
    """
    return np.take_along_axis(x, np.abs(x).argmax(axis=1, keepdims=True), axis=1)


def twin_models(redundancy: float) -> dict[str, Erasable]:
    """Three models trained on `twins`, each erasable on its probe set.

    "retrained" is the linear model, fitted again to whichever features are kept.
    """
    (x, y), (probe, _) = twins(redundancy)
    w, b = fit_exactly(x, y)
    v, c = fit_exactly(louder(x), y)

    def retrained(rows: Ints, keep: Bools) -> Floats:
        p = np.empty(len(rows))
        for mask in np.unique(keep, axis=0):
            chosen = (keep == mask).all(axis=1)
            weights, bias = fit_exactly(x[:, mask], y)
            p[chosen] = sigmoid(probe[rows[chosen]][:, mask] @ weights + bias)
        return p

    return {
        "linear": TableModel(lambda rows: sigmoid(rows @ w + b), probe, baseline=0),
        "OR-like": TableModel(lambda rows: sigmoid(louder(rows) @ v + c), probe, baseline=0),
        "retrained": Erasable(retrained, [2] * len(probe), operator="drop and retrain"),
    }


def one_row(models: Sequence[Erasable], row: int) -> Erasable:
    """One pair of twins under several models: example i is that row as model i sees it."""

    def predict(examples: Ints, keep: Bools) -> Floats:
        pairs = zip(examples, keep, strict=True)
        return np.vstack([models[i].probabilities([row], [mask]) for i, mask in pairs])

    names = [["first twin", "second twin"]] * len(models)
    return Erasable(predict, [2] * len(models), parts=names)


def restoring_orders(model: Erasable, names: Sequence[str]) -> Any:
    """What each of three parts adds in every order of restoring them, above the mean of each."""
    empty = model([0], [[False] * 3])[0]
    gains, orders = [], list(permutations(range(3)))
    for order in orders:
        steps = model([0] * 3, [np.isin(range(3), order[:count]) for count in (1, 2, 3)])
        gains.append(np.diff(steps, prepend=empty)[np.argsort(order)])
    labels = [", ".join(names[t].split()[0] for t in order) for order in orders]

    ax = panels(height=4.0)
    shades = "#56B4E9", "#CCBBEE", "#F0C040"
    heights = [*range(len(orders)), len(orders) + 0.5]
    rows = zip(heights, [*orders, orders[0]], [*gains, np.mean(gains, axis=0)], strict=True)
    for y, order, gain in rows:
        left = empty
        for t in order:
            if gain[t]:
                bar = ax.barh(y, gain[t], left=left, color=shades[t], ec=INK, label=names[t])
                ax.bar_label(bar, [f"{gain[t]:.2f}"], label_type="center", size=SMALLEST_TEXT)
            left += gain[t]
    ax.set_yticks(heights, [*labels, "mean: Shapley"])
    ax.get_yticklabels()[-1].set_fontweight("bold")
    ax.set(xlabel="confidence", ylabel="order of switching on")
    ax.invert_yaxis()
    legend_above(ax)
    return ax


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
