"""Read explanations of a table: one small reader for each format that explainers return.

Labels come first. Without them, the shape must have one reading (`shapes.py`).
"""

import re
from collections.abc import Set
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.labels import as_rows, by_number, labelled_rows, own_names
from faithlab.adapters.libraries import is_frame, is_lime, is_pandas, is_shap, is_sparse
from faithlab.adapters.outputs import other_rows, output_classes, require_rescaling
from faithlab.adapters.pooling import size_decides
from faithlab.adapters.table.columns import Layout, match_names
from faithlab.adapters.table.inputs import TableInputs, digest, fingerprint
from faithlab.adapters.table.shapes import read_array
from faithlab.core.adapter import Adapter
from faithlab.core.pairs import is_pairs, position
from faithlab.core.scores import Reading, as_numbers

# What LIME's as_list puts around a feature's name: "1.5 < age <= 3" or "age > 3".
_ABOVE, _LIMIT = re.compile(r"^-?[\d.]+ < "), re.compile(r" (<=|>) -?[\d.]+$")


class Columns(Adapter):
    """What dense and sparse tables share: they read explanations that speak of columns."""

    inputs = TableInputs()
    index: Any = None
    layout: Layout
    _table: Any

    def fingerprint(self) -> str:
        return fingerprint(self._table)

    def digest(self) -> str:
        return digest(self._table)

    def read_explanation(self, given: Any, what: str, *, is_mask: bool = False) -> Reading:
        if is_shap(given):
            self._require_same_rows(given.data, _shap_names(given), what)
        given = by_number(as_rows(given, self.index, what))
        given = labelled_rows(given) if self.layout.named else given
        given = [self._lime(each, what) for each in given] if is_lime(given) else given
        if isinstance(given, Set) or is_pairs(given):
            return super().read_explanation(given, what)
        return self._by_part(given, what, is_mask)

    def _by_part(self, given: Any, what: str, is_mask: bool) -> Reading:
        """A group's score is the sum of its columns' scores; a mask must take a group whole."""
        reading, layout = self._by_column(given, what), self.layout
        values = reading.values
        if values.shape[1] == len(layout.parts):
            return reading
        totals = layout.totals(values.astype(float))
        if values.dtype != bool and not is_mask:
            if size_decides(values.swapaxes(0, 1), layout.part_of, totals.swapaxes(0, 1)):
                first = np.unique(layout.part_of, return_index=True)[1].tolist()
                raise ValueError(
                    f"{what} repeats one score over each group, and a sum would favour large "
                    "groups. Pass one column for each group: if that is the whole group's score, "
                    f"as from Captum's feature_mask, values.reshape(len(X), -1)[:, {first!r:.400}]"
                    "; otherwise the sums"
                )
            return reading._replace(values=totals)
        split = (totals != 0) & (layout.totals(values != 1) != 0)
        if split.any():
            row, part = np.argwhere(split)[0, :2]
            raise ValueError(f"{what} takes only some of group {layout.parts[part]!r} in row {row}")
        return reading._replace(values=totals > 0)

    def _by_column(self, given: Any, what: str) -> Reading:
        """Scores in any form but pairs, as (example, column); or by part, if given so."""
        layout, names, values = self.layout, None, given
        if is_shap(given):
            values, names = given.values, _shap_names(given)
        elif is_frame(given) or is_pandas(given, "Series"):
            values, names = given.to_numpy(), own_names(given, layout.columns)
        slots = output_classes(given, what, self)
        classes = self.output_columns if slots is None else slots.shape[1]
        reading = read_array(as_numbers(values, what), what, layout, len(self), classes, given)
        reading = reading if slots is None else reading._replace(classes=slots)
        by_part = reading.values.shape[1] != len(layout.columns)
        if names is None or not (layout.named or by_part):
            return reading
        if len(names) == reading.values.shape[1] + 1:  # The bias has been dropped.
            names = names[:-1]
        as_parts = by_part or set(map(str, names)) == set(layout.parts)
        order = match_names(names, layout.parts if as_parts else layout.columns, what)
        return reading._replace(values=reading.values[:, order])

    def _column(self, key: Any) -> int:
        """The column that a pair's key names: by position, by name or by LIME's description."""
        if not isinstance(key, str):
            return position(key, len(self.layout.columns), "columns")
        # A name may itself hold an operator, so the longest that fits wins. "city=Rome" comes last.
        bare = _LIMIT.sub("", key)
        categories = (key[: sign.start()] for sign in reversed([*re.finditer("=", key)]))
        for name in (key, bare, _ABOVE.sub("", bare), *categories):
            if name in self.layout.positions:
                return self.layout.positions[name]
            if name.isdigit() and not self.layout.named:
                return position(int(name), len(self.layout.columns), "columns")
        raise LookupError(
            f"names {key!r}, which is not a column of X. Pass feature_names=, or LIME's "
            "Explanation objects themselves"
        )

    def _lime(self, explanation: Any, what: str) -> dict[int, list[tuple[int, float]]]:
        """LIME's pairs by class, with X's column numbers in place of LIME's own."""
        names = getattr(getattr(explanation, "domain_mapper", None), "feature_names", ())
        shape, columns = self.layout.shape, list(range(len(self.layout.columns)))
        if len(names) != len(columns):
            raise ValueError(f"{what} is not LIME's explanation of {len(columns)} columns")
        if len(shape) == 2 and all(re.search(r"_t-\d+($|=)", str(name)) for name in names):
            # RecurrentTabularExplainer counts through one feature's time steps first.
            columns = np.reshape(columns, shape).T.ravel().tolist()
        elif self.layout.named and list(names) != list(map(str, columns)):
            with suppress(LookupError):
                named = [self._column(str(name)) for name in names]
                columns = named if sorted(named) == columns else columns
        by_class = explanation.local_exp.items()
        return {label: [(columns[j], score) for j, score in pairs] for label, pairs in by_class}

    def _locate(self, example: int, keys: list[Any]) -> list[list[int]]:
        return [[int(self.layout.part_of[self._column(key)])] for key in keys]

    def _require_same_rows(self, data: Any, names: list[Any] | None, what: str) -> None:
        """SHAP keeps the rows that it explained. They may be scaled, but not in another order."""
        table = self._table
        if getattr(data, "shape", None) != table.shape:
            return
        if is_sparse(data) or is_sparse(table):  # Scaling leaves a row's entries where they are.
            if is_sparse(data) and is_sparse(table) and ((data != 0) != (table != 0)).nnz:
                raise other_rows(what)
            return
        theirs, ours = _numeric(data), _numeric(table)
        if names and sorted(map(str, names)) == sorted(self.layout.columns):
            theirs = theirs[:, match_names(names, self.layout.columns, what)]
        if any(np.array_equal(theirs, each, equal_nan=True) for each in (np.abs(ours), -ours)):
            return  # SHAP does to its data what is done to its values.
        shared = ~(np.isnan(theirs).all(axis=0) | np.isnan(ours).all(axis=0))
        # Sorted within each row, so that a different order of columns does not matter.
        a, b = ([row.tobytes() for row in np.sort(x[:, shared])] for x in (theirs, ours))
        elsewhere = set(b)
        for i in range(len(a)):
            if a[i] != b[i] and a[i] in elsewhere:
                raise ValueError(
                    f"{what} explains other rows: its row {i} is row {b.index(a[i])} of X. "
                    "Explain the very X that is audited, as in explainer(X)"
                )
        if a != b:
            require_rescaling(theirs[:, shared], ours[:, shared], what)


def _shap_names(explanation: Any) -> list[Any] | None:
    names = explanation.feature_names
    if names is None or np.ndim(names) != 1:
        return None
    return None if list(names) == [f"Feature {i}" for i in range(len(names))] else list(names)


def _numeric(table: Any) -> NDArray[np.float32]:
    """A table's cells, flat and in the precision that trees use. What is no number is NaN."""
    cells = np.asarray(table.to_numpy() if is_frame(table) else table).reshape(len(table), -1)
    if cells.dtype.kind not in "fiub":
        cells = np.array([[x if isinstance(x, Real) else np.nan for x in row] for row in cells])
    return cells.astype(np.float32) + np.float32(0)  # Adding zero makes −0 equal 0.
