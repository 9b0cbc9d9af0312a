"""Sparse rows as erasable models: a row's parts are its stored entries, and erasing removes one.

An absent cell cannot be erased, so neither an explanation nor the floor can cite it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_shap, is_sparse
from faithlab.adapters.predictors import for_torch
from faithlab.adapters.table.columns import Layout
from faithlab.adapters.table.scores import Columns
from faithlab.adapters.table.shapes import contributions
from faithlab.core.scores import Reading
from faithlab.core.types import Bools, Floats, Ints

_BATCH_ENTRIES = 2**20


class SparseModel(Columns):
    """A scipy.sparse matrix and its model. `faithlab.audit` describes the arguments."""

    def __init__(
        self,
        predict: Callable[[Any], Any],
        X: Any,
        *,
        feature_names: Sequence[Any] | None = None,
        batch_size: int | None = None,
        **options: Any,
    ) -> None:
        if X.ndim != 2 or 0 in X.shape:
            raise ValueError(f"X must have shape (examples, features); got {X.shape}")
        self._format, self._table = X.format, X.tocsr(copy=True)
        self._table.sum_duplicates()
        self.layout = Layout.of(X, feature_names, None)
        starts, names = self._table.indptr, np.array(self.layout.columns, dtype=object)
        sizes = np.diff(starts)
        if not sizes.all():
            raise ValueError(
                f"row {sizes.argmin()} of X has no entries to erase; leave out such rows, as in "
                "X[np.diff(X.tocsr().indptr) > 0]"
            )
        if batch_size is None:
            batch_size = max(1, _BATCH_ENTRIES // max(32, int(sizes.mean())))
        self.conversions = for_torch(predict)
        super().__init__(
            predict,
            sizes,
            operator="remove the entry from the sparse row",
            parts=[row.tolist() for row in np.split(names[self._table.indices], starts[1:-1])],
            batch_size=batch_size,
            **options,
        )

    def _by_part(self, given: Any, what: str, is_mask: bool) -> Reading:
        """Scores come by column, as for any table; those of the stored entries are kept."""
        values = given.values if is_shap(given) else given
        by_class = isinstance(values, list) and len(values) > 0 and all(map(is_sparse, values))
        if is_sparse(values) or by_class:
            reading = self._read_sparse(values if by_class else [values], what)
        else:
            reading = self._by_column(given, what)
            reading = reading._replace(values=self._at_entries(reading.values))
        return reading._replace(values=np.split(reading.values, self._table.indptr[1:-1]))

    def _read_sparse(self, matrices: list[Any], what: str) -> Reading:
        """One sparse matrix, or one for each class. LightGBM's have a last column of bias."""
        (n, columns), classes = self._table.shape, self.output_columns
        shapes = {matrix.shape for matrix in matrices}
        if shapes in ({(n, columns)}, {(n, columns + 1)}):
            stored = np.stack([self._at_entries(matrix.tocsr()) for matrix in matrices], axis=1)
            if shapes == {(n, columns)}:
                if len(matrices) > 1 and classes not in (None, len(matrices)):
                    raise ValueError(f"{what} has {len(matrices)} matrices for {classes} classes")
                return Reading(stored if len(matrices) > 1 else stored[:, 0])
            bias = np.hstack([matrix.tocsc()[:, [-1]].toarray() for matrix in matrices])
            sums = np.column_stack([np.ravel(matrix.sum(axis=1)) for matrix in matrices]) - bias
            if reading := contributions(stored, bias, sums, classes):
                return reading
        raise ValueError(f"{what} has shape {max(shapes)}; X has {self._table.shape}")

    def _at_entries(self, by_column: Any) -> Any:
        rows = np.repeat(np.arange(len(self)), self.sizes)
        values = np.asarray(by_column[rows, self._table.indices])
        return values.ravel() if by_column.ndim == 2 else values

    def _locate(self, example: int, keys: list[Any]) -> list[list[int]]:
        matrix, column = self._table, self._column
        stored = matrix.indices[matrix.indptr[example] : matrix.indptr[example + 1]]
        return [np.flatnonzero(stored == column(key)).tolist() for key in keys]

    def evaluate(self, examples: Ints, keep: Bools) -> Floats:
        matrix = self._table
        row, part = np.nonzero(keep)
        entries = matrix.indptr[examples[row]] + part
        starts = np.searchsorted(row, np.arange(len(keep) + 1)).astype(matrix.indptr.dtype)
        rows = type(matrix)(
            (matrix.data[entries], matrix.indices[entries], starts),
            shape=(len(keep), matrix.shape[1]),
        )
        return self.ask(rows.asformat(self._format))
