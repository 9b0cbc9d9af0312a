"""What every check shares: calling the reader's function, and printing the outcome."""

from collections.abc import Callable, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.types import Floats

Attempt = Callable[..., object]


class Mistake(Exception):
    """What is wrong with an attempt, in words for its author."""


class NotAttempted(Exception):
    """The function is still the stub."""


def result(attempt: Attempt, *arguments: object) -> Any:
    """What `attempt` returns. An error in its code keeps its own traceback."""
    given = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
    try:
        found = attempt(*given)
    except NotImplementedError:
        raise NotAttempted from None
    if found is None or found is ...:
        raise NotAttempted
    for before, after in zip(arguments, given, strict=True):
        if isinstance(before, np.ndarray) and not np.array_equal(before, np.asarray(after)):
            raise Mistake(
                "Your function changes an array that it was given, which its caller still needs. "
                "Use a copy."
            )
    return found


def answer(attempt: Attempt, *arguments: object) -> float:
    """The one number that `attempt` returns."""
    found = result(attempt, *arguments)
    if isinstance(found, list | tuple | np.ndarray) and np.shape(np.array(found, object)) != ():
        raise Mistake(f"Return one number. Yours gave a sequence of length {len(found)}.")
    if np.asarray(found).dtype.kind not in "fiu":
        raise Mistake(f"Return one number. Yours gave a value of type {type(found).__name__}.")
    return float(np.asarray(found))


def numbers(found: Any, count: int, wanted: str) -> Floats:
    """`found` as an array of `count` numbers. `wanted` says in words what to return."""
    if not isinstance(found, list | tuple | np.ndarray) or np.array(found, object).ndim == 0:
        raise Mistake(f"Return {wanted}. Yours gave a value of type {type(found).__name__}.")
    if np.shape(np.array(found, object)) != (count,):
        raise Mistake(f"Return {wanted}. That is {count} values here, and yours gave {found!r}.")
    if not all(np.ndim(each) == 0 and np.asarray(each).dtype.kind in "fiub" for each in found):
        raise Mistake(f"Return {wanted}. Yours gave {found!r}.")
    return np.array(found, dtype=float)


def same(found: ArrayLike, expected: ArrayLike) -> bool:
    return bool(np.allclose(found, expected, rtol=0, atol=1e-6))


def compare(
    found: Sequence[Any],
    expected: Sequence[Any],
    wrong: Sequence[Mapping[str, Any]],
    worked: Callable[[int], str],
) -> None:
    """Raise the mistake that explains every test's result, or else show one that fails.

    Args:
        wrong: For each test, a mapping from each mistake's words to the result that it gives.
        worked: Describes the test at an index.
    """
    failing = [i for i in range(len(found)) if not same(found[i], expected[i])]
    if not failing:
        return
    for words in wrong[0]:
        if all(same(mine, theirs[words]) for mine, theirs in zip(found, wrong, strict=True)):
            raise Mistake(words)
    i = failing[0]
    raise Mistake(
        f"This is none of the usual mistakes. {worked(i)} The answer is "
        f"{np.round(expected[i], 6).tolist()}, and yours is {np.round(found[i], 6).tolist()}."
    )


def report(examine: Callable[[Attempt], str], attempt: Attempt) -> None:
    """Print the praise that `examine` returns, or the mistake that it raises."""
    if not callable(attempt):
        raise TypeError("Pass the function itself to the check, without calling it.")
    try:
        outcome = f"Correct. {examine(attempt)}"
    except NotAttempted:
        outcome = "Not attempted yet. Make the function return its answer, and run the cell again."
    except Mistake as mistake:
        outcome = f"Not yet right. {mistake}"
    print("\n".join(fill(line, 76) for line in outcome.splitlines()))
