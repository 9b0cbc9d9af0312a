"""How few rows a verdict takes with `stop_early`, and how often one is false.

python tests/benchmarks/stopping.py [--repeats 400]

A run counts as false if random scores get a verdict on either metric, at any point in 100 examples.
"""

import argparse

import numpy as np
import shap
from sklearn import datasets, ensemble
from verdicts import MODELS, PARTS, two_classes

import faithlab


def readme(seeds):
    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    model = ensemble.RandomForestClassifier(random_state=0).fit(X[::2], y[::2])
    values = shap.Explainer(model)(X[1::2]).values
    rng = np.random.default_rng(0)
    for name, share in (("SHAP", 1), ("SHAP on a fifth of the rows", 0.2)):
        scores = np.where(rng.random((len(values), 1, 1)) < share, values, rng.random(values.shape))
        asked = model.predict_proba, X[1::2], {"e": scores}
        whole = faithlab.audit(*asked, k=5, progress=False)
        options = {"k": 5, "stop_early": True, "progress": False}
        runs = [faithlab.audit(*asked, seed=seed, **options) for seed in range(seeds)]
        rows = np.percentile([run.rows_evaluated for run in runs], [50, 0, 100])
        print(name, "median {:.0f} rows ({:.0f} to {:.0f}),".format(*rows), whole.rows_evaluated)
        leads = [each.compare("e").comprehensiveness.mean for each in (whole, *runs)]
        print(f"  lead over the floor: {np.mean(leads[1:]):.3f} stopped, {leads[0]:.3f} in full")
    others = {"label": model.predict, "score": lambda rows: model.predict_proba(rows)[:, 1]}
    for target, predict in others.items():
        scores = values[..., 1] * (
            2 * model.predict(X[1::2])[:, None] - 1 if target == "label" else 1
        )
        asked = predict, X[1::2], {"e": scores}
        runs = [faithlab.audit(*asked, target=target, seed=s, **options) for s in range(seeds)]
        rows = np.percentile([run.rows_evaluated for run in runs], [50, 0, 100])
        print(f"SHAP, target={target}", "median {:.0f} rows ({:.0f} to {:.0f})".format(*rows))


def false_verdicts(kind, tied, repeats):
    predict, k = MODELS[kind]
    rng, found = np.random.default_rng(0), 0
    for seed in range(repeats):
        X, scores = rng.standard_normal((2, 100, PARTS))
        given = {"random": np.sign(scores) if tied else scores}
        options = {"baseline": 0, "stop_early": True, "seed": seed, "progress": False}
        tests = (
            faithlab.audit(two_classes(predict), X, given, k, **options).compare("random").evidence
        )
        found += any(each.sign for each in tests.values())
    return found / repeats


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=400)
    repeats = parser.parse_args().repeats
    readme(seeds=101)
    for kind in MODELS:
        rates = [false_verdicts(kind, tied, repeats) for tied in (False, True)]
        print("{}: {:.1%} false, and {:.1%} with ties".format(kind, *rates), flush=True)
