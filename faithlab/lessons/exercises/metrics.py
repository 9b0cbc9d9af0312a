"""Check a reader's comprehensiveness, sufficiency or occlusion, against known wrong ones."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from faithlab.core.special import softmax
from faithlab.core.types import Bools, Floats
from faithlab.lessons.exercises.feedback import (
    Attempt,
    Mistake,
    answer,
    compare,
    numbers,
    report,
    result,
    same,
)

#: The ways to go wrong at each step of the calculation. An attempt may take one from every step.
_STEPS = (
    {"inverted": "The mask is inverted, so this is the other metric. {rule}"},
    {"zero": "You erase to 0. An erased part should take the value `baseline`."},
    {
        "again": "You choose the class again after erasing. Choose it once, on the full input, "
        "and read that same class's probability both times.",
        "late": "You choose the class on the erased input. Choose it on the full input.",
        "column": "You always read the same class. Read the one that the model predicts for x.",
    },
    {
        "sign": "The sign is wrong. Subtract the confidence after erasing from the one before.",
        "absolute": "You take an absolute value. Keep the sign: erasing can raise the "
        "confidence, and the metric is then negative.",
        "clipped": "You turn negative results into 0. Keep them: erasing can raise the confidence.",
        "left": "You return the confidence that is left. The metric is the confidence lost.",
    },
)
_RULES = {
    "comprehensiveness": "Comprehensiveness erases the parts where r is true.",
    "sufficiency": "Sufficiency keeps the parts where r is true, and erases the rest.",
}


class _Case(NamedTuple):
    predict: Callable[[Floats], Floats]
    x: Floats
    r: Bools
    baseline: float


def _cases(parts: int = 5) -> list[_Case]:
    """Inputs on which every wrong calculation gives its own results."""
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((parts, 3))

    def predict(x: Floats) -> Floats:
        return np.asarray(softmax(np.asarray(x) @ weights, axis=-1))

    return [
        _Case(predict, rng.standard_normal(parts).round(1), rng.permutation(parts) < 2, baseline)
        for baseline in (0.0, 0.5, -1.0) * 8
    ]


def _calculate(metric: str, slips: tuple[str, ...], column: int, case: _Case) -> float:
    """The metric, as someone who makes these slips would compute it."""
    erased = case.r if (metric == "comprehensiveness") != ("inverted" in slips) else ~case.r
    before = case.predict(case.x)
    after = case.predict(np.where(erased, 0.0 if "zero" in slips else case.baseline, case.x))
    chosen = column if "column" in slips else (after if "late" in slips else before).argmax()
    left = after.max() if "again" in slips else after[chosen]
    lost = before[chosen] - left
    results = {"sign": -lost, "absolute": abs(lost), "clipped": max(lost, 0), "left": left}
    return float(next((results[slip] for slip in slips if slip in results), lost))


def _mixtures(rule: str) -> Iterator[tuple[str, tuple[str, ...], int]]:
    """Each mixture of slips, the fewest first: what to say, the slips, and the class read."""
    messages = {slip: text for step in _STEPS for slip, text in step.items()}
    mixtures = (tuple(filter(None, each)) for each in product(*(["", *step] for step in _STEPS)))
    for slips in sorted(filter(None, mixtures), key=len):
        for column in range(3 if "column" in slips else 1):
            yield "\n".join(messages[slip].format(rule=rule) for slip in slips), slips, column


@cache
def _wrong_results(metric: str) -> list[tuple[str, list[float]]]:
    """What to say of each mixture of slips, and its result on every case."""
    cases = _cases()
    return [
        (message, [_calculate(metric, slips, column, case) for case in cases])
        for message, slips, column in _mixtures(_RULES[metric])
    ]


def examine_metric(metric: str, attempt: Attempt) -> str:
    cases = _cases()
    found = [answer(attempt, *case) for case in cases]
    expected = [_calculate(metric, (), 0, case) for case in cases]
    if same(found, expected):
        return f"Your {metric} is right on all {len(cases)} test inputs."
    for message, results in _wrong_results(metric):
        if same(found, results):
            raise Mistake(message)
    if any(same(found, np.round(expected, digits)) for digits in range(2, 6)):
        raise Mistake("You round the result. Return it with all its digits.")
    other = [_calculate(metric, ("inverted",), 0, case) for case in cases]
    if same(np.subtract(1, found), other):
        raise Mistake(
            "You subtract the other metric from 1, but the two do not add up to 1. They erase "
            f"different parts. {_RULES[metric]}"
        )
    i = next(i for i in range(len(cases)) if not same([found[i]], [expected[i]]))
    raise Mistake(_worked_case(metric, cases[i], found[i], expected[i]))


def _worked_case(metric: str, case: _Case, found: float, expected: float) -> str:
    erased = np.where(case.r if metric == "comprehensiveness" else ~case.r, case.baseline, case.x)
    return (
        "This is none of the usual mistakes, so here is an input on which yours fails.\n"
        f"x = {case.x.tolist()}, r = {case.r.tolist()}, baseline = {case.baseline}\n"
        f"predict(x) is {case.predict(case.x).round(4).tolist()}.\n"
        f"Erasing gives {erased.tolist()}, and then {case.predict(erased).round(4).tolist()}.\n"
        f"So the {metric} is {expected:.6f}, and yours is {found:.6f}."
    )


def _each_alone(slips: tuple[str, ...], column: int, case: _Case) -> Floats:
    alone = np.eye(len(case.x), dtype=bool)
    return np.array(
        [_calculate("comprehensiveness", slips, column, case._replace(r=r)) for r in alone]
    )


def _wrong_importances(case: _Case) -> dict[str, Floats]:
    right, so_far = _each_alone((), 0, case), np.tri(len(case.x), dtype=bool)
    order = "Return the importances themselves, in the order of the parts. Ranking comes next."
    return {
        "Each part stays erased when you go on to the next. Start from the whole input every "
        "time.": np.array(
            [_calculate("comprehensiveness", (), 0, case._replace(r=r)) for r in so_far]
        ),
        f"You sort the importances. {order}": np.sort(right)[::-1],
        f"You return a ranking. {order}": np.argsort(-right).astype(float),
    }


def examine_occlusion(attempt: Attempt) -> str:
    cases = [*_cases(5)[:6], *_cases(3)[:6]]
    found = [
        numbers(result(attempt, predict, x, baseline), len(x), "one importance for each part")
        for predict, x, _, baseline in cases
    ]
    expected = [_each_alone((), 0, case) for case in cases]
    if not all(map(same, found, expected)):
        for message, slips, column in _mixtures("Occlusion erases one part, and keeps the rest."):
            if all(map(same, found, map(partial(_each_alone, slips, column), cases))):
                raise Mistake(message)
    compare(
        found,
        expected,
        [_wrong_importances(case) for case in cases],
        lambda i: f"One test has x = {cases[i].x.tolist()} and baseline = {cases[i].baseline}.",
    )
    return f"Your importances are right on all {len(cases)} test inputs."


def check_comprehensiveness(attempt: Attempt) -> None:
    """Print whether `attempt(predict, x, r, baseline)` is right, and if not, why."""
    report(partial(examine_metric, "comprehensiveness"), attempt)


def check_sufficiency(attempt: Attempt) -> None:
    """Print whether `attempt(predict, x, r, baseline)` is right, and if not, why."""
    report(partial(examine_metric, "sufficiency"), attempt)
