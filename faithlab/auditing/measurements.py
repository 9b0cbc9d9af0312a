"""What an audit measures, in arrays that are filled in as it reaches each example."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faithlab.auditing.explanations import shape_of
from faithlab.auditing.plan import Plan
from faithlab.core.erasable import Erasable
from faithlab.core.ragged import Ragged
from faithlab.core.randomisation import Trials
from faithlab.core.types import Bools, Floats, Ints
from faithlab.measure.bounds import Bound
from faithlab.measure.search import Extremes

#: The randomisation test covers k and the first bins, up to this many sizes, and AOPC.
MOST_SIZES_TESTED = 65


class Track(NamedTuple):
    """What was measured of one explanation. A mask has one size; scores have the plan's.

    Attributes:
        scores: What was ranked; None for a mask.
        rationale: The parts cited at the first size.
        alone: The drop when each of those alone is erased, if the adapter asks for that.
        values: By (example, size, metric).
        spread: By (example, metric), from the least to the greatest of it and its rivals at k.
        outputs: The model's output behind each value, by (example, size, metric, column).
        tied: Whether a tie decided each example's rationale.
        floor: For rationales of these sizes and this shape.
        trials: The randomisation tests against that floor, in which this explanation has `place`.
    """

    scores: Ragged | None
    rationale: Ragged
    alone: Ragged | None
    values: Floats
    spread: Floats
    outputs: Floats
    tied: Bools
    floor: Bound
    trials: Trials
    place: int


@dataclass
class Measurements:
    """Everything that an audit measured. Only the rows of `examples` mean anything.

    Attributes:
        examples: Those that were reached, in that order.
        ceiling: None without `ceiling=True`.
        extremes: The same, and None without bins.
        nothing: The drop with no part kept, if the plan asks what is recovered.
    """

    examples: Ints
    tracks: dict[str, Track]
    floor: Bound
    ceiling: Bound | None
    extremes: Extremes | None
    nothing: Floats | None


def blank(model: Erasable, plan: Plan) -> Measurements:
    """Room for the plan's measurements, once the model's number of columns is known."""
    n, sizes = len(model), 1 + len(plan.bins)

    def bound(sizes: int) -> Bound:
        return Bound(np.zeros((n, sizes, 2)), np.zeros((n, sizes), dtype=bool))

    def trials(count: int, sizes: int) -> Trials:
        return Trials(plan.seed, count, tests=2 * (min(sizes, MOST_SIZES_TESTED) + 1))

    def by_part(kind: type) -> Ragged:
        return Ragged(np.zeros(model.sizes.sum(), dtype=kind), model.sizes)

    given = plan.explanations
    plain = [name for name, each in given.items() if not (each.is_mask or shape_of(model, each))]
    floor, shared_trials, tracks = bound(sizes), trials(len(plain), sizes), {}
    for name, each in given.items():
        own = 1 if each.is_mask else sizes
        tracks[name] = Track(
            scores=None if each.is_mask else by_part(float),
            rationale=by_part(bool),
            alone=by_part(float) if model.erases_each_cited else None,
            values=np.zeros((n, own, 2)),
            spread=np.zeros((n, 2)),
            outputs=np.zeros((n, own, 2, model.whole.outputs.shape[1])),
            tied=np.zeros(n, dtype=bool),
            floor=floor if name in (*plain, plan.floor_of) else bound(own),
            trials=shared_trials if name in plain else trials(1, own),
            place=plain.index(name) if name in plain else 0,
        )
    range_ = Extremes(np.zeros((n, 2)), np.zeros((n, 2)), np.zeros(n, dtype=bool))
    return Measurements(
        np.zeros(0, dtype=np.intp),
        tracks,
        floor,
        ceiling=bound(sizes) if plan.ceiling else None,
        extremes=range_ if plan.ceiling and plan.bins else None,
        nothing=np.zeros(n) if plan.recovered else None,
    )


def aopc(values: Floats, weights: Floats) -> Floats:
    """The mean over the bins, of values by (example, size, ...) whose first size is k.

    It is zero where there is no curve, as for a mask.
    """
    return np.einsum("eb,eb...->e...", weights[:, : values.shape[1] - 1], values[:, 1:])
