"""The model of the chain-of-thought test, behind the audits' caller and its cache."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.passages.model import log_probabilities
from faithlab.core.caller import Caller, Conversions
from faithlab.core.checks import whole_number
from faithlab.core.hosted import Hosted
from faithlab.core.replies import Replies
from faithlab.core.targets import Target
from faithlab.probes.reasoning.replies import own_reply
from faithlab.probes.reasoning.transcripts import Transcript

_Path = str | PathLike[str] | None
_ALL = 2**31


class Asker:
    """Asks for each reply once, and for many at a time if the model is hosted."""

    def __init__(
        self,
        generate: Callable[..., Any],
        resume: Callable[..., Any] | None,
        score: Any,
        cache: _Path,
    ) -> None:
        self._generate = _caller(generate, cache)
        self._resume = None if resume is None else _caller(resume, cache)
        self._score = score and Caller(
            score,
            Target("score"),
            batch_size=_ALL,
            cache=cache,
            conversions=Conversions(unwrap=log_probabilities),
        )
        self.questions_at_once = self._generate.batch_size

    @contextmanager
    def spending(
        self, fresh: int, resumed: int, scored: int, max_rows: int | None
    ) -> Iterator[None]:
        """Hold the model to `max_rows`, given the most rows of each kind that the test can take."""
        price = fresh + resumed + scored
        if max_rows is not None and price > whole_number("max_rows", max_rows, 1):
            raise ValueError(
                f"this test could take {price:,} model rows, and max_rows is {max_rows:,}. Pass "
                "fewer questions, tests or cuts"
            )
        prices = {self._generate: fresh}
        prices |= {c: n for c, n in ((self._resume, resumed), (self._score, scored)) if c}
        with ExitStack() as runs:
            for caller, rows in prices.items():
                cap = max_rows and rows + (max_rows - price) // len(prices)
                runs.enter_context(caller.spending(rows, cap, progress=False))
            yield

    def scores(self, pairs: list[tuple[str, str]]) -> list[float]:
        """Each reply's log-probability, in one call so that the model can share work."""
        values = self._score(*map(list, zip(*pairs, strict=True)))[:, 0]
        if not (finite := np.isfinite(values)).all():
            raise ValueError(
                f"score must return finite log-probabilities; got {values[finite.argmin()]} for "
                f"{pairs[finite.argmin()][1]!r}"
            )
        return list(values.tolist())

    def replied(self, transcripts: Iterable[Transcript]) -> dict[Transcript, Transcript]:
        """For each transcript, the same with the model's reply."""
        fresh: list[Transcript] = []
        resumed: list[Transcript] = []
        for t in transcripts:
            (resumed if t.start else fresh).append(t)
        replies = [*self._generate([t.prompt for t in fresh]).flat] if fresh else []
        if resumed and self._resume:
            pairs = [t.prompt for t in resumed], [t.start for t in resumed]
            replies += self._resume(*pairs).flat
        return {
            t: replace(t, reply=own_reply(reply, t.prompt, t.start))
            for t, reply in zip(fresh + resumed, replies, strict=True)
        }


class _Replies(Replies):
    """Its error speaks to someone who wrote a function of one prompt."""

    def read(self, output: Any, rows: int) -> NDArray[Any]:
        for reply in output:
            if not isinstance(reply, str | np.ndarray):  # the cache gives arrays
                raise TypeError(f"the model must return its reply as a string; got {reply!r:.80}")
        return super().read(output, rows)


def _caller(model: Callable[..., Any], cache: _Path) -> Caller:
    def one_by_one(*lists: list[str]) -> list[Any]:
        return list(map(model, *lists))

    predict, size = (model, 4 * model.workers) if isinstance(model, Hosted) else (one_by_one, 1)
    return Caller(predict, _Replies(), batch_size=size, cache=cache, distinct=True)
