"""Decide what the axes of an unlabelled array of scores mean, for a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.libraries import is_shap
from faithlab.adapters.table.columns import Layout
from faithlab.core.scores import Reading

# Each reading in words, and the line that confirms it.
_PLAIN = "(example, feature)", "values.reshape(X.shape)"
_GLOBAL = "one ranking for every example", "np.broadcast_to(values, X.shape)"
_CLASS_FIRST = "(class, example, feature)", "values[c, i]"
_CLASS_LAST = "(example, feature, class)", "values[i, ..., c]"
_CLASS_SECOND = "(example, class, feature)", "values[i, c]"
_BIAS = "(example, feature), with a last column of bias", "values[:, :-1]"
_SHARED = (
    "one map an example, for all its channels",
    "np.broadcast_to(np.expand_dims(values, channel_axis), X.shape)",
)
_Readings = Iterator[tuple[tuple[str, str], Reading]]


def read_array(
    values: NDArray[Any], what: str, layout: Layout, n: int, classes: int | None, source: Any
) -> Reading:
    """Scores as (example, column or part). A shape with several readings is refused.

    Args:
        classes: None until the model has answered. Any number may then fit.
        source: What the values came as. A `shap.Explanation` has any axis of classes last, and
            older SHAP gives a list with an array for each class.
    """
    width = len(layout.parts)
    listed = isinstance(source, list) and bool(source) and isinstance(source[0], np.ndarray)
    fitting = dict(_readings(values, layout, n, classes, listed))
    if not fitting:
        raise ValueError(
            f"{what} has shape {values.shape}, for {n} examples of {width} parts; expected "
            f"({n}, {width}), ({n}, {width}, {classes or 'classes'}) or ({width},). A last column "
            "of bias, as boosters add, is dropped if it is the same in every row; otherwise pass "
            "values[:, :-1]"
        )
    (chosen, reading), *others = fitting.items()
    if is_shap(source) or (chosen == _PLAIN and values.shape == (n, *layout.shape)):
        return reading
    # Until the model has answered, readings for different numbers of classes are no rivals.
    settled = classes or len({each.values.shape[2:] for each in fitting.values()}) == 1
    rivals = [name for name, other in others if not np.array_equal(other.values, reading.values)]
    if rivals and settled:
        raise ValueError(
            f"{what} has shape {values.shape}, which could be {chosen[0]} or {rivals[0][0]}. Pass "
            f"one array of X's own shape {(n, *layout.shape)}: {chosen[1]} for the first, or "
            f"{rivals[0][1]} for the second, where i is np.arange(len(X)) and c is the class "
            "explained, by default predict(X).argmax(axis=1)"
        )
    if chosen == _CLASS_LAST and _holds_positions(values):
        raise ValueError(
            f"{what} could be scores for two classes, but looks like (feature, weight) pairs. For "
            "pairs, pass [[(int(j), w) for j, w in row] for row in values]; for classes, "
            "values[np.arange(len(X)), :, predict(X).argmax(axis=1)]"
        )
    return reading


def _readings(
    values: NDArray[Any], layout: Layout, n: int, classes: int | None, listed: bool
) -> _Readings:
    """Every reading that fits the shape, in order of precedence."""
    shape = values.shape
    one_example = {(n, *layout.shape), (n, len(layout.columns)), (n, len(layout.parts))}

    def by_class(name: tuple[str, str], axis: int) -> _Readings:
        if values.ndim > 2 and classes in (None, shape[axis]):
            last = np.moveaxis(values, axis, -1)
            if last.shape[:-1] in one_example:
                slots = last.reshape(n, -1, shape[axis])
                yield name, Reading(slots if shape[axis] > 1 else slots[..., 0])

    if shape in one_example or (shape[-1:] == (1,) and shape[:-1] in one_example):
        yield _PLAIN, Reading(values.reshape(n, -1))
    for name, axis in [(_CLASS_LAST, -1), (_CLASS_FIRST, 0)][:: -1 if listed else 1]:
        yield from by_class(name, axis)
    if (n, *shape) in one_example:
        yield _GLOBAL, Reading(np.broadcast_to(values.ravel(), (n, values.size)))
    yield from by_class(_CLASS_SECOND, 1)
    if reading := _without_bias(values, len(layout.columns), n, classes):
        yield _BIAS, reading
    for axis in _channel_axes(layout):
        single = (n, *layout.shape[:axis], 1, *layout.shape[axis + 1 :])
        if shape in (single, single[: axis + 1] + single[axis + 2 :]):
            spread = np.broadcast_to(values.reshape(single), (n, *layout.shape))
            yield _SHARED, Reading(spread.reshape(n, -1))


def _without_bias(
    values: NDArray[Any], columns: int, n: int, classes: int | None
) -> Reading | None:
    """XGBoost's and LightGBM's contributions: each class's columns end with its constant bias."""
    step = columns + 1
    is_square = values.ndim > 2 and values.shape[-2:] == (step, step)
    if is_square and not (values[..., -1, :-1].any() or values[..., :-1, -1].any()):
        values = values.sum(axis=-1)  # XGBoost's interactions, in which the bias takes no part.
    outputs = values.size // (n * step)
    fits = outputs and values.shape in ((n, outputs, step), (n, outputs * step))
    if values.dtype == bool or not fits:
        return None
    by_class = values.reshape(n, outputs, step).transpose(0, 2, 1)
    values, bias = by_class[:, :-1], by_class[:, -1]
    return contributions(values, bias, values.sum(axis=1), classes)


def contributions(
    values: NDArray[Any], bias: NDArray[Any], sums: NDArray[Any], classes: int | None
) -> Reading | None:
    """Values with a last axis of outputs as a booster's, if their bias fits.

    Args:
        bias: By (example, output), as are the `sums` of the values.
    """
    n, outputs = bias.shape
    constant = np.allclose(bias, bias[0], rtol=1e-4, atol=1e-6)
    if not constant or classes not in (None, outputs, max(outputs, 2)):
        return None
    if outputs > 1:
        return Reading(values, np.tile(np.arange(outputs), (n, 1)))
    return Reading(values[..., 0], totals=bias + sums)


def _channel_axes(layout: Layout) -> list[int]:
    """The axes of one example along which every cell belongs to the same part."""
    part_of = layout.part_of.reshape(layout.shape)
    axes = range(len(layout.shape)) if len(layout.shape) > 1 else ()
    return [axis for axis in axes if (part_of == part_of.take([0], axis)).all()]


def _holds_positions(values: NDArray[Any]) -> bool:
    if values.ndim != 3 or values.shape[1] < 3 or values.shape[2] != 2:
        return False
    return bool((np.sort(values[:, :, 0]) == np.arange(values.shape[1])).all())
