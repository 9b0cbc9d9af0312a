"""Exact Shapley values of any erasable model, from every subset of an example's parts."""

from math import comb

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.erasable import Erasable
from faithlab.core.types import Floats
from faithlab.measure.rationales import all_subsets

#: An example of this many parts takes 65,536 evaluations, and each further part doubles that.
MOST_PARTS = 16
_MASKS_AT_ONCE = 2**18


def shapley(model: Erasable, examples: ArrayLike | None = None) -> Floats:
    """The confidence that each part adds, averaged over all orders of restoring the parts.

    Like `faithlab.occlusion`, the function itself can be passed to an audit as an explanation.

    Returns:
        One row per example, padded with NaN to the longest example.

    >>> either = Erasable(lambda examples, keep: 0.5 + 0.4 * keep.any(axis=1), sizes=[2])
    >>> shapley(either)
    array([[0.2, 0.2]])
    """
    rows = model.indices(examples)
    lengths = model.sizes[rows]
    if len(rows):
        require_few_parts(int(rows[lengths.argmax()]), int(lengths.max()))
    values = np.full((len(rows), model.width), np.nan)
    for parts in np.unique(lengths).tolist():
        subsets = np.concatenate([all_subsets(parts, size) for size in range(parts + 1)])
        size = subsets.sum(axis=1, keepdims=True)
        # A subset's confidence is added for each of its members and subtracted for each outsider.
        others = size - subsets
        ways = np.array([comb(parts - 1, count) for count in range(parts)])
        weights = np.where(subsets, 1, -1) / (parts * ways[others])
        group = np.flatnonzero(lengths == parts)
        step = _MASKS_AT_ONCE // len(subsets)
        for block in np.split(group, range(step, len(group), step)):
            masks = np.tile(subsets, (len(block), 1))
            confidence = model(np.repeat(rows[block], len(subsets)), masks)
            values[block, :parts] = confidence.reshape(len(block), -1) @ weights
    return values


def require_few_parts(example: int, parts: int) -> None:
    if parts > MOST_PARTS:
        raise ValueError(
            f"example {example} has {parts} parts, so exact Shapley values need 2**{parts} "
            f"evaluations; the limit is {MOST_PARTS} parts. Group the parts, or use a sampling "
            "explainer such as the shap package"
        )
