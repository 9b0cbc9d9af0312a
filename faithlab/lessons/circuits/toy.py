"""A transformer of eight heads whose weights are set by hand, so that its circuit is known."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from faithlab.core.erasable import Erasable
from faithlab.core.special import softmax
from faithlab.core.types import Bools, Floats, Ints

NAMES = ["Mary", "John", "Anna", "Paul", "Kate", "Tom"]
LAYERS = [[f"{layer}.{head}" for head in range(2)] for layer in range(4)]
HEADS = [name for layer in LAYERS for name in layer]
ROLES = {
    "0.0": "steady",
    "0.1": "finder",
    "1.0": "warner",
    "1.1": "idle",
    "2.0": "loud",
    "2.1": "mover",
    "3.0": "negative",
    "3.1": "backup",
}
CIRCUIT = {"0.1", "1.0", "2.1", "3.0", "3.1"}
OPERATORS = ("resample", "mean", "zero")


def prompt(first: str, second: str, third: str) -> list[str]:
    return ["When", first, "and", second, "met,", third, "waved", "to"]


# A word's vector is divided into slots. It starts with its name, if it is one, and its place.
# The heads write the rest: that it repeats an earlier word, a constant, a name not to say, the
# logit of each name, and a spare slot that nothing reads.
_LENGTH = len(prompt("", "", ""))
_SIZES = [len(NAMES), _LENGTH, 1, 1, len(NAMES), len(NAMES), len(NAMES)]
WIDTH = sum(_SIZES)
_NAME, _PLACE, _REPEATED, _READY, _AVOID, _SAY, _SPARE = np.split(
    np.eye(WIDTH), np.cumsum(_SIZES)[:-1]
)


def _any(source: Floats, target: Floats) -> Floats:
    """The matrix that links each entry of one slot to every entry of another."""
    return np.outer(source.sum(axis=0), target.sum(axis=0))


def _same(source: Floats, target: Floats) -> Floats:
    """The matrix that links each entry of one slot to its counterpart in another."""
    return source.T @ target


# Attention must go somewhere, so a head that finds nothing rests on the first word.
_REST = 8 * _any(_PLACE, _PLACE[:1])
# The heads that choose a name pass over the third, so that unwarned they favour neither person.
_CHOOSE = _REST - 16 * _any(_PLACE, _PLACE[5:6])
_OTHER_NAME = _CHOOSE + 16 * (_any(_READY, _NAME) - _same(_AVOID, _NAME))
_BY_ROLE = {
    "steady": (2 * _REST, _any(_PLACE, _READY)),
    "finder": (
        _REST + 16 * (_same(_NAME, _NAME) - _same(_PLACE, _PLACE)),
        _any(_NAME, _REPEATED),
    ),
    "warner": (_REST + 16 * _any(_PLACE, _REPEATED), _same(_NAME, _AVOID)),
    "idle": (8 * _same(_PLACE[1:], _PLACE[:-1]), _same(_NAME, _SPARE)),
    "loud": (20 * (_any(_PLACE, _NAME) - _same(_AVOID, _NAME)), 20 * _same(_NAME, _SPARE)),
    "mover": (_OTHER_NAME, 4 * _same(_NAME, _SAY)),
    "negative": (_CHOOSE + 4 * _same(_SAY, _NAME), -_same(_NAME, _SAY)),
    "backup": (_OTHER_NAME - 8 * _same(_SAY, _NAME), 2.8 * _same(_NAME, _SAY)),
}
#: Each head's two matrices: where to look, and what to write.
WEIGHTS = {name: _BY_ROLE[role] for name, role in ROLES.items()}


def embed(words: Sequence[str]) -> Floats:
    """The vector with which each word starts, by (word, entry)."""
    return np.equal.outer(words, NAMES) @ _NAME + _PLACE


def logits(stream: Floats) -> dict[str, float]:
    """The logit of each name as the next word, read from the last word's vector."""
    return dict(zip(NAMES, (_SAY @ stream[-1]).tolist(), strict=True))


class Case(NamedTuple):
    """A prompt, the right and the wrong name, and the same prompt with three other names."""

    words: list[str]
    answer: str
    rival: str
    corrupted: list[str]


def _cases() -> list[Case]:
    cases = []
    for i, (answer, rival) in enumerate(permutations(NAMES, 2)):
        others = np.roll([name for name in NAMES if name not in (answer, rival)], -i).tolist()
        cases.append(Case(prompt(answer, rival, rival), answer, rival, prompt(*others[:3])))
        cases.append(Case(prompt(rival, answer, rival), answer, rival, prompt(*others[1:])))
    return cases


#: Every pair of names, in both orders.
CASES = _cases()


class Pass(NamedTuple):
    """What the heads did.

    Attributes:
        attention: By (row, head, word that looks, word looked at).
        outputs: What was added to the stream, by (row, head, word, entry).
    """

    attention: Floats
    outputs: Floats


def _forward(prompts: Sequence[Sequence[str]], keep: Bools, replacements: Floats) -> Pass:
    stream = np.array([embed(words) for words in prompts])
    later = np.triu(np.full((_LENGTH, _LENGTH), -np.inf), 1)
    attention, outputs = [], []
    for layer in LAYERS:
        for name in layer:
            t, (look, write) = HEADS.index(name), WEIGHTS[name]
            attention.append(softmax(stream @ look @ stream.swapaxes(1, 2) + later, axis=2))
            own = attention[t] @ stream @ write
            outputs.append(np.where(keep[:, t, None, None], own, replacements[:, t]))
        stream = stream + sum(outputs[-len(layer) :])
    return Pass(np.stack(attention, axis=1), np.stack(outputs, axis=1))


class Erased:
    """The network on `CASES`, with one rule for what an erased head puts out."""

    def __init__(self, operator: str) -> None:
        if operator not in OPERATORS:
            raise ValueError(f"operator must be one of {', '.join(OPERATORS)}; got {operator!r}")
        whole = np.ones((len(CASES), len(HEADS)), dtype=bool)
        zeros = np.zeros((*whole.shape, _LENGTH, WIDTH))
        corrupted = _forward([case.corrupted for case in CASES], whole, zeros).outputs
        means = zeros + corrupted.mean(axis=0)
        self._replacements = {"resample": corrupted, "mean": means, "zero": zeros}[operator]
        say = dict(zip(NAMES, _SAY, strict=True))
        self._directions = np.array([say[case.answer] - say[case.rival] for case in CASES])

    def run(self, examples: Ints, keep: Bools) -> tuple[Pass, Floats]:
        """What the heads did, and what each adds to the logit difference, by (row, head)."""
        done = _forward([CASES[i].words for i in examples], keep, self._replacements[examples])
        return done, np.einsum("rhe,re->rh", done.outputs[:, :, -1], self._directions[examples])

    def __call__(self, examples: Ints, keep: Bools) -> Floats:
        """The logit difference."""
        return self.run(examples, keep)[1].sum(axis=1)


def erasable(operator: str = "resample") -> Erasable:
    """The network on `CASES`, with its heads as the parts and the logit difference as the score."""
    sizes, parts = [len(HEADS)] * len(CASES), [HEADS] * len(CASES)
    return Erasable(
        Erased(operator), sizes, target="score", operator=operator, parts=parts, batch_size=512
    )
