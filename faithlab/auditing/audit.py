"""One audit: read, price, ask, summarise. Every kind of input comes through here."""

from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import wraps
from inspect import signature
from os import PathLike
from typing import Any, ParamSpec, TypeVar

from faithlab.auditing.engine import ask
from faithlab.auditing.plan import EXACT_LIMIT, FLOOR_DRAWS, read_plan
from faithlab.auditing.price import price
from faithlab.auditing.report import Report
from faithlab.auditing.summary import Summary
from faithlab.core.checks import noting
from faithlab.core.erasable import Erasable
from faithlab.measure.occlusion import occlusion
from faithlab.measure.rationales import ERASER_BINS

_Arguments = ParamSpec("_Arguments")
_Found = TypeVar("_Found")


def audit_erasable(
    model: Erasable,
    explanations: Mapping[str, Any] | None = None,
    k: int | float | None = None,
    *,
    ceiling: bool = False,
    bins: Iterable[int | float] | str = ERASER_BINS,
    reference: Any = None,
    class1_scores: Collection[str] = (),
    recovered: bool | None = None,
    floor_draws: int = FLOOR_DRAWS,
    exact_limit: int = EXACT_LIMIT,
    seed: int = 0,
    progress: bool = True,
    cache: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    stop_early: bool = False,
) -> Report:
    """Measure how faithful explanations are to any erasable model.

    Args:
        model: The model and its examples.
        explanations: A dict from a name to scores or a boolean mask, one row per example; to one
            mask, or one set of part names, for all examples; or to a function like
            `faithlab.occlusion`, the default. A seeded lot decides among equal scores.
        k: The rationale size. An int counts parts; a float is a fraction, rounded up. A mask has
            its own size. The default is 2; with only masks and no ceiling, the first one's size.
        ceiling: Also find the best rationales, and the extreme orderings that normalised AOPC
            needs. The ceiling is exhaustive up to 5,000 rationales of a size, and the orderings
            are exact up to 12 parts. Beyond that a greedy search is used and labelled; the
            true ceiling is then at least as good as the one shown.
        bins: The sizes on the curves, which AOPC averages. The default is ERASER's; "all" is
            every size from 1 to each example's length, as in Edin et al. Masks have no curve,
            so with only masks ERASER's sizes are left out.
        reference: A mask of the parts that a person would cite. Agreement with it is reported
            apart, as plausibility.
        class1_scores: The names of explanations whose scores mean support for class 1 of a
            binary model, as SHAP's and LIME's often do. Their sign is flipped on examples
            where class 0 is explained. Bare scores that add up to class 1 are refused until they
            are named here. A dict, such as `{"mine": False}`, can also say that they are right
            as they stand.
        recovered: Also ask about each example with nothing kept, to give each result its
            `recovered`. By default this is done if one mask or set serves all examples.
        floor_draws: Random orderings per example. They give the floor where it is sampled, and
            the rivals of the randomisation test behind each verdict against it.
        exact_limit: The floor is exact where a size has at most this many rationales.
        seed: Seeds those orderings, the test and the lot.
        progress: Show a progress bar once a run has taken two seconds.
        cache: A file to which the model's answers are written after each batch. The same call
            then pays only for what is left. A few stored answers are asked again, and the file
            is refused if it is another model's.
        max_rows: The most rows that the audit may give the model. A plan that could take more is
            refused before any, with settings that fit. With `stop_early`, the run stops there.
        stop_early: Visit the examples in a seeded random order, only until each explanation has a
            verdict against the floor on both metrics. With one explanation of probabilities or
            labels, an example takes five rows. There are no curves and no ceiling, and the means
            are rough.
    """
    if not isinstance(model, Erasable):
        raise TypeError(
            "model must be a faithlab.Erasable; for a table or texts use audit or audit_text"
        )
    with noting() as notes:
        plan = read_plan(
            model,
            {"occlusion": occlusion} if explanations is None else explanations,
            k,
            ceiling=ceiling,
            bins=bins,
            reference=reference,
            class1_scores=class1_scores,
            recovered=recovered,
            floor_draws=floor_draws,
            exact_limit=exact_limit,
            seed=seed,
            stop_early=stop_early,
            max_rows=max_rows,
        )
        found = ask(model, plan, price(model, plan), cache=cache, progress=progress)
        return Summary(model, plan, found).report(notes)


def passes_options(function: Callable[_Arguments, _Found]) -> Callable[_Arguments, _Found]:
    """Marks a function that hands `**options` to `audit_erasable`. A stray one is refused."""
    passed_on = signature(audit_erasable).parameters.values()
    known = [*signature(function).parameters]
    known += [each.name for each in passed_on if each.kind is each.KEYWORD_ONLY]

    @wraps(function)
    def checked(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Found:
        if unknown := [name for name in options if name not in known]:
            close = get_close_matches(unknown[0], known, 1)
            raise TypeError(
                f"{function.__qualname__}() got an unexpected keyword argument {unknown[0]!r}"
                + (f". Did you mean {close[0]!r}?" if close else "")
            )
        return function(*arguments, **options)

    return checked
