"""Check an audit's explanations without the model, and later turn them towards its target."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.libraries import is_shap
from faithlab.adapters.outputs import explained_outputs
from faithlab.core.erasable import Erasable
from faithlab.core.ragged import Ragged
from faithlab.core.scores import ANY_CLASS, NO_CLASS, Reading, Rivals, as_numbers
from faithlab.core.types import Floats, Ints
from faithlab.measure.metrics import chunks
from faithlab.measure.surrogate import surrogate


@dataclass(frozen=True, eq=False)
class Computed:
    """An explanation that a function computes from the model, such as `faithlab.occlusion`."""

    name: str
    given: Any
    function: Callable[[Erasable, Ints], Any]
    is_mask = shared = False
    mask_sizes = missing = rivals = None

    def support(self, model: Erasable, examples: Ints, width: int) -> NDArray[Any]:
        """Scores by (example, part). A higher one is more support for the target."""
        what, found = f"explanation {self.name!r}", []
        # The function pads its rows to the longest example of all, so it gets a few at a time.
        for chunk in chunks(model, len(examples), 8 * model.width):
            rows = examples[chunk]
            values = as_numbers(self.function(model, rows.copy()), what).astype(float)
            if values.shape != (len(rows), model.width):
                raise ValueError(
                    f"{what} returned shape {values.shape}; expected {(len(rows), model.width)}"
                )
            scores = Ragged.of(values, model.sizes[rows])
            _require_finite(scores, rows, what)
            found.append(scores.padded(width=width))
        return _as_support(model, np.concatenate(found))


@dataclass(frozen=True, eq=False)
class Given:
    """Scores or a mask, perhaps with a slot for each class. `Reading` describes the rest.

    Attributes:
        named: What the user said of it in `class1_scores`, if anything.
        follows: The class of a binary model that scores without slots support; None for whichever
            is explained.
    """

    name: str
    given: Any
    values: Ragged
    classes: Ints | None
    shared: bool
    missing: tuple[tuple[str, ...], ...] | None
    totals: Floats | None
    rivals: Rivals | None
    named: bool | None
    follows: int | None

    @property
    def is_mask(self) -> bool:
        return self.values.flat.dtype == bool

    @property
    def by_class(self) -> bool:
        return self.values.flat.ndim == 2

    @cached_property
    def mask_sizes(self) -> Ints | None:
        """How many parts it cites in each example, if that is known without the model."""
        return self.values.count() if self.is_mask and not self.by_class else None

    def support(self, model: Erasable, examples: Ints, width: int) -> NDArray[Any]:
        """Scores or booleans by (example, part), for examples that the model has been shown."""
        values, (slot, sign) = self.values.padded(examples, width), self._slots(model, examples)
        if self.by_class:
            values = values[np.arange(len(examples)), :, slot]
        return values if self.is_mask else _as_support(model, values * sign[:, None])

    def rival_support(
        self, model: Erasable, examples: Ints, width: int, draws: int, seed: int
    ) -> Floats:
        """The same of its `rivals`, by (example, rival, part)."""
        assert self.rivals
        found = np.full((len(examples), draws, width), np.nan)
        for row, i, slot, sign in zip(found, examples, *self._slots(model, examples), strict=True):
            drawn = self.rivals.draw(i, slot, draws, np.random.default_rng([seed, 6, i]))
            row[:, : drawn.shape[1]] = drawn if self.is_mask else drawn * sign
        return _as_support(model, found)

    def _slots(self, model: Erasable, examples: Ints) -> tuple[Ints, Ints]:
        """The slot to take in each example, and its sign."""
        explained = model.whole.explained[examples]
        if self.follows is not None and not self.by_class:
            return explained, np.where(explained == self.follows, 1, -1)
        if self.classes is None:
            return explained, np.ones_like(explained)
        classes, count = self.classes[examples], model.output_columns
        # LIME files a regression under class 1.
        wanted = (classes == 1).any(axis=1).astype(int) if count == 1 else explained
        own = (classes == wanted[:, None]) | (classes == ANY_CLASS)
        other = (classes == 1 - wanted[:, None]) & (count == 2)
        has_own = own.any(axis=1)
        if (lacking := ~has_own & ~other.any(axis=1)).any():
            i = lacking.argmax()
            has = ", ".join(str(c) for c in classes[i] if c != NO_CLASS)
            raise ValueError(
                f"row {examples[i]} of explanation {self.name!r} explains class {has}, and the "
                f"audit follows class {wanted[i]}. Ask for that one; in LIME, "
                f"explain_instance(..., labels=range({count}))"
            )
        return np.where(has_own, own.argmax(axis=1), other.argmax(axis=1)), 2 * has_own - 1


Explanation = Computed | Given


def shape_of(model: Erasable, explanation: Explanation) -> str:
    """How an explanation's rivals are matched to it beyond their size, in words; or ""."""
    idle = [] if model.idle is None else ["cite equally many parts that differ from the baseline"]
    return ", and ".join([*([explanation.rivals.words] if explanation.rivals else []), *idle])


