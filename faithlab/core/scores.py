"""Read an explanation that has one row of scores for each example: any model accepts this form."""

from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faithlab.core.types import Floats, Ints

#: In `Reading.classes`: an empty slot, and one that serves whichever class is explained.
NO_CLASS, ANY_CLASS = -2, -1


class Rivals(NamedTuple):
    """Explanations that know nothing, and have the shape of the one that was read.

    Attributes:
        words: What they are, for the report.
        draw: Given an example, a slot, a count and a generator: that many rows of its parts.
    """

    words: str
    draw: Callable[[int, int, int, np.random.Generator], NDArray[Any]]


class Reading(NamedTuple):
    """An explanation, as far as it can be read before the model has said what it predicts.

    Attributes:
        values: Scores or booleans: an array by (example, part), or a list of each example's row.
            A further last axis has a slot for each class, and the audit takes the one explained.
        classes: The class in each slot, by (example, slot), if the format names them. Of two
            classes either will do, since support for one is support against the other.
        shared: Whether one rationale was given for all examples.
        missing: For keywords, those of each example that are not in its text.
        totals: By (example, output), what the scores and their base add up to, if they have one.
        rivals: None where any parts, as many as it cites, make a fair rival.
    """

    values: Any
    classes: Ints | None = None
    shared: bool = False
    missing: tuple[tuple[str, ...], ...] | None = None
    totals: Floats | None = None
    rivals: Rivals | None = None


def without_graph(value: Any) -> Any:
    """A PyTorch tensor as an array, wherever it lives and whatever it tracks; all else as it is."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return list(map(without_graph, value))
    if not hasattr(value, "detach"):
        return value
    narrow = value.is_floating_point() and value.element_size() < 4  # numpy has no bfloat16.
    return (value.float() if narrow else value).detach().cpu().numpy()


def as_lists(given: Any) -> Any:
    """A data frame's column as a list, and so too a frame whose only column holds lists."""
    if hasattr(given, "columns") and getattr(given, "shape", ())[1:] == (1,):
        cells = as_lists(given[next(iter(getattr(given, "column_names", given.columns)))])
        return cells if any(map(np.iterable, cells)) else given
    for method in ("to_pylist", "to_list"):  # Arrow's name, and that of pandas and polars.
        if hasattr(given, method) and not hasattr(given, "columns"):
            return getattr(given, method)()
    return given


def as_numbers(given: Any, what: str) -> NDArray[Any]:
    """An array of floats or of booleans. Masked entries become NaN."""
    given = without_graph(given)
    try:
        values = (
            np.ma.filled(given.astype(float), np.nan)
            if np.ma.is_masked(given)
            else np.asarray(given)
        )
        if values.dtype == object and all(isinstance(x, bool | np.bool_) for x in values.flat):
            return values.astype(bool)
        return values if values.dtype.kind in "bf" else values.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{what} is not an array of numbers: {error}") from error


def read_rows(given: Any, what: str, sizes: Ints, classes: int | None) -> Reading:
    """Read each example's row alone. With `classes` unknown, any number of them may fit."""
    given = as_lists(given)
    wrapped = hasattr(given, "values") and not callable(given.values)
    rows = given.values if wrapped else given
    rows = rows.to_numpy() if hasattr(rows, "columns") and hasattr(rows, "to_numpy") else rows
    rows = list(rows) if np.iterable(rows) else [rows]
    if len(rows) != len(sizes):
        raise ValueError(f"{what} has {len(rows)} rows for {len(sizes)} examples")
    arrays = [as_numbers(row, f"row {i} of {what}") for i, row in enumerate(rows)]
    if len({row.dtype == bool for row in arrays}) > 1:
        raise ValueError(f"{what} mixes boolean masks with scores")
    width, slots = sizes.max(), 0
    for i, (row, size) in enumerate(zip(arrays, sizes, strict=True)):
        if row.shape == (size, 1) or (row.shape == (width,) and _is_padding(row[size:])):
            arrays[i] = row.ravel()[:size]
        elif row.ndim == 2 and row.shape == (size, classes or slots or row.shape[1]):
            slots = row.shape[1]
        elif row.shape != (size,):
            got = f"{len(row)} scores" if row.ndim == 1 else f"shape {row.shape}"
            raise ValueError(f"{what} has {got} for the {size} parts of example {i}")
    if slots:
        arrays = [row if row.ndim == 2 else np.repeat(row[:, None], slots, 1) for row in arrays]
    return Reading(np.array(arrays) if sizes.min() == width else arrays)


def read_shared(
    given: Any, what: str, sizes: Ints, parts: Sequence[Sequence[str]] | None
) -> Reading | None:
    """One mask, or one set of part names, for every example. None if `given` is neither."""
    is_names = isinstance(given, list | tuple) and given and all(isinstance(x, str) for x in given)
    if isinstance(given, Set) or is_names:
        names: Any = parts or [range(size) for size in sizes]
        if unknown := set(given).difference(*names):
            raise ValueError(
                f"{what} names {min(unknown, key=str)!r}, which is not a part of any example. "
                f"Those of the first begin {list(names[0][:8])!r:.200}"
            )
        rows = [np.array([name in given for name in each]) for each in names]
        return Reading(rows, shared=True)
    given = without_graph(given)
    is_flat = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
    if not (is_flat and len(given) and all(isinstance(x, bool | np.bool_) for x in given)):
        return None
    if (sizes != len(given)).any():
        other = int(np.argmax(sizes != len(given)))
        raise ValueError(
            f"{what} is one mask of {len(given)} parts, and example {other} has {sizes[other]}"
        )
    if hasattr(given, "iloc") and all(isinstance(name, str) for name in given.index):
        return read_shared(set(given.index[given]), what, sizes, parts)
    return Reading(np.tile(np.asarray(given, dtype=bool), (len(sizes), 1)), shared=True)


def _is_padding(tail: NDArray[Any]) -> bool:
    """A report pads scores with NaN and masks with False; both may be passed back in."""
    return not (tail if tail.dtype == bool else ~np.isnan(tail)).any()
