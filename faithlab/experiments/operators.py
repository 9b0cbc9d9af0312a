"""Four meanings of "erase" for the laboratory's model, each as an erasable model."""

from functools import partial

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from faithlab.core.erasable import Erasable
from faithlab.core.types import Bools, Floats, Ints
from faithlab.experiments.lab import FEATURES, SIGNAL, LabRun, T

OPERATORS = (
    "mean substitution",
    "marginal resampling",
    "conditional resampling",
    "removal from the softmax",
)
# Gauss-Hermite quadrature: a weighted sum over these nodes is a mean over a standard normal.
_NODES, _WEIGHTS = hermegauss(32)


def erasable(run: LabRun, operator: str) -> Erasable:
    """The run's model on its probe set, erased by one of `OPERATORS`."""
    if operator not in OPERATORS:
        raise ValueError(f"operator must be one of {OPERATORS}; got {operator!r}")
    ways = (
        partial(_substituted, run),
        partial(_resampled, run, conditional=False),
        partial(_resampled, run, conditional=True),
        partial(_removed, run),
    )
    rows = len(run.probe.y)
    return Erasable(
        ways[OPERATORS.index(operator)], [T] * rows, operator=operator, parts=[FEATURES] * rows
    )


def _substituted(run: LabRun, rows: Ints, keep: Bools) -> Floats:
    return run.predict(run.probe.x[rows] * keep, run.probe.alpha[rows])


def _removed(run: LabRun, rows: Ints, keep: Bools) -> Floats:
    """The kept parts share all the attention. With none kept, the logit is the bias."""
    alpha = run.probe.alpha[rows] * keep
    total = alpha.sum(axis=1, keepdims=True)
    return run.predict(run.probe.x[rows], alpha / np.where(total > 0, total, 1))


def _resampled(run: LabRun, rows: Ints, keep: Bools, *, conditional: bool) -> Floats:
    """The mean probability over refills from the generator, integrated rather than sampled.

    Given the donor's class, the erased parts add one normal variable to the logit.
    """
    x, effective = run.probe.x[rows] * keep, run.probe.alpha[rows] * run.weights
    kept_logit = (effective * x).sum(axis=1) + run.bias
    erased = effective * ~keep
    shift = run.mu * erased[:, SIGNAL].sum(axis=1)
    noise = np.linalg.norm(erased, axis=1)[:, None] * _NODES
    if_professor, if_student = (
        expit((kept_logit + sign * shift)[:, None] + noise) @ _WEIGHTS / _WEIGHTS.sum()
        for sign in (1, -1)
    )
    professor = expit(2 * run.mu * x[:, SIGNAL].sum(axis=1)) if conditional else 0.5
    return professor * if_professor + (1 - professor) * if_student
