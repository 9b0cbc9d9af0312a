"""Step 2, price: the most rows that a plan can take. The cap, the size limit and the bar use it."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from faithlab.auditing.explanations import Given, shape_of
from faithlab.auditing.plan import Plan
from faithlab.core.erasable import Erasable
from faithlab.core.types import Ints
from faithlab.measure.bounds import is_cheap
from faithlab.measure.occlusion import occlusion
from faithlab.measure.search import EXACT_PARTS, masks_per_ordering
from faithlab.measure.shapley import require_few_parts, shapley
from faithlab.measure.surrogate import MASKS, surrogate

#: Erased copies times parts, for one example. Beyond this, building them alone takes minutes.
MOST_CELLS = 2**32


def price(model: Erasable, plan: Plan) -> Ints:
    """An upper bound on each example's rows. It cannot foresee a user's explainer function.

    A plan that could pass `max_rows` is refused, with settings that cannot. One that stops early
    need only afford its first example.
    """
    rows = _rows(model, plan)
    if plan.max_rows is None:
        return rows
    if plan.stop_early:
        if (least := int(rows.max()) + repeat_rows(model, 1)) > plan.max_rows:
            raise ValueError(
                f"one example could take {least:,} model rows, and max_rows is {plan.max_rows:,}"
            )
    elif _total(model, rows) > plan.max_rows:
        raise ValueError(_refusal(model, plan, plan.max_rows))
    return rows


def repeat_rows(model: Erasable, examples: int) -> int:
    """What the repeatability check takes, after this many examples."""
    return min(model.repeats, examples) * model.rows_per_example


def _total(model: Erasable, rows: Ints) -> int:
    return int(rows.sum()) + repeat_rows(model, len(model))


def _rows(model: Erasable, plan: Plan) -> Ints:
    """Examples of one length, whose masks have the same sizes, cost the same."""
    given = (each for each in plan.explanations.values() if isinstance(each, Given))
    masks = [each.values.count() for each in given if each.is_mask]
    shapes = np.column_stack([model.sizes, *masks])
    distinct, first, inverse = np.unique(shapes, axis=0, return_index=True, return_inverse=True)
    scored = len(plan.explanations) - len(masks)
    totals, shaped = [], sum(bool(shape_of(model, e)) for e in plan.explanations.values())
    for (parts, *own), example in zip(distinct.tolist(), first.tolist(), strict=True):
        sizes = set(plan.sizes(np.array([example]), parts)[0].tolist())
        if any(each.given is shapley for each in plan.explanations.values()):
            require_few_parts(example, parts)
        costs = _masks(plan, parts, sizes, set(own) - sizes, shaped)
        alone = min(parts, sum(n for n in [*own, *[plan.at_k[example]] * scored] if n > 1))
        totals.append(min(sum(costs.values()) + int(alone) * model.erases_each_cited, 2**parts - 1))
        if totals[-1] * parts > MOST_CELLS:
            raise ValueError(
                f"example {example} has {parts:,} parts and would need about {totals[-1]:,} "
                "erased copies, which takes minutes before the model does any work. "
                f"{max(costs, key=costs.__getitem__)}, or use fewer and larger parts: "
                "groups= joins a table's columns, and audit_images takes patch="
            )
    return np.array(totals)[inverse.ravel()] * model.rows_per_mask + model.rows_per_example


def _masks(
    plan: Plan, parts: int, sizes: set[int], mask_sizes: set[int], shaped: int
) -> dict[str, int]:
    """The distinct erasures of one example, under the advice that would spare them.

    Args:
        shaped: How many explanations have rivals of their own.
    """
    explanations = plan.explanations.values()
    uses = [f for f in (occlusion, surrogate, shapley) if any(e.given is f for e in explanations)]
    searched = (4 if plan.bins else 2) * plan.ceiling
    rivals = plan.floor_draws * min(shaped + 1, len(explanations) + (plan.floor_of is None))
    orderings = len(explanations) + rivals + searched

    def tried(chosen: set[int], limit: int) -> int:
        most = max(limit, orderings)
        return sum(2 * (comb(parts, s) if is_cheap(parts, s, most) else orderings) for s in chosen)

    drawn, exact = (tried(sizes | mask_sizes, limit) for limit in (0, plan.exact_limit))
    search = 0
    if plan.ceiling:
        search = tried(sizes, plan.ceiling_limit) - tried(sizes, plan.exact_limit)
        search += searched * masks_per_ordering(parts, max(sizes)) * (parts > EXACT_PARTS)
    return {
        "Pass scores in place of occlusion, which is the default explanation": parts
        * (occlusion in uses),
        "Leave out the surrogate": MASKS * (surrogate in uses),
        "Leave out the Shapley values": 2**parts * (shapley in uses),
        "Pass ceiling=False": search,
        "Pass a smaller exact_limit": exact - drawn,
        "Pass fewer bins or floor_draws": drawn + plan.recovered,
    }


def _refusal(model: Erasable, plan: Plan, max_rows: int) -> str:
    rows = _total(model, _rows(model, plan))
    problem = f"this audit could take {rows:,} model rows, and max_rows is {max_rows:,}."
    early = "For a verdict alone, pass stop_early=True"
    settings: dict[str, Any] = {}
    for change in _economies(plan):
        settings |= change
        cheaper = replace(plan, every_size=plan.every_size and "bins" not in settings, **settings)
        if (rows := _total(model, _rows(model, cheaper))) <= max_rows:
            written = ", ".join(f"{name}={value!r}" for name, value in settings.items())
            return f"{problem} With {written} it takes at most {rows:,}. {early}"
    fitting = len(model) * max_rows // rows
    fewer = f", or audit about {fitting:,} of the examples" if fitting else ""
    return (
        f"{problem} Even at the cheapest settings, bins=(), floor_draws=1, exact_limit=0 and no "
        f"ceiling, it could take {rows:,}. Raise max_rows, or pass scores in place of an "
        f"explainer function{fewer}. {early}"
    )


def _economies(plan: Plan) -> Iterator[dict[str, Any]]:
    """Arguments that make a plan ever cheaper. The least useful work goes first."""
    if plan.ceiling:
        yield {"ceiling": False}
    if plan.bins:
        yield {"bins": ()}
    for draws in (32, 16, 8, 4, 2, 1):
        if draws <= plan.floor_draws:
            yield {"floor_draws": draws, "exact_limit": min(draws, plan.exact_limit)}
