"""A test that may be looked at after every example: bet on an explanation's lead over its rivals.

A stake returns the lead, as a share of the most that it could be. The bet is then fair whenever the
mean lead is 0, and by Ville's inequality a fair bettor's wealth ever grows from 1 to W with
probability at most 1 / W (Waudby-Smith and Ramdas).
"""

from typing import NamedTuple

import numpy as np

from faithlab.core.types import Bools, Floats

#: The wealth that gives a verdict: 2.5% for each of the two metrics, so 5% for either.
ENOUGH = 40
# The share of its wealth that each bettor stakes, and the share of the purse that it starts with.
# Bold ones settle a clear case soon, and cautious ones a close case in the end.
_STAKES, _PURSES = np.array([0.1, 0.3, 0.6, 0.99]), np.array([0.1, 0.1, 0.2, 0.6])


class Evidence(NamedTuple):
    """What a run of paired differences shows.

    Attributes:
        wealth: After each example, as a multiple of the start.
        sign: 1 or -1 if the mean difference was found to lie that way, and otherwise 0.
        examples: How many examples that took; None without a verdict.
    """

    wealth: Floats
    sign: int
    examples: int | None

    @property
    def p_value(self) -> float:
        """It holds whenever the run is stopped."""
        return float(1 / self.wealth.max(initial=1))


def evidence(leads: Floats, bound: Floats | float = 1.0, ripe: Bools | bool = True) -> Evidence:
    """Bet on leads in the order in which they came, half of the purse for and half against.

    Args:
        bound: The most that each lead could be, either way.
        ripe: Whether a verdict may be given after each example.

    >>> evidence(np.full(20, 1.0)).examples, evidence(np.full(20, 0.3)).examples
    (7, 19)
    """
    returns = (leads / np.where(leads == 0, 1, bound))[:, None] * _STAKES
    up, down = (
        np.exp(np.cumsum(np.log1p(side * returns), axis=0).clip(max=700)) @ _PURSES / 2
        for side in (1, -1)
    )
    signs = np.sign(up - down)
    (reached,) = np.nonzero((up + down >= ENOUGH) & (signs == np.sign(np.cumsum(leads))) & ripe)
    if not len(reached):
        return Evidence(up + down, 0, None)
    return Evidence(up + down, int(signs[reached[0]]), int(reached[0]) + 1)
