"""What an audit finds for one explanation, and how two findings compare."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from faithlab.core.betting import Evidence
from faithlab.core.ragged import Ragged
from faithlab.core.randomisation import swap_p_value
from faithlab.core.stats import FEWEST_DIFFERENCES, Estimate
from faithlab.core.types import Bools, Floats, Ints
from faithlab.measure.metrics import METRICS, SIGNS

#: Differences this small, on the scale of the target's values, are rounding error.
ROUNDING = 1e-12
#: The randomisation test must give at most this.
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Scores:
    """The two metrics.

    Attributes:
        comprehensiveness: The target's drop when the rationale is erased. Higher is better.
        sufficiency: Its drop when only the rationale is kept. Lower is better.
    """

    comprehensiveness: Estimate
    sufficiency: Estimate

    @staticmethod
    def of(values: Floats) -> "Scores":
        """From values by (example, metric)."""
        return Scores(*map(Estimate, values.T))

    @property
    def _values(self) -> Floats:
        return np.column_stack([self.comprehensiveness.values, self.sufficiency.values])


@dataclass(frozen=True, eq=False)
class Result(Scores):
    """Both metrics at the report's k, for an explanation, the floor or the ceiling.

    Attributes:
        name: The explanation's name, "floor" or "ceiling".
        method: For the floor and the ceiling, whether they are exact.
        size: The number of parts cited in each example.
        curve: The metrics at each of the report's `bins`. Empty for a mask, which has one size.
        aopc: The mean of the curve, or None where there is no curve.
        normalised_aopc: AOPC rescaled on each example so that 0 and 1 are the least and the
            greatest that any ordering reaches. Lower is still better for sufficiency. It needs
            `ceiling=True`, and leaves out examples on which all orderings score alike.
        plausibility: F1 against the reference rationale, if one was given.
        floor: What its verdict is against: the report's floor, unless its rationales have another
            size or a shape of their own.
        recovered: The share of the target's whole effect that the cited parts alone give back:
            (only the cited − nothing kept) / (all kept − nothing kept), as a ratio of means. None
            unless the audit measured it.
        missing: For keywords, those of each example that are not in its text.
    """

    name: str
    size: Ints = field(repr=False)
    method: str = ""
    curve: tuple[Scores, ...] = field(default=(), repr=False)
    aopc: Scores | None = field(default=None, repr=False)
    normalised_aopc: Scores | None = field(default=None, repr=False)
    plausibility: Estimate | None = field(default=None, repr=False)
    floor: "Result | None" = field(default=None, repr=False)
    _rationale: Ragged | None = field(default=None, repr=False)
    _scores: Ragged | None = field(default=None, repr=False)
    # For passages, the drop when each cited one alone is erased.
    _alone: Ragged | None = field(default=None, repr=False)
    # The model's output after erasure, by (metric, k then each bin, example, column).
    _probabilities: Floats | None = field(default=None, repr=False)
    # The randomisation tests against the floor, by (k, each bin tested, then AOPC; metric).
    _floor_p: Floats | None = field(default=None, repr=False)
    # After stopping early, the gap between the best and worst rationale, by (example, metric).
    _spread: Floats | None = field(default=None, repr=False)
    # Only in a report of 0.3.0, whose means gave ties to the earlier part and whose tests drew
    # lots: the values by lot, by (k, each bin, then AOPC; example; metric).
    _fair: Floats | None = field(default=None, repr=False)
    recovered: Estimate | None = field(default=None, repr=False)
    missing: tuple[tuple[str, ...], ...] | None = field(default=None, repr=False)

    @cached_property
    def rationale(self) -> Bools | None:
        """The cited parts, one row per example, padded with False."""
        return self._rationale.padded() if self._rationale else None

    @cached_property
    def scores(self) -> Floats | None:
        """What was ranked, padded with NaN. For a regression, magnitudes; for a mask, None."""
        return self._scores.padded() if self._scores else None

    def _at(self, place: int) -> Scores:
        """The scores at k (0), at a bin (from 1), or by AOPC (-1)."""
        return [self, *self.curve, self.aopc or self][place]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Earlier releases pickled `rationale` and `scores` themselves."""
        for name in ("rationale", "scores"):
            if (padded := state.pop(name, None)) is not None:
                state.setdefault(f"_{name}", Ragged.of_padded(padded))
        vars(self).update(state)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.method})" if self.method else self.name


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Scores):
    """Paired differences, first minus second, on the same examples.

    Attributes:
        first: The first explanation's name.
        second: The second's, "floor" or "ceiling".
        p_values: For each metric, the two-sided randomisation test. None against the floor of
            a report that was stored without one.
        sizes: The mean number of parts that each cites, if they differ on any example.
        evidence: After `stop_early=True`, the sequential test of each metric, on which the
            outcome and the p-value then rest. Its `wealth` has the evidence after each example,
            and `examples` how many the verdict took.
    """

    first: str
    second: str
    p_values: dict[str, float] | None = None
    sizes: tuple[float, float] | None = None
    _rounding: float = ROUNDING
    evidence: dict[str, Evidence] | None = None
    _one_scale: bool = True

    def outcome(self, metric: str) -> str:
        """The first's standing on a metric: "better", "worse", "equal" or "cannot tell".

        "Better" and "worse" need an interval that excludes zero, a randomisation test at 5%, and
        six examples that differ. After `stop_early=True` they need evidence that has reached 40,
        and nothing is "equal". There is no verdict between rationales of different sizes. Between
        two models, whose scales differ, it is "higher" or "lower".
        """
        sign = SIGNS[metric_index(metric)]
        difference: Estimate = getattr(self, metric)
        if self.sizes:
            return "cannot tell"
        if self.evidence:
            return {1: "better", -1: "worse", 0: "cannot tell"}[sign * self.evidence[metric].sign]
        differing = self._differing(metric)
        if differing == 0 and len(difference.values) >= FEWEST_DIFFERENCES:
            return "equal"
        if (
            differing < FEWEST_DIFFERENCES
            or difference.low <= 0 <= difference.high
            or (self.p_values is not None and self.p_values[metric] > LEVEL)
        ):
            return "cannot tell"
        if not self._one_scale:
            return "higher" if difference.mean > 0 else "lower"
        return "better" if sign * difference.mean > 0 else "worse"

    def _differing(self, metric: str) -> int:
        return int(np.count_nonzero(np.abs(getattr(self, metric).values) > self._rounding))

    @property
    def verdict(self) -> str:
        """The outcome on both metrics, as a sentence."""
        opening = f"{self.first} against {self.second}"
        if self.sizes:
            sizes = "on average {:.3g} parts against {:.3g}".format(*self.sizes)
            return (
                f"{opening}: cannot tell. The sizes differ: {sizes}, and citing more usually "
                "scores better. Compare each with its own floor."
            )
        a, b = (self._in_words(metric) for metric in METRICS)
        both = f"on both metrics, {a}" if a == b else f"on {METRICS[0]}, {a}; on {METRICS[1]}, {b}"
        return f"{opening}: {both}."

    def _in_words(self, metric: str) -> str:
        outcome = self.outcome(metric)
        if outcome != "cannot tell":
            return "equal on every example" if outcome == "equal" else outcome
        if self.evidence:
            return "still undecided"
        if (differing := self._differing(metric)) < FEWEST_DIFFERENCES:
            return (
                f"cannot tell at this sample size (a verdict needs {FEWEST_DIFFERENCES} examples "
                f"on which they differ, and has {differing})"
            )
        return "cannot tell at this sample size"

    def __repr__(self) -> str:
        lines = [f"  difference in {metric}: {getattr(self, metric)}" for metric in METRICS]
        return "\n".join([self.verdict, *lines])


