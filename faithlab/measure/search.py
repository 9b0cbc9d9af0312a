"""The best and worst orders in which to cite parts: what normalised AOPC divides by."""

import numpy as np

from faithlab.core.erasable import Erasable
from faithlab.core.types import Floats, Ints
from faithlab.measure.metrics import both_metrics, comprehensiveness, sufficiency
from faithlab.measure.rationales import ranks

#: Up to this many parts, the best and worst orderings are exact.
EXACT_PARTS = 12


def greedy_orderings(model: Erasable, examples: Ints, depth: Ints, *, worst_too: bool) -> Ints:
    """For each metric, an ordering built by always adding the part that helps it most.

    Examples with few parts are searched exactly elsewhere, so they keep their own order.

    Args:
        depth: How many parts to place in each example.
        worst_too: Also build the orderings that help least.

    Returns:
        Ranks, shape (examples, 2 or 4, parts).
    """
    goals = [(comprehensiveness, 1), (sufficiency, -1), (comprehensiveness, -1), (sufficiency, 1)]
    depth = np.where(model.sizes[examples] > EXACT_PARTS, depth, 0)
    present = model.present[examples]
    found = []
    for metric, sign in goals if worst_too else goals[:2]:
        place = np.full(present.shape, np.inf)
        placed = 0
        while placed < depth.max():
            cited = np.isfinite(place)
            row, part = np.nonzero(present & ~cited & (placed < depth)[:, None])
            trial = cited[row]
            trial[np.arange(len(row)), part] = True
            gain = np.full(present.shape, np.nan)
            gain[row, part] = sign * metric(model, trial, examples[row])
            # One part a round at first, then strides that grow, so long inputs stay affordable.
            stride = max(1, placed // 8)
            rank = ranks(gain)
            chosen = (rank < stride) & ~np.isnan(gain)
            place[chosen] = placed + rank[chosen]
            placed += stride
        found.append(ranks(-place))
    return np.stack(found, axis=1)


def aopc_range(
    model: Erasable, examples: Ints, sizes: Ints, orderings: Ints
) -> tuple[Floats, Floats]:
    """The least and greatest AOPC that an ordering of the parts reaches, each (2, examples).

    Exact for examples of up to `EXACT_PARTS` parts; otherwise taken over `orderings`.

    Args:
        sizes: The sizes that AOPC averages over, shape (bins, examples).
        orderings: Ranks, shape (examples, candidates, parts).
    """
    masks = orderings < sizes[:, :, None, None]
    aopc = both_metrics(model, masks, examples[:, None]).mean(axis=1)
    least, greatest = aopc.min(axis=2), aopc.max(axis=2)
    length = model.sizes[examples]
    for parts in np.unique(length[length <= EXACT_PARTS]):
        group = np.flatnonzero(length == parts)
        least[:, group], greatest[:, group] = _exact_range(
            model, examples[group], int(parts), sizes[:, group[0]]
        )
    return least, greatest


def _exact_range(model: Erasable, examples: Ints, parts: int, sizes: Ints) -> tuple[Floats, Floats]:
    """An ordering is a chain of growing subsets, so build the extremes up one size at a time."""
    members = (np.arange(2**parts)[:, None] >> np.arange(parts)) & 1 == 1
    # Axes: (+total, -total), metric, example, subset. Maximising -total finds the least.
    best = np.zeros((2, 2, len(examples), 2**parts))
    for size in range(1, sizes.max() + 1):
        level = np.flatnonzero(members.sum(axis=1) == size)
        one_fewer = level[:, None] - 2 ** np.nonzero(members[level])[1].reshape(-1, size)
        best[..., level] = best[..., one_fewer].max(axis=-1)
        if size in sizes:
            masks = np.zeros((len(examples), len(level), model.width), dtype=bool)
            masks[..., :parts] = members[level]
            share = both_metrics(model, masks, examples[:, None]) * np.mean(sizes == size)
            best[..., level] += np.stack([share, -share])
    greatest, negated_least = best[..., level].max(axis=-1)
    return -negated_least, greatest
