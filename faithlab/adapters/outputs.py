"""What a `shap.Explanation` says of itself: its outputs, perhaps by rank, and its examples."""

from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_shap, is_sparse
from faithlab.core.erasable import Erasable
from faithlab.core.scores import ANY_CLASS, NO_CLASS
from faithlab.core.types import Floats, Ints


def output_classes(given: Any, what: str, model: Erasable) -> Ints | None:
    """The class in each slot, by (example, slot). None if they are simply the model's columns."""
    if not (is_shap(given) and model.target.is_probability and len(given.values) == len(model)):
        return None
    names = np.asarray(getattr(given, "output_names", None), dtype=str)
    slots = np.shape(given.values[0])[-1:]
    if names.shape in (slots, (len(model), *slots)) and names.ndim and slots > (1,):
        for labels in (list(getattr(model, "labels", ())), list(map(str, range(*slots)))):
            if set(names.flat) <= set(labels):
                return np.broadcast_to(np.vectorize(labels.index)(names), (len(model), *slots))
    # If the first is the largest everywhere, it is the prediction, be the others ranks or classes.
    if isinstance(model.target.given, str) and is_ranked(given):
        if slots[0] > (model.output_columns or slots[0]):
            return None
        return np.tile([ANY_CLASS] + [NO_CLASS] * (slots[0] - 1), (len(model), 1))
    if names_vary(given) and slots > (1,):
        raise ValueError(
            f"{what} lists other outputs for each example, and their names do not say which of "
            "the model's columns they are. Explain without outputs=, or pass "
            "[v[..., list(row).index(name)] for v, row in zip(e.values, e.output_names)]"
        )
    return None


def names_vary(given: Any) -> bool:
    return np.ndim(getattr(given, "output_names", ())) == 2


def is_ranked(given: Any) -> bool:
    """Whether there are several outputs, in falling order in every example."""
    outputs = explained_outputs(given)
    return outputs is not None and outputs.shape[1] > 1 and bool((np.diff(outputs) < 0).all())


def explained_outputs(given: Any) -> Floats | None:
    """What the values and their base add up to, by (example, output). None without a base."""
    if given.base_values is None:
        return None
    values, base = given.values, np.asarray(given.base_values, dtype=float)
    if not is_sparse(values) and np.ndim(values[0]) == 0:  # One row, or a mean over the rows.
        return None
    count = values.shape[0] if is_sparse(values) else len(values)
    base = base.reshape(count, -1) if base.shape[:1] == (count,) else base.reshape(1, -1)
    if is_sparse(values):
        return base + np.reshape(values.sum(axis=1), (count, 1))
    if base.shape[1] > 1 and np.shape(values[0])[1:][-1:] != base.shape[1:]:
        return None
    return base + [np.reshape(row, (-1, base.shape[1])).sum(axis=0) for row in values]


def require_rescaling(theirs: Floats, ours: Floats, what: str) -> None:
    """SHAP keeps the examples that it explained. Scaled or not, they rise and fall with ours."""
    steps = np.diff(theirs, axis=0) * np.diff(ours, axis=0)
    if np.sum(steps < 0) > 0.2 * np.sum(np.abs(steps) > 0):
        raise other_rows(what)


def other_rows(what: str) -> ValueError:
    return ValueError(
        f"{what} explains other rows: its data are neither the examples nor a rescaling of "
        "them. If it does explain these, in this order, pass its .values"
    )
