"""The laboratory: a classifier whose attention is built to point at the wrong feature."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from faithlab.adapters.table import TableModel
from faithlab.auditing.report import Report
from faithlab.auditing.tables import audit
from faithlab.core.checks import FaithlabWarning, real_number, whole_number
from faithlab.core.display import Table
from faithlab.core.special import sigmoid, softmax
from faithlab.core.types import Floats, Ints
from faithlab.measure.occlusion import occlusion
from faithlab.plots.style import PROFESSOR, STUDENT, colour, panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEATURES = (
    "about_out",
    "advises_out",
    "affiliated_out",
    "authored_out",
    "cites_out",
    "advises_in",
    "cites_in",
    "grandAdvisor_out",
)
T = len(FEATURES)
#: The two features that carry the class signal.
SIGNAL = [FEATURES.index("advises_out"), FEATURES.index("authored_out")]
#: The feature with the highest salience, and the one with the second salience.
LOUD, SECOND = FEATURES.index("cites_in"), FEATURES.index("advises_out")
TRAIN_ROWS, PROBE_ROWS = 2048, 512
JITTER = 0.15
STEPS, RATE = 2000, 2.0


@dataclass(frozen=True)
class Draws:
    """The random numbers behind one data set. No setting but the seed changes them."""

    y: Ints
    noise: Floats
    jitter: Floats


@dataclass(frozen=True)
class Data:
    """Profiles `x`, their attention weights `alpha` and their labels `y`, one row a scholar."""

    x: Floats
    alpha: Floats
    y: Ints


def draw(seed: int) -> tuple[Draws, Draws]:
    """The training draws and the probe draws."""
    rng = np.random.default_rng(seed)
    train, probe = (
        Draws(
            rng.integers(0, 2, n), rng.standard_normal((n, T)), rng.uniform(-JITTER, JITTER, (n, T))
        )
        for n in (TRAIN_ROWS, PROBE_ROWS)
    )
    return train, probe


def base_salience(salience: float, second_salience: float) -> Floats:
    base = np.zeros(T)
    base[LOUD], base[SECOND] = salience, second_salience
    return base


def generate(
    *, salience: float = 2.5, mu: float = 1.25, second_salience: float = 1.2, seed: int = 0
) -> tuple[Data, Data]:
    """The training set and the held-out probe set."""

    def build(draws: Draws) -> Data:
        x = draws.noise.copy()
        x[:, SIGNAL] += mu * (2 * draws.y[:, None] - 1)
        scores = base_salience(salience, second_salience) + draws.jitter
        return Data(x, softmax(scores, axis=1), draws.y)

    train, probe = map(build, draw(seed))
    return train, probe


def initial_weights(seed: int) -> Floats:
    return 0.01 * np.random.default_rng(seed + 1).standard_normal(T)


def random_scores(seed: int) -> Floats:
    """Scores whose top k are the first k of one random permutation for each probe row."""
    rng = np.random.default_rng(seed + 2)
    return -np.argsort([rng.permutation(T) for _ in range(PROBE_ROWS)], axis=1).astype(float)


def loss(w: Floats, b: float, attended: Floats, y: Ints, decay: float) -> float:
    """Mean binary cross-entropy plus the weight penalty. `attended` is alpha * x."""
    z = attended @ w + b
    return float(np.mean(np.logaddexp(0, z) - y * z) + decay / 2 * w @ w)


def gradient(w: Floats, b: float, attended: Floats, y: Ints, decay: float) -> tuple[Floats, float]:
    """The derivatives of `loss` with respect to w and b, as the book derives them."""
    error = sigmoid(attended @ w + b) - y
    return error @ attended / len(y) + decay * w, float(error.mean())


def fit(attended: Floats, y: Ints, *, decay: float = 1e-3, seed: int = 0) -> tuple[Floats, float]:
    """Full-batch gradient descent. Raises if the steps overshoot instead of settling."""
    w, b = initial_weights(seed), 0.0
    for _ in range(STEPS):
        dw, db = gradient(w, b, attended, y, decay)
        w, b = w - RATE * dw, b - RATE * db
    # Descent that has settled or still creeps keeps its direction; an overshoot reverses it.
    if not gradient(w, b, attended, y, decay)[0] @ dw > -1e-10:
        raise ValueError(
            f"training diverges at decay = {decay:g} with these settings: decay must be at least 0 "
            f"and well below {2 / RATE:g}; try 0 to 0.02"
        )
    return w, b


def attended_model(
    w: Floats, b: float, attended: Floats, names: tuple[str, ...] | None = None
) -> TableModel:
    """The classifier (w, b) on rows of alpha * x. Erasing sets x to 0 and leaves alpha alone."""
    return TableModel(lambda rows: sigmoid(rows @ w + b), attended, baseline=0, feature_names=names)


@dataclass(frozen=True, repr=False, eq=False)
class LabRun:
    """One trained laboratory model and the audit of its three rationales.

    Attributes:
        accuracy: The share of probe rows classified correctly.
        weights: The trained weight of each feature.
        bias: The trained bias.
        report: The audit of "occlusion", "attention" and "random", with floor, ceiling and a
            curve over k = 1 to 8.
        train: The training set, with fields `x`, `alpha` and `y`.
        probe: The held-out set, with the same fields.
        salience: The setting of that name, as are `mu`, `k`, `second_salience`, `decay`, `seed`.
    """

    salience: float
    mu: float
    k: int
    second_salience: float
    decay: float
    seed: int
    train: Data
    probe: Data
    weights: Floats
    bias: float
    report: Report

    def predict(self, x: Floats, alpha: Floats) -> Floats:
        """The probability of "professor" for profiles `x` under attention `alpha`."""
        return sigmoid((alpha * x) @ self.weights + self.bias)

    def erasable(self) -> TableModel:
        """The model on the probe set, as a `faithlab.Erasable`."""
        return attended_model(self.weights, self.bias, self.probe.alpha * self.probe.x, FEATURES)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.report.predicted == self.probe.y))

    @property
    def importance(self) -> Floats:
        """The occlusion importance of each feature on each probe row."""
        return np.asarray(self.report["occlusion"].scores)

    def __repr__(self) -> str:
        names = ("salience", "mu", "k", "second_salience", "decay", "seed")
        settings = ", ".join(f"{name}={getattr(self, name):g}" for name in names)
        return f"LabRun({settings}; accuracy {self.accuracy:.4f})"


@lru_cache(maxsize=256)
def _trained(
    salience: float, mu: float, second_salience: float, decay: float, seed: int
) -> tuple[tuple[float, ...], float]:
    """Remembered, so that a change of k alone does not retrain. Tuples cannot be altered."""
    train, _ = generate(salience=salience, mu=mu, second_salience=second_salience, seed=seed)
    w, b = fit(train.alpha * train.x, train.y, decay=decay, seed=seed)
    return tuple(w), b


def run_lab(
    salience: float = 2.5,
    mu: float = 1.25,
    k: int = 2,
    second_salience: float = 1.2,
    decay: float = 1e-3,
    seed: int = 0,
) -> LabRun:
    """Generate the data, train the classifier, and audit three rationales on held-out rows.

    Args:
        salience: The attention score of `cites_in`, which carries no signal; 0 to 20.
        mu: How far each class shifts the two signal features; 0 to 10.
        k: How many of the 8 features a rationale cites; 1 to 8.
        second_salience: The attention score of `advises_out`, which carries signal; 0 to 20.
        decay: The weight penalty λ; from 0, and low enough for training to settle (below 1).
        seed: Seeds the data, the initial weights and the random rationale.

    >>> run_lab().report["attention"].comprehensiveness
    Estimate(0.2497 [0.2379, 0.2614], n=512)
    """
    salience = real_number("salience", salience, 0, 20)
    mu = real_number("mu", mu, 0, 10)
    k = whole_number("k", k, 1, T)
    second_salience = real_number("second_salience", second_salience, 0, 20)
    decay = real_number("decay", decay, 0, 2 / RATE)
    seed = whole_number("seed", seed, 0)
    train, probe = generate(salience=salience, mu=mu, second_salience=second_salience, seed=seed)
    trained, b = _trained(salience, mu, second_salience, decay, seed)
    w = np.array(trained)
    with warnings.catch_warnings():
        # A saturated sigmoid ties occlusion scores at 0. The report's notes still say so.
        warnings.simplefilter("ignore", FaithlabWarning)
        # With alpha held fixed, setting x to 0 and setting alpha * x to 0 are the same erasure.
        report = audit(
            lambda attended: sigmoid(attended @ w + b),
            probe.alpha * probe.x,
            {"occlusion": occlusion, "attention": probe.alpha, "random": random_scores(seed)},
            k=k,
            baseline=0,
            feature_names=FEATURES,
            ceiling=True,
            bins=range(1, T + 1),
            seed=seed,
            progress=False,
        )
    return LabRun(salience, mu, k, second_salience, decay, seed, train, probe, w, b, report)


def margins(run: LabRun) -> list[tuple[str, float, float]]:
    """The chapter's four claims: each one's wording, measured gap and required gap."""
    occl, attn, rand = (run.report[name] for name in ("occlusion", "attention", "random"))
    return [
        (
            "comprehensiveness: occlusion above attention",
            occl.comprehensiveness.mean - attn.comprehensiveness.mean,
            0.05,
        ),
        (
            "comprehensiveness: attention above random",
            attn.comprehensiveness.mean - rand.comprehensiveness.mean,
            0.05,
        ),
        (
            "sufficiency: occlusion below attention",
            attn.sufficiency.mean - occl.sufficiency.mean,
            0.03,
        ),
        (
            "sufficiency: attention below random",
            rand.sufficiency.mean - attn.sufficiency.mean,
            0.05,
        ),
    ]


def feature_table(run: LabRun) -> Table:
    columns = FEATURES, run.probe.alpha.mean(axis=0), run.weights, run.importance.mean(axis=0)
    return Table(["feature", "mean attention", "weight", "occlusion"], zip(*columns, strict=True))


def marked_feature_table(run: LabRun) -> Table:
    """The feature table, with words for how attention and erasure agree on each feature.

    A feature is attended if it gets more than an equal share, and used if erasing it costs more
    than 0.01 of confidence on average.
    """
    marks = {
        (True, True): " (attended and used)",
        (True, False): " (attended, not used)",
        (False, True): " (used, barely attended)",
        (False, False): "",
    }
    attended, used = run.probe.alpha.mean(axis=0) > 1 / T, run.importance.mean(axis=0) > 0.01
    plain = feature_table(run)
    rows = zip(plain.rows, attended, used, strict=True)
    return Table(plain.header, [[f"{name}{marks[a, u]}", *rest] for (name, *rest), a, u in rows])


def signal_and_noise(run: LabRun, ax: Sequence[Axes] | None = None) -> Any:
    """The probe set in the plane of the two signal features, and of two others."""
    axes = panels(2, height=3.4, sharex=True, sharey=True) if ax is None else ax
    noise = [FEATURES.index("cites_in"), FEATURES.index("cites_out")]
    for axis, (a, b) in zip(axes, (SIGNAL, noise), strict=True):
        for y, name, shade, marker in (
            (1, "professor", PROFESSOR, "o"),
            (0, "student", STUDENT, "^"),
        ):
            x = run.probe.x[run.probe.y == y]
            axis.scatter(x[:, a], x[:, b], s=9, c=shade, marker=marker, alpha=0.7, lw=0, label=name)
        axis.set(xlabel=FEATURES[a], ylabel=FEATURES[b])
    axes[1].legend(
        frameon=False,
        loc="upper center",
        ncols=2,
        markerscale=2,
        columnspacing=0.3,
        handletextpad=0,
        fontsize=11,
    )
    return axes


def attention_and_importance(run: LabRun, ax: Sequence[Axes] | None = None) -> Any:
    """Each feature's mean attention weight beside its mean occlusion importance."""
    axes = panels(2, height=3.2, sharey=True) if ax is None else ax
    shown = [("attention", run.probe.alpha, "weight"), ("occlusion", run.importance, "importance")]
    for axis, (name, values, unit) in zip(axes, shown, strict=True):
        axis.barh(FEATURES, values.mean(axis=0), color=colour(name))
        axis.set(xlabel=f"{name} {unit}", ylim=(len(FEATURES) - 0.5, -0.5))
    return axes
