"""Which findings survive a change of operator, model or seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from faithlab.auditing.report import Report
from faithlab.core.display import Document, Printed, Table
from faithlab.core.stats import Estimate
from faithlab.core.targets import Target
from faithlab.measure.metrics import METRICS, SIGNS
from faithlab.results.scores import Scores, metric_index


@dataclass(frozen=True, repr=False, eq=False)
class Robustness(Printed):
    """Several audits of the same examples, side by side. `faithlab.robustness` makes it.

    Attributes:
        reports: The audits, by name.
        paired: Whether they are known to hold the same examples in the same order.
    """

    reports: dict[str, Report]
    paired: bool = False
    # Only a result of an earlier release has any.
    notes: tuple[str, ...] = ()

    def ranking(self, metric: str) -> dict[str, list[str]]:
        """For each report, the explanations and the floor, by their mean lead over the floor.

        An explanation with a floor of its own is measured from that, as in its verdict.
        """
        sign = SIGNS[metric_index(metric)]

        def ranked(report: Report) -> list[str]:
            leads = {name: getattr(report.compare(name), metric).mean for name in report}
            return sorted([*leads, "floor"], key=lambda name: -sign * leads.get(name, 0))

        return {name: ranked(report) for name, report in self.reports.items()}

    def outcome(self, first: str, second: str = "floor", *, metric: str) -> str:
        """The outcome that every report gives this comparison, or "varies"."""
        found = {r.compare(first, second).outcome(metric) for r in self.reports.values()}
        return found.pop() if len(found) == 1 else "varies"

    def pooled(self, first: str, second: str | None = None) -> Scores:
        """An explanation's scores, or its differences from `second`, averaged over the reports.

        Each example is averaged first and counts once, since its values under several seeds are
        not independent. The interval covers the sampling of examples, not of seeds.
        """
        if len({Target(r.target).wording for r in self.reports.values()}) > 1:
            raise ValueError("these reports have different targets, so their values do not add")
        if not self.paired:
            raise ValueError(
                "these reports cannot show that they hold the same examples in the same order. "
                "If they do, call robustness(reports, same_examples=True)"
            )

        def of(report: Report) -> Scores:
            if second is not None:
                return report.compare(first, second)
            return report.floor if first == "floor" else report[first]

        each = [of(report) for report in self.reports.values()]
        comp, suff = (np.mean([getattr(s, m).values for s in each], axis=0) for m in METRICS)
        return Scores(Estimate(comp), Estimate(suff))

    def _document(self) -> Document:
        names = list(next(iter(self.reports.values())))
        pairs = [*((name, "floor") for name in names), *combinations(names, 2)]
        compared = {pair: [r.compare(*pair) for r in self.reports.values()] for pair in pairs}
        sizes = ", ".join(dict.fromkeys(report._size for report in self.reports.values()))
        rankings = [self.ranking(metric) for metric in METRICS]
        orders = [[name, *(", ".join(each[name]) for each in rankings)] for name in self.reports]
        verdicts = [
            [" against ".join(pair), *(self._words([c.outcome(m) for c in each]) for m in METRICS)]
            for pair, each in compared.items()
        ]
        return Document(
            Table(["report", *METRICS], orders, f"Each ranking at k = {sizes}, best mean first"),
            Table(["verdict", *METRICS], verdicts, "A verdict survives if every report gives it"),
            *(f"Note: {note}" for note in self.notes),
        )

    def _words(self, outcomes: list[str]) -> str:
        if len(set(outcomes)) == 1:
            return "cannot tell in any" if outcomes[0] == "cannot tell" else f"{outcomes[0]} in all"
        under: dict[str, list[str]] = {}
        for name, outcome in zip(self.reports, outcomes, strict=True):
            under.setdefault(outcome, []).append(name)
        return "varies: " + "; ".join(f"{o} ({', '.join(names)})" for o, names in under.items())


def robustness(
    reports: Mapping[str, Report] | Sequence[Report], *, same_examples: bool = False
) -> Robustness:
    """Compare audits of the same examples under several operators, models or seeds.

    Printing the result shows each report's ranking, and which verdicts hold in all of them.

    Args:
        reports: A dict from a name to a report, or a list. Each must have the same examples, in
            the same order, and explanations of the same names.
        same_examples: Vouch for the examples, as in `compare_reports`.
    """
    named = named_reports(reports, fewest=2)
    _require_alike(named, same_examples)
    return Robustness(named, same_examples or all(report._digest for report in named.values()))


def named_reports(reports: Any, fewest: int) -> dict[str, Report]:
    given = reports.items() if isinstance(reports, Mapping) else enumerate(reports)
    named = {str(name): report for name, report in given}
    if len(named) < fewest or not all(isinstance(report, Report) for report in named.values()):
        raise TypeError('reports must be two or more reports, like {"mean": a, "resampled": b}')
    return named


def _require_alike(named: dict[str, Report], vouched: bool) -> None:
    (first, model), *others = named.items()
    for name, report in others:
        if not np.array_equal(report.examples, model.examples):
            raise ValueError(
                f"report {name!r} has {len(report.predicted)} examples and {first!r} has "
                f"{len(model.predicted)}; they must be the same examples, which stop_early "
                "does not ensure"
            )
        if set(report) != set(model):
            raise ValueError(
                f"report {name!r} has the explanations {list(report)}, and {first!r} has "
                f"{list(model)}; they must have the same names"
            )
        if not vouched and report._digest and model._digest not in ("", report._digest):
            raise ValueError(
                f"the examples of {name!r} differ from those of {first!r}, or are in another "
                "order. If they are the same ones in the same order, prepared for another model, "
                "pass same_examples=True"
            )