def differences(first: Result, second: Result, place: int, rounding: float) -> Comparison:
    """Paired differences at k (0), at a bin (from 1) or by AOPC (-1), as yet without a test."""
    gaps = Scores.of(first._at(place)._values - second._at(place)._values)
    same_size = np.array_equal(first.size, second.size)
    return Comparison(
        gaps.comprehensiveness,
        gaps.sufficiency,
        first.name,
        second.name,
        sizes=None if same_size else (float(first.size.mean()), float(second.size.mean())),
        _rounding=rounding,
    )


def paired_test(
    first: Result, second: Result, place: int, seed: int, rounding: float
) -> Comparison:
    """Those differences, with the test that swaps the two at random on each example."""
    gaps = differences(first, second, place, rounding)
    a, b = (r._at(place)._values if r._fair is None else r._fair[place] for r in (first, second))
    p_values = {
        metric: swap_p_value(each, seed, rounding, getattr(gaps, metric).mean)
        for metric, each in zip(METRICS, (a - b).T, strict=True)
    }
    return replace(gaps, p_values=p_values)


def metric_index(metric: str) -> int:
    if metric not in METRICS:
        raise ValueError(f"metric must be {METRICS[0]!r} or {METRICS[1]!r}; got {metric!r}")
    return METRICS.index(metric)
