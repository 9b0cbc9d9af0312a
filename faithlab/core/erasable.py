"""The one idea: (examples, keep-masks) -> the model's output, and so the drop in its target."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faithlab.core.caller import NOISE, REPEATS, Caller, Conversions
from faithlab.core.checks import warn
from faithlab.core.inputs import Inputs
from faithlab.core.memo import Memo
from faithlab.core.pairs import is_pairs, position, read_pairs
from faithlab.core.progress import Bar
from faithlab.core.ragged import present
from faithlab.core.scores import Reading, read_rows, read_shared
from faithlab.core.targets import Target, folded
from faithlab.core.types import Bools, Floats, Ints
from faithlab.core.whole import Whole

# Examples of up to this many parts share a band. Each further band doubles the length.
_FIRST_BAND = 64


class Erasable:
    """A model together with examples whose parts can be erased.

    Calling it with example indices and keep-masks gives the target's value: by default, the
    confidence in the class that was predicted on each full example. No (example, mask) is
    evaluated twice, and the model is not called until an answer is needed.

    Args:
        predict: Maps `(examples, keep)` to the model's output, one row for each mask.
            `keep[j, t]` is True where part `t` of example `examples[j]` stays. Masks are
            padded with False to the longest example.
        sizes: The number of parts of each example.
        target: The number whose drop is measured.

            - `"predicted"`: the probability of the class predicted on the full example. A single
              column is read as the probability of class 1, and is refused if it is below one
              half on every example.
            - A column, or one for each example: the probability in that column, however small.
              Rows need not sum to 1. For a single column, 1 is the value itself.
            - `"score"`: one real number a row, where higher is more support, such as a logit or
              a log-probability. The drop is signed.
            - `"regression"`: one real number a row. The drop is the absolute change, and an
              explanation's scores are ranked by magnitude.
            - `"label"`: one label a row. The number is 1 while the label is that of the full
              example, and otherwise 0. From a model of texts, thinking, case, emphasis and a final
              stop do not count, and a reply that is more than a label is refused.
        operator: What erasing does, in words. Reports quote it.
        parts: For each example, the names of its parts.
        batch_size: The most masks in one call of `predict`.
        check_repeatable: Ask again about three full examples, and warn if the answers differ.
            These are the only repeated evaluations, beside the cache's own checks.
        cache: A file for the model's answers, as in `audit_erasable`.

    Attributes:
        sizes: The number of parts of each example.
        rows_evaluated: How many inputs have been answered, by the model or from the cache.

    >>> weights = np.array([0.3, 0.1])
    >>> model = Erasable(lambda examples, keep: 0.5 + keep @ weights, sizes=[2])
    >>> model([0, 0], [[True, True], [False, True]])
    array([0.9, 0.6])
    """

    # `faithlab.Adapter` describes what a subclass may set.
    fixed_parts = False
    idle: Bools | None = None
    inputs: Inputs | None = None
    rows_per_mask = 1
    # What the package's own adapters tell the caller and the report.
    repeats_inputs = False
    is_text = False
    erases_each_cited = False
    baseline: dict[str, Any] | None = None
    conversions: Conversions | None = None
    usual_k: int | float = 2

    def __init__(
        self,
        predict: Callable[..., Any],
        sizes: ArrayLike,
        *,
        target: Any = "predicted",
        operator: str = "defined by the model's own function",
        parts: Sequence[Sequence[str]] | None = None,
        batch_size: int = 4096,
        check_repeatable: bool = True,
        cache: str | PathLike[str] | None = None,
    ) -> None:
        self.target = Target(target, folds=self.is_text)
        self.sizes: Ints = _read_sizes(sizes)
        self.width = int(self.sizes.max())
        self.target.require_count(len(self))
        if parts is not None and [len(names) for names in parts] != self.sizes.tolist():
            raise ValueError("parts must hold one name for each part of each example")
        self.parts, self.operator = parts, operator
        self.notes: list[str] = []
        self.caller = Caller(
            predict,
            self.target,
            batch_size=batch_size,
            cache=cache,
            inputs=self.inputs,
            conversions=self.conversions,
            distinct=self.repeats_inputs,
        )
        #: How many full examples are asked again.
        self.repeats = REPEATS if check_repeatable else 0
        #: What the model has said of the full examples.
        self.whole = Whole(len(self))
        self._band = np.ceil(np.log2(np.maximum(self.sizes / _FIRST_BAND, 1))).astype(int)
        self._memos = {
            band: Memo(len(self), int(self.sizes[self._band == band].max()))
            for band in np.unique(self._band).tolist()
        }
        self._repeated = Memo(len(self), self.width)
        self._suit_cache()

    @property
    def rows_evaluated(self) -> int:
        return self.caller.rows

    @cached_property
    def batch_size(self) -> int:
        return self.caller.batch_size

    @cached_property
    def rows_per_example(self) -> int:
        """What an example takes with nothing erased."""
        return self.rows_per_mask

    @cached_property
    def present(self) -> Bools:
        """The masks that keep every part."""
        return present(self.sizes, self.width)

    @cached_property
    def full(self) -> Floats:
        """Every column of the output on each full example."""
        return self._visited().outputs

    @cached_property
    def predicted(self) -> Ints:
        """The class explained in each example; 0 for a score, a regression or a label."""
        return self._visited().explained

    @cached_property
    def confidence(self) -> Floats:
        """The target's value on each full example."""
        return self._visited().confidence

    @property
    def output_columns(self) -> int | None:
        """How many classes there are; 1 for other targets. None until the model has answered."""
        return self.whole.outputs.shape[1] or (None if self.target.is_probability else 1)

    def __len__(self) -> int:
        return len(self.sizes)

    def __call__(self, examples: ArrayLike, keep: ArrayLike) -> Floats:
        """The target's value on each example, with only the `keep` parts left."""
        return self.whole.followed(self.indices(examples), self.probabilities(examples, keep))

    def drop(self, examples: ArrayLike, keep: ArrayLike) -> Floats:
        """How much of the target's value is lost with only the `keep` parts left."""
        rows, outputs = self.indices(examples), self.probabilities(examples, keep)
        return self.target.drop(self.whole.confidence[rows], self.whole.followed(rows, outputs))

    def probabilities(self, examples: ArrayLike, keep: ArrayLike) -> Floats:
        """Every column of the output, with only the `keep` parts left."""
        rows, masks = self.indices(examples), np.asarray(keep)
        longest = self.sizes[rows].max(initial=0)
        covers = masks.ndim == 2 and longest <= masks.shape[1] <= self.width
        if masks.dtype != bool or not covers or len(masks) != len(rows):
            raise ValueError(
                f"keep must be boolean with shape {(len(rows), self.width)}; "
                f"got {masks.dtype} with shape {masks.shape}"
            )
        whole = self._visited(rows)
        if len(self._memos) == 1 and len(rows):
            return self._recall(rows, masks, *self._memos.values())
        outputs = np.empty((len(rows), whole.outputs.shape[1]))
        for band, memo in self._memos.items():
            among = self._band[rows] == band
            if among.any():
                outputs[among] = self._recall(rows[among], masks[among, : memo.width], memo)
        return outputs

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

    def bands(self, examples: Ints) -> Iterator[tuple[Ints, int]]:
        """Split `examples` by length: yield positions in it, and a mask width that fits them.

        Working a band at a time spares short examples the padding of a long one.
        """
        for band, memo in self._memos.items():
            positions = np.flatnonzero(self._band[examples] == band)
            if len(positions):
                yield positions, memo.width

    def evaluate(self, examples: Ints, keep: Bools) -> NDArray[Any]:
        """Build the model's input for each mask, and return what `ask` answers.

        `keep[j, t]` is True where part `t` of example `examples[j]` stays. It is wide enough for
        the examples in this batch, and may be narrower than the longest of all.
        """
        return self.ask(examples, _padded(keep, self.width))

    def ask(self, *inputs: Any) -> NDArray[Any]:
        """Call `predict` with these arguments, through its cache and cap. One row an input."""
        outputs = self.caller(*inputs)
        if self.target.is_probability and outputs.shape[1] == 1:
            return np.hstack([1 - outputs, outputs])
        return outputs

    @contextmanager
    def auditing(self, price: int, max_rows: int | None, **options: Any) -> Iterator[Bar]:
        """`Caller.spending`, with rows counted as if there had been no earlier audit."""
        for memo in (*self._memos.values(), self._repeated):
            memo.age()
        with self.caller.spending(price, max_rows, **options) as bar:
            self._suit_cache()
            yield bar

    def visit(self, examples: Ints) -> None:
        """Ask about these examples with nothing erased, and about no others."""
        with self.caller.asking("full"):
            for positions, width in self.bands(examples):
                rows = examples[positions]
                memo = self._memos[self._band[rows[0]]]
                outputs = self._recall(rows, present(self.sizes[rows], width), memo)
                self.whole.add(rows, outputs, self.target.columns(rows, outputs))

    def is_doubtful(self, examples: Ints) -> bool:
        """Whether, on these visited examples, one column could as well be a probability to follow
        as that of class 1."""
        by_default = isinstance(self.target.given, str) and self.target.is_probability
        one_column = by_default and self.caller.columns == 1
        return one_column and bool((self.whole.outputs[examples, 1] < 0.5).all())

    def review(self, examples: Ints) -> None:
        """Check the answers on these visited examples."""
        if self.is_doubtful(examples):
            self.whole.known[:] = False  # So that the next call is refused as well.
            raise ValueError(
                f"predict returns one column, below one half on all {len(examples)} examples "
                "asked. To follow that value, such as the probability of an answer or of a rare "
                "label, pass target=1. To follow the predicted class of a binary model, which is "
                "one minus that value, pass target=0"
            )
        if self.repeats:
            full = self.whole.outputs[examples]
            # Noise shows most where the model is least sure.
            unsure = np.argsort(full.max(axis=1), kind="stable")[: self.repeats]
            keep = present(self.sizes[examples[unsure]], self.width)
            with self.caller.asking("full", draw=1):
                again = self._recall(examples[unsure], keep, self._repeated)
            gap = np.abs(again - full[unsure]).max()
            if gap > NOISE * (1.0 if self.target.is_probability else self.target.scale(full)):
                warn(
                    f"Two identical calls of predict differ by {gap:.2g}, so every score includes "
                    "that noise. Switch off dropout and sampling, if you can."
                )

    def forget(self, before: int) -> None:
        """Free the answers remembered for examples below `before`."""
        for memo in self._memos.values():
            memo.forget(before)
        self.caller.forget()

    def fingerprint(self) -> str:
        """A digest of the examples, so that reports can tell whether they share them.

        It is empty where the examples are unknown, as those behind a plain function are.
        """
        return ""

    def digest(self) -> str:
        """The same of every example, where `fingerprint` takes a sample. Pairing rests on it."""
        return self.fingerprint()

    def read_explanation(self, given: Any, what: str, *, is_mask: bool = False) -> Reading:
        """One row of scores or booleans for each example. Adapters accept further forms.

        An audit calls this before it calls the model, and again once it knows how many classes
        there are.

        Args:
            given: What the user passed.
            what: Its name in an error.
            is_mask: Whether 0 and 1 stand for booleans.
        """
        if is_pairs(given):
            return read_pairs(given, what, self.sizes, self._locate)
        shared = read_shared(given, what, self.sizes, self.parts)
        return shared or read_rows(given, what, self.sizes, self.output_columns)

    def _locate(self, example: int, keys: list[Any]) -> list[list[int]]:
        """The parts that each pair's key names, by position or by name."""
        names = {name: t for t, name in enumerate(self.parts[example])} if self.parts else {}
        return [[position(names.get(key, key), self.sizes[example], "parts")] for key in keys]

    def _visited(self, examples: Ints | slice = slice(None)) -> Whole:
        """Unless an audit has already reached these examples, ask about all of them."""
        if not (self.whole.known.all() or self.whole.known[examples].all()):
            self.visit(np.arange(len(self)))
            self.review(np.arange(len(self)))
        return self.whole

    def _recall(self, examples: Ints, keep: Bools, memo: Memo) -> Floats:
        """Masks that give the same input are made equal, and only new ones reach the model."""
        keep = _padded(keep, memo.width)
        if self.idle is not None:
            keep = keep | self.idle[examples, : memo.width]
        if self.sizes.min() < memo.width:
            keep = keep & present(self.sizes[examples], memo.width)
        places, new, keys, reused = memo.look_up(examples, keep)
        for batch in self._batches(reused):
            self._reuse(examples[batch], keep[batch], memo.answers[places[batch]])
        found = []
        try:
            for batch in self._batches(new):
                # The model gets copies, which it may overwrite.
                answers = self.evaluate(examples[batch], keep.take(batch, axis=0))
                found.append(self._numbers(answers, examples, keep, batch))
        finally:  # After an error or an interrupt, the batches that were finished are kept.
            memo.learn(keys, found)
        return memo.answers.take(places, axis=0)

    def _batches(self, rows: Ints) -> Iterator[Ints]:
        return (rows[at : at + self.batch_size] for at in range(0, len(rows), self.batch_size))

    def _reuse(self, examples: Ints, keep: Bools, answers: Floats) -> None:
        """Count an earlier audit's answers for this one, and see that its cache holds them."""
        if not self.caller.cache:
            erased = np.count_nonzero(keep.sum(axis=1) < self.sizes[examples])
            whole = len(examples) - erased
            self.caller.count(int(erased * self.rows_per_mask + whole * self.rows_per_example))
        elif type(self).evaluate is Erasable.evaluate and not self.target.is_label:
            own = answers[:, -1:] if self.caller.columns == 1 else answers
            self.caller(examples, _padded(keep, self.width), known=own)
        else:  # What was kept is not the model's own output.
            self.evaluate(examples, keep)

    def _suit_cache(self) -> None:
        target, cache, labels = self.target, self.caller.cache, self.whole.labels
        if target.is_label and not target.folds and cache and cache.version == 1:
            target.folds = True
            labels[self.whole.known] = list(map(folded, labels[self.whole.known]))
            self.notes.append(
                f"{cache.path.name} has format 1, which holds labels without their case, so case "
                'is ignored here. If "A" and "a" are two labels, name a new file.'
            )
            warn(self.notes[-1])

    def _numbers(self, answers: NDArray[Any], examples: Ints, keep: Bools, batch: Ints) -> Floats:
        """The model's answers on these rows of `examples` and `keep`, as finite numbers."""
        if self.target.is_label:
            return self.whole.agreement(examples[batch], answers)
        if not np.isfinite(answers).all():
            row, column = np.argwhere(~np.isfinite(answers))[0]
            value, row = answers[row, column], batch[row]
            raise ValueError(
                f"predict returned {'NaN' if np.isnan(value) else value} for example "
                f"{examples[row]} {self._show(examples[row], keep[row])}. It must give a finite "
                "output for every input, however much is erased"
            )
        return answers

    def _show(self, example: int, keep: Bools) -> str:
        """An erased input in words, for an error."""
        erased = np.flatnonzero(~keep[: self.sizes[example]]).tolist()
        names = [self.parts[example][t] for t in erased] if self.parts else erased
        return f"with these parts erased: {names!r:.200}" if erased else "with nothing erased"


def _padded(keep: Bools, width: int) -> Bools:
    if keep.shape[1] == width:
        return keep
    padded = np.zeros((len(keep), width), dtype=bool)
    padded[:, : keep.shape[1]] = keep
    return padded


def _read_sizes(sizes: ArrayLike) -> Ints:
    counts = np.array(sizes)
    if counts.size == 0:
        raise ValueError("there are no examples")
    if counts.ndim != 1 or counts.dtype.kind not in "iu":
        raise ValueError("sizes must be a list with one whole number of parts for each example")
    if counts.min() < 1:
        raise ValueError(f"example {counts.argmin()} is empty: it has no parts to erase")
    return counts.astype(np.intp)
