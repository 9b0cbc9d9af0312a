"""The report of an audit, with its exports."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from faithlab.auditing import exports
from faithlab.core.checks import FaithlabWarning
from faithlab.core.targets import Target
from faithlab.measure.rationales import ERASER_BINS
from faithlab.results.measured import TINY, Measured


@dataclass(frozen=True, repr=False, eq=False)
class Report(Measured):
    """The outcome of an audit. `report[name]` is that explanation's `Result`.

    Attributes:
        floor: What a random rationale of the same size scores.
        ceiling: What the best rationale scores, on each example and metric. None unless asked for.
        operator: What erasing did, in words.
        baseline: For a table erased to a baseline, the value used for each column.
        k: The rationale size, as given.
        bins: The sizes on each curve, as given; for "all", 1 to the longest example.
        target: What was measured, as given.
        seed: The seed of the sampled floor and of resampling.
        predicted: The class explained in each example; 0 for a score or a regression.
        rows_evaluated: How many inputs this audit needed, whether the model answered them, or
            its cache, or an earlier audit of the same `Erasable`.
        settings: The audit's other arguments, such as `floor_draws`.
        version: The version of faithlab that measured it.
        notes: What a reader should know, such as the warnings raised on the way.
    """

    def to_frame(self, *, per_example: bool = False, curves: bool = False) -> Any:
        """A pandas DataFrame with one row per explanation.

        Args:
            per_example: Give each example's values instead of means and intervals.
            curves: Give both metrics at each of `bins`, with k as a further level of the index.
        """
        bins, examples = self.bins if curves else None, self.examples if per_example else None
        return exports.frames.to_frame(self._rows(), bins, examples)

    def to_eraser(
        self,
        name: str,
        path: str | PathLike[str] | None = None,
        *,
        ids: Sequence[object] | None = None,
        labels: Sequence[object] | None = None,
    ) -> list[dict[str, Any]]:
        """One explanation's results in ERASER's format, one dict per example.

        It needs a probability as the target, and warns where ERASER's scorer would give
        another AOPC than this report.

        Args:
            name: The explanation.
            path: If given, a JSON Lines file to write.
            ids: Each example's annotation and document id. The default is its position.
            labels: Each class's name. The default is its position.
        """
        if not Target(self.target).is_probability:
            raise ValueError(
                f"ERASER's format holds class probabilities; this has target={self.target!r}"
            )
        result = self[name]
        rows = exports.eraser.eraser_rows(self, result, ids, labels)
        if result.curve and (self._every_size or sorted(self.bins) != list(ERASER_BINS)):
            warnings.warn(
                exports.eraser.other_bins(self.bins, self._every_size),
                FaithlabWarning,
                stacklevel=2,
            )
        if path is not None:
            exports.eraser.write_lines(rows, path)
        return rows

    def to_latex(self, *, aopc: bool = False) -> str:
        """The table of both metrics as a LaTeX `tabular`, with rules from the booktabs package.

        Args:
            aopc: Give the means of the curves instead of the scores at k.
        """
        if aopc and not self.bins:
            raise ValueError("this report has no AOPC; audit with bins")
        results = [result for result in self._rows() if result.aopc or not aopc]
        rows = [(r.name, r.aopc) if aopc and r.aopc else (r.label, r) for r in results]
        comment = f"{self._heading()} {self._curve_titles()['aopc'] if aopc else ''}"
        count = sum(result.floor is not None for result in results)
        return exports.latex.tabular(rows, count, comment, tiny=0 < self._scale < TINY)

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write one page that works offline: the report, its plots and the worst examples."""
        with exports.files.replacing(path) as file:
            file.write(exports.page.page(self).encode("utf-8", errors="backslashreplace"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole report to one file, which `faithlab.load` reads in any later release."""
        exports.storage.write(path, self)
