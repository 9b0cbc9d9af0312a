"""The steps of "Build the instrument", in which the reader writes `faithlab.reference`."""

import dis
from collections.abc import Callable, Iterator
from functools import partial
from types import CodeType, FunctionType, SimpleNamespace

from faithlab import reference
from faithlab.core.checks import whole_number
from faithlab.core.display import Table
from faithlab.lessons.exercises import floor, masks, metrics, verdicts
from faithlab.lessons.exercises.feedback import Attempt, Mistake, NotAttempted, report

#: Each function of the reference, in the page's order, with what examines it.
STEPS: dict[str, Callable[[Attempt], str]] = {
    "erase": masks.examine_erase,
    "comprehensiveness": partial(metrics.examine_metric, "comprehensiveness"),
    "sufficiency": partial(metrics.examine_metric, "sufficiency"),
    "occlusion": metrics.examine_occlusion,
    "top_k": masks.examine_top_k,
    "rationales": masks.examine_rationales,
    "floor": floor.examine_floor,
    "ceiling": floor.examine_ceiling,
    "aopc": floor.examine_aopc,
    "interval": verdicts.examine_interval,
    "p_value": verdicts.examine_p_value,
    "verdict": verdicts.examine_verdict,
}
_NAMES = list(STEPS)
_ARRAYS = "The steps take numpy arrays. If you hand a list to an earlier step, wrap it in np.array."


class _Blocked(Mistake):
    """The fault is in an earlier step, which this one uses."""

    def __init__(self, name: str, fault: str) -> None:
        self.step = _NAMES.index(name) + 1
        super().__init__(
            f"This step needs `{name}` from step {self.step}, which {fault}. Go back and run that "
            "cell, with your own function or the book's. Then run this one again."
        )


def _is_the_books(name: str, attempt: Attempt) -> bool:
    return attempt is getattr(reference, name)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _earlier_steps(name: str, attempt: Attempt) -> dict[str, object]:
    """The earlier steps that `attempt` or its helpers name, in order. None if one is undefined."""
    if not isinstance(attempt, FunctionType) or _is_the_books(name, attempt):
        return {}
    scope, waiting = attempt.__globals__, [attempt]
    named: set[str] = set()
    while waiting:
        for each in set(_global_names(waiting.pop().__code__)) - named:
            named.add(each)
            if isinstance(helper := scope.get(each), FunctionType) and helper.__globals__ is scope:
                waiting.append(helper)
    return {each: scope.get(each) for each in _NAMES[: _NAMES.index(name)] if each in named}


def _examine(name: str, attempt: Attempt) -> str:
    """Earlier steps come first, so that two mistakes cannot cancel and pass as right."""
    earlier = _earlier_steps(name, attempt)
    for each, function in earlier.items():
        if not callable(function):
            raise _Blocked(each, "is not defined as a function")
        try:
            STEPS[each](function)
        except NotAttempted:
            raise _Blocked(each, "is not written yet") from None
        except Exception:  # That step's own cell shows the mistake, or the traceback.
            raise _Blocked(each, "does not pass its check yet") from None
    try:
        praise = STEPS[name](attempt)
    except (TypeError, AttributeError) as error:
        if earlier and "list" in str(error):
            error.add_note(_ARRAYS)
        raise
    return "You have taken the book's step." if _is_the_books(name, attempt) else praise


def check_step(number: int, attempt: Attempt) -> None:
    """Print whether `attempt` is right for the step of this number, and if not, why."""
    name = _NAMES[whole_number("number", number, 1, len(STEPS)) - 1]
    report(partial(_examine, name), attempt)


def _why_not_own(name: str, attempt: Attempt) -> str | None:
    if _is_the_books(name, attempt):
        return "you took it"
    try:
        _examine(name, attempt)
    except NotAttempted:
        return "yours is not written yet"
    except _Blocked as blocked:
        return f"yours waits for step {blocked.step}"
    except Exception:  # As above.
        return "yours does not pass its check yet"
    return None


class Instrument(SimpleNamespace):
    """The reader's functions, by name. The book's stands in for each that does not pass its check.

    Attributes:
        credit: A sentence on how many of the steps are the reader's own.
    """

    def __init__(self, *attempts: Attempt) -> None:
        if len(attempts) != len(STEPS):
            raise TypeError(f"give these {len(STEPS)} functions, in order: {', '.join(STEPS)}")
        self._reasons = {}
        for name, attempt in zip(STEPS, attempts, strict=True):
            reason = self._reasons[name] = _why_not_own(name, attempt)
            setattr(self, name, getattr(reference, name) if reason else attempt)
        own = list(self._reasons.values()).count(None)
        self.credit = f"Steps that are your own: {own} of {len(STEPS)}."

    def table(self) -> Table:
        """Whose function each step uses."""
        rows = [
            [f"{number}. {name}", f"the book's ({reason})" if reason else "yours"]
            for number, (name, reason) in enumerate(self._reasons.items(), start=1)
        ]
        return Table(["step", "whose function"], rows)
