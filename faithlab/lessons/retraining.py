"""Remove and retrain (ROAR) in the laboratory."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from faithlab.core.checks import whole_number
from faithlab.core.special import sigmoid
from faithlab.core.types import Floats, Ints
from faithlab.lessons import laboratory as lab
from faithlab.measure.occlusion import occlusion
from faithlab.measure.rationales import top_k
from faithlab.plots.legend import legend_above
from faithlab.plots.style import MUTED, PROFESSOR, STUDENT, colours, panels

RANKINGS = ("occlusion", "absolute occlusion", "attention", "random")


@dataclass(frozen=True)
class Accuracies:
    """Probe accuracy after erasing one ranking's top k, by (seed, k) for k = 0 to 8."""

    frozen: Floats
    retrained: Floats


def fit_exactly(inputs: Floats, y: Ints, decay: float = 1e-3) -> tuple[Floats, float]:
    """The weights and bias at which the gradient of the laboratory's loss is zero.

    The loss is convex, so this is its one minimum. Newton's method finds it.
    """
    design = np.column_stack([inputs, np.ones(len(y))])
    penalty = np.diag([decay] * inputs.shape[1] + [0.0])
    theta = np.zeros(design.shape[1])
    for _ in range(50):
        slope = np.append(*lab.gradient(theta[:-1], theta[-1], inputs, y, decay))
        if np.abs(slope).max() < 1e-13:
            return theta[:-1], float(theta[-1])
        p = sigmoid(design @ theta)
        curvature = (design.T * p * (1 - p)) @ design / len(y) + penalty
        theta -= np.linalg.solve(curvature, slope)
    raise ValueError("found no minimum: the inputs must be finite, and decay above 0")


def accuracy(w: Floats, b: float, inputs: Floats, y: Ints) -> float:
    return float(np.mean((inputs @ w + b > 0) == y))


def rankings(w: Floats, b: float, data: lab.Data, rng: np.random.Generator) -> dict[str, Floats]:
    """The scores that each of `RANKINGS` gives the rows of `data`, for the model (w, b)."""
    signed = occlusion(lab.attended_model(w, b, data.alpha * data.x))
    scores = signed, np.abs(signed), data.alpha, rng.random(signed.shape)
    return dict(zip(RANKINGS, scores, strict=True))


def roar(seeds: int = 5) -> dict[str, Accuracies]:
    """Erase each ranking's top k from both sets; test the old model, and a newly trained one.

    Each seed from 0 draws its own data and trains its own model to be explained.
    """
    shape = whole_number("seeds", seeds, 1), lab.T + 1
    results = {name: Accuracies(np.empty(shape), np.empty(shape)) for name in RANKINGS}
    for seed in range(seeds):
        train, probe = lab.generate(seed=seed)
        w, b = lab.fit(train.alpha * train.x, train.y, seed=seed)
        rng = np.random.default_rng(seed + 2)
        ranked = [(data, rankings(w, b, data, rng)) for data in (train, probe)]
        for name, result in results.items():
            for k in range(lab.T + 1):
                left, test = (d.alpha * d.x * ~top_k(scores[name], k) for d, scores in ranked)
                result.frozen[seed, k] = accuracy(w, b, test, probe.y)
                result.retrained[seed, k] = accuracy(*fit_exactly(left, train.y), test, probe.y)
    return results


def roar_curves(results: Mapping[str, Accuracies]) -> Any:
    """Accuracy over k without and with retraining: the mean over seeds, and their range."""
    axes = panels(2, height=3.8, sharey=True)
    palette = colours(results)
    for ax, protocol in zip(axes, ("frozen", "retrained"), strict=True):
        for (name, result), marker in zip(results.items(), "oDs^", strict=True):
            values, shade = getattr(result, protocol), palette[name]
            k = np.arange(values.shape[1])
            ax.plot(k, values.mean(axis=0), marker=marker, ms=4, color=shade, label=name)
            ax.fill_between(
                k, values.min(axis=0), values.max(axis=0), color=shade, alpha=0.15, lw=0
            )
        ax.axhline(0.5, color=MUTED, lw=0.8, zorder=0)
        ax.set(title=f"{protocol} model", xlabel="features erased, k", xticks=k[::2])
    axes[0].set_ylabel("probe accuracy")
    legend_above(axes[0], columns=2)
    return axes


def survivors(sums: Mapping[str, Floats], y: Ints) -> Any:
    """For two ways of masking, a histogram by class of the noise features' summed terms."""
    axes = panels(2, height=3.0, sharey=True)
    edge = max(np.percentile(np.abs(values), 99) for values in sums.values())
    for ax, (title, values) in zip(axes, sums.items(), strict=True):
        for label, name, shade in ((1, "professors", PROFESSOR), (0, "students", STUDENT)):
            ax.hist(values[y == label], 40, (-edge, edge), color=shade, alpha=0.65, label=name)
        ax.set(title=title, xlabel="noise's part of the logit")
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_ylabel("training rows")
    legend_above(axes[0])
    return axes
