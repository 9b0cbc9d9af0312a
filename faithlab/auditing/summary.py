"""Step 4, summarise: turn an audit's finished measurements into a report."""

from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from faithlab.auditing.explanations import Given, shape_of
from faithlab.auditing.measurements import Measurements, Track, aopc
from faithlab.auditing.plan import Plan
from faithlab.auditing.report import Report
from faithlab.core.checks import note
from faithlab.core.erasable import Erasable
from faithlab.core.ragged import Ragged
from faithlab.core.stats import Estimate, ratio_of_means
from faithlab.core.types import Bools, Floats, Ints
from faithlab.measure.bounds import Bound
from faithlab.measure.metrics import overlap_f1
from faithlab.results.scores import ROUNDING, Result, Scores


class Summary:
    """Builds each `Result` of one audit. Values are by (example, size, metric) throughout."""

    def __init__(self, model: Erasable, plan: Plan, found: Measurements) -> None:
        self.model, self.plan, self.found, self.seen = model, plan, found, found.examples
        self.weights = plan.weights(self.seen)
        self.reference = plan.reference and plan.reference.take(self.seen)
        # A probability may be tiny and a regression huge, so rounding is judged on their scale.
        moves = [found.floor.values, *(track.values for track in found.tracks.values())]
        self.scale = max(
            float(np.abs(v[self.seen]).max()) for v in [model.whole.confidence, *moves]
        )
        self.rounding = ROUNDING * self.scale

    def report(self, notes: list[str]) -> Report:
        """`notes` is the list to which this audit's warnings go."""
        model, plan, found, seen = self.model, self.plan, self.found, self.seen
        at_k = plan.at_k[seen]
        floor = self._floor("floor", found.floor, at_k)
        results = {name: self._explanation(name, t, floor) for name, t in found.tracks.items()}
        ceiling = None
        methods = [f"floor {self._floor_method(found.floor.exact[seen, 1:])}"]
        if found.ceiling:
            values, exact = found.ceiling
            method = _method(exact[:, 0], "exhaustive", "searched")
            ceiling = self._result("ceiling", values, at_k, method=method)
            methods.append(f"ceiling {_method(exact[:, 1:], 'exhaustive', 'searched')}")
        if found.extremes:
            methods.append(
                f"extreme orderings {_method(found.extremes.exact, 'exact', 'searched')}"
            )
        flipped = [n for n, e in plan.explanations.items() if isinstance(e, Given) and e.named]
        return Report(
            _results=results,
            floor=floor,
            ceiling=ceiling,
            operator=model.operator,
            baseline=model.baseline,
            k=plan.k,
            bins=plan.bins,
            seed=plan.seed,
            predicted=model.whole.explained[seen],
            rows_evaluated=model.caller.used,
            notes=tuple(dict.fromkeys([*model.notes, *notes])),
            _curve_method="; ".join(methods),
            _full=model.whole.outputs[seen],
            _sizes=model.sizes[seen],
            _parts=None if model.parts is None else [model.parts[i] for i in seen.tolist()],
            _is_text=model.is_text,
            target=model.target.given
            if np.ndim(model.target.given) == 0
            else model.target.given[seen],
            _every_size=plan.every_size,
            _scale=self.scale,
            settings={
                "ceiling": plan.ceiling,
                "floor_draws": plan.floor_draws,
                "exact_limit": plan.exact_limit,
                "class1_scores": sorted(flipped),
            },
            version=package_version(),
            _examples=model.fingerprint(),
            _digest=model.digest(),
            _sized_by=plan.sized_by,
            _visited=seen if plan.stop_early else None,
            _available=len(model) if plan.stop_early else None,
            _labels=model.whole.labels[seen].tolist() if model.target.is_label else None,
            _nothing=None if found.nothing is None else found.nothing[seen],
        )

    def _explanation(self, name: str, track: Track, floor: Result) -> Result:
        seen, rationale = self.seen, track.rationale.take(self.seen)
        size, plausibility, missing = rationale.count(), None, self.plan.explanations[name].missing
        shape = shape_of(self.model, self.plan.explanations[name])
        own, plain = (each.values[seen] for each in (track.floor, self.found.floor))
        if not np.array_equal(size, floor.size) or (shape and not self._agree(own, plain)):
            whose = f"in the shape of {name}" if shape else f"at the size of {name}"
            floor = self._floor(f"floor {whose}", track.floor, size)
        if shape and (floor.name != "floor" or name == self.plan.floor_of):
            note(f"The rivals in the floor of {name!r} {shape}.")
        if ties := np.count_nonzero(track.tied):
            note(
                f"Ties in the rationale of {name!r} were broken at random on {ties} of "
                f"{len(seen)} examples."
            )
        if self.reference:
            shared = Ragged(rationale.flat & self.reference.flat, rationale.sizes).count()
            plausibility = Estimate(overlap_f1(shared, size, self.reference.count()))
        return self._result(
            name,
            track.values,
            size,
            plausibility=plausibility,
            floor=floor,
            missing=missing and tuple(missing[i] for i in seen),
            _rationale=rationale,
            _alone=track.alone and track.alone.take(seen),
            _scores=track.scores and track.scores.take(seen),
            _probabilities=np.einsum("esmc->msec", track.outputs[seen]),
            _floor_p=None if self.plan.stop_early else self._p_values(track),
            _spread=track.spread[seen] if self.plan.stop_early else None,
        )

    def _agree(self, own: Floats, plain: Floats) -> bool:
        return bool((np.abs(own - plain[:, : own.shape[1]]) <= self.rounding).all())

    def _p_values(self, track: Track) -> Floats:
        """The randomisation tests, each in the direction in which its mean left the floor."""
        gaps = track.values - track.floor.values
        by_size, area = gaps.mean(axis=0), aopc(gaps, self.weights).mean(axis=0)
        directions = np.append(by_size[: track.trials.leads.shape[2] // 2 - 1], area)
        rounding = self.rounding * len(self.seen)  # A lead is a sum over the examples.
        return track.trials.p_values(track.place, directions, rounding).reshape(-1, 2)

    def _floor(self, name: str, floor: Bound, size: Ints) -> Result:
        plausibility = None
        if self.reference:
            wanted = self.reference.count()
            plausibility = Estimate(overlap_f1(wanted * size / self.reference.sizes, size, wanted))
        method = self._floor_method(floor.exact[self.seen, 0])
        return self._result(name, floor.values, size, method=method, plausibility=plausibility)

    def _result(self, name: str, values: Floats, size: Ints, **more: Any) -> Result:
        values, found = values[self.seen], self.found
        at_k, *curve = (Scores.of(values[:, j]) for j in range(values.shape[1]))
        if curve:
            area = aopc(values, self.weights)
            more["aopc"] = Scores.of(area)
            if found.extremes and name != "ceiling":
                least, greatest, _ = found.extremes
                span = np.where(greatest - least > self.rounding, greatest - least, np.nan)
                more["normalised_aopc"] = Scores.of((area - least) / span)
        if found.nothing is not None:
            effect = found.nothing[self.seen]
            more["recovered"] = ratio_of_means(effect - at_k.sufficiency.values, effect)
        return Result(
            at_k.comprehensiveness, at_k.sufficiency, name, size, curve=tuple(curve), **more
        )

    def _floor_method(self, exact: Bools) -> str:
        draws = self.plan.floor_draws
        return _method(exact, "exact", f"sampled, {draws} draw{'s' * (draws > 1)}")


@cache
def package_version() -> str:
    try:
        return metadata.version("faithlab")
    except metadata.PackageNotFoundError:  # It runs from a checkout that is not installed.
        return "unknown"


def _method(exact: Bools, always: str, otherwise: str) -> str:
    """A label for what the engine did."""
    return always if exact.all() else f"partly {otherwise}" if exact.any() else otherwise
