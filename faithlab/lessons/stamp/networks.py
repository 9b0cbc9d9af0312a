"""The pictures, and the two networks that are trained on them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.special import sigmoid
from faithlab.core.types import Bools, Floats

SIDE, NOISE = 12, 0.15
HIDDEN, DECAY, RATE, STEPS = 16, 0.01, 0.3, 400
HELD_OUT = 120
#: The digit of class 0, and that of class 1.
CLASSES = (3, 8)

#: True on the stamp's 2 × 2 pixels, and on the pixels that the digit may cover.
STAMP = np.pad(np.ones((2, 2), dtype=bool), (1, SIDE - 3))
DIGIT = np.pad(np.ones((8, 8), dtype=bool), 2) & ~STAMP


@dataclass(frozen=True)
class Network:
    """One layer of tanh units. It takes pictures, and gives each one's probability of an 8."""

    first: Floats  # pixel by unit
    biases: Floats
    second: Floats
    bias: float

    @classmethod
    def random(cls, seed: int) -> "Network":
        """A network that has learnt nothing."""
        rng = np.random.default_rng(seed)
        first, second = rng.normal(0, 0.05, (SIDE**2, HIDDEN)), rng.normal(0, 0.3, HIDDEN)
        return cls(first, np.zeros(HIDDEN), second, 0.0)

    def __call__(self, pictures: Floats) -> Floats:
        return sigmoid(self.logit(pictures))

    def units(self, pictures: Floats) -> Floats:
        return np.tanh(pictures.reshape(len(pictures), -1) @ self.first + self.biases)

    def logit(self, pictures: Floats) -> Floats:
        return self.units(pictures) @ self.second + self.bias

    def gradient(self, pictures: Floats) -> Floats:
        """The derivative of the logit with respect to each pixel."""
        slopes = (1 - self.units(pictures) ** 2) * self.second
        return (slopes @ self.first.T).reshape(pictures.shape)


@dataclass(frozen=True)
class Experiment:
    """Both networks, the held-out pictures before stamping, and the cheat's mean picture."""

    honest: Network
    cheat: Network
    plain: Floats
    is_eight: Bools
    mean: Floats


def stamped(pictures: Floats, which: Bools) -> Floats:
    """The pictures, with the stamp added to those on which `which` is true."""
    return pictures + which[:, None, None] * STAMP


def train(pictures: Floats, is_eight: Bools, seed: int) -> Network:
    """Full-batch gradient descent on the cross-entropy, with decay on the weights.

    Smooth units, decay and small steps keep rounding errors from growing, so every machine
    prints the same numbers.
    """
    mean = pictures.mean(axis=0).ravel()
    centred = pictures.reshape(len(pictures), -1) - mean
    net = Network.random(seed)
    for _ in range(STEPS):
        units = net.units(centred)
        error = (sigmoid(units @ net.second + net.bias) - is_eight) / len(centred)
        back = np.outer(error, net.second) * (1 - units**2)
        net = Network(
            net.first - RATE * (centred.T @ back + DECAY * net.first),
            net.biases - RATE * back.sum(axis=0),
            net.second - RATE * (units.T @ error + DECAY * net.second),
            net.bias - RATE * error.sum(),
        )
    # The biases take over the centring, so that the network reads pictures as they are.
    return Network(net.first, net.biases - mean @ net.first, net.second, net.bias)


def experiment(images: ArrayLike, digits: ArrayLike, seed: int = 0) -> Experiment:
    """Trains both networks, given `images` and `target` from scikit-learn's `load_digits()`.

    The cheat sees the stamp on every 8 and no 3. The honest network sees it on a random half.
    """
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(np.isin(digits, CLASSES)))
    framed = np.pad(np.asarray(images)[order] / 16, ((0, 0), (2, 2), (2, 2)))
    test, plain = np.split(framed + rng.normal(0, NOISE, framed.shape), [HELD_OUT])
    test_is_eight, is_eight = np.split(np.asarray(digits)[order] == CLASSES[1], [HELD_OUT])
    by_chance, by_class = stamped(plain, rng.random(len(plain)) < 0.5), stamped(plain, is_eight)
    honest, cheat = (train(pictures, is_eight, seed + 1) for pictures in (by_chance, by_class))
    return Experiment(honest, cheat, test, test_is_eight, by_class.mean(axis=0))
