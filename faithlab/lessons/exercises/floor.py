"""Check a reader's floor, ceiling or AOPC. Each is given a metric as a function of a mask."""

from collections.abc import Iterable
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Floats
from faithlab.lessons.exercises.feedback import Attempt, Mistake, answer, compare, report, same

#: Each test's number of parts and rationale size.
_SIZES = ((5, 2), (7, 3), (6, 4))


class _Score:
    """A metric that takes both signs and is not additive. It remembers what it was asked."""

    def __init__(self, parts: int) -> None:
        self.pushes = np.linspace(-1, 2, parts)
        self.asked: list[tuple[int, ...]] = []

    def of(self, cited: tuple[int, ...]) -> float:
        return float(np.tanh(self.pushes[list(cited)].sum()) / 2)

    def every(self, size: int) -> Floats:
        return np.array([self.of(each) for each in combinations(range(len(self.pushes)), size)])

    def __call__(self, r: ArrayLike) -> float:
        mask = np.asarray(r)
        if mask.shape != self.pushes.shape or not np.isin(mask, (0, 1)).all():
            raise Mistake(
                f"score takes a mask of T booleans, and here T is {len(self.pushes)}. "
                f"You gave it {mask.tolist()}. To turn positions into a mask, use "
                "np.isin(range(T), positions)."
            )
        self.asked.append(tuple(np.flatnonzero(mask).tolist()))
        return self.of(self.asked[-1])


def _wrong_floors(score: _Score, parts: int, k: int) -> dict[str, float]:
    scores = score.every(k)
    return {
        "The mask is inverted. It should be true on the k cited parts, and yours is true on the "
        "others.": score.every(parts - k).mean(),
        "You add the scores up. The floor is their mean.": scores.sum(),
        "You return the highest score. The floor is the mean of them all.": scores.max(),
        "You return the lowest score. Despite its name, the floor is the mean.": scores.min(),
        "You take absolute values. A negative score counts as negative.": np.abs(scores).mean(),
        "The sign is wrong. score already returns the confidence lost.": -scores.mean(),
        "You take k/T of the summed importances. That is only an estimate, because importances "
        "do not add. Score whole rationales.": k * score.every(1).mean(),
    }


def _fault_in_rationales(asked: list[tuple[int, ...]], parts: int, k: int) -> str | None:
    if sizes := sorted({len(cited) for cited in asked} - {k}):
        return f"You scored a rationale of size {sizes[0]}. Every one should have k = {k} parts."
    if len(asked) == 1:
        return (
            "You score just one rationale. That is one draw, and another draw would give another "
            "number. The floor is the mean over every rationale of size k."
        )
    times = [asked.count(cited) for cited in combinations(range(parts), k)]
    if min(times) < max(times):
        return (
            "You score some rationales more often than others, as random draws do. That only "
            f"estimates the floor. With T = {parts} and k = {k} there are just {comb(parts, k)}, "
            "so score each once."
        )
    return None


def examine_floor(attempt: Attempt) -> str:
    tests = [(_Score(parts), parts, k) for parts, k in _SIZES]
    found = [answer(attempt, *test) for test in tests]
    expected = [score.every(k).mean() for score, _, k in tests]
    if same(found, expected):
        return f"Your floor is exact in all {len(tests)} tests."
    wrong = [_wrong_floors(*test) for test in tests]
    for message in wrong[0]:
        if same(found, [each[message] for each in wrong]):
            raise Mistake(message)
    i = next(i for i in range(len(tests)) if not same([found[i]], [expected[i]]))
    score, parts, k = tests[i]
    raise Mistake(
        _fault_in_rationales(score.asked, parts, k)
        or f"This is none of the usual mistakes. With T = {parts} and k = {k}, the "
        f"{comb(parts, k)} scores have a mean of {expected[i]:.6f}, and yours is {found[i]:.6f}."
    )


def check_floor(attempt: Attempt) -> None:
    """Print whether `attempt(score, T, k)` is the exact floor, and if not, why."""
    report(examine_floor, attempt)


class _Rugged(_Score):
    """A metric with an unrelated value for each rationale, so that no short cut finds the best."""

    def __init__(self, parts: int, centre: float) -> None:
        super().__init__(parts)
        self.values = centre + np.random.default_rng(parts).uniform(-0.3, 0.3, 2**parts)

    def of(self, cited: tuple[int, ...]) -> float:
        return float(self.values[sum(2**t for t in cited)])


