"""Check the reader's interval, randomisation test and verdict."""

from itertools import product
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Floats
from faithlab.lessons.exercises.feedback import (
    Attempt,
    Mistake,
    answer,
    compare,
    numbers,
    result,
    same,
)
from faithlab.reference import interval, t_factor

#: Enough to tell each mistake from the right answer, although both have luck in them.
_TRIALS = 5000


def _wrong_intervals(values: Floats) -> dict[str, Floats]:
    """Every mixture of a wrong factor, a wrong deviation and a wrong divisor."""
    n, rough = len(values), "Use t_factor(n), which is much larger when n is small."
    factors = {
        "": t_factor(n),
        f"You use 2 for q. {rough}": 2,
        f"You use 1.96 for q. {rough}": 1.96,
        "You leave out the factor q.": 1,
        "Give t_factor the number of examples, n. It subtracts the 1 itself.": t_factor(n - 1),
    }
    deviations = {
        "": values.std(ddof=1),
        "Your variance divides by n. Divide by n - 1, which in numpy is ddof=1.": values.std(),
        "You use the variance. The standard deviation is its square root.": values.var(ddof=1),
    }
    divisors = {
        "": sqrt(n),
        "You do not divide by the square root of n. A mean varies less than one value does.": 1,
        "You divide the standard deviation by n. Divide it by the square root of n.": n,
    }
    low, high = interval(values)
    wrong = {"The ends are the wrong way round. Put the lower first.": np.array([high, low])}
    for slips in product(factors, deviations, divisors):
        reach = factors[slips[0]] * deviations[slips[1]] / divisors[slips[2]]
        wrong["\n".join(filter(None, slips))] = values.mean() + np.array([-reach, reach])
    return wrong


def examine_interval(attempt: Attempt) -> str:
    tests = [np.random.default_rng(n).normal(0.2, 0.3, n).round(2) for n in (3, 8, 40)]
    compare(
        [numbers(result(attempt, each), 2, "the two ends, as (low, high)") for each in tests],
        [interval(each) for each in tests],
        [_wrong_intervals(each) for each in tests],
        lambda i: f"Take values = {tests[i].tolist()}.",
    )
    return f"Your interval is right in all {len(tests)} tests."


def _examine_counting(attempt: Attempt) -> None:
    """Cases with no luck in them: no trial reaches the explanation, or every trial ties."""
    own, rivals = np.full(40, 0.5), np.full((40, 1), -0.25)
    trials = np.array([9, 99])
    ahead = [answer(attempt, own, rivals, int(each)) for each in trials]
    itself = "Count the explanation as one more trial: add 1 to the count, and 1 to the trials."
    doubled = "Double the share, because a result as far out on the other side would count too."
    if ahead[-1] > 0.5:
        raise Mistake(
            "An explanation leads on all 40 examples, and yet your p is large. Make a fresh pick "
            "for each example, and when the explanation leads, count the trials that are at "
            "least as high."
        )
    compare(
        ahead,
        list(2 / (trials + 1)),
        [
            {
                f"Your p can be 0. {itself}": 0,
                itself: 2 / each,
                doubled: 1 / (each + 1),
                f"{itself}\n{doubled}": 1 / each,
                "You always run 999 trials. Use the argument `trials`.": 2 / 1000,
            }
            for each in trials
        ],
        lambda i: f"An explanation leads on all 40 examples, and none of {trials[i]} trials ties.",
    )
    if not same(answer(attempt, -own, -rivals, 99), 2 / 100):
        raise Mistake(
            "You look only upwards. When the explanation is behind its rivals, count the trials "
            "that are at least as low."
        )
    tied = answer(attempt, np.zeros(8), np.zeros((8, 2)), 99)
    if tied > 1:
        raise Mistake(f"A p cannot exceed 1, and when every trial ties, yours is {tied:g}.")
    if not same(tied, 1):
        raise Mistake(f"When every trial ties, p is 1, and yours is {tied:g}. A tie counts.")


def _examine_rounding(attempt: Attempt) -> None:
    """Totals that differ by less than 1e-12, on either side, however they are added up."""
    for error in (2.0**-46, -(2.0**-46)):
        p = answer(attempt, np.full(8, 0.5 + error), np.full((8, 1), 0.5), 99)
        if not same(p, 1):
            raise Mistake(
                "When the scores differ only by rounding error, every trial ties and p is 1, but "
                f"yours is {p:g}. Also count a trial whose total is within 1e-12 of the real one."
            )


def _exact_p(own: Floats, rivals: Floats, pools: ArrayLike) -> float:
    """What p tends to with many trials, if each picks from these pools."""
    totals = np.array([sum(picks) for picks in product(*np.asarray(pools))])
    direction = np.sign(own.sum() - rivals.mean(axis=1).sum())
    return min(1.0, 2 * float(np.mean(direction * (totals - own.sum()) >= 0)))


def _wrong_pools(own: Floats, rivals: Floats) -> dict[str, Floats]:
    mine, alike = own[:, None], "Its own score and each of its rivals should be equally likely."
    return {
        "You pick only among the rivals. An example's own score is in its pool too.": rivals,
        f"You use only the first rival. {alike}": np.hstack([mine, rivals[:, :1]]),
        f"You pick the rivals' mean. {alike}": np.column_stack([own, rivals.mean(axis=1)]),
        f"You keep an example's own score half of the time. {alike}": np.hstack(
            [mine.repeat(rivals.shape[1], axis=1), rivals]
        ),
        "With a numpy array, + adds and does not join. Write [own[i], *rivals[i]].": mine + rivals,
    }


