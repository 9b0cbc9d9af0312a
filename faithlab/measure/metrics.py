"""Comprehensiveness and sufficiency, written once for every erasable model."""

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.erasable import Erasable
from faithlab.core.types import Bools, Floats, Ints

METRICS = ("comprehensiveness", "sufficiency")
#: Multiply a metric by its sign and higher is better.
SIGNS = (1, -1)


def comprehensiveness(
    model: Erasable, rationale: ArrayLike, examples: ArrayLike | None = None
) -> Floats:
    """The confidence lost when the rationale is erased, for each example. Higher is better."""
    return sufficiency(model, ~np.asarray(rationale), examples)


def sufficiency(model: Erasable, rationale: ArrayLike, examples: ArrayLike | None = None) -> Floats:
    """The confidence lost when only the rationale is kept, for each example. Lower is better."""
    rows = model.indices(examples)
    return model.confidence[rows] - model(rows, rationale)


def both_metrics(model: Erasable, rationales: Bools, examples: Ints) -> Floats:
    """Both metrics in one batch, shape (2, ...), for masks (..., parts) and indices (...)."""
    keep = np.stack([~rationales, rationales])
    rows = np.broadcast_to(examples, keep.shape[:-1]).ravel()
    return sufficiency(model, keep.reshape(-1, model.width), rows).reshape(keep.shape[:-1])


def overlap_f1(shared: Floats | Ints, cited: Ints, reference: Ints) -> Floats:
    """F1 between two sets, from their sizes and their overlap; NaN if the reference is empty."""
    return np.where(reference > 0, 2 * shared / np.maximum(cited + reference, 1), np.nan)
