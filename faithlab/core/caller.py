"""The only place where the user's model is called: it converts, checks, counts, caps and caches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from os import PathLike
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from faithlab.core.cache import Cache, Stored
from faithlab.core.checks import warn, whole_number
from faithlab.core.inputs import Inputs, PlainInputs, keys_of
from faithlab.core.progress import Bar, progress_bar
from faithlab.core.types import Floats

#: Above the rounding noise that a float32 network shows when its batch changes.
NOISE = 1e-4
#: How many full examples are asked again, and how many cached answers in each stage.
REPEATS = 3
#: The most rows that the check of a cache takes in one stage.
CHECKS = 4 * REPEATS


class Outputs(Protocol):
    """What a model should return. An audit's `Target` is one."""

    #: Keeps labels and replies apart, in a cache, from the numbers for the same input.
    filed_as: str

    def read(self, output: Any, rows: int) -> NDArray[Any]:
        """The output, checked, as (rows, columns): floats, or objects that JSON can hold."""

    def scale(self, outputs: Floats) -> float:
        """The size against which a difference between two calls is judged."""


class Conversions(NamedTuple):
    """What stands between an adapter's plain values and a model from another library.

    Attributes:
        feed: Makes each argument what the model takes.
        unwrap: Given its output and the number of rows, makes the output plain.
        around: Gives a context for each call.
    """

    feed: Callable[[Any], Any] | None = None
    unwrap: Callable[[Any, int], Any] | None = None
    around: Callable[[], AbstractContextManager[Any]] = nullcontext


