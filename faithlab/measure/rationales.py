"""From scores and a size to the set of parts that an explanation cites."""

from fractions import Fraction
from itertools import combinations
from math import ceil
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Bools, Floats, Ints

#: The shares of an example's length over which ERASER averages its two metrics.
ERASER_BINS = (0.01, 0.05, 0.1, 0.2, 0.5)


def rationale_sizes(k: Any, sizes: Ints, *, name: str = "k", strict: bool = False) -> Ints:
    """How many parts to cite in each example: an int counts, a float is a share rounded up.

    A count above an example's length means all of it, unless `strict` makes that an error.

    >>> rationale_sizes(0.1, np.array([3, 30, 31])).tolist()
    [1, 3, 4]
    """
    most = int(sizes.max())
    if isinstance(k, Integral):
        if not isinstance(k, bool) and int(k) >= 1 and not (strict and int(k) > most):
            return np.minimum(min(int(k), most), sizes)
    elif isinstance(k, Real) and 0 < float(k) <= 1:
        # In floating point 0.07 * 100 exceeds 7 and would round up to 8.
        share = Fraction(str(k)).limit_denominator(10**9)
        lengths, inverse = np.unique(sizes, return_inverse=True)
        return np.array([max(1, ceil(share * n)) for n in lengths.tolist()])[inverse]
    counts = f"from 1 to {most}" if strict else "of at least 1"
    raise ValueError(
        f"{name} must be a whole number {counts}, or a fraction above 0 and up to 1.0; got {k!r}"
    )


def ranks(scores: Floats) -> Ints:
    """Each part's place, 0 for the highest score. Ties go to the earlier part; NaN comes last."""
    order = np.argsort(-scores, axis=-1, kind="stable")
    places = np.empty(order.shape, dtype=np.int32)
    np.put_along_axis(places, order, np.arange(order.shape[-1]), axis=-1)
    return places


def ranks_by_lot(scores: Floats, lots: Ints) -> Ints:
    """`ranks`, with each tie going to the part that has drawn the lower lot."""
    return np.argsort(np.lexsort((lots, -scores)), axis=-1).astype(np.int32)


def alike_in_idle_parts(rivals: Ints, own: Ints, idle: Bools) -> Ints:
    """Ranks by (example, rival, part), rearranged to have idle parts where `own` has them.

    A rival keeps its order among the idle parts, and among the others.

    >>> alike_in_idle_parts(np.array([[[0, 2, 1]]]), np.array([[2, 0, 1]]), np.eye(1, 3) == 1)
    array([[[2, 1, 0]]])
    """
    last, found = idle * own.shape[1], np.empty_like(rivals)
    places = np.sort(own + last) % own.shape[1]
    np.put_along_axis(found, np.argsort(rivals + last[:, None]), places[:, None], axis=2)
    return found


def top_k(scores: ArrayLike, k: int | Ints) -> Bools:
    """The mask of the `k` highest scores in each row.

    >>> top_k([[0.2, 0.9, 0.2]], 2)
    array([[ True,  True, False]])
    """
    return ranks(np.asarray(scores, dtype=float)) < np.asarray(k)[..., None]


def decided_by_tie(scores: Floats, rationale: Bools) -> Bools:
    """Whether, in each row, a part left out scores as high as a part that is cited."""
    weakest_in = np.where(rationale, scores, np.inf).min(axis=1, keepdims=True)
    return np.asarray(((scores == weakest_in) & ~rationale).any(axis=1))


def all_subsets(parts: int, size: int) -> Bools:
    """Every way to choose `size` of `parts` parts, one mask a row, in lexicographic order."""
    if size > parts / 2:  # Listing what is left out takes less memory.
        return ~all_subsets(parts, parts - size)[::-1]
    chosen = np.array(list(combinations(range(parts), size)), dtype=np.intp)
    masks = np.zeros((len(chosen), parts), dtype=bool)
    np.put_along_axis(masks, chosen, True, axis=1)
    return masks
