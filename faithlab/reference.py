"""The whole instrument, in plain loops. Read this file first.

An input `x` has T parts, and `predict(x)` gives one probability for each class. A mask holds one
boolean for each part. The rationale `r` is a mask that is true on the k parts that are cited.

The rest of faithlab does this arithmetic faster and for more kinds of input, and its tests hold
it to this file. The book's page "Build the instrument" derives each function.

>>> def predict(x):
...     return np.array([0.5 - 0.4 * x[0], 0.5 + 0.4 * x[0]])
>>> x = np.ones(4)
>>> def score(r):
...     return comprehensiveness(predict, x, r, baseline=0)
>>> cited = top_k(occlusion(predict, x, baseline=0), k=1)
>>> print(f"{score(cited):.1f}, where a guess scores {floor(score, T=4, k=1):.1f}")
0.4, where a guess scores 0.1
"""

import math
import random
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Mask = NDArray[np.bool_]
Predict = Callable[[Floats], Floats]
#: One metric on one example, as a function of the rationale.
Score = Callable[[Mask], float]


# The two metrics, for one example


def erase(x: Floats, keep: Mask, baseline: float) -> Floats:
    """A copy of x, with the baseline in place of each part that is not kept."""
    erased = np.array(x, dtype=float)
    for t in range(len(x)):
        if not keep[t]:
            erased[t] = baseline
    return erased


def comprehensiveness(predict: Predict, x: Floats, r: Mask, baseline: float) -> float:
    """The confidence lost when the rationale is erased. Higher is better."""
    before = predict(x)
    y_hat = before.argmax()  # chosen once, on the full input
    after = predict(erase(x, np.logical_not(r), baseline))
    return before[y_hat] - after[y_hat]


def sufficiency(predict: Predict, x: Floats, r: Mask, baseline: float) -> float:
    """The confidence lost when only the rationale is kept. Lower is better."""
    return comprehensiveness(predict, x, np.logical_not(r), baseline)


# From a model to a rationale


def occlusion(predict: Predict, x: Floats, baseline: float) -> Floats:
    """Each part's importance: the confidence lost when it alone is erased."""
    importances = np.zeros(len(x))
    for t in range(len(x)):
        only_t = np.arange(len(x)) == t
        importances[t] = comprehensiveness(predict, x, only_t, baseline)
    return importances


def top_k(importances: Floats, k: int) -> Mask:
    """The mask of the k most important parts. A tie goes to the earlier; an audit draws lots."""
    parts = range(len(importances))
    ranking = sorted(parts, key=lambda t: -importances[t])
    return np.array([t in ranking[:k] for t in parts])


# What to compare a score with


def rationales(T: int, k: int) -> list[Mask]:
    """Every way to cite k of T parts."""
    masks = []
    for cited in combinations(range(T), k):
        masks.append(np.array([t in cited for t in range(T)]))
    return masks


def floor(score: Score, T: int, k: int) -> float:
    """What a guess scores on average."""
    scores = [score(r) for r in rationales(T, k)]
    return sum(scores) / len(scores)


def ceiling(score: Score, T: int, k: int, higher_is_better: bool) -> float:
    """What the best rationale scores."""
    scores = [score(r) for r in rationales(T, k)]
    return max(scores) if higher_is_better else min(scores)


def aopc(score: Score, importances: Floats, sizes: Sequence[int]) -> float:
    """An explanation's mean score over several sizes of rationale."""
    curve = [score(top_k(importances, k)) for k in sizes]
    return sum(curve) / len(curve)


# From many examples to a verdict


def t_factor(n: int) -> float:
    """How many standard errors a 95% interval reaches to each side, for n of at least 2.

    Write Student's t as sqrt(n - 1) tan(angle). The angle's density is then in proportion to
    cos(angle) ** (n - 2), and we seek the angle that takes in 95% of the area under it.
    """

    def area(angle: float) -> float:
        sin, cos = math.sin(angle), math.cos(angle)
        total = sin if n % 2 else angle  # the integral of cos ** 1, or of cos ** 0
        for power in range(2 + n % 2, n - 1, 2):  # integration by parts raises the power by 2
            total = (cos ** (power - 1) * sin + (power - 1) * total) / power
        return total

    low, high, wanted = 0.0, math.pi / 2, 0.95 * area(math.pi / 2)
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if area(middle) < wanted else (low, middle)
    return math.sqrt(n - 1) * math.tan(low)


def interval(values: Floats) -> tuple[float, float]:
    """Student's 95% interval for the mean of one value for each example."""
    n = len(values)
    mean = sum(values) / n
    variance = sum((value - mean) ** 2 for value in values) / (n - 1)
    reach = t_factor(n) * math.sqrt(variance / n)
    return mean - reach, mean + reach


def p_value(own: Floats, rivals: Floats, trials: int = 999, seed: int = 0) -> float:
    """The randomisation test: how often does chance give a total as far out as the explanation's?

    `own[i]` is its score on example i. The row `rivals[i]` holds what it is compared with there:
    another explanation's score or, for the floor, the scores of guesses. Where no trial comes
    near, an audit can report a smaller p than this, from a bound.
    """
    rng = random.Random(seed)
    pools = [[own[i], *rivals[i]] for i in range(len(own))]
    lead = sum(own[i] - np.mean(rivals[i]) for i in range(len(own)))
    direction = 1 if lead > 0 else -1
    own_total, as_far = sum(own), 0
    for _ in range(trials):
        total = sum(rng.choice(pool) for pool in pools)
        if direction * (total - own_total) >= -1e-12:  # a tie counts
            as_far += 1
    return min(1.0, 2 * (as_far + 1) / (trials + 1))


def verdict(own: Floats, rivals: Floats, higher_is_better: bool) -> str:
    """The explanation's standing: "better", "worse", "equal" or "cannot tell"."""
    n = len(own)
    leads = np.array([own[i] - np.mean(rivals[i]) for i in range(n)])
    differing = sum(abs(lead) > 1e-12 for lead in leads)
    if differing < 6:
        return "equal" if differing == 0 and n >= 6 else "cannot tell"
    low, high = interval(leads)
    if low <= 0 <= high or p_value(own, rivals) > 0.05:
        return "cannot tell"
    return "better" if (low > 0) == higher_is_better else "worse"
