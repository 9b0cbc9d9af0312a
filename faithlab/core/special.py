"""Functions that scipy has too. They are here so that an audit runs where only numpy does."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike

from faithlab.core.types import Floats

_NODES, _WEIGHTS = leggauss(48)


def sigmoid(z: ArrayLike) -> Floats:
    """1 / (1 + exp(-z)), which turns a logit into a probability."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(z)))


def logit(p: ArrayLike) -> Floats:
    """The sigmoid's inverse, which is infinite at 0 and at 1."""
    with np.errstate(divide="ignore"):
        return np.log(np.divide(p, np.subtract(1, p)))


def softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Shares in proportion to exp(score), which add up to 1 along an axis."""
    raised = np.exp(np.subtract(scores, np.max(scores, axis=axis, keepdims=True)))
    return raised / raised.sum(axis=axis, keepdims=True)


@lru_cache(maxsize=1024)
def student_cutoff(freedom: int, tail: float = 0.025) -> float:
    """The value that Student's t exceeds with probability `tail`, which lies in [1e-9, 0.5).

    With t = sqrt(freedom) * tan(angle), the angle's density is in proportion to
    cos(angle) ** (freedom - 1). That is smooth, so Gauss's rule integrates it.

    >>> round(student_cutoff(9), 3)
    2.262
    """
    # The density beyond this angle is below 1e-21 of its peak.
    end = min(np.pi / 2, 10 / freedom**0.5)

    def area_beyond(start: float) -> float:
        angles = start + (end - start) * (_NODES + 1) / 2
        # Written so, the power keeps its precision when there are millions of examples.
        heights = np.exp((1 - freedom) / 2 * np.log1p(np.tan(angles) ** 2))
        return float((end - start) / 2 * heights @ _WEIGHTS)

    wanted, low, high = 2 * tail * area_beyond(0), 0.0, end
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if area_beyond(middle) > wanted else (low, middle)
    return float(freedom**0.5 * np.tan(middle))
