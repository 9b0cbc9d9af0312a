"""How often the audit's 95% intervals hold the truth: python tests/benchmarks/intervals.py"""

import numpy as np
from scipy.special import expit

import faithlab

WEIGHTS = 3 * 0.7 ** np.arange(12)


def estimates(rng, examples):
    """Audit fresh rows of a nonlinear model. At 12 features and k = 4 the floor is sampled."""
    X = rng.standard_normal((examples, 12))
    report = faithlab.audit(
        lambda rows: expit(rows @ WEIGHTS + rows[:, 0] * rows[:, 5]),
        X,
        {"a": np.abs(X * WEIGHTS), "b": WEIGHTS},
        k=4,
        baseline=0,
        bins=(),
        seed=int(rng.integers(2**31)),
        progress=False,
    )
    return {
        "comprehensiveness": report["a"].comprehensiveness,
        "sufficiency": report["a"].sufficiency,
        "sampled floor": report.floor.comprehensiveness,
        "difference of two explanations": report.compare("a", "b").comprehensiveness,
        "difference from the floor": report.compare("a").sufficiency,
    }


def coverage(examples, repeats):
    """The share of intervals that hold the mean of a separate, much larger audit."""
    rng = np.random.default_rng(0)
    truth = {name: e.mean for name, e in estimates(rng, 50_000).items()}
    runs = [estimates(rng, examples) for _ in range(repeats)]
    return {
        name: np.mean([r[name].low <= t <= r[name].high for r in runs]) for name, t in truth.items()
    }


if __name__ == "__main__":
    for n in (10, 30, 100, 500):
        print(n, {name: f"{share:.1%}" for name, share in coverage(n, 2000).items()})
