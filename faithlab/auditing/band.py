"""Measure examples of similar length together: each explanation, its floor and the ceiling."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from faithlab.auditing.explanations import Explanation, Given
from faithlab.auditing.measurements import MOST_SIZES_TESTED, Measurements, Track, aopc
from faithlab.auditing.plan import Plan
from faithlab.core.erasable import Erasable
from faithlab.core.types import Floats, Ints
from faithlab.measure import bounds
from faithlab.measure.bounds import Bound
from faithlab.measure.metrics import of_top_parts
from faithlab.measure.rationales import alike_in_idle_parts, decided_by_tie, ranks_by_lot
from faithlab.measure.search import Extremes, extremes, greedy_orderings


class _Ranked(NamedTuple):
    """One explanation's ranks, as (example, one ordering, part), and the sizes to cite."""

    explanation: Explanation
    track: Track
    places: Ints
    sizes: Ints


class Band:
    """Writes these examples' rows of the measurements."""

    def __init__(self, model: Erasable, plan: Plan, examples: Ints, width: int) -> None:
        self.model, self.plan, self.examples, self.width = model, plan, examples, width
        self.sizes, self.weights = plan.sizes(examples, width), plan.weights(examples, width)
        self.draws = bounds.random_orderings(model, examples, width, plan.floor_draws, plan.seed)
        self.lots = bounds.random_orderings(model, examples, width, 1, [plan.seed, 4])[:, 0]

    def measure(self, found: Measurements) -> None:
        ranked = [self._rank(name, track) for name, track in found.tracks.items()]
        if self.plan.floor_of is None:
            # Explanations that share the report's floor go to the model together with its draws.
            plain = [each for each in ranked if each.track.floor is found.floor]
            known = bounds.exact_floor(self.model, self.examples, self.sizes, self.plan.exact_limit)
            drawn = self._against_floor(plain, self.sizes, self.draws, known, found.floor)
        for each in ranked:
            if self.plan.floor_of is not None or each.track.floor is not found.floor:
                self._against_floor([each], each.sizes, *self._rivals(each), each.track.floor)
            if each.track.alone:
                each.track.alone.put(self.examples, self._each_alone(each))
        if found.ceiling:
            self._ceiling(found.ceiling, found.extremes, [each.places for each in ranked], drawn)
        if found.nothing is not None:
            none = np.zeros((len(self.examples), self.width), dtype=bool)
            found.nothing[self.examples] = self.model.drop(self.examples, none)

    def _rank(self, name: str, track: Track) -> _Ranked:
        examples, explanation = self.examples, self.plan.explanations[name]
        given = explanation.support(self.model, examples, self.width)
        scores = given.astype(float)
        places = ranks_by_lot(scores, self.lots)
        sizes = given.sum(axis=1, keepdims=True) if track.scores is None else self.sizes
        if track.scores is not None:
            track.scores.put(examples, scores)
            track.tied[examples] = decided_by_tie(scores, places < sizes[:, :1])
        track.rationale.put(examples, places < sizes[:, :1])
        return _Ranked(explanation, track, places[:, None], sizes)

    def _each_alone(self, each: _Ranked) -> Floats:
        cited = each.places[:, 0] < each.sizes[:, :1]
        (rows, parts), drops = np.nonzero(cited), np.zeros(cited.shape)
        keep = np.arange(self.width) != parts[:, None]
        drops[cited] = self.model.drop(self.examples[rows], keep)
        return drops

    def _rivals(self, each: _Ranked) -> tuple[Ints, Bound]:
        """Random ranks in an explanation's own shape, and their exact mean where that is cheap."""
        model, plan, examples = self.model, self.plan, self.examples
        rivals, limit, idle_cited = self.draws, plan.exact_limit, None
        if isinstance(given := each.explanation, Given) and given.rivals:
            scores = given.rival_support(model, examples, self.width, plan.floor_draws, plan.seed)
            rivals, limit = ranks_by_lot(scores, self.draws), 0
        if model.idle is not None:
            idle, own = model.idle[examples, : self.width], each.places[:, 0]
            rivals = alike_in_idle_parts(rivals, own, idle)
            in_order = np.take_along_axis(idle, np.argsort(own), axis=1)
            so_far = np.pad(in_order.cumsum(axis=1), ((0, 0), (1, 0)))
            idle_cited = np.take_along_axis(so_far, each.sizes, axis=1)
        return rivals, bounds.exact_floor(model, examples, each.sizes, limit, idle_cited)

    def _against_floor(
        self, ranked: list[_Ranked], sizes: Ints, rivals: Ints, known: Bound, floor: Bound
    ) -> Floats:
        """Measure explanations that share their rivals. Return the rivals' values."""
        model, examples = self.model, self.examples
        orderings = np.concatenate([*(each.places for each in ranked), rivals], axis=1)
        own, drawn = np.split(self._top_parts(orderings, sizes), [len(ranked)], axis=2)
        mean = bounds.floor(known, drawn)
        self._store(floor.values, mean.values)
        self._store(floor.exact, mean.exact)
        if not ranked:
            return drawn
        outputs = of_top_parts(
            model, examples, orderings[:, : len(ranked)], sizes, model.probabilities
        )
        at_k = np.ascontiguousarray(drawn[:, 0].swapaxes(0, 1))
        ends = at_k.min(axis=0), at_k.max(axis=0)
        for j, each in enumerate(ranked):
            self._store(each.track.values, own[:, :, j])
            self._store(each.track.outputs, outputs[:, :, j])
            each.track.spread[examples] = np.ptp([own[:, 0, j], *ends], axis=0)
        first = ranked[0].track
        tested = min(first.values.shape[1], MOST_SIZES_TESTED)
        first.trials.add(self._tests(own, tested), self._tests(drawn, tested))
        return drawn

    def _tests(self, values: Floats, sizes: int) -> Floats:
        """Values as (example, ordering, test): both metrics at each size tested, then for AOPC."""
        columns = np.minimum(np.arange(sizes), values.shape[1] - 1)
        tested = np.concatenate([values[:, columns], aopc(values, self.weights)[:, None]], axis=1)
        return np.einsum("esom->eosm", tested).reshape(len(values), values.shape[2], -1)

    def _ceiling(
        self, ceiling: Bound, range_: Extremes | None, orderings: list[Ints], drawn: Floats
    ) -> None:
        model, examples, sizes = self.model, self.examples, self.sizes
        depth = sizes.max(axis=1)
        greedy = greedy_orderings(model, examples, self.width, depth, worst_too=bool(range_))
        # With the explanations among the candidates, none can beat a searched ceiling.
        candidates = self._top_parts(np.concatenate([greedy, *orderings], axis=1), sizes)
        tried = np.concatenate([candidates, drawn], axis=2)
        best = bounds.ceiling(model, examples, sizes, tried, self.plan.ceiling_limit)
        self._store(ceiling.values, best.values)
        self._store(ceiling.exact, best.exact)
        if range_:
            found = extremes(model, examples, sizes[:, 1:], self.weights, aopc(tried, self.weights))
            range_.least[examples], range_.greatest[examples], range_.exact[examples] = found

    def _top_parts(self, orderings: Ints, sizes: Ints) -> Floats:
        return of_top_parts(self.model, self.examples, orderings, sizes, self.model.drop)

    def _store(self, into: NDArray[np.generic], values: NDArray[np.generic]) -> None:
        """Write values by (example, size, ...). Sizes that were left out repeat the last."""
        into[self.examples, : values.shape[1]] = values
        into[self.examples, values.shape[1] :] = values[:, -1:]
