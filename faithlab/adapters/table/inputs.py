"""The content of a batch of table rows, for the cache and for telling tables apart."""

from hashlib import sha256
from itertools import pairwise
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_pandas, is_polars, is_sparse
from faithlab.core.inputs import PlainInputs, arrays_within


class TableInputs(PlainInputs):
    """Arrays, DataFrames and sparse matrices."""

    def contents(self, batch: Any) -> list[bytes]:
        if is_sparse(batch):
            rows = batch.tocsr()
            spans = (slice(*ends) for ends in pairwise(rows.indptr))
            cells: Any = ((rows.indices[s].tolist(), rows.data[s].tolist()) for s in spans)
            return [ascii((batch.shape[1], row)).encode() for row in cells]
        if is_pandas(batch):
            cells = batch.itertuples(index=not is_pandas(batch.index, "RangeIndex"), name=None)
        elif is_polars(batch):
            cells = batch.iter_rows()
        else:
            return super().contents(batch)
        names = ascii(list(batch.columns)).encode()
        return [names + ascii(row).encode() for row in cells]

    def details(self, batch: Any) -> list[bytes]:
        """A model can see the types as well: int8 overflows, and a category has a code."""
        if is_sparse(batch):
            return [batch.dtype.str.encode()] * batch.shape[0]
        if is_polars(batch):
            return [ascii(batch.dtypes).encode()] * len(batch)
        if not is_pandas(batch):
            return super().details(batch)
        types = [
            (str(t), t.categories.tolist(), t.ordered) if str(t) == "category" else str(t)
            for t in batch.dtypes
        ]
        kind = sha256(ascii((types, batch.index.names)).encode()).digest()
        objects = batch.loc[:, [each == "object" for each in types]].to_numpy()
        return [kind + arrays_within(row) for row in objects.tolist()]

    def select(self, batch: Any, rows: list[int]) -> Any:
        if is_sparse(batch):
            return batch.tocsr()[rows].asformat(batch.format)
        if is_pandas(batch):
            chosen = batch.iloc[rows]
            return chosen.reset_index(drop=True) if is_pandas(batch.index, "RangeIndex") else chosen
        return batch[rows]


def fingerprint(table: Any) -> str:
    """A digest of up to a hundred rows, spread over the table."""
    inputs = TableInputs()
    sample = inputs.select(table, list(range(0, table.shape[0], 1 + table.shape[0] // 100)))
    return sha256(b"".join(inputs.contents(sample))).hexdigest()


def digest(table: Any) -> str:
    """A digest of every cell. Numbers give the same one in an array and in a frame."""
    if is_sparse(table):
        return sha256(arrays_within([table.indptr, table.indices, table.data])).hexdigest()
    cells = np.asarray(table)
    if cells.dtype.kind in "fiub":
        return sha256(np.ascontiguousarray(cells, dtype=float).data).hexdigest()
    return sha256(ascii(cells.tolist()).encode()).hexdigest()
