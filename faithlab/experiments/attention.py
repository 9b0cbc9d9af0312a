"""Trainable attention, and its rivals: uniform attention, other seeds and a trained adversary."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, root
from scipy.special import expit, softmax

from faithlab.core.checks import real_number
from faithlab.core.types import Floats, Ints
from faithlab.experiments.counterfeit import distance
from faithlab.experiments.lab import SIGNAL, T, attended_model, generate
from faithlab.measure.table import TableModel

TASKS = ("fixed", "moving")
#: Where each parameter sits in the vector theta: attention's first, then the classifier's.
SALIENCE, GAIN, WEIGHTS, BIAS = slice(0, T), T, slice(T + 1, 2 * T + 1), 2 * T + 1
PARAMETERS = BIAS + 1
#: Small enough that a rival can make up for low attention with large weights.
DECAY = 1e-5
SEEDS = (1, 2, 3, 4)
PRESSURES = (0.03, 0.1, 0.3, 1.0)


@dataclass(frozen=True)
class Marked:
    """Profiles `x`, a `marker` that is 1 on each row's two signal features, and labels `y`."""

    x: Floats
    marker: Floats
    y: Ints


def task(name: str, seed: int = 0) -> tuple[Marked, Marked]:
    """The laboratory's training and probe sets. In "moving", each row's columns are shuffled."""
    if name not in TASKS:
        raise ValueError(f"the task must be one of {TASKS}; got {name!r}")
    rng = np.random.default_rng(seed + 3)
    sets = []
    for data in generate(seed=seed):
        column = np.tile(np.arange(T), (len(data.y), 1))
        if name == "moving":
            column = rng.permuted(column, axis=1)
        x = np.take_along_axis(data.x, column, axis=1)
        sets.append(Marked(x, np.isin(column, SIGNAL).astype(float), data.y))
    return sets[0], sets[1]


def forward(theta: Floats, data: Marked) -> tuple[Floats, Floats]:
    """Each row's attention and logit."""
    alpha = softmax(theta[SALIENCE] + theta[GAIN] * data.marker, axis=1)
    return alpha, (alpha * data.x) @ theta[WEIGHTS] + theta[BIAS]


def objective(
    theta: Floats, data: Marked, target: Floats | Ints, price: Floats | float = 0.0
) -> tuple[float, Floats]:
    """The loss and its gradient: cross-entropy to `target`, plus `price` per unit of attention."""
    alpha, z = forward(theta, data)
    loss = np.mean(np.logaddexp(0, z) - target * z + (price * alpha).sum(axis=1))
    error = expit(z) - target
    by_alpha = error[:, None] * theta[WEIGHTS] * data.x + price
    by_score = alpha * (by_alpha - (alpha * by_alpha).sum(axis=1, keepdims=True))
    total = np.hstack(
        [
            by_score.sum(axis=0),
            np.sum(by_score * data.marker),
            error @ (alpha * data.x),
            error.sum(),
        ]
    )
    return float(loss + DECAY / 2 * theta @ theta), total / len(z) + DECAY * theta


def train(
    data: Marked,
    target: Floats | Ints,
    *,
    price: Floats | float = 0.0,
    uniform: bool = False,
    seed: int = 0,
) -> Floats:
    """Minimise `objective` from a random start. `uniform` holds attention's parameters at 0."""
    frozen = np.zeros(WEIGHTS.start if uniform else 0)

    def loss_and_slope(free: Floats) -> tuple[float, Floats]:
        loss, slope = objective(np.append(frozen, free), data, target, price)
        return loss, slope[len(frozen) :]

    start = 0.5 * np.random.default_rng(seed).standard_normal(PARAMETERS - len(frozen))
    near = minimize(loss_and_slope, start, jac=True, method="BFGS", options={"gtol": 1e-8}).x
    # The valley is so flat that where BFGS stops depends on rounding. The gradient's zero does not.
    exact = root(lambda free: loss_and_slope(free)[1], near, tol=1e-12).x
    return np.append(frozen, exact)


def adversary(theta: Floats, data: Marked, pressure: float) -> Floats:
    """A new model, trained to copy this one's output while attending where it does not."""
    alpha, z = forward(theta, data)
    return train(data, expit(z), price=real_number("pressure", pressure, 0, 100) * alpha, seed=1)


@dataclass(frozen=True)
class Rival:
    """A model's parameters and probe accuracy, and its mean distances from the original."""

    theta: Floats
    accuracy: float
    attention_moved: float
    output_moved: float


@dataclass(frozen=True)
class FairTests:
    """One task's trained model and its rivals. `adversaries` is keyed by pressure."""

    probe: Marked
    original: Rival
    uniform: Rival
    seeds: list[Rival]
    adversaries: dict[float, Rival]


def fair_tests(name: str) -> FairTests:
    """Train on a task, then train each rival. Another seed redraws the start and the sample."""
    data, probe = task(name)
    original = train(data, data.y)
    own_alpha, own_z = forward(original, probe)

    def rival(theta: Floats) -> Rival:
        alpha, z = forward(theta, probe)
        gaps = (z > 0) == probe.y, distance(alpha, own_alpha), np.abs(expit(z) - expit(own_z))
        return Rival(theta, *(float(gap.mean()) for gap in gaps))

    samples = {seed: task(name, seed)[0] for seed in SEEDS}
    return FairTests(
        probe,
        rival(original),
        rival(train(data, data.y, uniform=True)),
        [rival(train(sample, sample.y, seed=seed)) for seed, sample in samples.items()],
        {pressure: rival(adversary(original, data, pressure)) for pressure in PRESSURES},
    )


def erasable(theta: Floats, data: Marked) -> TableModel:
    """The model on `data`. As in the laboratory, erasing sets x to 0 and leaves attention alone."""
    alpha, _ = forward(theta, data)
    return attended_model(theta[WEIGHTS], theta[BIAS], alpha * data.x)
