"""The floor (the mean rationale of a size) and the ceiling (the best one)."""

from functools import lru_cache
from math import comb

import numpy as np

from faithlab.core.erasable import Erasable
from faithlab.core.types import Floats, Ints
from faithlab.measure.metrics import both_metrics
from faithlab.measure.rationales import all_subsets

#: The ceiling tries every rationale of a size when there are at most this many.
CEILING_LIMIT = 5000


@lru_cache(maxsize=4096)
def is_cheap(parts: int, size: int, limit: int) -> bool:
    """Whether there are at most `limit` rationales of this size."""
    # comb(n, k) is at least 2 ** min(k, n - k), which spares computing huge binomials.
    return min(size, parts - size) <= limit.bit_length() and comb(parts, size) <= limit


def random_orderings(rng: np.random.Generator, sizes: Ints, width: int, draws: int) -> Ints:
    """Ranks of shape (examples, draws, width). Padding ranks last.

    Each example has its own draws, so the interval over examples includes the sampling noise.
    """
    keys = rng.random((len(sizes), draws, width))
    if sizes.min() < width:
        keys += np.arange(width) >= sizes[:, None, None]
    return np.argsort(keys, axis=2).astype(np.int32)


def survey(
    model: Erasable, examples: Ints, sizes: Ints, orderings: Ints, limit: int
) -> tuple[Floats, Floats]:
    """Both metrics' mean and best over the rationales of each wanted size.

    Where an example has at most `limit` rationales of a size, all are tried. Otherwise the
    candidates are the top parts of each of its `orderings`.

    Args:
        sizes: The wanted sizes, shape (questions, examples).
        orderings: Ranks, shape (examples, candidates, parts).

    Returns:
        The mean and the best, each of shape (2, questions, examples).
    """
    count = len(examples)
    wanted, inverse = np.unique(sizes * count + np.arange(count), return_inverse=True)
    size, row = np.divmod(wanted, count)
    length = model.sizes[examples[row]]
    masks, groups = [], []
    for parts, k in sorted(set(zip(length.tolist(), size.tolist(), strict=True))):
        group = np.flatnonzero((length == parts) & (size == k))
        if is_cheap(parts, k, limit):
            subsets = np.pad(all_subsets(parts, k), ((0, 0), (0, model.width - parts)))
            masks.append(np.tile(subsets, (len(group), 1)))
            groups.append(np.repeat(group, len(subsets)))
        else:
            masks.append((orderings[row[group]] < k).reshape(-1, model.width))
            groups.append(np.repeat(group, orderings.shape[1]))
    owner = np.concatenate(groups)
    values = both_metrics(model, np.concatenate(masks), examples[row[owner]])

    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    mean = np.add.reduceat(values, starts, axis=1) / np.diff(starts, append=len(owner))
    best = np.stack(
        [np.maximum.reduceat(values[0], starts), np.minimum.reduceat(values[1], starts)]
    )
    pick = np.argsort(owner[starts])[inverse.reshape(sizes.shape)]
    return mean[:, pick], best[:, pick]
