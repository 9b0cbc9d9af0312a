"""Several meanings of "erase", for the laboratory's model and for a small table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from numpy.polynomial.hermite_e import hermegauss

from faithlab.auditing.report import Report
from faithlab.core.display import Table
from faithlab.core.erasable import Erasable
from faithlab.core.special import sigmoid
from faithlab.core.types import Bools, Floats, Ints
from faithlab.lessons.display import Bar
from faithlab.lessons.laboratory import FEATURES, SIGNAL, LabRun, T
from faithlab.measure.occlusion import occlusion
from faithlab.plots.legend import legend_above
from faithlab.plots.style import ACCENT, INK, PROFESSOR, STUDENT, colour, panels

OPERATORS = (
    "mean substitution",
    "marginal resampling",
    "conditional resampling",
    "removal from the softmax",
)
# Gauss-Hermite quadrature: a weighted sum over these nodes is a mean over a standard normal.
_NODES, _WEIGHTS = hermegauss(32)


def erasable(run: LabRun, operator: str) -> Erasable:
    """The run's model on its probe set, erased by one of `OPERATORS`."""
    if operator not in OPERATORS:
        raise ValueError(f"operator must be one of {OPERATORS}; got {operator!r}")
    ways = (
        partial(_substituted, run),
        partial(_resampled, run, conditional=False),
        partial(_resampled, run, conditional=True),
        partial(_removed, run),
    )
    rows = len(run.probe.y)
    return Erasable(
        ways[OPERATORS.index(operator)], [T] * rows, operator=operator, parts=[FEATURES] * rows
    )


def _substituted(run: LabRun, rows: Ints, keep: Bools) -> Floats:
    return run.predict(run.probe.x[rows] * keep, run.probe.alpha[rows])


def _removed(run: LabRun, rows: Ints, keep: Bools) -> Floats:
    """The kept parts share all the attention. With none kept, the logit is the bias."""
    alpha = run.probe.alpha[rows] * keep
    total = alpha.sum(axis=1, keepdims=True)
    return run.predict(run.probe.x[rows], alpha / np.where(total > 0, total, 1))


def _resampled(run: LabRun, rows: Ints, keep: Bools, *, conditional: bool) -> Floats:
    """The mean probability over refills from the generator, integrated rather than sampled.

    Given the donor's class, the erased parts add one normal variable to the logit.
    """
    x, effective = run.probe.x[rows] * keep, run.probe.alpha[rows] * run.weights
    kept_logit = (effective * x).sum(axis=1) + run.bias
    erased = effective * ~keep
    shift = run.mu * erased[:, SIGNAL].sum(axis=1)
    noise = np.linalg.norm(erased, axis=1)[:, None] * _NODES
    if_professor, if_student = (
        sigmoid((kept_logit + sign * shift)[:, None] + noise) @ _WEIGHTS / _WEIGHTS.sum()
        for sign in (1, -1)
    )
    professor = sigmoid(2 * run.mu * x[:, SIGNAL].sum(axis=1)) if conditional else 0.5
    return professor * if_professor + (1 - professor) * if_student


def three_operators(predict: Callable[[Floats], Floats], data: Floats) -> dict[str, Erasable]:
    """A model of a table under each operator. The table is so small that every row is a donor."""

    def mean(rows: Ints, keep: Bools) -> Floats:
        return predict(np.where(keep, data[rows], data.mean(axis=0)))

    def marginal(rows: Ints, keep: Bools) -> Floats:
        return np.mean([predict(np.where(keep, data[rows], donor)) for donor in data], axis=0)

    def conditional(rows: Ints, keep: Bools) -> Floats:
        matches = (np.isclose(data[rows, None], data) | ~keep[:, None]).all(axis=2)
        return matches @ predict(data) / matches.sum(axis=1)

    ways = {"mean": mean, "marginal": marginal, "conditional": conditional}
    sizes = [data.shape[1]] * len(data)
    return {name: Erasable(way, sizes, operator=name) for name, way in ways.items()}


def importance_bars(models: Mapping[str, Erasable]) -> Table:
    """The mean occlusion importance of two features, one row for each operator."""
    rows = [
        [name, *(Bar(value, colour("occlusion"), 0.7) for value in occlusion(model).mean(axis=0))]
        for name, model in models.items()
    ]
    return Table(["operator", "importance of x₁", "importance of x₂"], rows)


def by_operator(reports: Mapping[str, Report]) -> Any:
    """Each explanation's comprehensiveness and the floor, one row for each operator."""
    ax = panels(height=3.2)
    for row, report in enumerate(reports.values()):
        floor = report.floor.comprehensiveness.mean
        ax.plot([floor] * 2, [row - 0.35, row + 0.35], "--", color=colour("floor"), label="floor")
        for (name, result), marker in zip(report.items(), "osD^", strict=False):
            e = result.comprehensiveness
            ax.errorbar(
                e.mean, row, xerr=e.high - e.mean, fmt=marker, color=colour(name), label=name
            )
    ax.set_yticks(range(len(reports)), [name.replace(" ", "\n", 1) for name in reports])
    ax.set(xlabel="comprehensiveness", xlim=(0, None), ylim=(len(reports) - 0.5, -0.5))
    legend_above(ax)
    return ax


def erased_points(
    predict: Callable[[Floats], Floats], data: Floats, erased: Mapping[str, Floats]
) -> Any:
    """Two-feature data over a model's probability: alone, then with three sets of erased points."""
    axes = panels(2, 2, height=6.0, sharex=True, sharey=True)
    grid = np.stack(np.meshgrid(*[np.linspace(-1.15, 1.15, 120)] * 2), axis=-1)
    p = predict(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    shades = LinearSegmentedColormap.from_list("classes", [STUDENT, "white", PROFESSOR])
    views = {"the data": data[:0], **erased}
    for ax, (title, points) in zip(axes.flat, views.items(), strict=True):
        image = ax.contourf(
            grid[..., 0], grid[..., 1], p, levels=np.linspace(0, 1, 12), cmap=shades, alpha=0.55
        )
        ax.plot(*data.T, ".", color=INK, ms=4, label="data")
        ax.plot(*points.T, "x", color=ACCENT, ms=6, mew=1.5, label="after erasing x₂")
        ax.set(title=title, aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
        ax.set(xlabel="$x_1$", ylabel="$x_2$")
        ax.label_outer()
    bar = axes[0, 0].figure.colorbar(image, ax=axes, shrink=0.6, ticks=[0, 0.5, 1])
    bar.ax.tick_params(labelsize=11)
    bar.set_label("p(day)", fontsize=11)
    legend_above(axes[0, 0])
    return axes
