"""A randomisation test: would swapping in a rival, example by example, often do as well?

If an explanation knows nothing, its value on an example is exchangeable with the values of that
example's rivals. A trial picks one of them all at random in each example, and adds them up. The
explanation's own total is then as likely to hold any rank among the trials' totals, whatever the
values' distribution and however few the examples.

Where no trial comes near it, the inequalities of Hoeffding and Bernstein bound how rarely one
would, so that a clear effect is not held at the smallest share that 999 trials can show.
"""

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Floats, Ints

TRIALS = 999
_EXAMPLES_AT_ONCE = 1024


class Trials:
    """Running totals of each trial, for several tests at once. Examples arrive in any blocks.

    Attributes:
        leads: By (trial, explanation, test), how far the explanation's total is above the trial's.
    """

    def __init__(self, seed: int, explanations: int, tests: int) -> None:
        self._rng = np.random.default_rng([seed, 2])
        self.leads: Floats = np.zeros((TRIALS, explanations, tests))
        # By (explanation, test): a lead's mean and variance, and its terms' ranges.
        self._mean, self._variance, self._squared_ranges, self._reach = np.zeros(
            (4, explanations, tests)
        )

    def pick(self, examples: int, rivals: int) -> Ints:
        """The next examples' picks, by (example, trial). `rivals` stands for the explanation."""
        return self._rng.integers(rivals + 1, size=(examples, TRIALS), dtype=np.int32)

    def add(self, own: Floats, rivals: Floats) -> None:
        """Count more examples, given by (example, explanation, test) and (example, rival, test)."""
        for start in range(0, len(own), _EXAMPLES_AT_ONCE):
            block = slice(start, start + _EXAMPLES_AT_ONCE)
            self._add_trials(own[block], rivals[block])
            self._add_moments(own[block], rivals[block])

    def p_values(self, explanation: int, directions: Floats, rounding: float) -> Floats:
        """For each test, twice the share of trials that reach as far as the explanation.

        Args:
            directions: Positive to ask whether its total is high, and negative whether low.
            rounding: A smaller lead is a tie.
        """
        signs = np.sign(directions)
        as_far = np.count_nonzero(signs * self.leads[:, explanation] <= rounding, axis=0)
        share = (1 + as_far) / (TRIALS + 1)  # The explanation counts as one of the trials.
        lead = np.maximum(signs * self._mean[explanation] - rounding, 0)
        hoeffding = self._squared_ranges[explanation] / 2
        bernstein = 2 * (self._variance[explanation] + self._reach[explanation] * lead / 3)
        tiny = np.finfo(float).tiny
        bound = np.exp(-(lead**2) / np.maximum(np.minimum(hoeffding, bernstein), tiny))
        return np.clip(2 * np.where(as_far, share, np.minimum(share, bound)), tiny, 1.0)

    def _add_trials(self, own: Floats, rivals: Floats) -> None:
        examples, count, tests = rivals.shape
        picks, picked = self.pick(examples, count), np.zeros((TRIALS, tests))
        # Picking the explanation itself changes nothing, so it stands here as a rival worth 0.
        for values, pick in zip(np.pad(rivals, ((0, 0), (0, 1), (0, 0))), picks, strict=True):
            picked += values.take(pick, axis=0)
        self.leads += np.tensordot((picks < count).astype(float), own, (0, 0)) - picked[:, None]

    def _add_moments(self, own: Floats, rivals: Floats) -> None:
        count, by_rival = rivals.shape[1], np.ascontiguousarray(rivals.transpose(1, 0, 2))
        mean = by_rival.mean(axis=0)
        gap, share = own - mean[:, None], count / (count + 1)
        spread = ((by_rival - mean) ** 2).mean(axis=0)[:, None]
        low = np.minimum(by_rival.min(axis=0)[:, None], own)
        high = np.maximum(by_rival.max(axis=0)[:, None], own)
        centre = own - share * gap
        self._mean += (share * gap).sum(axis=0)
        self._variance += (share * (spread + gap**2 / (count + 1))).sum(axis=0)
        self._squared_ranges += ((high - low) ** 2).sum(axis=0)
        reach = np.maximum(high - centre, centre - low)
        self._reach = np.maximum(self._reach, reach.max(axis=0))


def swap_p_value(
    differences: ArrayLike, seed: int, rounding: float, direction: float | None = None
) -> float:
    """The test with one rival: swap two explanations at random on each example.

    It looks in `direction`, which by default is that of the mean difference.

    >>> swap_p_value([0.3] * 20, seed=0, rounding=1e-12) < 1e-4
    True
    """
    leads = np.asarray(differences, dtype=float)
    trials = Trials(seed, explanations=1, tests=1)
    trials.add(leads[:, None, None], np.zeros((len(leads), 1, 1)))
    towards = np.array([leads.mean() if direction is None else direction])
    return float(trials.p_values(0, towards, rounding)[0])
