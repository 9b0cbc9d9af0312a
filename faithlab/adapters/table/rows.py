"""Build a table's erased rows, in the types that its model was given.

Each builder holds the table and its fill rows. Called with examples, a keep-mask by column and
each example's fill row (its donor), it returns the model's input.
"""

import sys
from numbers import Real
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_pandas, is_polars
from faithlab.core.types import Bools, Ints

_CELLS_IN_CACHE = 2**15


def row_builder(table: Any, fill: Any) -> "ArrayRows | PandasRows | PolarsRows":
    """The builder for `table`. `fill` is an array of rows, or a DataFrame for a pandas table."""
    if is_pandas(table):
        return PandasRows(table, fill)
    return PolarsRows(table, fill) if is_polars(table) else ArrayRows(table, fill)


class ArrayRows:
    """Rows of an array, in the array's own type wherever that loses nothing."""

    #: Whether building costs something for each column, so that batches should be tall.
    by_column = False

    def __init__(self, table: Any, fill: Any) -> None:
        if table.dtype.kind in "fiub" and fill.dtype == object:
            if not all(isinstance(value, Real | np.bool_) for value in fill.flat):
                raise ValueError("X holds numbers and the background holds other values")
            fill = np.array(fill.tolist())
        with np.errstate(invalid="ignore"):
            fits = table.dtype.kind in "fO" or np.array_equal(fill.astype(table.dtype), fill)
        dtype = table.dtype if fits else np.result_type(table.dtype, fill.dtype)
        self.shape = table.shape[1:]
        self.flat = np.ascontiguousarray(table.reshape(len(table), -1), dtype=dtype)
        self.fill = np.ascontiguousarray(fill, dtype=dtype)
        # A random mask defeats branch prediction, so `np.where` costs as much as a linear model.
        # Switching on the bits in which a kept cell differs from a baseline is three times as fast.
        self._changes = None
        if len(fill) == 1 and dtype.kind in "fiu" and dtype.itemsize <= 8:
            bits = f"u{dtype.itemsize}"
            self._changes = self.flat.view(bits) ^ self.fill.view(bits)

    def __call__(self, examples: Ints, keep: Bools, donors: Ints) -> Any:
        if self._changes is None:
            rows = np.where(keep, self.flat.take(examples, axis=0), self.fill.take(donors, axis=0))
        else:
            rows = np.empty(keep.shape, self._changes.dtype)
            step = 1 + _CELLS_IN_CACHE // keep.shape[1]
            fill = self.fill.view(rows.dtype).repeat(step, axis=0)  # Faster than broadcasting.
            for start in range(0, len(rows), step):
                block = slice(start, start + step)
                changes = self._changes.take(examples[block], 0, rows[block], mode="clip")
                changes *= keep[block]
                changes ^= fill[: len(changes)]
        return rows.view(self.flat.dtype).reshape(-1, *self.shape)

    def unchanged(self, donors: Ints) -> Bools:
        """By (example, column): whether the cell equals that of the example's donor."""
        fill = self.fill if len(self.fill) == 1 else self.fill[donors]
        return _same(self.flat, fill)