def _near(found: float, p: float) -> bool:
    """Within six standard errors, which a right answer misses about once in 500 million."""
    return abs(found - p) <= 6 * sqrt(p * (2 - p) / _TRIALS) + 4 / _TRIALS


def examine_p_value(attempt: Attempt) -> str:
    _examine_counting(attempt)
    # Sixteenths add up without rounding, so a missing allowance for it hides no other mistake.
    tests = [
        (np.array(own) / 16, np.array(rivals) / 16)
        for own, rivals in [
            ([9, 2, 14], [[8], [0], [13]]),
            ([1, 7, 3, 12], [[4], [9], [2], [14]]),
            ([6, 10], [[1, 2, 4], [12, 3, 5]]),
            ([2, 1, 9], [[0, 8, 9], [7, 6, 5], [9, 14, 8]]),
        ]
    ]
    found = [answer(attempt, own, rivals, _TRIALS) for own, rivals in tests]
    expected = [_exact_p(own, rivals, np.column_stack([own, rivals])) for own, rivals in tests]
    if all(map(_near, found, expected)):
        _examine_rounding(attempt)
        return "Your p-values are right, as nearly as random trials can show."
    for words in _wrong_pools(*tests[0]):
        if all(map(_near, found, [_exact_p(*t, _wrong_pools(*t)[words]) for t in tests])):
            raise Mistake(words)
    if all(p < 0.001 or p == 1 for p in found):
        raise Mistake(
            "Your trials seem to be all alike. Make the generator once, before the loops, and "
            "pick afresh in each trial."
        )
    i = next(i for i in range(len(tests)) if not _near(found[i], expected[i]))
    raise Mistake(
        f"This is none of the usual mistakes. With own = {tests[i][0].tolist()} and rivals = "
        f"{tests[i][1].tolist()}, p should be near {expected[i]:.3f}, and yours is {found[i]:.3f}. "
        "Does each example pick from its own pool, and does a tie count?"
    )


def _verdict_tests() -> list[tuple[Floats, Floats, bool, str, str]]:
    """Arguments, the right verdict, and why. No p-value is near enough to 0.05 for luck to tell."""

    def each(row: list[float], n: int) -> Floats:
        return np.tile(row, (n, 1))

    zeros, leads, shared = [0.0] * 9, np.linspace(0.1, 0.2, 12), np.linspace(-0.7, 0.7, 12)
    steady = (
        "The explanation's scores are {} than its rivals' on all 12 examples, and {} is better."
    )
    high, low = np.full(12, 0.5) + leads, np.full(12, 0.5) - leads
    return [
        (high, each([0.5], 12), True, "better", steady.format("higher", "higher")),
        (low, each([0.5], 12), True, "worse", steady.format("lower", "higher")),
        (low, each([0.5], 12), False, "better", steady.format("lower", "lower")),
        (high, each([0.5], 12), False, "worse", steady.format("higher", "lower")),
        (
            shared + leads, shared[:, None], True, "better",
            "The scores vary a lot between examples, but the lead is steady. Find the interval "
            "of the leads, example by example.",
        ),
        (
            leads, each([0.25, *zeros[1:], -0.1], 12), True, "better",
            "One rival in ten is ahead, but their mean is far behind. Measure each lead from the "
            "mean of that example's rivals.",
        ),
        (
            leads[:6], each(zeros, 6), True, "better",
            "The explanation beats nine rivals on each of six examples, and six are enough.",
        ),
        (
            leads[:7], each([0.0], 7), True, "better",
            "Seven leads of one sign give a p near 0.016, and 0.05 is small enough.",
        ),
        (
            np.append(leads[:7], 30.0), each(zeros, 8), True, "cannot tell",
            "One huge lead makes the interval so wide that it holds 0.",
        ),
        (
            np.zeros(26), each([*zeros, 0.5], 26), True, "cannot tell",
            "The interval excludes 0, but chance often gives so low a total: p is above 0.05.",
        ),
        (
            np.append(np.full(5, 0.5), [0, 0]), each(zeros, 7), True, "cannot tell",
            "Only five of the seven examples have a lead that is not 0, and a verdict needs six.",
        ),
        (
            np.tile([0.25, -0.25], 4), each([0.0], 8), True, "cannot tell",
            "The leads cancel out. The scores are equal only if they match on every example.",
        ),
        (
            leads[:6], leads[:6, None], True, "equal",
            "The scores match on all of six examples.",
        ),
        (
            leads[:5], leads[:5, None], True, "cannot tell",
            "The scores match, but there are only five examples.",
        ),
        (
            np.full(8, 0.1 + 0.2), each([0.3], 8), True, "equal",
            "0.1 + 0.2 and 0.3 differ only by rounding error. Count a lead as 0 unless its size "
            "exceeds 1e-12.",
        ),
    ]  # fmt: skip


def examine_verdict(attempt: Attempt) -> str:
    tests, verdicts = _verdict_tests(), ("better", "worse", "equal", "cannot tell")
    for own, rivals, higher_is_better, expected, why in tests:
        found = result(attempt, own, rivals, higher_is_better)
        if not isinstance(found, str) or found not in verdicts:
            raise Mistake(f"Return one of {', '.join(map(repr, verdicts))}. Yours gave {found!r}.")
        if found != expected:
            raise Mistake(f'Yours says "{found}" where the verdict is "{expected}". {why}')
    return f"Your verdict is right in all {len(tests)} tests."