class Caller:
    """A model with its batch size, cache and cap.

    A model with a method `each(keep, *batch)`, as `faithlab.hosted` gives, hands over each answer
    as it arrives, so that a failure in the middle of a batch loses none.

    Args:
        distinct: The arguments are lists, in which an input may recur. Ask for it once.

    Attributes:
        rows: How many inputs have been answered, by the model or from the cache.
        used: The same since `spending` began, with the answers that were reused from before.
        columns: How many columns the model returns, once it has answered.
        failed: Whether `predict` itself raised an error when it was last called.
    """

    def __init__(
        self,
        predict: Callable[..., Any],
        outputs: Outputs,
        *,
        batch_size: int,
        cache: str | PathLike[str] | None = None,
        inputs: Inputs | None = None,
        conversions: Conversions | None = None,
        distinct: bool = False,
    ) -> None:
        if not callable(predict):
            raise TypeError(
                "predict must be a function that returns the model's output, such as "
                f"model.predict_proba; got a {type(predict).__name__}"
            )
        self._predict: Any = predict
        self._outputs, self._inputs = outputs, inputs or PlainInputs()
        self._conversions = conversions or Conversions()
        self.batch_size = whole_number("batch_size", batch_size, 1)
        self.rows, self.used, self.failed = 0, 0, False
        self.columns: int | None = None
        self.cache = None if cache is None else Cache(cache)
        self._seen: dict[bytes, NDArray[Any]] | None = {} if distinct else None
        self._stage, self._draw, self._left = "erased", 0, np.inf
        self._bar: Bar | None = None

    def __call__(self, *batch: Any, known: NDArray[Any] | None = None) -> NDArray[Any]:
        """Answers by (row, column), for these arguments of `predict`.

        Args:
            known: The model's earlier answers to the same, which the cache should now hold.
        """
        if self._seen is None:
            return self._answer(batch, known)
        keys = self._keys(batch)[0]
        new = list({key: row for row, key in enumerate(keys) if key not in self._seen}.values())
        for start in range(0, len(new), self.batch_size):
            rows = new[start : start + self.batch_size]
            answers = self._answer(self._select(batch, rows))
            self._seen.update(zip((keys[row] for row in rows), answers, strict=True))
        return np.array([self._seen[key] for key in keys])

    @contextmanager
    def spending(
        self,
        price: int,
        max_rows: int | None,
        *,
        progress: bool,
        cache: str | PathLike[str] | None = None,
    ) -> Iterator[Bar]:
        """One run: with a cap, a bar that counts towards `price`, and perhaps another cache."""
        before = self.cache
        self.cache = before if cache is None else Cache(cache)
        self.used, self._left = 0, np.inf if max_rows is None else max_rows
        if self.cache:
            self.forget()  # An answer that is held only in memory would never reach the file.
        try:
            with progress_bar(price, shown=progress) as self._bar:
                yield self._bar
        finally:
            self.cache, self._left, self._bar = before, np.inf, None

    @contextmanager
    def asking(self, stage: str = "erased", *, draw: int = 0) -> Iterator[None]:
        """What is asked inside this block.

        Args:
            stage: "full" for examples with nothing erased. The cache is checked in each stage.
            draw: Each draw of one input is paid for and cached apart.
        """
        before, self._stage, self._draw = (self._stage, self._draw), stage, draw
        try:
            yield
        finally:
            self._stage, self._draw = before

    def count(self, rows: int) -> None:
        """Add rows to this run's, whoever answered them."""
        self.used += rows
        if self._bar:
            self._bar.advance(rows)

    def forget(self) -> None:
        """Free the answers that are held in memory."""
        self._seen = None if self._seen is None else {}

    def _answer(self, batch: Any, known: NDArray[Any] | None = None) -> NDArray[Any]:
        outputs = self._cached(self.cache, batch, known) if self.cache else self._call(batch)
        self.rows += len(outputs)
        self.count(len(outputs))
        return outputs

    def _call(self, batch: Any, keep: Callable[[int, NDArray[Any]], None] | None = None) -> Any:
        """The model's checked answers; or, with `keep`, each of them handed over as it comes."""
        count = batch[0].shape[0] if hasattr(batch[0], "shape") else len(batch[0])
        if count > self._left:
            raise ValueError(
                "the next batch would pass max_rows: it holds rows that the plan could not "
                "foresee, such as an explainer function's. Compute its scores first, or raise "
                "max_rows"
            )
        self._left -= count
        feed, unwrap, around = self._conversions

        def checked(output: Any, rows: int) -> NDArray[Any]:
            return self._checked(unwrap(output, rows) if unwrap else output, rows)

        self.failed, fed = True, list(map(feed, batch)) if feed else batch
        with around():
            if keep:
                self._predict.each(lambda row, one: keep(row, checked([one], 1)), *fed)
            else:
                output = self._predict(*fed)
        self.failed = False
        return None if keep else checked(output, count)

    def _checked(self, output: Any, count: int) -> NDArray[Any]:
        outputs = self._outputs.read(output, count)
        if self.columns not in (None, outputs.shape[1]):
            raise ValueError(f"predict returned {self.columns} columns, then {outputs.shape[1]}")
        self.columns = outputs.shape[1]
        return outputs

    def _select(self, batch: Any, rows: list[int]) -> list[Any]:
        return [self._inputs.select(each, rows) for each in batch]

    def _keys(self, batch: Any) -> tuple[list[bytes], list[bytes]]:
        draw = {0: "", 1: "again"}.get(self._draw, f"draw {self._draw}")
        return keys_of(self._inputs, batch, f"{self._outputs.filed_as}{draw}".encode())

    def _cached(self, cache: Cache, batch: Any, known: NDArray[Any] | None) -> NDArray[Any]:
        keys, coarse = self._keys(batch)
        row_of = {key: row for row, key in enumerate(keys)}
        stored = cache.get(list(row_of))
        finer = {coarse[r]: k for k, r in row_of.items() if k not in stored and coarse[r] != k}
        older = cache.get(list(finer)) if finer else {}
        stored |= {finer[key]: each for key, each in older.items()}
        if not self._draw:
            self._spot_check(cache, batch, {row_of[key]: each for key, each in stored.items()})
        if older:
            cache.rekey({key: finer[key] for key in older})
        answers = {key: each.output for key, each in stored.items()}

        def store(which: list[bytes], outputs: NDArray[Any]) -> None:
            found = dict(zip(which, outputs, strict=True))
            cache.put(found)
            answers.update(found)

        if new := [key for key in row_of if key not in stored]:
            rows = [row_of[key] for key in new]
            if known is not None:
                store(new, known[rows])
            elif hasattr(self._predict, "each"):
                self._call(self._select(batch, rows), lambda i, one: store([new[i]], one))
            else:
                store(new, self._call(self._select(batch, rows)))
        return self._checked([answers[key] for key in keys], len(keys))

    def _spot_check(self, cache: Cache, batch: Any, stored: dict[int, Stored]) -> None:
        """Before trusting earlier audits' answers, ask for the lowest, the highest and a middle."""
        by_value = {repr(s.output.tolist()): row for row, s in stored.items() if s.run != cache.run}
        if not by_value or cache.checked[self._stage] >= REPEATS:
            return
        ordered = sorted(by_value.values(), key=lambda row: _rank(stored[row].output))
        rows = list(dict.fromkeys([ordered[0], ordered[-1], ordered[len(ordered) // 2]]))
        rows = rows[: REPEATS - cache.checked[self._stage]]
        then = np.array([stored[row].output for row in rows])
        now = self._call(self._select(batch, rows))
        if then.dtype != object:
            gap = np.abs(then - now).max() if then.shape == now.shape else np.inf
            # A model that is noisy differs from itself as well, and may differ by about that much.
            stale = gap > NOISE * self._outputs.scale(then) and (
                gap > 10 * np.abs(self._call(self._select(batch, rows)) - now).max()
            )
        elif odd := [j for j in range(len(rows)) if not _same(then[j].tolist(), now[j].tolist())]:
            then, now, rows = then[odd], now[odd], [rows[j] for j in odd]
            times = range((CHECKS - REPEATS) // len(rows))
            again = (self._call(self._select(batch, rows)).tolist() for _ in times)
            if not (stale := all(_same(each, now.tolist()) for each in again)):
                cache.checked[self._stage] = REPEATS
                warn(
                    f"The model samples, so nothing shows whether {cache.path.name} is its own "
                    "cache. If the model or its prompt has changed, name a new file."
                )
        else:
            stale = False
        if stale:
            cache.withdraw()
            raise ValueError(
                f"{cache.path} is another model's cache: on the same inputs it holds "
                f"{_brief(then)}, and predict gives {_brief(now)}, each time that it is asked. "
                "Give each model and prompt a file of its own"
            )
        cache.checked[self._stage] += len(rows)


def _same(then: Any, now: Any) -> bool:
    """Whether two answers are equal, but for rounding in any probabilities that they hold."""
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(map(_same, then, now))
    if isinstance(then, float) and isinstance(now, float):
        return abs(then - now) <= NOISE
    return bool(then == now)


def _rank(output: NDArray[Any]) -> Any:
    return repr(output.tolist()) if output.dtype == object else output.tolist()


def _brief(outputs: NDArray[Any]) -> str:
    return f"{(outputs if outputs.dtype == object else outputs[:, :3].round(6)).tolist()!r:.200}"
