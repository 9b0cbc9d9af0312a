"""Functions that scipy has too. They are here so that an audit runs where only numpy does."""

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Floats


def sigmoid(z: ArrayLike) -> Floats:
    """1 / (1 + exp(-z)), which turns a logit into a probability."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(z)))


def softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Shares in proportion to exp(score), which add up to 1 along an axis."""
    raised = np.exp(np.subtract(scores, np.max(scores, axis=axis, keepdims=True)))
    return raised / raised.sum(axis=axis, keepdims=True)
