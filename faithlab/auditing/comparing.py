"""Several reports in one table, with Holm's correction for the number of tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from faithlab.auditing.exports import frames, latex
from faithlab.auditing.report import Report
from faithlab.auditing.robustness import named_reports
from faithlab.core.caller import NOISE
from faithlab.core.display import Document, Printed, Table
from faithlab.core.stats import Estimate, holm
from faithlab.core.targets import Target
from faithlab.measure.metrics import METRICS
from faithlab.results.measured import TINY, shown
from faithlab.results.scores import LEVEL, ROUNDING, Comparison, paired_test


class Row(NamedTuple):
    """One test. Against the floor, `value` is the score; between reports, it is the difference."""

    report: str
    against: str
    explanation: str
    metric: str
    examples: int
    value: Estimate
    floor: float
    p: float
    verdict: str
    p_holm: float = np.nan


@dataclass(frozen=True, repr=False, eq=False)
class Compared(Printed):
    """What `faithlab.compare_reports` found. Printing it shows the table.

    Attributes:
        rows: One for each test.
        notes: Which reports were not paired, and why.
    """

    rows: tuple[Row, ...]
    notes: tuple[str, ...]
    _scale: float

    def to_frame(self) -> Any:
        """A pandas DataFrame, with one row for each test."""
        columns = ["report", "against", "explanation", "metric", "examples", "mean", "low", "high"]
        rows = [
            [*row[:5], row.value.mean, row.value.low, row.value.high, *row[6:]] for row in self.rows
        ]
        return frames.pandas().DataFrame(rows, columns=[*columns, *Row._fields[6:]])

    def to_latex(self) -> str:
        """The table as a LaTeX `tabular`, with rules from the booktabs package."""
        tiny = 0 < self._scale < TINY
        groups: dict[bool, list[list[str]]] = {}
        for row in self.rows:
            report, explanation, metric = _names(row)
            # "comp." and "suff.", so that the table fits the width of a paper.
            names = [
                f"{{{latex.escape(name)}}}" for name in (report, explanation, f"{metric[:4]}.")
            ]
            floor = "" if _is_pair(row) else f"${latex.number(row.floor, tiny)}$"
            p = "" if np.isnan(row.p) else f"${latex.number(row.p_holm, row.p_holm < 0.001)}$"
            cells = [*names, latex.cell(row.value, tiny), floor, p, row.verdict]
            groups.setdefault(_is_pair(row), []).append(cells)
        header = ["report", "explanation", "metric", "mean", "floor", "$p$ (Holm)", "verdict"]
        comment = " ".join([self._heading(), *self.notes])
        return latex.booktabs("lllrrrl", header, list(groups.values()), comment)

    def _heading(self) -> str:
        tests = sum(not np.isnan(row.p) for row in self.rows)
        return (
            "Means with 95% intervals. A report is tested against its own floor, and a difference "
            "of two reports example by example. Comprehensiveness is better when higher, and "
            f"sufficiency when lower. p and the verdicts have Holm's correction for {tests} tests; "
            "the intervals do not."
        )

    def _document(self) -> Document:
        rows = [
            [
                *_names(row),
                shown(row.value, self._scale),
                "" if _is_pair(row) else shown(row.floor, self._scale),
                "untested" if np.isnan(row.p) else f"{row.p_holm:.2g}",
                row.verdict,
            ]
            for row in self.rows
        ]
        header = ["report", "explanation", "metric", "mean", "floor", "p (Holm)", "verdict"]
        return Document(Table(header, rows, self._heading()), *(f"Note: {n}" for n in self.notes))


def compare_reports(
    reports: Mapping[str, Report] | Sequence[Report], *, same_examples: bool = False
) -> Compared:
    """Put several audits in one table, for a paper or a release.

    Each explanation is tested against its floor. Where two reports have the same examples and
    target, each explanation that they share is also compared between them: the later minus the
    earlier. Two models have different scales, so between them a score is "higher" or "lower",
    and not better or worse. Rationales of different sizes get no verdict. Holm's correction holds
    the chance of any false verdict in the table to 5%.

    Args:
        reports: A dict from a name to a report, or a list.
        same_examples: Vouch that all reports have the same examples in the same order. It is
            needed only where a report cannot show that, as for a plain `Erasable`, or where the
            examples were prepared differently for each model.
    """
    named = named_reports(reports, fewest=1)
    rows, notes, unpaired = [], [], dict[str, list[str]]()
    for name, report in named.items():
        for each, result in report.items():
            rows += _rows(name, "floor", report.compare(each), result, result.floor)
        if report._visited is not None:
            notes.append(
                f"{name} stopped early: its means are rough, and its evidence was not gathered "
                "to survive a correction. Audit without stop_early for a table."
            )
    for (first, a), (second, b) in combinations(named.items(), 2):
        if same_examples and len(a.predicted) != len(b.predicted):
            raise ValueError(
                f"same_examples is set, but {first!r} has {len(a.predicted)} examples and "
                f"{second!r} has {len(b.predicted)}"
            )
        if reason := _why_unpaired(a, b, same_examples):
            unpaired.setdefault(reason, []).append(f"{first} and {second}")
            continue
        for each in (each for each in a if each in b):
            test = paired_test(b[each], a[each], 0, b.seed, ROUNDING * max(a._scale, b._scale))
            test = replace(test, _one_scale=_one_scale(a, b))
            if test.sizes:
                notes.append(
                    f"On average {each} cites {test.sizes[1]:.3g} parts in {first} and "
                    f"{test.sizes[0]:.3g} in {second}. Citing more usually scores better, so "
                    "there is no verdict."
                )
                test = replace(test, p_values=None)
            rows += _rows(second, first, test, test, None)
    notes += [f"Not paired, as {why}: {'; '.join(who):.200}." for why, who in unpaired.items()]
    corrected = [
        row._replace(
            p_holm=p, verdict=row.verdict if p <= LEVEL or row.verdict == "equal" else "cannot tell"
        )
        for row, p in zip(rows, holm([row.p for row in rows]).tolist(), strict=True)
    ]
    return Compared(tuple(corrected), tuple(notes), min(each._scale for each in named.values()))


def _rows(report: str, against: str, test: Comparison, values: Any, floor: Any) -> list[Row]:
    return [
        Row(
            report,
            against,
            test.first,
            metric,
            len(getattr(values, metric).values),
            getattr(values, metric),
            getattr(floor, metric).mean if floor else np.nan,
            test.p_values[metric] if test.p_values else np.nan,
            test.outcome(metric),
        )
        for metric in METRICS
    ]


def _one_scale(a: Report, b: Report) -> bool:
    """Whether two reports show one model under one erasure: it gave both the same answers."""
    pairs = (a._full, b._full), (a.floor._values, b.floor._values)
    tolerance = NOISE * max(a._scale, b._scale)
    return (a.operator, a._labels) == (b.operator, b._labels) and all(
        x.shape == y.shape and np.abs(x - y).max() <= tolerance for x, y in pairs
    )


def _why_unpaired(a: Report, b: Report, vouched: bool) -> str | None:
    if a._visited is not None or b._visited is not None:
        return "a run stopped early"
    if Target(a.target).wording != Target(b.target).wording:
        return "their targets differ"
    if not set(a) & set(b):
        return "they share no explanation"
    if vouched or (a._digest and a._digest == b._digest):
        return None
    if (a._digest and b._digest) or len(a.predicted) != len(b.predicted):
        return "their examples differ"
    return "their examples are unknown (if they are the same, pass same_examples=True)"


def _is_pair(row: Row) -> bool:
    return bool(np.isnan(row.floor))


def _names(row: Row) -> list[str]:
    report = f"{row.report} − {row.against}" if _is_pair(row) else row.report
    return [report, row.explanation, row.metric]
