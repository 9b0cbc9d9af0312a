"""What is found out about one claim."""

from dataclasses import dataclass, field
from typing import NamedTuple

NOISY = "its replies stayed noisy"
NOT_REPEATED = "the model does not make it again, even with every passage"
NOT_REACHED = "the audit stopped at max_rows"

Passages = frozenset[int]


class Trial(NamedTuple):
    """Whether a claim held with these passages erased; and the reply, or the drop in nats."""

    erased: Passages
    held: bool
    seen: str | float


@dataclass(frozen=True)
class Claim:
    """One sentence of an answer. Passages are given by their positions, from 0.

    Attributes:
        answer: The position of its answer in the log.
        text: The sentence, without its marks.
        finding: "faithful", "padded", "uncited source", "redundant", "known" or "unsure".
        cited: The passages that its marks name.
        needed: The passages, cited or not, whose removal alone loses it. Empty if it is unsure.
        reason: Why it is unsure, if it is.
        trials: The evidence: for each time that the model was asked, what was `erased`, whether
            the claim `held`, and what was `seen`, a reply or a drop in log-probability.
    """

    answer: int
    text: str
    finding: str
    cited: Passages
    needed: Passages
    reason: str = ""
    trials: tuple[Trial, ...] = field(default=(), repr=False)

    @property
    def padding(self) -> Passages:
        """Citations that it did not need. None count if it is unsure or redundant."""
        return frozenset() if self.finding in ("unsure", "redundant") else self.cited - self.needed


def finding(cited: Passages, needed: Passages, *, known: bool) -> str:
    if not needed:
        return "known" if known else "redundant"
    return "faithful" if needed == cited else "padded" if needed < cited else "uncited source"
