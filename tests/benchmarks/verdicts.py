"""How often a verdict is false, and how often a true one is found.

python tests/benchmarks/verdicts.py [--repeats 1000] [--blind | --distilbert]

Each audit has fresh rows of 12 features. "Random" scores know nothing, so any verdict on them is
false. "Informed" scores are occlusion's on a random half of the rows, and random on the rest.
"""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.special import expit

import faithlab
from faithlab.measure.metrics import METRICS

PARTS = 12
WEIGHTS = 3 * 0.7 ** np.arange(PARTS)
#: Each model, and its k. The first two have an exact floor, and the last a sampled one.
MODELS = {
    # One feature decides, and its neighbours hardly count.
    "sparse": (lambda X: expit(4 * X[:, 0] + 0.02 * X[:, 1:].sum(axis=1) - 1), 1),
    # Nearly every output is 0 or 1, so an erasure does nothing or flips the class.
    "saturated": (lambda X: expit(8 * X @ WEIGHTS), 2),
    "dense": (lambda X: expit(X @ WEIGHTS / 3 + X[:, 0] * X[:, 5]), 4),
}


def audit(kind, examples, rng):
    predict, k = MODELS[kind]
    X, *noise = rng.standard_normal((4, examples, PARTS))
    half = rng.random((examples, 1)) < 0.5

    def informed(model, rows):
        return np.where(half[rows], faithlab.occlusion(model, rows), noise[2][rows])

    explanations = {"random": noise[0], "other": noise[1], "informed": informed}
    options = {"baseline": 0, "seed": int(rng.integers(2**31)), "progress": False}
    return faithlab.audit(two_classes(predict), X, explanations, k, **options)


def two_classes(predict):
    """One column is refused where it happens to be below a half on every row."""
    return lambda X: np.column_stack([1 - (p := predict(X)), p])


def tally(counts, name, comparison, outcomes=("better", "worse")):
    """Count each metric's verdict, and what the interval alone would have said."""
    for metric in METRICS:
        counts[name, metric] += comparison.outcome(metric) in outcomes
        alone = replace(comparison, p_values=None)
        counts[f"{name}, interval alone", metric] += alone.outcome(metric) in outcomes


def rates(kind, examples, repeats):
    """The share of audits that give each verdict, by (what was compared, metric)."""
    rng, counts = np.random.default_rng(0), Counter()
    for _ in range(repeats):
        report = audit(kind, examples, rng)
        tally(counts, "false at k", report.compare("random"))
        tally(counts, "false on AOPC", report.compare("random", aopc=True))
        tally(counts, "false between two", report.compare("random", "other"))
        tally(counts, "power at k", report.compare("informed"), ["better"])
        tally(counts, "power on AOPC", report.compare("informed", aopc=True), ["better"])
    return {key: count / repeats for key, count in counts.items()}


def distilbert(repeats):
    """Random scores on ten model-written sentences, each with one word of opinion; k = 1."""
    model = faithlab.hf.Classifier("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    things = ["plot", "acting", "music", "ending", "script"]
    opinions = ["dull", "clumsy", "tedious", "awful", "superb", "moving", "witty", "lovely"]
    pool = [f"we all thought that the {t} was {o}".split() for t in things for o in opinions]
    rng, counts = np.random.default_rng(0), Counter()
    for seed in range(repeats):
        texts = [pool[i] for i in rng.choice(len(pool), 10, replace=False)]
        scores = {"random": [rng.random(len(words)) for words in texts]}
        report = model.audit(texts, scores, k=1, bins=(), seed=seed, progress=False)
        tally(counts, "false at k", report.compare("random"))
    return {key: count / repeats for key, count in counts.items()}


def blind(repeats):
    """Any verdict on a blind explanation is false, and so is "better" on the shortcut."""
    from blind import BLIND, SHORTCUTS, outcomes

    for cases, examples, false in ((BLIND, 30, ["better", "worse"]), (SHORTCUTS, 100, ["better"])):
        for name, case in cases.items():
            runs = (outcomes(case, examples, repeats, stop_early=each) for each in (False, True))
            shares = [share for run in runs for share in np.isin(run, false).mean(axis=0)]
            print(
                "{:46} in full {:.1%} / {:.1%}, early {:.1%} / {:.1%}".format(name, *shares),
                flush=True,
            )


def show(title, found):
    print(title, "(comprehensiveness, sufficiency)")
    for name in dict.fromkeys(name for name, _ in found):
        print(f"  {name:36}", *(f"{found[name, metric]:6.1%}" for metric in METRICS), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--distilbert", action="store_true", help="measure only this model")
    parser.add_argument("--blind", action="store_true", help="measure the cases of blind.py")
    given = parser.parse_args()
    if given.blind:
        blind(given.repeats)
    elif given.distilbert:
        show("DistilBERT, 10 sentences", distilbert(given.repeats))
    else:
        for kind in MODELS:
            for examples in (10, 30, 100):
                show(f"{kind}, {examples} examples", rates(kind, examples, given.repeats))
