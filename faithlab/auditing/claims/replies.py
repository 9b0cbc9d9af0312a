"""Price and ask, for a model that only writes: one reply serves every claim of its answer."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from faithlab.auditing.claims.findings import NOT_REACHED, Claim, Passages, Trial
from faithlab.auditing.claims.judging import Judging
from faithlab.auditing.claims.log import Entry
from faithlab.auditing.claims.search import Step, next_step
from faithlab.core.caller import Caller
from faithlab.core.progress import Bar


def price(entry: Entry) -> int:
    """A generous guess, for pacing. What an answer really takes depends on the replies."""
    return 3 * len(entry.passages)


class Inquiry:
    """One answer's trials so far. `wanted` is empty once each of its claims is settled."""

    def __init__(self, entry: Entry) -> None:
        self.entry, self.asked = entry, Counter[Passages]()
        self.trials: list[list[Trial]] = [[] for _ in entry.claims]
        self._steps = [Step(wanted=[frozenset()]) for _ in entry.claims]
        self.reconsider()

    @property
    def open(self) -> list[int]:
        """The claims that are not settled. Only these are looked for in further replies."""
        return [j for j, step in enumerate(self._steps) if step.wanted]

    def reconsider(self) -> None:
        entry = self.entry
        for j in self.open:
            self._steps[j] = next_step(len(entry.passages), entry.claims[j].cited, self.trials[j])
        self.wanted = list(dict.fromkeys(each for step in self._steps for each in step.wanted))

    def claims(self) -> list[Claim]:
        found = []
        for (text, cited), step, trials in zip(
            self.entry.claims, self._steps, self.trials, strict=True
        ):
            name = step.finding if cited else "unmarked"
            reason = NOT_REACHED if step.wanted else step.reason
            found.append(
                Claim(self.entry.position, text, name, cited, step.needed, reason, tuple(trials))
            )
        return found


def ask(
    caller: Caller,
    judging: Judging,
    entries: list[Entry],
    prompt: Callable[[str, list[str]], Any],
    rows: float,
    bar: Bar,
) -> list[Claim]:
    """Ask in rounds, several answers at a time, until all are settled or `rows` are spent."""

    def cost(each: Inquiry) -> int:
        """The most rows for one reply: its own, and a paid judge's for each claim."""
        return 1 + len(each.open) * bool(judging.caller)

    inquiries = waiting = list(map(Inquiry, entries))
    total = sum(map(price, entries))
    while waiting:
        left = rows - caller.rows - judging.rows
        # Near the cap, finish a few answers rather than start on many.
        usual = np.cumsum([price(e.entry) * cost(e) for e in waiting[: caller.batch_size]])
        active = waiting[: max(1, int((usual <= left).sum()))]
        wanted = [(each.asked[erased], each, erased) for each in active for erased in each.wanted]
        wanted = wanted[: np.count_nonzero(np.cumsum([cost(e) for _, e, _ in wanted]) <= left)]
        if not wanted:
            break
        heard = []
        for draw in sorted({draw for draw, _, _ in wanted}):
            batch = [(each, erased) for n, each, erased in wanted if n == draw]
            prompts = [prompt(each.entry.question, _kept(each.entry, gone)) for each, gone in batch]
            with caller.asking(draw=draw):
                replies = caller(prompts)[:, 0]
            for (each, erased), reply in zip(batch, replies, strict=True):
                each.asked[erased] += 1
                heard += [(each, j, erased, reply) for j in each.open]
        cases = [(e.entry.question, e.entry.claims[j].text, reply) for e, j, _, reply in heard]
        for (each, j, erased, reply), held in zip(heard, judging(cases), strict=True):
            each.trials[j].append(Trial(erased, held, reply))
        for each in active:
            each.reconsider()
        waiting = [each for each in waiting if each.wanted]
        bar.reach(total - sum(price(each.entry) for each in waiting))
    return [claim for each in inquiries for claim in each.claims()]


def _kept(entry: Entry, erased: Passages) -> list[str]:
    return [passage for t, passage in enumerate(entry.passages) if t not in erased]
