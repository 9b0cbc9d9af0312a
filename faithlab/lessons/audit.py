"""For the page "Audit your own model": a reader's rows as numbers, and the figures."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from faithlab.auditing.report import Report
from faithlab.core.types import Floats
from faithlab.plots.legend import legend_above
from faithlab.plots.style import ACCENT, INK, MUTED, SMALLEST_TEXT, colour, panels, wrapped

_NAMED_STEPS = 5
#: A column of numbers with at most this many values is taken for a category.
_FEW = 10


class Numbered:
    """A scikit-learn classifier and its rows, as the arrays of floats that SHAP and LIME need.

    A column of categories or whole numbers is replaced by each value's position among the
    column's sorted values. `predict` turns positions back into values, so the model never meets
    half a category, or one that the data do not hold.

    Attributes:
        train: The training rows.
        test: The held-out rows.
        names: The name of each column.
        categories: The positions of the columns that hold categories.
        typical: Each column's training mean. For whole numbers it is the nearest value that
            occurs, and for a category the commonest.
    """

    def __init__(self, model: Any, train: Any, test: Any) -> None:
        import pandas as pd

        _require_probabilities(model)
        if np.asarray(train).ndim != 2:
            raise ValueError(
                "X_train must be a DataFrame or a dense array, with a column for each feature. "
                "For texts use faithlab.audit_text, and for sparse rows faithlab.audit."
            )
        rows = pd.concat([pd.DataFrame(train), pd.DataFrame(test)], ignore_index=True)
        if gaps := [str(name) for name in rows if rows[name].isna().any()]:
            raise ValueError(
                f"LIME cannot use rows with gaps. Fill or drop those in: {', '.join(gaps)}"
            )
        self._model, self._types = model, rows.dtypes
        self._is_frame = isinstance(train, pd.DataFrame)
        self._values: dict[int, Any] = {}
        self.names = [str(name) for name in rows]
        self.categories: list[int] = []
        numbers = np.empty(rows.shape)
        for t, (_, column) in enumerate(rows.infer_objects().items()):
            is_category = column.dtype.kind not in "iuf" or column.nunique() <= _FEW
            if is_category or (column % 1 == 0).all():
                numbers[:, t], self._values[t] = pd.factorize(column, sort=True)
            else:
                numbers[:, t] = column
            if is_category:
                self.categories.append(t)
        self.train, self.test = np.split(numbers, [len(train)])
        self.typical = self.train.mean(axis=0)
        for t, values in self._values.items():
            positions = self.train[:, t].astype(int)
            if t in self.categories:
                self.typical[t] = np.bincount(positions).argmax()
            else:
                whole = np.asarray(values, float)
                self.typical[t] = np.abs(whole - whole[positions].mean()).argmin()

    def predict(self, numbers: Floats) -> Floats:
        """The model's probabilities for rows that are written like `train`."""
        import pandas as pd

        rows = pd.DataFrame(numbers)
        for t, values in self._values.items():
            rows[t] = values[np.clip(np.rint(numbers[:, t]), 0, len(values) - 1).astype(int)]
        rows.columns = self._types.index
        if self._values:
            rows = rows.astype(self._types)
        return np.asarray(self._model.predict_proba(rows if self._is_frame else rows.to_numpy()))


def _require_probabilities(model: Any) -> None:
    from sklearn.base import is_regressor

    if is_regressor(model):
        raise TypeError(
            "The cells of this page need a classifier. Audit a regressor with this line:\n"
            'faithlab.audit(model.predict, X_test, k=2, target="regression")'
        )
    if not hasattr(model, "predict_proba"):
        raise TypeError(
            "This model gives no probabilities. Put this line before the one that fits it:\n"
            "model = calibration.CalibratedClassifierCV(model, ensemble=False)"
        )


def shap_steps(start: float, credits: Floats, names: Sequence[str]) -> Any:
    """One row's credits as steps from `start`, the largest first and the small ones as one."""
    order = np.argsort(-np.abs(credits), kind="stable")
    named, rest = order[:_NAMED_STEPS], order[_NAMED_STEPS:]
    steps, labels = list(credits[named]), [wrapped(names[t], 20) for t in named]
    if len(rest):
        steps.append(credits[rest].sum())
        labels.append(f"{len(rest)} more, together")
    edges = start + np.cumsum([0, *steps])
    ax = panels(height=3.6)
    shades = [colour("SHAP") if step >= 0 else ACCENT for step in steps]
    ax.barh(range(len(steps)), steps, left=edges[:-1], height=0.6, color=shades)
    ax.vlines(edges[1:-1], np.arange(len(steps) - 1), np.arange(1, len(steps)), color=MUTED, lw=1)
    for row, step in enumerate(steps):
        end = (max(edges[row : row + 2]), row)
        style = {"va": "center", "textcoords": "offset points", "fontsize": SMALLEST_TEXT}
        ax.annotate(f"{step:+z.2f}", end, xytext=(4, 0), **style)
    ax.axvline(start, color=MUTED, ls="--", label="nothing revealed")
    ax.axvline(edges[-1], color=INK, ls=":", label="all revealed")
    ax.set_yticks(range(len(steps)), labels)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    ax.set_xlabel("probability of the predicted class")
    legend_above(ax)
    return ax


def lime_line(
    model: Callable[[Floats], Floats], at: float, copies: Floats, closeness: Floats, line: Floats
) -> Any:
    """A model of one feature, its answers on the copies, and the line (slope, intercept)."""
    ax = panels(height=3.4)
    grid = np.linspace(copies.min(), copies.max(), 200)
    ax.plot(grid, model(grid), color=MUTED, label="the model")
    dots = {"alpha": 0.5, "edgecolors": INK, "linewidths": 0.6, "zorder": 2}
    ax.scatter(copies, model(copies), 8 + 160 * closeness, colour("LIME"), label="copies", **dots)
    ax.plot(grid, np.polyval(line, grid), color=colour("LIME"), lw=2.5, label="LIME's line")
    ax.plot(at, model(np.array(at)), "*", color=INK, ms=15, label="the input explained")
    ax.set(xlabel="the feature's value", ylabel="probability", ylim=(-0.05, 1.15))
    legend_above(ax, columns=2)
    return ax


def averaged_curve(every_size: Report, name: str, sizes: Sequence[int]) -> Any:
    """Comprehensiveness in a report with `bins="all"`, and its mean over `sizes` alone."""
    curve, floor = (
        np.array([point.comprehensiveness.mean for point in result.curve])
        for result in (every_size[name], every_size.floor)
    )
    chosen = curve[np.array(sizes) - 1]
    ax = panels(height=3.6)
    ax.plot(every_size.bins, curve, color=colour(name), label=name)
    ax.plot(every_size.bins, floor, "--", color=colour("floor"), label="floor")
    ax.vlines(sizes, 0, chosen, color=colour(name), lw=1)
    ax.plot(sizes, chosen, "o", color=colour(name), ms=8, label="ERASER's sizes")
    ax.axhline(chosen.mean(), color=colour(name), ls="-.", lw=1.5, label="their mean, the AOPC")
    ax.set(xlabel="features erased, k", ylabel="comprehensiveness", xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_above(ax, columns=2)
    return ax