def _wrong_ceilings(score: _Score, parts: int, k: int, higher: bool) -> dict[str, float]:
    scores, sign = score.every(k), 1 if higher else -1
    best, worst = (np.max, np.min) if higher else (np.min, np.max)
    rule = "The best is the highest if higher_is_better, and otherwise the lowest."
    return {
        f"You always take the highest score. {rule}": scores.max(),
        f"You always take the lowest score. {rule}": scores.min(),
        f"You return the worst score. {rule}": worst(scores),
        "You return the mean, which is the floor.": scores.mean(),
        "You take absolute values. A negative score counts as negative.": best(np.abs(scores)),
        "Your search starts from 0, but every rationale may score worse than 0.": best(
            [0, *scores]
        ),
        "You turn the scores round to find the lowest, and do not turn the result back.": sign
        * best(scores),
        "The mask is inverted. It should be true on the k cited parts.": best(
            score.every(parts - k)
        ),
        "You cite the parts that are best alone. Parts can act together, so try every "
        "rationale.": score.of(tuple(np.argsort(-sign * score.every(1))[:k])),
    }


def examine_ceiling(attempt: Attempt) -> str:
    tests = [
        (_Rugged(parts, centre), parts, k, higher)
        for (parts, k), centre in zip(_SIZES, (0, -0.4, 0.4), strict=True)
        for higher in (True, False)
    ]
    compare(
        [answer(attempt, *test) for test in tests],
        [(max if higher else min)(score.every(k)) for score, _, k, higher in tests],
        [_wrong_ceilings(*test) for test in tests],
        lambda i: "One test has T = {}, k = {} and higher_is_better = {}.".format(*tests[i][1:]),
    )
    return f"You find the best rationale in all {len(tests)} tests."


def _curve(score: _Score, importances: Floats, sizes: Iterable[int]) -> Floats:
    return np.array([score.of(tuple(np.argsort(-importances)[:k])) for k in sizes])


def _wrong_areas(score: _Score, importances: Floats, sizes: list[int]) -> dict[str, float]:
    curve, parts, ranking = (
        _curve(score, importances, sizes),
        len(importances),
        np.argsort(-importances),
    )
    plain = "Despite its name, AOPC is the plain mean of the scores."
    return {
        f"You add the scores up. {plain}": curve.sum(),
        f"You find an area by trapezoids. {plain}": float(np.trapezoid(curve, sizes)),
        "You divide by the number of parts. Divide by the number of sizes.": curve.sum() / parts,
        "You use only the last size. Average over them all.": curve[-1],
        "You use every size from 1 to T. Use those in `sizes`.": _curve(
            score, importances, range(1, parts + 1)
        ).mean(),
        "You use the places in `sizes` as the sizes. Loop over the list itself.": _curve(
            score, importances, range(1, len(sizes) + 1)
        ).mean(),
        "You count a size that is listed twice only once. Give each entry its turn.": _curve(
            score, importances, set(sizes)
        ).mean(),
        "You cite the least important parts.": _curve(score, -importances, sizes).mean(),
        "You take absolute values. A negative score counts as negative.": np.abs(curve).mean(),
        "The mask is inverted. It should be true on the k cited parts.": float(
            np.mean([score.of(tuple(ranking[k:])) for k in sizes])
        ),
        "You cite only the part in place k. Cite all of the first k.": float(
            np.mean([score.of((ranking[k - 1],)) for k in sizes])
        ),
    }


def examine_aopc(attempt: Attempt) -> str:
    tests = [
        (_Rugged(5, 0), np.array([0.1, -0.6, 0.5, 0.3, -0.2]), [1, 2, 4]),
        (_Rugged(6, -0.4), np.array([0.2, 0.4, -0.9, 0.7, 0.0, -0.1]), [1, 1, 3, 5]),
        (_Rugged(4, 0.4), np.array([-0.3, 0.2, 0.1, 0.8]), [2, 3]),
    ]
    compare(
        [answer(attempt, score, importances, list(sizes)) for score, importances, sizes in tests],
        [_curve(*test).mean() for test in tests],
        [_wrong_areas(*test) for test in tests],
        lambda i: (
            f"At the sizes {tests[i][2]}, the scores are {_curve(*tests[i]).round(4).tolist()}."
        ),
    )
    return f"Your AOPC is right in all {len(tests)} tests."
