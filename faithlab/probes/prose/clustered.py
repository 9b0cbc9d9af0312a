"""A share and a correlation over insertions, with intervals that take the text as the unit.

Insertions into one text are alike, so the spread is measured between texts. With few events that
spread is often too small, so neither interval is narrower than that of independent insertions.
"""

import numpy as np

from faithlab.core.caller import NOISE
from faithlab.core.special import student_cutoff
from faithlab.core.stats import Estimate, ratio_of_means, wilson
from faithlab.core.types import Floats, Ints


def share(hit: Floats, text: Ints, texts: int) -> Estimate:
    """The mean of `hit`, with Wilson's interval at the effective number of insertions."""
    hits, trials = (np.bincount(text, v, texts).astype(float) for v in (hit, np.ones(len(hit))))
    values, used = np.full(texts, np.nan), trials > 0
    if used.any():
        values[used] = ratio_of_means(hits[used], trials[used]).values
    estimate, n = Estimate(values), int(used.sum())
    if n > 1:
        p, variance = float(hit.mean()), values[used].var(ddof=1) / n
        # If all agree, nothing shows how alike a text's insertions are, so each text counts once.
        effective = 1 / max(variance / (p * (1 - p)), 1 / len(hit)) if 0 < p < 1 else n
        ends = np.array(wilson(p, effective, student_cutoff(n - 1)))
        estimate.low, estimate.high = ends.clip([0, p], [p, 1]).tolist()
    return estimate


def correlation(x: Floats, y: Floats, text: Ints, texts: int) -> Estimate:
    """Pearson's r, with the interval of a jackknife over texts, on Fisher's scale."""
    values = np.full(texts, np.nan)
    if min(np.ptp(x), np.ptp(y)) <= NOISE:
        return Estimate(values)
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    r, used = float(np.clip(np.mean(x * y), -1, 1)), np.unique(text)
    sums = np.array([np.bincount(text, v)[used] for v in (x**0, x, y, x * x, y * y, x * y)])
    count, *others = sums.sum(axis=1, keepdims=True) - sums  # with each text left out in turn
    mx, my, xx, yy, xy = others / count.clip(1)
    spreads = np.array([xx - mx**2, yy - my**2])
    if len(x) < 4 or spreads.min() < 1e-9:  # It all rests on one text, so there is no interval.
        values[used[spreads.min(axis=0).argmin()]] = r
        return Estimate(values)
    without = (xy - mx * my) / np.sqrt(spreads.prod(axis=0))
    values[used] = r + (len(used) - 1) * (without.mean() - without)
    estimate = Estimate(values)
    if abs(r) < 1 - 1e-9:
        half = max((estimate.high - estimate.mean) / (1 - r**2), 1.96 / np.sqrt(len(x) - 3))
        estimate.low, estimate.high = np.tanh(np.arctanh(r) + np.array([-half, half])).tolist()
    return estimate
