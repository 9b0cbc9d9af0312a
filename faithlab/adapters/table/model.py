"""Tables as erasable models: an erased cell is filled from a baseline or a background row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from faithlab.adapters.labels import in_order, row_labels
from faithlab.adapters.libraries import is_sparse
from faithlab.adapters.predictors import for_torch
from faithlab.adapters.table.baselines import baseline_row, read_background, read_baseline
from faithlab.adapters.table.columns import Layout, read_table
from faithlab.adapters.table.rows import row_builder
from faithlab.adapters.table.scores import Columns
from faithlab.adapters.table.sparse import SparseModel
from faithlab.core.checks import whole_number
from faithlab.core.erasable import Erasable
from faithlab.core.types import Bools, Ints

_BATCH_CELLS, _TALL_BATCH_CELLS = 2**21, 2**23
_MOST_BATCH_ROWS = 2**16


class TableModel(Columns):
    """An array or DataFrame and its model. `faithlab.audit` describes the arguments."""

    fixed_parts = True

    def __init__(
        self,
        predict: Callable[[Any], Any],
        X: Any,
        *,
        target: Any = "predicted",
        baseline: Any = None,
        background: Any = None,
        samples: int = 16,
        groups: Any = None,
        feature_names: Sequence[Any] | None = None,
        seed: int = 0,
        batch_size: int | None = None,
        **options: Any,
    ) -> None:
        table = read_table(X, "X")
        self.layout = layout = Layout.of(table, feature_names, groups)
        self._table, self.index = table, row_labels(table)
        # Column means turn an array of integers into floats, which a model of codes may reject.
        is_whole = isinstance(table, np.ndarray) and table.dtype.kind in "iu"
        self._may_be_codes = is_whole and baseline is None and background is None
        if background is None:
            self._use_baseline(baseline)
        elif baseline is None:
            fill = read_background(background, table, layout)
            self._rows = row_builder(table, fill)
            self._donors: Ints = _draw_donors(len(table), len(fill), samples, seed)
            self.operator = (
                f"resample from {len(fill)} background rows ({self._donors.shape[1]} per example)"
            )
        else:
            raise ValueError("pass baseline or background, not both")
        self.rows_per_mask, self.rows_per_example = self._donors.shape[1], 1
        if batch_size is None:
            cells = _TALL_BATCH_CELLS if self._rows.by_column else _BATCH_CELLS
            batch_size = min(max(cells // len(layout.columns), 1), _MOST_BATCH_ROWS)
        self.conversions = for_torch(predict, X)
        super().__init__(
            predict,
            np.full(len(table), len(layout.parts)),
            target=in_order(target, self.index, "target"),
            operator=self.operator,
            parts=[layout.parts] * len(table),
            batch_size=batch_size,
            **options,
        )
        self._find_idle_parts()

    def visit(self, examples: Ints) -> None:
        try:
            super().visit(examples)
        except (IndexError, RuntimeError, TypeError, ValueError) as error:
            if not (self._may_be_codes and self.caller.failed and not self.rows_evaluated):
                raise
            self._may_be_codes = False
            self._use_baseline(None, whole_numbers=True)
            self._find_idle_parts()
            super().visit(examples)
            self.notes.append(
                f"predict rejected floats ({type(error).__name__}), so each column's baseline is "
                "a whole number that it holds. For token ids, pass the mask token as baseline=."
            )

    def _use_baseline(self, baseline: Any, *, whole_numbers: bool = False) -> None:
        table, layout = self._table, self.layout
        values, source = read_baseline(baseline, table, layout, whole_numbers=whole_numbers)
        values = [x.item() if isinstance(x, np.number | np.bool_) else x for x in values]
        self.baseline = dict(zip(layout.columns, values, strict=True))
        self.operator = f"replace with {source}"
        self._rows = row_builder(table, baseline_row(values, table))
        self._donors = np.zeros((len(table), 1), dtype=np.intp)

    def _find_idle_parts(self) -> None:
        unchanged = np.ones((len(self), len(self.layout.columns)), dtype=bool)
        for donors in self._donors.T:
            if unchanged.any():
                unchanged &= self._rows.unchanged(donors)
        idle = self.layout.totals(~unchanged) == 0
        self.idle = idle if idle.any() else None

    def evaluate(self, examples: Ints, keep: Bools) -> Any:
        if self.width < len(self.layout.columns):
            keep = keep[:, self.layout.part_of]
        donors = self._donors[examples]
        first = self.ask(self._rows(examples, keep, donors[:, 0]))
        if donors.shape[1] == 1 or keep.all():  # With nothing erased, all donors give one row.
            return first
        erased = np.flatnonzero(~keep.all(axis=1))
        others = (
            self.ask(self._rows(examples[erased], keep[erased], d)) for d in donors[erased].T[1:]
        )
        if self.target.is_label:  # Labels cannot be averaged until they have been compared.
            labels = first.repeat(donors.shape[1], axis=1)
            labels[erased, 1:] = np.hstack(list(others))
            return labels
        first[erased] = sum(others, first[erased]) / donors.shape[1]
        return first


def erasable_table(predict: Callable[[Any], Any], X: Any, **options: Any) -> Erasable:
    """The adapter for an audit of `X`, given all the options of `TableModel`."""
    if not is_sparse(X):
        return TableModel(predict, X, **options)
    baseline = options.pop("baseline")
    given = [name for name in ("background", "groups") if options.pop(name) is not None]
    if baseline is not None and not (np.isscalar(baseline) and baseline == 0):
        given.append("baseline")
    if given:
        raise ValueError(
            f"a sparse row is erased by removing its entries, so it takes no {given[0]}. Leave "
            "that out; or pass X.toarray(), if the model reads an absent cell as 0"
        )
    del options["samples"], options["seed"]
    return SparseModel(predict, X, **options)


def _draw_donors(examples: int, available: int, samples: int, seed: int) -> Ints:
    """An example keeps its donors for every mask, so that differences between masks are paired."""
    if available <= whole_number("samples", samples, 1):
        return np.broadcast_to(np.arange(available), (examples, available))
    rng = np.random.default_rng([whole_number("seed", seed, 0), 1])
    return rng.integers(available, size=(examples, samples))