class PandasRows:
    """Rows of a pandas DataFrame, with its column names and types."""

    def __init__(self, table: Any, fill: Any) -> None:
        self._pandas, self._columns, self._count = sys.modules["pandas"], table.columns, len(table)
        # Rows repeat in a batch. Repeated labels would upset a model that joins frames, so an
        # index that is only a row count is left behind.
        counts_rows = table.index.dtype.kind in "iu" and table.index.name is None
        self._index = None if counts_rows else table.index
        # Columns of one numpy type form a block, which is several times faster to build.
        by_type: dict[Any, dict[int, Any]] = {}
        self._loose: dict[int, Any] = {}
        for j, ((_, column), (_, values)) in enumerate(
            zip(table.items(), fill.items(), strict=True)
        ):
            pool = _pandas_pool(column, values)
            if isinstance(pool, np.ndarray):
                by_type.setdefault(pool.dtype, {})[j] = pool
            else:
                self._loose[j] = pool
        self._blocks = []
        for pools in by_type.values():
            block = np.column_stack(list(pools.values()))
            self._blocks.append((list(pools), ArrayRows(block[: len(table)], block[len(table) :])))
        self._order = np.argsort([*(j for places, _ in self._blocks for j in places), *self._loose])
        self.by_column = bool(self._loose)

    def __call__(self, examples: Ints, keep: Bools, donors: Ints) -> Any:
        whole = len(self._blocks) == 1 and not self._loose
        frames = []
        for places, block in self._blocks:
            rows = block(examples, keep if whole else keep.take(places, axis=1), donors)
            frames.append(self._pandas.DataFrame(rows, dtype=rows.dtype, copy=False))
        if self._loose:
            sources = np.where(keep.T[list(self._loose)], examples, self._count + donors)
            taken = (
                pool.take(rows) for pool, rows in zip(self._loose.values(), sources, strict=True)
            )
            frames.append(self._pandas.DataFrame(dict(enumerate(taken)), copy=False))
        frame = (
            frames[0]
            if len(frames) == 1
            else self._pandas.concat(frames, axis=1).iloc[:, self._order]
        )
        frame.columns = self._columns
        if self._index is not None:
            frame.index = self._index.take(examples)
        return frame

    def unchanged(self, donors: Ints) -> Bools:
        found = [block.unchanged(donors) for _, block in self._blocks]
        for pool in self._loose.values():
            cells = pool.to_numpy(dtype=object, na_value=None)
            found.append(_same(cells[: self._count], cells[self._count + donors]))
        return np.column_stack(found)[:, self._order]


class PolarsRows:
    """Rows of a polars DataFrame, with its column names and types."""

    by_column = True

    def __init__(self, table: Any, fill: Any) -> None:
        self._frame, self._count = type(table), len(table)
        self._pools = list(map(_polars_pool, table.iter_columns(), fill.T.tolist()))

    def __call__(self, examples: Ints, keep: Bools, donors: Ints) -> Any:
        sources = np.where(np.ascontiguousarray(keep.T), examples, self._count + donors)
        return self._frame([p.gather(rows) for p, rows in zip(self._pools, sources, strict=True)])

    def unchanged(self, donors: Ints) -> Bools:
        n = self._count
        return np.column_stack(
            [p[:n].eq_missing(p.gather(n + donors)).to_numpy() for p in self._pools]
        )


def _same(cells: Any, fill: Any) -> Bools:
    """Where two arrays agree. Missing values agree with each other."""
    try:
        return np.asarray((cells == fill) | ((cells != cells) & (fill != fill)), dtype=bool)
    except (TypeError, ValueError):  # Cells that cannot be compared count as different.
        return np.zeros(cells.shape, dtype=bool)


def _pandas_pool(column: Any, fill: Any) -> Any:
    """A column followed by its fill values, in the column's type wherever that loses nothing."""
    if (
        isinstance(column.dtype, np.dtype)
        and column.dtype.kind == "f"
        and fill.dtype.kind in "fiub"
    ):
        return np.concatenate([column.to_numpy(), fill.to_numpy(column.dtype, na_value=np.nan)])
    if str(column.dtype) == "category":
        new = [value for value in fill.dropna().unique() if value not in column.cat.categories]
        column = column.cat.add_categories(new) if new else column
        fill = fill.astype(object).astype(column.dtype)
    elif (cast := _lossless(fill, column.dtype)) is not None:
        fill = cast
    elif column.dtype.kind in "fiub" and all(isinstance(x, Real) for x in fill.dropna()):
        wider = float if isinstance(column.dtype, np.dtype) else "Float64"
        column, fill = column.astype(wider), fill.astype("Float64").astype(wider)
    pool = sys.modules["pandas"].concat([column, fill], ignore_index=True)
    return pool.to_numpy() if isinstance(pool.dtype, np.dtype) else pool.array


def _lossless(values: Any, dtype: Any) -> Any:
    """The Series in that type, or None if that would change a value."""
    try:
        cast = values.astype(dtype)
    except (TypeError, ValueError):
        return None
    known = values.notna()
    same = cast.notna().equals(known) and cast[known].tolist() == values[known].tolist()
    return cast if same or dtype.kind == "f" else None


def _polars_pool(column: Any, values: list[Any]) -> Any:
    polars = sys.modules["polars"]
    fill = polars.Series(column.name, values, strict=False)
    try:
        cast = fill.cast(column.dtype)
        if column.dtype.is_float() or cast.to_list() == values:
            return polars.concat([column, cast])
    except polars.exceptions.PolarsError:
        pass
    return polars.concat([column.cast(fill.dtype), fill])
