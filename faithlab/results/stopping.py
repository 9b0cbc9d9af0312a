"""The verdicts of a run that stops early. `core/betting.py` has the bet."""

import numpy as np

from faithlab.core.betting import Evidence, evidence
from faithlab.core.types import Floats
from faithlab.results.scores import ROUNDING

#: Without a known bound, a verdict waits until rivals have cited the average part this often.
#: A part that matters on a third of the examples has then been met 24 times in 25.
COVERAGE = 10


def leads_of(first: Floats, second: Floats, confidence: Floats) -> Floats:
    """Differences by (example, metric), with rounding error set to 0."""
    rounding = ROUNDING * np.abs([*first.T, *second.T, confidence]).max(axis=0)
    return np.where(np.abs(first - second) > rounding[:, None], first - second, 0)


def evidence_of(leads: Floats, spread: Floats, coverage: Floats, bounded: bool) -> list[Evidence]:
    """Each metric's test. A verdict is withdrawn while the mean of all the leads contradicts it.

    Args:
        spread: By (example, metric), the gap between the best and the worst rationale tried.
        coverage: How often each example's rivals cite its average part.
        bounded: Whether the leads lie between -1 and 1. Otherwise the widest spread so far stands
            in for a bound. It does not say which rationale was whose, so the bet stays fair.
    """
    widest = np.maximum.accumulate(np.maximum(spread, np.abs(leads)))
    ripe = np.cumsum(coverage).round(9) >= COVERAGE
    found = [
        evidence(each) if bounded else evidence(each, bound, ripe)
        for each, bound in zip(leads.T, widest.T, strict=True)
    ]
    return [
        each if each.sign == np.sign(total) else Evidence(each.wealth, 0, None)
        for each, total in zip(found, leads.sum(axis=0), strict=True)
    ]


def stored_evidence(leads: Floats) -> list[Evidence]:
    """What a report of release 0.3.0 found: it cut each lead down to the size of a typical one."""
    typical = np.sqrt(np.cumsum(leads**2, axis=0) / np.maximum(np.cumsum(leads != 0, axis=0), 1))
    return list(map(evidence, leads.T, np.maximum(typical, np.abs(leads)).T))
