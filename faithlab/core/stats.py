"""A mean over examples, with its uncertainty."""

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.special import student_cutoff
from faithlab.core.types import Floats

#: A verdict needs this many. Five differences of one sign arise by chance one time in 16.
FEWEST_DIFFERENCES = 6


def decimals(value: float, places: int = 4) -> str:
    """Format a number without a negative zero; NaN reads "undefined"."""
    return "undefined" if np.isnan(value) else f"{value:z.{places}f}"


def _deviation(values: Floats) -> float:
    """Dividing by a power of two loses nothing, and keeps huge and tiny squares within range."""
    unit = np.ldexp(0.5, np.frexp(np.abs(values).max())[1])
    return float((values / unit).std(ddof=1) * unit)


class Estimate:
    """The mean of one value per example, with Student's 95% interval.

    The interval covers the sampling of examples. It says nothing of another training run
    or another way to erase.

    Attributes:
        values: One value per example. NaN marks an example on which it is undefined.
        mean: The mean of the defined values.
        low: The interval's lower end; NaN with fewer than two defined values.
        high: The interval's upper end.
        undefined: How many examples were left out.

    >>> print(Estimate([0.1, 0.2, 0.3]))
    0.2000 [-0.0484, 0.4484]
    """

    def __init__(self, values: ArrayLike) -> None:
        self.values: Floats = np.asarray(values, dtype=float)
        if self.values.ndim != 1:
            raise ValueError(f"expected one value per example; got shape {self.values.shape}")
        defined = self.values[~np.isnan(self.values)]
        n = len(defined)
        self.undefined = len(self.values) - n
        self.mean = float(defined.mean()) if n else np.nan
        half = student_cutoff(n - 1) * _deviation(defined) / n**0.5 if n > 1 else np.nan
        self.low, self.high = self.mean - half, self.mean + half

    def __str__(self) -> str:
        if np.isnan(self.mean):
            return "undefined"
        if np.isnan(self.low):
            return f"{decimals(self.mean)} [no interval]"
        return f"{decimals(self.mean)} [{decimals(self.low)}, {decimals(self.high)}]"

    def __repr__(self) -> str:
        left_out = f", {self.undefined} undefined" if self.undefined else ""
        return f"Estimate({self}, n={len(self.values) - self.undefined}{left_out})"


def ratio_of_means(above: Floats, below: Floats) -> Estimate:
    """mean(above) / mean(below), with the delta method's interval; undefined if the latter is 0.

    Its `values` are each example's linearised contribution, whose mean is the ratio.

    >>> ratio_of_means(np.array([1.0, 1.0]), np.array([1.0, 3.0])).mean
    0.5
    """
    if not abs(below.mean()) > 1e-12 * np.abs(below).max():
        return Estimate(np.full(len(below), np.nan))
    ratio = above.mean() / below.mean()
    return Estimate(ratio + (above - ratio * below) / below.mean())


def wilson(share: float, trials: float, cutoff: float) -> tuple[float, float]:
    """Wilson's interval for a share of so many trials, reaching `cutoff` standard errors.

    >>> print("{:.3f} to {:.3f}".format(*wilson(0.5, 10, 1.96)))
    0.237 to 0.763
    """
    pull = cutoff**2 / trials
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)


def holm(p_values: ArrayLike) -> Floats:
    """Holm's step-down correction. NaN is no test, and stays NaN.

    >>> holm([0.04, 0.01, 0.03]).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    corrected = np.array(p_values, dtype=float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    steps = corrected[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.maximum.accumulate(steps).clip(max=1)
    return corrected
