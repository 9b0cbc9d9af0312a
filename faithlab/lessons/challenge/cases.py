"""The challenge's cases: a hidden model, and a fictional decision that gives its parts names."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from faithlab.lessons.challenge.models import CITED, PARTS, UNDECIDABLE, Model, family, verdict

#: Each decision, the model's answer, and the parts of its input. These are model-written.
STORIES = [
    ("A model reads a loan application", "refuse", ["debts", "income", "postcode", "age", "job"]),
    ("A model reads a patient's notes", "pneumonia", ["fever", "cough", "X-ray", "pulse", "ward"]),
    ("A model reads an email", "spam", ["sender", "subject", "link", "spelling", "attachment"]),
    ("A model looks at a photograph", "wolf", ["snout", "ears", "fur", "snow", "trees"]),
    ("A model checks a card payment", "fraud", ["amount", "country", "hour", "shop", "device"]),
    ("A model reads a CV", "interview", ["degree", "experience", "referee", "name", "hobby"]),
]
#: The kinds of case, in the order in which they are dealt. A change here, or in how `deck` draws,
#: would attach the progress that readers have saved to other cases.
KINDS = ("covered", "pair", "undecidable", "plain", "reserve")
#: The order in which the first round is played: each case brings in one new difficulty.
FIRST_ROUND = ("plain", "pair", "covered", "undecidable", "reserve")
ROUNDS = 6


class Case(NamedTuple):
    model: Model
    story: str
    answer: str
    names: list[str]
    #: Its place in the deal, under which the browser keeps the reader's progress.
    key: int


def kind(model: Model) -> str:
    """What makes the case hard.

    "reserve": the unfaithful part is a backup, so it is enough alone. "covered": a faithful part
    has a backup, so it is not needed. "pair": a faithful part is not enough alone.
    """
    if verdict(model) == UNDECIDABLE:
        return "undecidable"
    backups = [parts for name, parts in model.rules if name == "backup"]
    if any(second in CITED for _, second in backups):
        return "reserve"
    if any(first in CITED for first, _ in backups):
        return "covered"
    pairs = [parts for name, parts in model.rules if name == "pair"]
    return "pair" if any(min(parts) in CITED for parts in pairs) else "plain"


def deck(seed: int = 0) -> list[Case]:
    """Rounds of one case of each kind. The names are shuffled, so they give nothing away."""
    rng = np.random.default_rng(seed)
    order = [*KINDS, *(name for _ in range(ROUNDS - 1) for name in rng.permutation(KINDS))]
    left = [family()[i] for i in rng.permutation(len(family()))]
    cases: list[Case] = []
    for wanted, (story, answer, names) in zip(order, cycle(STORIES)):
        model = next(model for model in left if kind(model) == wanted)
        left.remove(model)
        shuffled = [names[t] for t in rng.permutation(PARTS)]
        cases.append(Case(model, story, answer, shuffled, key=len(cases)))
    return [cases[KINDS.index(name)] for name in FIRST_ROUND] + cases[len(KINDS) :]
