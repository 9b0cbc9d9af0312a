"""Step 1, read: an audit's arguments, checked without the model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from faithlab.auditing.explanations import Explanation, read_explanations, read_reference, shape_of
from faithlab.core.checks import whole_number
from faithlab.core.erasable import Erasable
from faithlab.core.ragged import Ragged, present
from faithlab.core.types import Floats, Ints
from faithlab.measure.bounds import CEILING_LIMIT
from faithlab.measure.rationales import ERASER_BINS, rationale_sizes

FLOOR_DRAWS, EXACT_LIMIT = 32, 256
_MOST_EXACT = 100_000


@dataclass(frozen=True)
class Plan:
    """What an audit will measure. `faithlab.audit_erasable` describes the settings.

    Attributes:
        lengths: Each example's number of parts.
        at_k: How many of them are cited at k.
        sized_by: The mask from which `at_k` comes, if it does not come from `k`.
        floor_of: The explanation whose floor serves as the report's, if none needs a plain one.
        every_size: Whether `bins` was "all". It then counts from 1 to the longest example.
    """

    explanations: dict[str, Explanation] = field(repr=False)
    reference: Ragged | None
    lengths: Ints
    k: int | float
    at_k: Ints
    sized_by: str | None
    floor_of: str | None
    bins: tuple[int | float, ...]
    every_size: bool
    floor_draws: int
    exact_limit: int
    ceiling: bool
    recovered: bool
    seed: int
    stop_early: bool
    max_rows: int | None

    @property
    def ceiling_limit(self) -> int:
        return max(CEILING_LIMIT, self.exact_limit)

    def sizes(self, examples: Ints, width: int | None = None) -> Ints:
        """How many parts to cite, by (example, size): first k, then each of `bins`.

        With every size, the bins beyond `width` are left out: they only repeat the last.
        """
        lengths = self.lengths[examples]
        if self.every_size:
            curve = list(np.minimum.outer(self.bins[:width], lengths))
        else:
            curve = [rationale_sizes(size, lengths) for size in self.bins]
        return np.array([self.at_k[examples], *curve]).T

    def weights(self, examples: Ints, width: int | None = None) -> Floats:
        """By (example, bin), each bin's weight in the AOPC."""
        lengths = self.lengths[examples]
        if self.every_size:
            return present(lengths, width or len(self.bins)) / lengths[:, None]
        return np.ones((len(examples), len(self.bins))) / max(1, len(self.bins))


def read_plan(
    model: Erasable,
    explanations: Any,
    k: int | float | None,
    *,
    ceiling: bool,
    bins: Iterable[int | float] | str,
    reference: Any,
    class1_scores: Any,
    recovered: bool | None,
    floor_draws: int,
    exact_limit: int,
    seed: int,
    stop_early: bool,
    max_rows: int | None,
) -> Plan:
    size = model.usual_k if k is None else k
    every_size = isinstance(bins, str) and bins == "all"
    curve = tuple(range(1, model.width + 1)) if every_size else _read_bins(model, bins)
    floor_draws = whole_number("floor_draws", floor_draws, 1)
    exact_limit = whole_number("exact_limit", exact_limit, 0, _MOST_EXACT)
    seed = whole_number("seed", seed, 0)
    if stop_early:
        _require_unset(
            ceiling=bool(ceiling),
            bins=curve not in ((), ERASER_BINS),
            floor_draws=floor_draws not in (1, FLOOR_DRAWS),
            exact_limit=exact_limit not in (0, EXACT_LIMIT),
        )
    read = read_explanations(model, explanations, class1_scores, seed)
    only_masks = all(each.mask_sizes is not None for each in read.values())
    if stop_early or (only_masks and curve == ERASER_BINS):
        curve = ()
    first, sized_by, floor_of = next(iter(read.values())), None, None
    if only_masks and not ceiling and (k is None or stop_early):
        assert first.mask_sizes is not None
        at_k, floor_of = first.mask_sizes, None if curve else first.name
        size, sized_by = (int(at_k[0]), None) if np.ptp(at_k) == 0 else (size, first.name)
    else:
        at_k = rationale_sizes(size, model.sizes, strict=model.fixed_parts)
    if stop_early:
        scored = [each for each in read.values() if not each.is_mask]
        if scored and all(shape_of(model, each) for each in scored):
            floor_of = scored[0].name
        floor_draws, exact_limit = _early_rivals(model, read, at_k), 0
    return Plan(
        explanations=read,
        reference=None if reference is None else read_reference(model, reference),
        lengths=model.sizes,
        k=_plain(size),
        at_k=at_k,
        sized_by=sized_by,
        floor_of=floor_of,
        bins=curve,
        every_size=every_size,
        floor_draws=floor_draws,
        exact_limit=exact_limit,
        ceiling=bool(ceiling),
        recovered=any(e.shared for e in read.values()) if recovered is None else bool(recovered),
        seed=seed,
        stop_early=bool(stop_early),
        max_rows=None if max_rows is None else whole_number("max_rows", max_rows, 1),
    )


def _early_rivals(model: Erasable, explanations: dict[str, Explanation], at_k: Ints) -> int:
    """One an example. Without a bound on the target, enough to cite each part about once."""
    if model.target.is_bounded:
        return 1
    sizes = (at_k if e.mask_sizes is None else e.mask_sizes for e in explanations.values())
    shares = [np.mean(each / model.sizes) for each in sizes if each.any()]
    return min(ceil(round(1 / min(shares, default=1), 9)), EXACT_LIMIT)


def _read_bins(model: Erasable, bins: Any) -> tuple[int | float, ...]:
    if isinstance(bins, str) or not isinstance(bins, Iterable):
        raise TypeError(f'bins must be a list of rationale sizes, or "all"; got {bins!r}')
    sizes = tuple(bins)
    for size in sizes:
        rationale_sizes(size, model.sizes, name="each of bins", strict=model.fixed_parts)
    return tuple(map(_plain, sizes))


def _require_unset(**changed: bool) -> None:
    if names := [name for name, is_set in changed.items() if is_set]:
        raise ValueError(
            f"stop_early=True chooses its own few rivals, at k alone, so it "
            f"takes no {names[0]}. Leave out one of the two"
        )


def _plain(size: Any) -> int | float:
    return int(size) if isinstance(size, Integral) else float(size)
