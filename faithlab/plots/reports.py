"""Plots of an audit's report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from faithlab.core.betting import ENOUGH
from faithlab.core.targets import Target
from faithlab.measure.metrics import METRICS
from faithlab.plots.legend import legend
from faithlab.plots.style import INK, colour, colours, panels, wrapped
from faithlab.results.measured import Measured
from faithlab.results.scores import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LABELS = ("comprehensiveness\n(higher is better)", "sufficiency\n(lower is better)")
_DASHES = {"floor": "--", "ceiling": ":"}
_MARKERS = "osD^vP*X"
#: Inches: the text width of common conference papers.
_COLUMN = 5.5


def scores(report: Measured, ax: Sequence[Axes] | None = None) -> Any:
    """Each explanation's two metrics with 95% intervals, against the floor and the ceiling.

    An explanation with a floor of its own gets a cross there.

    Args:
        report: The audit.
        ax: A pair of axes, for comprehensiveness and sufficiency.

    Returns:
        The pair of axes.
    """
    from matplotlib.ticker import MaxNLocator

    names = [wrapped(name, 17) for name in report]
    lines = max(name.count("\n") + 1 for name in names)
    axes = _axes(ax, height=2.0 + (0.12 + 0.18 * lines) * len(names), sharey=True)
    palette = colours(report)
    for axis, metric, label in zip(axes, METRICS, _LABELS, strict=True):
        keys = {}
        for bound in _bounds(report):
            e = getattr(bound, metric)
            style: dict[str, Any] = {"color": colour(bound.name), "ls": _DASHES[bound.name]}
            keys[bound.label] = axis.axvline(e.mean, **style)
            axis.axvspan(e.low, e.high, color=style["color"], alpha=0.12, lw=0)
        for row, (name, result) in enumerate(report.items()):
            e = getattr(result, metric)
            axis.errorbar(
                e.mean, row, xerr=e.high - e.mean, fmt="o", color=palette[name], capsize=4
            )
            if result.floor and result.floor is not report.floor:
                own = getattr(result.floor, metric).mean
                (keys["its own floor"],) = axis.plot(own, row, "x", color=colour("floor"))
        axis.set_yticks(range(len(report)), names)
        axis.set_title(label, fontsize=11)
        axis.set(xlabel=Target(report.target).wording.axis, ylim=(len(report) - 0.5, -0.5))
        axis.xaxis.set_major_locator(MaxNLocator(3))
    legend(axes[1], keys, own_figure=ax is None)
    return axes


def curves(report: Measured, ax: Sequence[Axes] | None = None) -> Any:
    """Both metrics over the rationale sizes in `report.bins`, with 95% bands.

    Args:
        report: The audit.
        ax: A pair of axes, for comprehensiveness and sufficiency.

    Returns:
        The pair of axes.
    """
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    if not report.bins:
        raise ValueError("this report has no curves; audit with bins")
    kinds = {type(size) for size in report.bins}
    if len(kinds) != 1:
        raise ValueError("a curve needs bins that are all counts or all fractions")
    axes = _axes(ax, height=3.7)
    palette = colours(report) | {name: colour(name) for name in _DASHES}
    order = np.argsort(report.bins)
    sizes = np.array(report.bins)[order]
    for axis, metric, label in zip(axes, METRICS, _LABELS, strict=True):
        keys = {}
        for i, result in enumerate(r for r in [*report.values(), *_bounds(report)] if r.curve):
            points = [getattr(result.curve[j], metric) for j in order]
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in points]).T
            (keys[result.name],) = axis.plot(
                sizes,
                mean,
                color=palette[result.name],
                ls=_DASHES.get(result.name, "-"),
                marker="" if result.name in _DASHES or len(sizes) > 40 else _marker(i),
                ms=4,
            )
            axis.fill_between(sizes, low, high, color=palette[result.name], alpha=0.12, lw=0)
        axis.set_title(label, fontsize=11)
        if kinds == {float}:
            axis.set_xlabel("share of parts cited")
            axis.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        else:
            axis.set_xlabel("parts cited, k")
            axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes[0].set_ylabel(Target(report.target).wording.axis)
    legend(axes[1], keys, own_figure=ax is None)
    return axes


def evidence(report: Measured, ax: Sequence[Axes] | None = None) -> Any:
    """How the evidence against the floor grew, example by example, in a run with `stop_early`.

    A triangle marks each verdict: it points up for "better", and down for "worse".

    Args:
        report: The audit.
        ax: A pair of axes, for comprehensiveness and sufficiency.

    Returns:
        The pair of axes.
    """
    from matplotlib.lines import Line2D
    from matplotlib.ticker import MaxNLocator, NullFormatter

    tests = {name: report.compare(name).evidence or {} for name in report}
    if not all(tests.values()):
        raise ValueError("only an audit with stop_early=True gathers its evidence step by step")
    axes, palette = _axes(ax, height=3.5, sharey=True), colours(report)
    keys, verdicts = {}, {}
    for axis, metric in zip(axes, METRICS, strict=True):
        for name, test in tests.items():
            wealth, _, needed = test[metric]
            path = np.append(1, wealth[:needed])
            (keys[name],) = axis.plot(path, color=palette[name])
            if needed:
                outcome = report.compare(name).outcome(metric)
                mark: dict[str, Any] = {"marker": "^" if outcome == "better" else "v", "ls": ""}
                axis.plot(needed, path[-1], color=palette[name], **mark)
                verdicts[f"{outcome} than floor"] = Line2D([], [], color=INK, **mark)
        keys[f"verdict at {ENOUGH}"] = axis.axhline(ENOUGH, color=colour("floor"), ls="--")
        axis.set_title(metric, fontsize=11)
        axis.set(xlabel="examples visited", yscale="log")
        axis.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axis.yaxis.set_major_formatter("{x:g}")
        axis.yaxis.set_minor_formatter(NullFormatter())
    axes[0].set_ylabel("evidence (wealth)")
    legend(axes[1], keys | verdicts, own_figure=ax is None)
    return axes


def _bounds(report: Measured) -> list[Result]:
    return [report.floor, *filter(None, [report.ceiling])]


def _marker(position: int) -> str:
    """Colours repeat after eight names, so each round shifts the markers by one."""
    rounds, place = divmod(position, len(_MARKERS))
    return _MARKERS[(rounds + place) % len(_MARKERS)]


def _axes(ax: Sequence[Axes] | None, **options: Any) -> Any:
    if ax is None:
        axes = panels(2, **options)
        axes[0].figure.set_figwidth(_COLUMN)
        return axes
    if np.shape(np.asarray(ax, dtype=object)) != (2,):
        raise ValueError("ax must be a pair of axes, one for each metric")
    return ax
