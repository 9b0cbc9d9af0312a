"""Every result of one audit, and its printed form. `faithlab.Report` adds the exports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from faithlab.core.betting import Evidence
from faithlab.core.checks import whole_number
from faithlab.core.display import Document, Highlighted, Printed, Table
from faithlab.core.stats import Estimate
from faithlab.core.targets import Target
from faithlab.core.types import Floats, Ints
from faithlab.measure.metrics import METRICS, SIGNS
from faithlab.measure.rationales import ERASER_BINS
from faithlab.results.scores import (
    ROUNDING,
    Comparison,
    Result,
    Scores,
    differences,
    metric_index,
    paired_test,
)
from faithlab.results.stopping import evidence_of, leads_of, stored_evidence

_HEADER = ("comprehensiveness (higher is better)", "sufficiency (lower is better)")
TINY = 0.01
_UNTESTED = (
    "This report was stored without the randomisation test, so its verdicts against the floor "
    "rest on the interval alone, and can be false where few erasures matter. Audit again."
)
_CLIPPED = (
    "This report was stored with a bet that counts wins more than their size, so an explanation "
    "that misses a shortcut can be called better. Audit again."
)


@dataclass(frozen=True, repr=False, eq=False)
class Measured(Printed, Mapping[str, Result]):
    """The fields that `faithlab.Report` describes."""

    _results: dict[str, Result]
    floor: Result
    ceiling: Result | None
    operator: str
    baseline: dict[str, Any] | None
    k: int | float
    bins: tuple[int | float, ...]
    seed: int
    predicted: Ints
    rows_evaluated: int
    notes: tuple[str, ...]
    _curve_method: str
    _full: Floats
    _sizes: Ints
    _parts: Sequence[Sequence[str]] | None
    _is_text: bool
    # A report pickled without these takes their defaults.
    target: Any = "predicted"
    _every_size: bool = False
    _scale: float = 1.0
    settings: dict[str, Any] | None = None
    version: str = "0.1.0"
    # Digests of a sample of the examples, and of all of them. Empty where they are unknown.
    _examples: str = ""
    _digest: str = ""
    # The mask whose sizes the floor has, in place of k's.
    _sized_by: str | None = None
    # After stopping early: the examples that were reached, and how many there were in all.
    _visited: Ints | None = None
    _available: int | None = None
    _labels: list[str] | None = None
    # Each example's drop with no part kept.
    _nothing: Floats | None = None

    @property
    def examples(self) -> Ints:
        """The position of the example behind each value. Only `stop_early` leaves some out."""
        return np.arange(len(self.predicted)) if self._visited is None else self._visited

    def __getitem__(self, name: str) -> Result:
        if name not in self._results:
            raise KeyError(f"no explanation is called {name!r}; the report has {list(self)}")
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def compare(
        self, first: str, second: str = "floor", *, aopc: bool = False, k: int | float | None = None
    ) -> Comparison:
        """Paired differences between an explanation and another, the floor or the ceiling.

        Args:
            first: An explanation's name.
            second: Another's, or "floor", or "ceiling".
            aopc: Compare the means of the curves instead of the scores at k.
            k: One of `bins`, to compare there instead of at the report's own k.
        """
        own = self[first]
        bounds = {"floor": own.floor, "ceiling": self.ceiling}
        other = bounds[second] if second in bounds else self[second]
        if other is None:
            raise ValueError("this report has no ceiling; audit with ceiling=True")
        place = self._place(aopc, k)
        if place and not (own.curve and other.curve):
            what = "AOPC" if aopc else "curve"
            raise ValueError(f"there is no {what} to compare: it needs scores, not masks, and bins")
        rounding = ROUNDING * self._scale
        if second != "floor" and self._visited is None:
            return paired_test(own, other, place, self.seed, rounding)
        gaps = replace(differences(own, other, place, rounding), second=second)
        if self._visited is not None:
            evidence = dict(zip(METRICS, self._evidence(own, other), strict=True))
            p_values = {metric: each.p_value for metric, each in evidence.items()}
            return replace(gaps, p_values=p_values, evidence=evidence)
        if own._floor_p is None:
            return gaps
        if place >= len(own._floor_p) - 1:
            raise ValueError(
                f"only the first {len(own._floor_p) - 2} bins are tested against the floor; "
                f"audit with k={k!r}"
            )
        return replace(gaps, p_values=dict(zip(METRICS, own._floor_p[place].tolist(), strict=True)))

    def worst(self, name: str, n: int = 5, *, metric: str = "comprehensiveness") -> Table:
        """The `n` examples on which an explanation does worst, with what it cited."""
        result, rows, target = self[name], [], Target(self.target)
        assert result._rationale is not None
        for i in self._worst(name, n, metric):
            cited = result._rationale[i][: self._sizes[i]].tolist()
            names = self._parts[i] if self._parts else [f"part {t}" for t in range(len(cited))]
            listed = ", ".join(part for part, chosen in zip(names, cited, strict=True) if chosen)
            values = [shown(getattr(result, m).values[i], self._scale) for m in METRICS]
            marked = Highlighted(names, cited) if self._is_text else listed
            explained = [self.predicted[i]] if target.is_probability else []
            whole = self._labels[i] if self._labels else shown(self._confidence[i], self._scale)
            rows.append([int(self.examples[i]), *explained, whole, *values, marked])
        header = ["example", *["class"] * target.is_probability, target.wording.column]
        title = f"The worst examples for {name}, by {metric}. {self._units()}"
        return Table([*header, *METRICS, "cited"], rows, title)

    def table(self) -> Table:
        """Just the table of both metrics at k, which printing the report shows first."""
        return self._table([(result.label, result) for result in self._rows()])

    @property
    def _confidence(self) -> Floats:
        return self._full[np.arange(len(self._full)), self.predicted]

    @property
    def _size(self) -> str:
        """The floor's size, in words."""
        return str(self.k) if self._sized_by is None else f"the size of {self._sized_by}"

    def _evidence(self, first: Result, second: Result) -> list[Evidence]:
        leads = leads_of(first._values, second._values, self._confidence)
        if first._spread is None:
            return stored_evidence(leads)
        spread = np.maximum(first._spread, 0 if second._spread is None else second._spread)
        coverage = (self.settings or {})["floor_draws"] * first.size / self._sizes
        return evidence_of(leads, spread, coverage, Target(self.target).is_bounded)

    def _worst(self, name: str, n: int, metric: str) -> Ints:
        sign = SIGNS[metric_index(metric)]
        order = np.argsort(sign * getattr(self[name], metric).values, kind="stable")
        return order[: whole_number("n", n, 1)]

    def _units(self) -> str:
        return Target(self.target).wording.sentence

    def _place(self, aopc: bool, k: int | float | None) -> int:
        """Where to compare: 0 at the report's k, from 1 at each bin, and -1 by AOPC."""
        if aopc and k is not None:
            raise ValueError("pass aopc=True or k, not both")
        if k is None:
            return -1 if aopc else 0
        for place, size in enumerate([self.k, *self.bins]):
            if size == k and isinstance(size, Integral) == isinstance(k, Integral):
                return place
        raise ValueError(f"k must be one of the report's bins, {self.bins!r:.200}; got {k!r}")

    def _rows(self) -> list[Result]:
        """The explanations, then every floor, then the ceiling."""
        own = [r.floor for r in self.values() if r.floor and r.floor is not self.floor]
        return [*self.values(), *own, self.floor, *filter(None, [self.ceiling])]

    def _table(self, rows: list[tuple[str, Scores]], title: str = "") -> Table:
        cells = [[n, *(shown(getattr(s, m), self._scale) for m in METRICS)] for n, s in rows]
        return Table(["explanation", *_HEADER], cells, title)

    def _heading(self) -> str:
        n = len(self.predicted)
        count = f"{n} example{'' if n == 1 else 's'}"
        count = count if self._available is None else f"{n} of {self._available} examples"
        return (
            f"{count}; k = {self._size}; erasure: {self.operator}; seed {self.seed}. "
            f"{self._units()} Means with {'' if self._visited is None else 'rough '}95% intervals."
        )

    def _stopping(self) -> str:
        """Why a run with `stop_early` ended where it did, and what that does to its means."""
        undecided = [
            f"{name} on {metric}"
            for name in self
            for metric, each in (self.compare(name).evidence or {}).items()
            if not each.sign
        ]
        spent = f"after {self.rows_evaluated:,} model rows"
        if not undecided:
            return (
                f"Every verdict was in {spent}. The verdicts allow for stopping there. The means "
                "do not: a run tends to stop just after a lucky streak, so they can overstate the "
                "gap to the floor. For a figure to quote, audit without stop_early."
            )
        why = (
            "ran out of examples" if self._available == len(self.predicted) else "reached max_rows"
        )
        return (
            f"The run {why} {spent}. Still undecided: {', '.join(undecided)}. That is no evidence "
            "either way. Each example had few random rivals, so the means are rough."
        )

    def _shares(self) -> list[Table]:
        rows = [[r.name, r.recovered] for r in self._rows() if r.recovered]
        title = "Recovered by the cited parts alone: 0 is nothing kept, and 1 is everything"
        return [Table(["explanation", "recovered"], rows, title)] if rows else []

    def _curve_titles(self) -> dict[str, str]:
        sizes = ", ".join(f"{100 * b:g}%" if isinstance(b, float) else str(b) for b in self.bins)
        kind = "ERASER's five sizes" if self.bins == ERASER_BINS else "these sizes"
        over, whose = f"k = {sizes}", f'{kind} (Edin et al. use bins="all")'
        if self._every_size:
            over, whose = "every k from 1 to each example's length", "every size, as in Edin et al."
        return {
            "aopc": f"AOPC, the mean over {over} ({self._curve_method})",
            "normalised_aopc": f"Normalised AOPC over {whose}: 0 and 1 are the extremes over "
            "orderings",
        }

    def _document(self) -> Document:
        blocks: list[Table | str] = [
            self._heading(),
            self.table(),
            " ".join(self.compare(name).verdict for name in self),
        ]
        if self._visited is not None:
            blocks.append(self._stopping())
            blocks += [_CLIPPED] * any(result._spread is None for result in self.values())
        elif any(result._floor_p is None for result in self.values()):
            blocks.append(_UNTESTED)
        blocks += self._shares()
        for field, title in self._curve_titles().items():
            if pairs := [(r.name, getattr(r, field)) for r in self._rows() if getattr(r, field)]:
                blocks.append(self._table(pairs, title))
        if agreement := [[r.name, r.plausibility] for r in self._rows() if r.plausibility]:
            title = "Plausibility: agreement with the reference, which is not faithfulness"
            blocks.append(Table(["explanation", "F1"], agreement, title))
        return Document(*blocks, *(f"Note: {note}" for note in self.notes))


def shown(value: Estimate | float, scale: float) -> Estimate | float | str:
    """Four decimals would show a tiny target as zeros, so it gets significant digits."""
    if not 0 < scale < TINY:
        return value
    if isinstance(value, Estimate):
        return f"{value.mean:z.3g} [{value.low:z.3g}, {value.high:z.3g}]"
    return f"{value:z.3g}"
