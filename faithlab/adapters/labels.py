"""Match a pandas argument to the examples and their parts by its labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_frame, is_pandas
from faithlab.core.checks import note
from faithlab.core.scores import as_lists


def row_labels(examples: Any) -> Any:
    """The index of a DataFrame or Series of examples; None for anything else."""
    return examples.index if is_pandas(examples) or is_pandas(examples, "Series") else None


def in_order(given: Any, index: Any, what: str) -> Any:
    """`given` with its rows in the order of `index`. Labels that only count go by position."""
    labels = row_labels(given)
    if labels is None or index is None or labels.equals(index):
        return given
    if labels.is_unique and len(labels) == len(index) and set(labels) == set(index):
        if is_pandas(labels, "RangeIndex"):
            note(
                f"The rows of {what} were matched to the examples by their labels 0, 1, 2, … If "
                "they are already in the examples' order, pass it with .set_axis(X.index)."
            )
        return given.loc[index]
    if list(labels) != list(range(len(labels))):
        raise ValueError(
            f"{what} has other row labels than the examples; to match by position, reset its index"
        )
    return given


def as_rows(given: Any, index: Any, what: str) -> Any:
    """An explanation in the examples' order, as a list if it came as a column that holds rows."""
    rows = as_lists(given)
    if isinstance(rows, list) and rows is not given:
        return given if all(map(np.isscalar, rows)) else as_lists(in_order(given, index, what))
    if hasattr(given, "column_names"):
        raise TypeError(f"{what} would lose its column names; pass its .to_pandas()")
    return by_number(in_order(given, index, what))


def by_number(given: Any) -> Any:
    """A Series labelled 0, 1, 2, … in another order, sorted; the same for a DataFrame's columns."""
    if not (is_pandas(given) or is_pandas(given, "Series")):
        return given
    labels = given.axes[-1]
    numbered = labels.dtype.kind in "iu" and sorted(labels) == list(range(len(labels)))
    return given.sort_index(axis=given.ndim - 1) if numbered else given


def own_names(given: Any, columns: Sequence[Any]) -> list[Any] | None:
    """A frame's column names or a Series' labels. None if they only count, and X's differ."""
    names = list(given.columns if is_frame(given) else given.index)
    only_count = names == list(range(len(names)))
    return None if only_count and set(map(str, names)) != set(map(str, columns)) else names


def labelled_rows(given: Any) -> Any:
    """A list with one Series for each example, as (label, score) pairs where labels are names."""
    if not (isinstance(given, list) and given and all(is_pandas(row, "Series") for row in given)):
        return given
    if all(isinstance(label, str) for row in given for label in row.index):
        return given if given[0].dtype == bool else [list(row.items()) for row in given]
    return list(map(by_number, given))
