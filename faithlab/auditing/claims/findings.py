"""What is found out about one claim."""

from dataclasses import dataclass, field
from typing import NamedTuple

NOISY = "its replies stayed noisy"
IN_DOUBT = "the judge could not tell whether a reply makes it"
UNCONFIRMED = "similar prompts did not bear out one of its replies"
NOT_REPEATED = "the model does not make it again, even with every passage"
NOT_REACHED = "the audit stopped at max_rows"

Passages = frozenset[int]


class Trial(NamedTuple):
    """Whether a claim held with these passages erased (None in doubt); the reply, or the drop."""

    erased: Passages
    held: bool | None
    seen: str | float


@dataclass(frozen=True)
class Claim:
    """One sentence of an answer. Passages are given by their positions, from 0.

    Attributes:
        answer: The position of its answer in the log.
        text: The sentence, without its marks.
        finding: "faithful", "padded", "uncited source", "redundant", "known", "unsure", or
            "unmarked" for a sentence with no mark.
        cited: The passages that its marks name.
        needed: The passages whose removal alone loses it. Uncited ones are looked for only if the
            cited ones are not enough. Empty if it has a `reason`.
        reason: Why it could not be settled, if so.
        trials: The evidence: for each time that the model was asked, what was `erased`, whether
            the claim `held` (None in doubt), and what was `seen`: a reply, or a drop in nats.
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
