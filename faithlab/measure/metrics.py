"""Comprehensiveness and sufficiency, written once for every erasable model.

Both are `Erasable.drop`: the first keeps all but the rationale, the second keeps only that.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.erasable import Erasable
from faithlab.core.types import Bools, Floats, Ints

#: In this order along every axis called "metric".
METRICS = ("comprehensiveness", "sufficiency")
#: Multiply a metric by its sign and higher is better.
SIGNS = (1, -1)
_BYTES_AT_ONCE = 2**22

#: Answers (examples, keep-masks): `Erasable.drop`, or `Erasable.probabilities` for raw outputs.
Ask = Callable[[Ints, Bools], Floats]


def comprehensiveness(
    model: Erasable, rationale: ArrayLike, examples: ArrayLike | None = None
) -> Floats:
    """The confidence lost when the rationale is erased, for each example. Higher is better."""
    return model.drop(model.indices(examples), ~np.asarray(rationale))


def sufficiency(model: Erasable, rationale: ArrayLike, examples: ArrayLike | None = None) -> Floats:
    """The confidence lost when only the rationale is kept, for each example. Lower is better."""
    return model.drop(model.indices(examples), rationale)


def both_metrics(ask: Ask, rationales: Bools, examples: Ints) -> Floats:
    """Both metrics in one batch, by (row, metric), for one rationale and one example a row."""
    answers = ask(np.tile(examples, 2), np.concatenate([~rationales, rationales]))
    return np.stack(np.split(answers, 2), axis=1)


def of_top_parts(model: Erasable, examples: Ints, ranks: Ints, sizes: Ints, ask: Ask) -> Floats:
    """Both metrics for the top parts of several orderings, by (example, size, ordering, metric).

    Args:
        ranks: Each part's place, by (example, ordering, part).
        sizes: How many parts to cite, by (example, size). A repeated size is measured once.
    """
    _, orderings, width = ranks.shape
    ranks = ranks.astype(np.min_scalar_type(width))  # A narrow type is faster to compare.
    row, size, inverse = distinct_sizes(sizes)
    found = []
    for chunk in chunks(model, len(row), width, masks_each=2 * orderings):
        cited = ranks[row[chunk]] < size[chunk, None, None].astype(ranks.dtype)
        owners = np.repeat(examples[row[chunk]], orderings)
        found.append(both_metrics(ask, cited.reshape(-1, width), owners))
    values = np.concatenate(found)
    return values.reshape(len(row), orderings, *values.shape[1:])[inverse]


def distinct_sizes(sizes: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct (row, size) pairs of `sizes`, and for each entry the position of its pair."""
    shape = len(sizes), int(sizes.max()) + 1
    codes = np.ravel_multi_index((np.arange(len(sizes))[:, None], sizes), shape)
    distinct, inverse = np.unique(codes, return_inverse=True)
    row, size = np.unravel_index(distinct, shape)
    return row, size, inverse.reshape(sizes.shape)


def chunks(model: Erasable, count: int, width: int, *, masks_each: int = 1) -> Iterator[slice]:
    """Slices of `count` items, so that the masks built for one slice fit in a few megabytes."""
    step = max(1, _BYTES_AT_ONCE // (masks_each * mask_bytes(model, width)))
    return (slice(start, start + step) for start in range(0, count, step))


def mask_bytes(model: Erasable, width: Any) -> Any:
    """Roughly what one mask and its answer take in memory."""
    return width + 8 * (model.output_columns or 2) + 16


def overlap_f1(shared: Floats | Ints, cited: Ints, reference: Ints) -> Floats:
    """F1 between two sets, from their sizes and their overlap; NaN if the reference is empty."""
    return np.where(reference > 0, 2 * shared / np.maximum(cited + reference, 1), np.nan)
