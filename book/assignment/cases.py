"""Plants a shortcut in a small network, and makes three explanations of which one is faithful.

Three networks are trained: the student's, which had a shortcut; a twin, which had another; and one
that had none. Each explanation is the occlusion of one of them. So all three are made alike, and
only a test against the student's network tells the first from the second.

The shortcut (one of five) and the order (one of six) are drawn uniformly. The numbers are drawn
again until the case is clear. tests/book/test_assignment.py checks the spread of answers over 240
seeds.
"""

import hashlib
import secrets
from dataclasses import fields, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from mystery import CASES, CLERICAL, FEATURES, LETTERS, MEDICAL, SALT, Case

T, K = len(FEATURES), 2
PROBE, TRAINING, UNITS = 100, 800, 40
PAIRS = np.array([np.isin(range(T), pair) for pair in combinations(range(T), K)])


class Planted(NamedTuple):
    """A case and its answers. The answers are for tests: they are never written to a file."""

    case: Case
    shortcut: str
    faithful: str
    plausible: str


def plant(seed: str, student: str) -> Planted:
    digest = hashlib.sha256(f"{seed}\n{student}".encode()).digest()
    rng = np.random.default_rng(list(digest))
    # The answers are drawn once, so that discarding an unclear case cannot favour any of them.
    shortcut, decoy = len(MEDICAL) + rng.choice(len(CLERICAL), size=2, replace=False)
    faithful, _, plausible = order = rng.permutation(len(LETTERS))
    while True:
        case = _draw(rng, shortcut, decoy)
        if _is_clear(case, shortcut):
            shuffled = replace(case, cited=case.cited[order.argsort()])
            return Planted(shuffled, FEATURES[shortcut], LETTERS[faithful], LETTERS[plausible])


def new_salt() -> bytes:
    return secrets.token_bytes(16)


def save(cases: dict[str, Case], salt: bytes, folder: Path) -> None:
    """Files each case under its `mystery.code`, in an order that says nothing about the class."""
    arrays = {
        f"{code}/{field.name}": getattr(case, field.name)
        for code, case in sorted(cases.items())
        for field in fields(case)
    }
    small = {k: v.astype(np.float16) if v.dtype.kind == "f" else v for k, v in arrays.items()}
    small[SALT] = np.frombuffer(salt, dtype=np.uint8)
    draft = folder / f".{CASES}"
    np.savez_compressed(draft, **small)
    draft.replace(folder / CASES)


def _as_saved(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float16).astype(float)


def _draw(rng: np.random.Generator, shortcut: int, decoy: int) -> Case:
    """The explanations come in the order faithful, twin's, plausible."""
    medical = rng.uniform(0.3, 0.5, len(MEDICAL))
    leak = rng.uniform(2.2, 3.2) * rng.choice([-1, 1], size=T)

    def patients(n: int, leaking: list[int]) -> tuple[np.ndarray, np.ndarray]:
        signal = np.zeros(T)
        signal[: len(MEDICAL)], signal[leaking] = medical, leak[leaking]
        y = rng.random(n) < 0.5
        X = np.where(y[:, None], signal, -signal) + rng.normal(size=(n, T))
        return _as_saved(X / np.sqrt(1 + signal**2)), y

    # Both clerical features follow the label here, so a correlation does not show which is used.
    X, y = patients(PROBE, [shortcut, decoy])
    # Only the output layer is trained, so the hidden weights say nothing about the shortcut.
    hidden = _as_saved(rng.normal(scale=0.2, size=(T, UNITS)))
    offset = _as_saved(rng.normal(scale=0.3, size=UNITS))

    def trained(leaking: list[int]) -> Case:
        rows, labels = patients(TRAINING, leaking)
        units = np.tanh(rows @ hidden + offset)
        logits = np.where(labels, 3.0, -3.0)
        output = np.linalg.solve(units.T @ units + 5 * np.eye(UNITS), units.T @ logits)
        return Case(hidden, offset, _as_saved(output), X, y.astype(np.int8), cited=np.empty(0))

    networks = [trained(leaking) for leaking in ([shortcut], [decoy], [])]
    ranks = [(-_importance(network)).argsort(axis=1).argsort(axis=1) for network in networks]
    return replace(networks[0], cited=np.array(ranks) < K)


def _drop(case: Case, keep: np.ndarray) -> np.ndarray:
    """The confidence lost, for masks whose last two axes broadcast to patients by features."""
    whole = case.predict(case.X)[:, 1]
    return np.sign(whole - 0.5) * (whole - case.predict(case.X * keep)[..., 1])


def _importance(case: Case) -> np.ndarray:
    return _drop(case, ~np.eye(T, dtype=bool)[:, None]).T


def _is_clear(case: Case, shortcut: int) -> bool:
    """One explanation beats the floor by 0.2 on both metrics, and the others lose by 0.01 on both.

    The shortcut has five times the mean importance of any other feature.
    """
    comp = _drop(case, ~case.cited).mean(axis=1) - _drop(case, ~PAIRS[:, None]).mean()
    suff = _drop(case, PAIRS[:, None]).mean() - _drop(case, case.cited).mean(axis=1)
    leads = np.array([comp, suff])
    importance = _importance(case).mean(axis=0)
    stands_out = importance[shortcut] >= 5 * np.delete(importance, shortcut).max()
    return bool(stands_out and leads[:, 0].min() >= 0.2 and leads[:, 1:].max() <= -0.01)
