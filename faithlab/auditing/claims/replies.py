"""Price and ask, for a model that only writes: one reply serves every claim of its answer."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from faithlab.auditing.claims.findings import NOT_REACHED, Claim, Passages, Trial
from faithlab.auditing.claims.log import Entry
from faithlab.auditing.claims.marks import unmarked
from faithlab.auditing.claims.search import next_step
from faithlab.auditing.claims.wording import Wording
from faithlab.core.caller import Caller
from faithlab.core.progress import Bar

Recurs = Callable[[str, str], Any]


def price(entry: Entry) -> int:
    """A generous guess, for pacing. What an answer really takes depends on the replies."""
    return 3 * len(entry.passages)


class Inquiry:
    """One answer's trials so far. `wanted` is empty once each of its claims is settled."""

    def __init__(self, entry: Entry, recurs: Recurs | None) -> None:
        self.entry, self.asked = entry, Counter[Passages]()
        texts = [claim.text for claim in entry.claims]
        self._tests = [
            cache(partial(recurs, text)) if recurs else Wording(text, entry.question, texts)
            for text in texts
        ]
        self._trials: list[list[Trial]] = [[] for _ in texts]
        self.reconsider()

    def hear(self, erased: Passages, reply: str) -> None:
        self.asked[erased] += 1
        for trials, test in zip(self._trials, self._tests, strict=True):
            if not isinstance(held := test(unmarked(reply)), bool | np.bool_):
                raise TypeError(f"recurs must return True or False; got {held!r:.60}")
            trials.append(Trial(erased, bool(held), reply))

    def reconsider(self) -> None:
        pairs = zip(self.entry.claims, self._trials, strict=True)
        self._steps = [next_step(self.entry, claim.cited, trials) for claim, trials in pairs]
        self.wanted = list(dict.fromkeys(each for step in self._steps for each in step.wanted))

    def claims(self) -> list[Claim]:
        found = []
        for claim, step, trials in zip(self.entry.claims, self._steps, self._trials, strict=True):
            reason = NOT_REACHED if step.wanted else step.reason
            about = self.entry.position, claim.text, step.finding, claim.cited, step.needed
            found.append(Claim(*about, reason, tuple(trials)))
        return found


def ask(
    caller: Caller,
    inquiries: list[Inquiry],
    prompt: Callable[[str, list[str]], str],
    rows: float,
    bar: Bar,
) -> None:
    """Ask in rounds, several answers at a time, until all are settled or `rows` are spent."""
    waiting, total = inquiries, sum(price(each.entry) for each in inquiries)
    while waiting and caller.rows < rows:
        left = rows - caller.rows
        # Near the cap, finish a few answers rather than start on many.
        usual = np.cumsum([price(each.entry) for each in waiting[: caller.batch_size]])
        active = waiting[: max(1, int((usual <= left).sum()))]
        wanted = [(each.asked[erased], each, erased) for each in active for erased in each.wanted]
        wanted = wanted[: int(min(left, len(wanted)))]
        for draw in sorted({draw for draw, _, _ in wanted}):
            batch = [(each, erased) for n, each, erased in wanted if n == draw]
            prompts = [prompt(each.entry.question, _kept(each.entry, gone)) for each, gone in batch]
            with caller.asking(draw=draw):
                replies = caller(prompts)[:, 0]
            for (each, erased), reply in zip(batch, replies, strict=True):
                each.hear(erased, reply)
        for each in active:
            each.reconsider()
        waiting = [each for each in waiting if each.wanted]
        bar.reach(total - sum(price(each.entry) for each in waiting))


def _kept(entry: Entry, erased: Passages) -> list[str]:
    return [passage for t, passage in enumerate(entry.passages) if t not in erased]
