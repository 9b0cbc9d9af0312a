"""The one idea: (examples, keep-masks) -> confidence in the class fixed on the full input."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.checks import as_probabilities, warn, whole_number
from faithlab.core.memo import Memo
from faithlab.core.types import Bools, Floats, Ints

_REPEATED_EXAMPLES = 3
# Above the rounding noise that a float32 network shows when its batch changes.
_REPEAT_TOLERANCE = 1e-4


class Erasable:
    """A model together with examples whose parts can be erased.

    Calling it with example indices and keep-masks gives the confidence in the class that was
    predicted on each full example. No (example, mask) is evaluated twice.

    Args:
        predict: Maps `(examples, keep)` to class probabilities, one row for each mask.
            `keep[j, t]` is True where part `t` of example `examples[j]` stays. Masks are
            padded with False to the longest example. A single float per mask is read as the
            probability of class 1.
        sizes: The number of parts of each example.
        operator: What erasing does, in words. Reports quote it.
        parts: For each example, the names of its parts.
        batch_size: The most masks in one call of `predict`.
        check_repeatable: Ask again about three full examples, and warn if the answers differ.
            These are the only repeated evaluations.

    Attributes:
        sizes: The number of parts of each example.
        predicted: The class predicted on each full example.
        confidence: The probability of that class on the full example.
        rows_evaluated: How many inputs the model has been given.

    >>> weights = np.array([0.3, 0.1])
    >>> model = Erasable(lambda examples, keep: 0.5 + keep @ weights, sizes=[2])
    >>> model([0, 0], [[True, True], [False, True]])
    array([0.9, 0.6])
    """

    #: Whether the parts, joined by spaces, read as running text.
    is_text = False

    def __init__(
        self,
        predict: Callable[..., Any],
        sizes: ArrayLike,
        *,
        operator: str = "defined by the model's own function",
        parts: Sequence[Sequence[str]] | None = None,
        batch_size: int = 4096,
        check_repeatable: bool = True,
    ) -> None:
        if not callable(predict):
            raise TypeError(
                "predict must be a function that returns probabilities, such as "
                f"model.predict_proba; got a {type(predict).__name__}"
            )
        self.sizes: Ints = _read_sizes(sizes)
        self.width = int(self.sizes.max())
        self.present: Bools = np.arange(self.width) < self.sizes[:, None]
        if parts is not None and [len(names) for names in parts] != self.sizes.tolist():
            raise ValueError("parts must hold one name for each part of each example")
        self.parts = parts
        self.operator = operator
        self.batch_size = whole_number("batch_size", batch_size, 1)
        self.notes: list[str] = []
        self.rows_evaluated = 0
        self.on_batch: Callable[[int], object] | None = None
        self._predict = predict
        self._classes: int | None = None

        everyone = np.arange(len(self))
        self.full: Floats = self._in_batches(everyone, self.present, everyone)
        self.predicted: Ints = self.full.argmax(axis=1)
        self.confidence: Floats = self.full.max(axis=1)
        self._memo = Memo(self.present, self.full)
        if check_repeatable:
            self._check_repeatable()

    def __len__(self) -> int:
        return len(self.sizes)

    def __call__(self, examples: ArrayLike, keep: ArrayLike) -> Floats:
        """The confidence in each example's fixed class, with only the `keep` parts left."""
        p = self.probabilities(examples, keep)
        return p.take(np.arange(0, p.size, p.shape[1]) + self.predicted[self.indices(examples)])

    def probabilities(self, examples: ArrayLike, keep: ArrayLike) -> Floats:
        """The probabilities of all classes, with only the `keep` parts left."""
        rows, masks = self.indices(examples), np.asarray(keep)
        if masks.dtype != bool or masks.shape != (len(rows), self.width):
            raise ValueError(
                f"keep must be boolean with shape {(len(rows), self.width)}; "
                f"got {masks.dtype} with shape {masks.shape}"
            )
        if self.sizes.min() < self.width:
            masks = masks & self.present[rows]
        return self._memo.get(rows, masks, lambda new: self._in_batches(rows, masks, new))

    def indices(self, examples: ArrayLike | None) -> Ints:
        """Checked example indices; None stands for all."""
        if examples is None:
            return np.arange(len(self))
        rows = np.asarray(examples)
        if rows.size == 0:
            return np.zeros(0, dtype=np.intp)
        if (
            rows.ndim != 1
            or rows.dtype.kind not in "iu"
            or not 0 <= rows.min() <= rows.max() < len(self)
        ):
            raise ValueError(f"examples must be a list of indices from 0 to {len(self) - 1}")
        return rows

    def forget(self, before: int) -> None:
        """Free the answers remembered for examples below `before`."""
        self._memo.forget(before)

    def _in_batches(self, examples: Ints, keep: Bools, wanted: Ints) -> Floats:
        answers = []
        for start in range(0, len(wanted), self.batch_size):
            batch = wanted[start : start + self.batch_size]
            answers.append(self._evaluate(examples[batch], keep.take(batch, axis=0)))
            if self.on_batch:
                self.on_batch(len(batch))
        return np.concatenate(answers)

    def _evaluate(self, examples: Ints, keep: Bools) -> Floats:
        """Adapters override this to build the inputs that their model takes."""
        return self._ask(examples, keep)

    def _evaluate_again(self, examples: Ints) -> Floats:
        """Adapters with a cache of their own override this to go around it."""
        return self._evaluate(examples, self.present[examples])

    def _ask(self, *inputs: Any) -> Floats:
        """The only place where the user's model is called."""
        rows = len(inputs[0])
        p = as_probabilities(self._predict(*inputs), rows)
        if self._classes not in (None, p.shape[1]):
            raise ValueError(f"predict returned {self._classes} classes, then {p.shape[1]}")
        self._classes = p.shape[1]
        self.rows_evaluated += rows
        return p

    def _check_repeatable(self) -> None:
        # Noise shows most where the model is least sure.
        unsure = np.argsort(self.confidence, kind="stable")[:_REPEATED_EXAMPLES]
        gap = np.abs(self._evaluate_again(unsure) - self.full[unsure]).max()
        if gap > _REPEAT_TOLERANCE:
            warn(
                self.notes,
                f"Two identical calls of predict differ by {gap:.2g}, so every score includes "
                "that noise. Switch off dropout and sampling (model.eval() in PyTorch).",
            )


def _read_sizes(sizes: ArrayLike) -> Ints:
    counts = np.array(sizes)
    if counts.size == 0:
        raise ValueError("there are no examples")
    if counts.ndim != 1 or counts.dtype.kind not in "iu":
        raise ValueError("sizes must be a list with one whole number of parts for each example")
    if counts.min() < 1:
        raise ValueError(f"example {counts.argmin()} is empty: it has no parts to erase")
    return counts.astype(np.intp)