def read_explanations(
    model: Erasable, explanations: Any, class1_scores: Collection[str], seed: int
) -> dict[str, Explanation]:
    if not isinstance(explanations, Mapping) or not explanations:
        raise TypeError('explanations must be a dict from a name to scores, like {"shap": values}')
    names = [class1_scores] if isinstance(class1_scores, str) else class1_scores
    named = dict(names) if isinstance(names, Mapping) else dict.fromkeys(names, True)
    flipped = {name for name in named if named[name]}
    if unknown := set(named) - set(explanations):
        raise ValueError(f"class1_scores names {sorted(unknown)}, which are not explanations")
    if flipped and not model.target.is_probability:
        raise ValueError(f"class1_scores is for probabilities, not target={model.target.given!r}")
    read: dict[str, Explanation] = {}
    for name, given in explanations.items():
        if not isinstance(name, str) or name in ("floor", "ceiling"):
            raise ValueError(
                f'an explanation needs a name other than "floor" or "ceiling": {name!r}'
            )
        if not callable(given):
            rows = list(given) if isinstance(given, Iterator) else given
            read[name] = read_given(model, name, rows, named=named.get(name))
        elif name in flipped:
            raise _already_turned(name)
        else:
            function = partial(surrogate, seed=seed) if given is surrogate else given
            read[name] = Computed(name, given, function)
    return read


def read_given(model: Erasable, name: str, given: Any, *, named: bool | None) -> Given:
    """Read scores or a mask, with whatever is known by now of the model's classes."""
    what = f"explanation {name!r}"
    if named and model.output_columns not in (None, 2):
        raise ValueError(
            f"class1_scores is for binary models; this one has {model.output_columns} classes"
        )
    reading, values = _read(model, given, what)
    if is_shap(given) and reading.totals is None:
        reading = reading._replace(totals=explained_outputs(given))
    found = Given(name, given, values, *reading[1:], named, follows=1 if named else None)
    if named and (found.is_mask or (found.by_class and found.classes is None)):
        raise _already_turned(name)
    if found.by_class and model.target.is_label:
        raise ValueError(
            f'{what} has scores by class, and with target="label" nothing says which class is '
            "which label. Pass the scores for each example's own label"
        )
    return found


def read_reference(model: Erasable, reference: Any) -> Ragged:
    """A reference rationale as a mask. It may be given as booleans or as 0 and 1."""
    _, values = _read(model, reference, "reference", is_mask=True)
    if values.flat.ndim > 1 or not np.isin(values.flat, (0, 1)).all():
        raise ValueError("reference must be a mask: True or 1 on the parts that belong to it")
    return Ragged(values.flat == 1, model.sizes)


def _read(
    model: Erasable, given: Any, what: str, *, is_mask: bool = False
) -> tuple[Reading, Ragged]:
    if isinstance(given, str | Mapping) or given is None:
        raise TypeError(
            f"{what} must be scores, a boolean mask or faithlab.occlusion; got {given!r:.60}"
        )
    reading = model.read_explanation(given, what, is_mask=is_mask)
    values = Ragged.of(reading.values, model.sizes)
    _require_finite(values, np.arange(len(model)), what)
    return reading, values


def _already_turned(name: str) -> ValueError:
    return ValueError(
        f"explanation {name!r} already refers to the predicted class, or to the target that was "
        "chosen; take it out of class1_scores"
    )


def _as_support(model: Erasable, values: NDArray[Any]) -> NDArray[Any]:
    """A regression has no direction that supports it, so a part matters by its score's size."""
    return values if model.target.is_signed else np.abs(values)


def _require_finite(values: Ragged, examples: Ints, what: str) -> None:
    if not np.isfinite(values.flat).all():
        place = tuple(np.argwhere(~np.isfinite(values.flat))[0])
        row = np.searchsorted(values.starts, place[0], side="right") - 1
        found = "NaN" if np.isnan(values.flat[place]) else "an infinite score"
        part = place[0] - values.starts[row]
        raise ValueError(f"{what} has {found} in row {examples[row]} (part {part})")
