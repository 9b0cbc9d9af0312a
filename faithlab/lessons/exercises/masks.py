"""Check the reader's functions that use or make masks: erase, top_k and rationales."""

from collections.abc import Iterable
from math import comb
from typing import Any

import numpy as np

from faithlab.core.types import Bools, Floats
from faithlab.lessons.exercises.feedback import Attempt, Mistake, compare, numbers, result, same

_MASK = "a mask, with one boolean for each part"


def examine_erase(attempt: Attempt) -> str:
    tests = [
        (np.array([1.5, -2.0, 3.0]), np.array([True, False, True]), 0.5),
        (np.array([0.2, 0.0, -1.1, 4.0, 2.5]), np.array([False, True, False, False, True]), -1.0),
        (np.array([0.7, -0.3]), np.array([False, False]), 0.0),
        (np.array([0.7, -0.3]), np.array([True, True]), 2.0),
    ]
    wanted = "all the parts, with the baseline in place of those that are erased"
    inverted = "The mask is inverted. A part stays where `keep` is true."
    zero = "You erase to 0. An erased part should take the value `baseline`."
    compare(
        [numbers(result(attempt, *test), len(test[0]), wanted) for test in tests],
        [np.where(keep, x, baseline) for x, keep, baseline in tests],
        [
            {
                inverted: np.where(keep, baseline, x),
                zero: x * keep,
                f"{inverted}\n{zero}": x * ~keep,
                "You return x as it was. Nothing is erased.": x,
            }
            for x, keep, baseline in tests
        ],
        lambda i: "Take x = {}, keep = {} and baseline = {}.".format(
            *(np.asarray(each).tolist() for each in tests[i])
        ),
    )
    return f"You erase the right parts in all {len(tests)} tests."


def _mask(found: Any, parts: int, wanted: str) -> Bools:
    values = numbers(found, parts, wanted)
    if not np.isin(values, (0, 1)).all():
        raise Mistake(f"Return {wanted}. Yours gave {np.asarray(found).tolist()}.")
    return values == 1


def _top(importances: Floats, k: int) -> Bools:
    return np.asarray(np.argsort(np.argsort(-importances)) < k)


def examine_top_k(attempt: Attempt) -> str:
    tests = [
        (np.array([0.1, -0.6, 0.5, 0.3, -0.2]), 2),
        (np.array([0.2, 0.4, -0.9, 0.7, 0.0, -0.1]), 3),
        (np.array([-0.3, 0.2, -0.1, -0.8]), 3),
        (np.array([-0.3, -0.2, -0.5]), 1),
        (np.array([0.3, 0.2, 0.5]), 3),
    ]
    compare(
        [_mask(result(attempt, each, k), len(each), _MASK) for each, k in tests],
        [_top(*test) for test in tests],
        [
            {
                "You cite the least important parts. Sorting puts the lowest first.": _top(
                    -each, k
                ),
                "You rank by absolute value. A negative importance argues against the "
                "prediction, so it belongs last.": _top(np.abs(each), k),
                "The mask is inverted. It should be true on the k cited parts.": ~_top(each, k),
                "You cite one part too many.": _top(each, k + 1),
                "You cite one part too few.": _top(each, k - 1),
                "You leave out parts whose importance is not positive. Always cite k parts.": _top(
                    each, k
                )
                & (each > 0),
                "argsort says which part is in each place, and you read it as each part's "
                "place.": np.argsort(-each) < k,
            }
            for each, k in tests
        ],
        lambda i: f"Take importances = {tests[i][0].tolist()} and k = {tests[i][1]}.",
    )
    tied = np.array([0.2, 0.9, 0.2, 0.2, 0.1])
    cited = _mask(result(attempt, tied, 2), len(tied), _MASK)
    if cited.sum() != 2 or not same(np.sort(tied[cited]), [0.2, 0.9]):
        raise Mistake(
            f"With importances = {tied.tolist()} and k = 2, yours gives {cited.tolist()}. "
            "When parts tie, choose any of them, but cite exactly k."
        )
    return f"You cite the right parts in all {len(tests) + 1} tests."


def examine_rationales(attempt: Attempt) -> str:
    tests = [(5, 2), (6, 1), (7, 4), (3, 3)]
    for parts, k in tests:
        found = result(attempt, parts, k)
        wanted = "a list of masks, each with one boolean for each part"
        if not isinstance(found, Iterable):
            raise Mistake(f"Return {wanted}. Yours gave a value of type {type(found).__name__}.")
        masks = [tuple(_mask(each, parts, wanted).tolist()) for each in list(found)]
        sizes, here = {sum(mask) for mask in masks}, f"With T = {parts} and k = {k}"
        if len(masks) > 1 and len(set(masks)) == 1:
            raise Mistake("All your masks are the same. Make a new array for each rationale.")
        if sizes == {parts - k}:
            raise Mistake("The masks are inverted. Each should be true on the k cited parts.")
        if sizes - {k}:
            raise Mistake(f"{here}, one of yours cites {min(sizes - {k})} parts. Each must cite k.")
        if len(set(masks)) < len(masks):
            raise Mistake(
                "You list some rationales more than once. A rationale is a set, so the order of "
                "its parts does not count."
            )
        if len(masks) < comb(parts, k):
            raise Mistake(
                f"{here}, there are {comb(parts, k)} rationales, and you list only {len(masks)}."
            )
    return f"You list every rationale once, in all {len(tests)} tests."
