"""Checks on settings and on what a model returns."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np

from faithlab.core.types import Floats

# Wide enough for half-precision softmax and for probabilities rounded to two decimals.
_SUM_TOLERANCE = 0.02
_HINT = "pass a function that returns class probabilities, such as model.predict_proba"


class FaithlabWarning(UserWarning):
    """The numbers were computed, but something makes them harder to trust."""


def warn(notes: list[str], message: str) -> None:
    """Warn now, and keep the message for the report."""
    notes.append(message)
    warnings.warn(message, FaithlabWarning, stacklevel=3)


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int, or raise an error that names it and its range."""
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if is_whole and value >= low and (high is None or value <= high):
        return int(value)
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {span}; got {value!r}")


def real_number(name: str, value: Any, low: float, high: float) -> float:
    """Return `value` as a float, or raise an error that names it and its range."""
    if isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high:
        return float(value)
    raise ValueError(f"{name} must be a number from {low:g} to {high:g}; got {value!r}")


def as_probabilities(output: Any, rows: int) -> Floats:
    """Read a model's output as (rows, classes). One column is the probability of class 1."""
    try:
        p = np.asarray(output)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"predict's output is not an array ({error}); {_HINT}") from error
    if p.ndim not in (1, 2) or len(p) != rows or p.size == 0:
        raise ValueError(
            f"predict was given {rows} inputs and returned shape {p.shape}; "
            f"expected ({rows},) or ({rows}, classes)"
        )
    p = p.reshape(rows, -1)
    if p.dtype.kind not in "fiub" or (p.dtype.kind != "f" and p.shape[1] == 1):
        raise ValueError(
            f"predict returned class labels or other {p.dtype} values, not probabilities; {_HINT}"
        )
    p = p.astype(float)
    low, high = p.min(), p.max()
    if np.isnan(low):
        raise ValueError(f"predict returned NaN; {_HINT}, and check that it accepts erased inputs")
    if low < -1e-6 or high > 1 + 1e-6:
        raise ValueError(
            f"predict returned values from {low:.3g} to {high:.3g}, which are not probabilities; "
            f"if they are logits, apply softmax or the sigmoid first; {_HINT}"
        )
    if p.shape[1] == 1:
        return np.hstack([1 - p, p])
    totals = np.einsum("ij->i", p)
    worst = totals[np.abs(totals - 1).argmax()]
    if abs(worst - 1) > _SUM_TOLERANCE:
        raise ValueError(
            f"predict returned a row that sums to {worst:.3g}, not 1, so these are not class "
            f"probabilities; {_HINT} (for a multi-label model, return one label's column)"
        )
    return p
