"""Step 3, ask: the only step that calls the model, a block of examples at a time."""

from dataclasses import replace
from os import PathLike

import numpy as np

from faithlab.auditing.band import Band
from faithlab.auditing.explanations import Given, read_given
from faithlab.auditing.measurements import Measurements, blank
from faithlab.auditing.plan import Plan
from faithlab.auditing.price import repeat_rows
from faithlab.auditing.signs import turned
from faithlab.core.erasable import Erasable
from faithlab.core.progress import Bar
from faithlab.core.types import Ints
from faithlab.measure.metrics import mask_bytes
from faithlab.results.stopping import evidence_of, leads_of

_BLOCK_BYTES = 2**24
# A run that stops early takes one example a step at first, and later this share of those seen.
_STEP = 1 / 10


def ask(
    model: Erasable, plan: Plan, rows: Ints, *, cache: str | PathLike[str] | None, progress: bool
) -> Measurements:
    """Carry out a plan whose price for each example is `rows`."""
    with model.auditing(int(rows.sum()), plan.max_rows, progress=progress, cache=cache) as bar:
        return (_until_decided if plan.stop_early else _every_example)(model, plan, rows, bar)


def _every_example(model: Erasable, plan: Plan, rows: Ints, bar: Bar) -> Measurements:
    """In blocks that fit in memory. Where there are several, each one's answers are then freed."""
    everyone = np.arange(len(model))
    given = [each for each in plan.explanations.values() if isinstance(each, Given)]
    # Where the classes could show a mistake, it is found before the rest are paid for.
    few = any(e.by_class or e.named for e in given) or not isinstance(model.target.given, str)
    plan = _settled(model, plan, everyone[: 2 if few else None])
    model.visit(everyone)
    model.review(everyone)
    plan, found = _turned(model, plan, everyone), blank(model, plan)
    memory = np.cumsum(rows // model.rows_per_mask * mask_bytes(model, model.sizes))
    blocks = np.split(everyone, np.flatnonzero(np.diff(memory // _BLOCK_BYTES)) + 1)
    for block in blocks:
        _measure(model, plan, block, found)
        bar.reach(int(rows[found.examples].sum()))
        if len(blocks) > 1:
            model.forget(int(block[-1]) + 1)
    return found


def _until_decided(model: Erasable, plan: Plan, rows: Ints, bar: Bar) -> Measurements:
    """In a seeded order, until each verdict is in or the next example could pass `max_rows`."""
    order: Ints = np.random.default_rng([plan.seed, 5]).permutation(len(model))
    cap = plan.max_rows or np.inf

    def affordable(block: Ints, reached: int) -> Ints:
        left = cap - model.caller.used - repeat_rows(model, reached + len(block))
        return block[np.cumsum(rows[block]) <= left]

    plan, visited = _settled(model, plan, order[:1]), 1
    while model.is_doubtful(order[:visited]):
        if visited == len(order) or len(affordable(order[:1], visited)) == 0:
            model.review(order[:visited])  # It refuses.
        model.visit(order[visited : visited + 1])
        visited += 1
    found, block = blank(model, plan), order[:1]
    while len(block):
        model.visit(block)
        reached = len(found.examples) + len(block)
        _measure(model, _turned(model, plan, order[:reached]), block, found)
        bar.reach(int(rows[found.examples].sum()))
        if _is_decided(model, plan, found):
            break
        block = affordable(order[reached:][: max(1, int(_STEP * reached))], max(reached, visited))
    model.review(order[: max(reached, visited)])
    return found


def _is_decided(model: Erasable, plan: Plan, found: Measurements) -> bool:
    seen = found.examples
    for track in found.tracks.values():
        own, floor = track.values[seen, 0], track.floor.values[seen, 0]
        leads = leads_of(own, floor, model.whole.confidence[seen])
        coverage = plan.floor_draws * track.rationale.take(seen).count() / model.sizes[seen]
        tests = evidence_of(leads, track.spread[seen], coverage, model.target.is_bounded)
        if not all(each.sign for each in tests):
            return False
    return True


def _measure(model: Erasable, plan: Plan, block: Ints, found: Measurements) -> None:
    for positions, width in model.bands(block):
        Band(model, plan, block[positions], width).measure(found)
    found.examples = np.append(found.examples, block)


def _settled(model: Erasable, plan: Plan, first: Ints) -> Plan:
    """Learn how many classes there are, which may settle or refute an explanation's shape."""
    unknown = model.output_columns is None
    model.visit(first)
    given = [e for e in plan.explanations.values() if isinstance(e, Given) and unknown]
    again = {e.name: read_given(model, e.name, e.given, named=e.named) for e in given}
    return replace(plan, explanations=plan.explanations | again)


def _turned(model: Erasable, plan: Plan, examples: Ints) -> Plan:
    given = [each for each in plan.explanations.values() if isinstance(each, Given)]
    found = {each.name: turned(model, each, examples) for each in given}
    return replace(plan, explanations=plan.explanations | found)
