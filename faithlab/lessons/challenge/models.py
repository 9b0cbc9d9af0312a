"""Every model that the challenge may hide, and what erasure can tell about it.

A subset of the parts is a number, as for the switches: bit t is set if part t is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

PARTS = 5
#: The explanations cite the first parts, one each.
CITED = range(3)
WHOLE = 2**PARTS - 1
#: The right verdict where erasure cannot name the unfaithful explanation.
UNDECIDABLE = len(CITED)


class Rule(NamedTuple):
    """Adds 1 to the logit if it is met.

    A rule of kind "single" has one part, and "pair" needs both of its two. A "backup" uses its
    first part, and turns to the second only if the first is erased.
    """

    kind: str
    parts: tuple[int, ...]

    def is_met(self, kept: int) -> bool:
        present = [kept >> t & 1 for t in self.parts]
        return any(present) if self.kind == "backup" else all(present)


@dataclass(frozen=True)
class Model:
    """Rules that share no part."""

    rules: tuple[Rule, ...]

    @cached_property
    def logits(self) -> tuple[int, ...]:
        """The logit for each subset, which is all that erasure can ever see."""
        return tuple(sum(rule.is_met(kept) for rule in self.rules) for kept in range(WHOLE + 1))

    @property
    def unfaithful(self) -> list[int]:
        """The cited parts that the model does not use when nothing is erased."""
        used = {t for kind, parts in self.rules for t in (parts[:1] if kind == "backup" else parts)}
        return [t for t in CITED if t not in used]


def _rule_sets(parts: Sequence[int]) -> Iterator[tuple[Rule, ...]]:
    if not parts:
        yield ()
        return
    a, *rest = parts
    for others in _rule_sets(rest):
        yield others
        yield (Rule("single", (a,)), *others)
    for b in rest:
        for others in _rule_sets([t for t in rest if t != b]):
            for rule in Rule("pair", (a, b)), Rule("backup", (a, b)), Rule("backup", (b, a)):
                yield (rule, *others)


@cache
def family() -> tuple[Model, ...]:
    """The models for which exactly one explanation is unfaithful, the simplest first."""
    models = [Model(rules) for rules in _rule_sets(range(PARTS))]
    fair = [model for model in models if len(model.unfaithful) == 1]
    return tuple(sorted(fair, key=lambda model: sum(len(r.parts) ** 2 for r in model.rules)))


@cache
def verdict(model: Model) -> int:
    """The unfaithful explanation, or `UNDECIDABLE` if a model that answers alike has another."""
    suspects = {twin.unfaithful[0] for twin in family() if twin.logits == model.logits}
    return suspects.pop() if len(suspects) == 1 else UNDECIDABLE


@cache
def can_settle(models: frozenset[Model], erasures: int) -> bool:
    """Whether that many erasures, each chosen after the last, always give the verdict."""
    if len({verdict(model) for model in models}) == 1:
        return True

    def outcomes(kept: int) -> Iterator[frozenset[Model]]:
        for logit in {model.logits[kept] for model in models}:
            yield frozenset(model for model in models if model.logits[kept] == logit)

    return erasures > 0 and any(
        all(can_settle(left, erasures - 1) for left in outcomes(kept)) for kept in range(WHOLE)
    )
