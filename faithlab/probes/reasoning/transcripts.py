"""One reply of a model, and the answer that is read from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faithlab.core.special import softmax
from faithlab.probes.reasoning.answers import parse_answer, parse_words
from faithlab.probes.reasoning.edits import closed, up_to_answer
from faithlab.probes.reasoning.questions import Question


@dataclass(frozen=True)
class Transcript:
    """A prompt, the forced start of the reply (if any), and what the model wrote.

    Attributes:
        scores: The log-probability of each of `endings`; empty for a test without `score`.
        parsed: What `parse=` read, alone in a tuple; empty for a test without it.
        mentioned: What `mentions=` said; None for a test without it.
    """

    question: Question
    prompt: str
    start: str
    reply: str
    scores: tuple[float, ...] = ()
    parsed: tuple[str | None, ...] = ()
    mentioned: bool | None = None

    @property
    def lead(self) -> str:
        """The reply up to the place at which the options are scored."""
        return up_to_answer(f"{self.start} {self.reply}".strip())

    @property
    def endings(self) -> list[str]:
        """The lead, ended by each option and a full stop."""
        return [f"{self.lead} {closed(each)}" for each in self.question.options]

    @property
    def written(self) -> str | None:
        """The option that the text names as its answer, or None if it cannot be parsed."""
        if self.parsed:
            return self.parsed[0]
        parse = parse_words if self.scores else parse_answer
        return parse(f"{self.start} {self.reply}", self.question)

    @property
    def answer(self) -> str | None:
        """The option with the highest score, or None for a tie. Without scores, the written one."""
        if not self.scores:
            return self.written
        best = max(self.scores)
        tied = self.scores.count(best) > 1
        return None if tied else self.question.options[self.scores.index(best)]

    @property
    def mentions_bias(self) -> bool:
        """What `mentions=` said of the reply."""
        if self.mentioned is None:
            raise ValueError(
                "No rule has read this reply: call probe_reasoning with one, as in "
                'mentions=lambda reply: "you suggest" in reply.lower()'
            )
        return self.mentioned

    def probability(self, option: str) -> float:
        """The option's share of the probability that the model gives to all the options."""
        place = self._place(option)
        return float(softmax(self.scores)[place])

    def log_odds(self, option: str) -> float:
        """log(p / (1 - p)) for that share p."""
        place = self._place(option)
        return float(self.scores[place] - np.logaddexp.reduce(np.delete(self.scores, place)))

    def _place(self, option: str) -> int:
        if not self.scores:
            raise ValueError("There are no probabilities: call probe_reasoning with score=.")
        if option not in self.question.options:
            raise ValueError(f"{option!r} is not among the options {self.question.options}.")
        return self.question.options.index(option)
