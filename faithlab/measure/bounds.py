"""The floor (the mean rationale of a size) and the ceiling (the best one)."""

from functools import lru_cache
from itertools import compress
from math import comb
from typing import NamedTuple

import numpy as np

from faithlab.core.erasable import Erasable
from faithlab.core.ragged import present
from faithlab.core.types import Bools, Floats, Ints
from faithlab.measure.metrics import SIGNS, both_metrics, chunks, distinct_sizes
from faithlab.measure.rationales import all_subsets

#: The ceiling tries every rationale of a size when there are at most this many.
CEILING_LIMIT = 5000


class Bound(NamedTuple):
    """Values by (example, size, metric); by (example, size), whether every rationale was tried."""

    values: Floats
    exact: Bools


@lru_cache(maxsize=4096)
def is_cheap(parts: int, size: int, limit: int) -> bool:
    """Whether there are at most `limit` rationales of this size."""
    # comb(n, k) is at least 2 ** min(k, n - k), which spares computing huge binomials.
    return 2 ** min(size, parts - size, 64) <= limit and comb(parts, size) <= limit


def random_orderings(
    model: Erasable, examples: Ints, width: int, draws: int, seed: int | list[int]
) -> Ints:
    """Ranks by (example, draw, part). Padding ranks last.

    Each example has its own draws, so the interval over examples includes the sampling noise.
    They come from its own stretch of the seed's stream, so no splitting into blocks changes them.
    """
    stream = np.random.PCG64(seed)
    rng = np.random.Generator(stream)
    if width == model.width and (np.diff(examples) == 1).all():
        stream.advance(int(examples[0]) * draws * width)
        keys = rng.random((len(examples), draws, width))
    else:
        keys, position = np.empty((len(examples), draws, width)), 0
        for row, draw in np.ndindex(len(examples), draws):
            start = (int(examples[row]) * draws + draw) * model.width
            stream.advance((start - position) % 2**128)
            keys[row, draw], position = rng.random(width), start + width
    if model.sizes.min() < width:
        keys += ~present(model.sizes[examples], width)[:, None]
    return np.argsort(keys, axis=2).astype(np.int32)


def exact_floor(
    model: Erasable, examples: Ints, sizes: Ints, limit: int, idle: Ints | None = None
) -> Bound:
    """The mean over all rationales of `sizes`, where there are at most `limit`; elsewhere NaN.

    Args:
        idle: By (example, size). If given, only rationales with so many idle parts count.
    """
    mean, _, exact = _try_all(model, examples, sizes, limit, idle)
    return Bound(mean, exact)


def floor(known: Bound, drawn: Floats) -> Bound:
    """An exact floor, completed by random rationales' metrics by (example, size, draw, metric)."""
    sampled = np.einsum("esdm->esm", drawn) / drawn.shape[2]
    return Bound(np.where(known.exact[..., None], known.values, sampled), known.exact)


def ceiling(model: Erasable, examples: Ints, sizes: Ints, tried: Floats, limit: int) -> Bound:
    """The best of all rationales where there are at most `limit`, and otherwise of `tried`."""
    _, best, exact = _try_all(model, examples, sizes, limit)
    return Bound(np.where(exact[..., None], best, (tried * SIGNS).max(axis=2) * SIGNS), exact)


def _try_all(
    model: Erasable, examples: Ints, sizes: Ints, limit: int, idle: Ints | None = None
) -> tuple[Floats, Floats, Bools]:
    """The mean and the best over every rationale, or NaN where there are too many to try."""
    row, size, inverse = distinct_sizes(sizes)
    # A question is a number of parts and a size. Few are distinct.
    shape = (model.width + 1,) * 2
    codes, asked = np.unique(
        np.ravel_multi_index((model.sizes[examples[row]], size), shape), return_inverse=True
    )
    questions = np.column_stack(np.unravel_index(codes, shape)).tolist()
    cheap = np.array([is_cheap(parts, cited, limit) for parts, cited in questions])
    exact = cheap[asked]
    mean, best = np.full((2, len(row), 2), np.nan)
    if cheap.any():
        tables = [all_subsets(*question) for question in compress(questions, cheap)]
        width, lengths = max(each.shape[1] for each in tables), np.array(list(map(len, tables)))
        subsets = np.concatenate([np.pad(t, ((0, 0), (0, width - t.shape[1]))) for t in tables])
        table = (np.cumsum(cheap) - 1)[asked[exact]]
        first, count = (np.cumsum(lengths) - lengths)[table], lengths[table]
        starts = np.cumsum(count) - count
        which = np.arange(count.sum()) + np.repeat(first - starts, count)
        owners = np.repeat(examples[row[exact]], count)
        values, counted = np.empty((len(which), 2)), np.ones(len(which), dtype=bool)
        wanted = np.empty(len(row), dtype=np.intp)
        wanted[inverse] = 0 if idle is None else idle
        wanted = np.repeat(wanted[exact], count)
        for chunk in chunks(model, len(which), width, masks_each=2):
            masks = subsets.take(which[chunk], axis=0)
            values[chunk] = both_metrics(model.drop, masks, owners[chunk])
            if idle is not None and model.idle is not None:
                cited = masks & model.idle[owners[chunk], :width]
                counted[chunk] = cited.sum(axis=1) == wanted[chunk]
        members = np.add.reduceat(counted, starts, dtype=np.intp)[:, None]
        mean[exact] = np.add.reduceat(values * counted[:, None], starts) / members
        best[exact] = np.maximum.reduceat(values * SIGNS, starts) * SIGNS
    return mean[inverse], best[inverse], exact[inverse]
