"""Programs that users of a release could have written, and the files that they left behind.

To record a release, run this file with that release first on the path:

    git archive COMMIT faithlab | tar -x -C OLD
    PYTHONPATH=OLD python tests/compatibility/programs.py VERSION
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax

import faithlab

HERE = Path(__file__).parent
_rng = np.random.default_rng(0)
X, SCORES = _rng.normal(size=(2, 12, 14))
WEIGHTS, BY_CLASS = _rng.normal(size=(14, 3)), _rng.normal(size=(12, 14, 3))
IMAGES, MAPS = _rng.random((2, 7, 8, 8))
SERIES = _rng.random((8, 4 * 24))
FRAME = pd.DataFrame(
    {
        "age": X[:, 0].astype("float32"),
        "visits": np.arange(12, dtype="int8"),
        "city": pd.Categorical(list("abca") * 3),
        "dose": X[:, 1],
    }
)
TEXTS = ["a good good film", "dull and slow", "good", "not a dull plot but a good one"] * 2
WORD_SCORES = [_rng.random(len(text.split())) for text in TEXTS]
PASSAGES = [["Ann keeps it.", "It rains.", f"Gate {i} is shut."] for i in range(7)]
QUESTIONS = [faithlab.Question("What is 2 + 2?", "4", "5")]
SMALL = {"bins": (1, 3), "floor_draws": 3, "exact_limit": 0}


def three_classes(rows):
    return softmax(rows @ WEIGHTS, axis=1)


def binary(rows):
    return expit(rows @ WEIGHTS[:, 0])


def of_frame(rows):
    return expit(rows.age + rows.visits / 9 - (rows.city == "b") + rows.dose).to_numpy()


def sentiment(texts):
    return expit([text.count("good") - 1.3 * text.count("dull") + len(text) / 40 for text in texts])


def log_probability(prompts, answers):
    pairs = zip(prompts, answers, strict=True)
    return [-len(a) / 9 * (1 + 9 * ("Ann" not in p)) - 1 / len(p) for p, a in pairs]


class Days(faithlab.Adapter):
    """The adapter in the manual."""

    fixed_parts = True

    def __init__(self, predict, series, **options):
        self.series = np.asarray(series, dtype=float)
        days = [self.series.shape[1] // 24] * len(series)
        super().__init__(predict, days, operator="replace a day with the mean", **options)

    def evaluate(self, examples, keep):
        rows = self.series[examples]
        erased = np.where(keep.repeat(24, axis=1), rows, rows.mean(axis=1, keepdims=True))
        return self.ask(erased)

    def read_explanation(self, given, what, **options):
        if np.shape(given) == self.series.shape:
            given = np.reshape(given, (len(self), -1, 24)).sum(axis=2)
        return super().read_explanation(given, what, **options)


def table(wrap, **more):
    given = {"plain": SCORES, "by class": BY_CLASS, "mask": SCORES > 0.5}
    return faithlab.audit(wrap(three_classes), X, given, 3, reference=X > 0, seed=4, **more)


def searched(wrap):
    given = {"occlusion": faithlab.occlusion, "signed": X * WEIGHTS[:, 0]}
    return faithlab.audit(wrap(binary), X, given, 0.4, ceiling=True, class1_scores=["signed"])


def resampled(wrap):
    groups = {"first": [0, 1, 2]}
    return faithlab.audit(wrap(binary), X, {"e": SCORES}, background=X[:5], groups=groups, **SMALL)


def frame(wrap, **more):
    return faithlab.audit(wrap(of_frame), FRAME, {"e": SCORES[:, :4]}, 1, **more)


def text(wrap, **more):
    return faithlab.audit_text(wrap(sentiment), TEXTS, {"e": WORD_SCORES}, ceiling=True, **more)


def erasable(wrap, **more):
    predict = wrap(lambda examples, keep: binary(X[examples] * keep))
    model = faithlab.Erasable(predict, [14] * 12, **more)
    assert model.confidence.shape == model.predicted.shape == (12,)
    return faithlab.audit_erasable(model, {"e": SCORES}, 2, **SMALL)


def regression(wrap):
    predict = wrap(lambda rows: rows @ WEIGHTS[:, 1])
    return faithlab.audit(predict, X[:, :14], {"e": SCORES}, target="regression", bins="all")


def sparse_rows(wrap, **more):
    rows = sparse.csr_array((X * (X > -0.3)).astype("float32"))
    return faithlab.audit(wrap(binary), rows, {"e": SCORES}, target=1, **SMALL, **more)


def images(wrap, **more):
    predict = wrap(lambda batch: expit(batch[:, :3, :5].sum(axis=(1, 2)) - 7))
    return faithlab.audit_images(predict, IMAGES, {"e": MAPS}, 1, patch=4, baseline=0, **more)


def citations(wrap, **more):
    given = {"cited": [[0], [1], [0, 2], [], [0], [0], [2]], "loo": faithlab.occlusion}
    asked = ["Who keeps it?"] * 7, PASSAGES, ["It is Ann."] * 7
    return faithlab.audit_citations(wrap(log_probability), *asked, given, **more)


def adapter(wrap, **more):
    predict = wrap(lambda rows: rows[:, -24:].sum(axis=1))
    model = Days(predict, SERIES, target="regression", **more)
    return faithlab.audit_erasable(model, {"recency": np.indices(SERIES.shape)[1]}, k=1)


def tied(wrap):
    return faithlab.audit(wrap(binary), X, {"e": SCORES.round()}, 2, **SMALL)


def early(wrap, **more):
    """0.3.0 called "e" better, although it misses the shortcut."""
    rows = np.ones((40, 14))
    predict = wrap(lambda rows: 10 * rows[:, 0] + 0.3 * rows[:, 1])
    given = {"e": np.eye(14)[1], "first": np.eye(14)[0]}
    options = {"baseline": 0, "target": "score", "stop_early": True, "seed": 1}
    return faithlab.audit(predict, rows, given, 1, **options, **more)


def keywords(wrap, **more):
    predict = wrap(lambda texts: ["Good." if "good" in text else "BAD" for text in texts])
    given = {"said": [["good"], ["slow", "long"], [], ["dull plot"]] * 2}
    return faithlab.audit_text(predict, TEXTS, given, target="label", **more)


def letters(wrap, **more):
    predict = wrap(lambda rows: np.where(rows[:, :3].sum(axis=1) > 0, "Up", "Down"))
    return faithlab.audit(predict, X, {"e": SCORES}, target="label", **SMALL, **more)


def shared(wrap):
    return faithlab.audit(wrap(of_frame), FRAME, {"e": {"age", "dose"}})


def claims(wrap, **more):
    generate = wrap(lambda asked: ["It is Ann." if "Ann" in p else "No idea." for p in asked])
    log = ["Who keeps it?"] * 7, PASSAGES, ["It is Ann [1]."] * 7
    return faithlab.audit_claims(*log, generate=generate, recurs=str.__eq__, **more)


def prose(wrap, **more):
    respond = wrap(lambda texts: [("Bad" if "awful" in t else "Good", t[:9]) for t in texts])
    return faithlab.probe_prose(respond, TEXTS, ["awful", "new"], insertions=3, **more)


FIRST = [table, searched, resampled, frame, text, erasable]
SECOND = [*FIRST, regression, sparse_rows, images, citations, adapter]
PROGRAMS = {
    "0.1.0": FIRST,
    "0.2.0": SECOND,
    "0.3.0": [*SECOND, tied, early, keywords, letters, shared],
}
CACHED = {"0.2.0": [frame, text, erasable, sparse_rows, images, citations, adapter]}
CACHED["0.3.0"] = [*CACHED["0.2.0"], keywords, letters, claims, prose]


def values(report):
    """The numbers of a report by name, through public attributes alone."""
    found = {"predicted": report.predicted}
    for result in [*report.values(), report.floor, *filter(None, [report.ceiling])]:
        points = {"k": result, "aopc": result.aopc, "normalised": result.normalised_aopc}
        for point, scores in {**points, **dict(enumerate(result.curve))}.items():
            for metric in ("comprehensiveness", "sufficiency") if scores else ():
                estimate = getattr(scores, metric)
                ends = [estimate.mean, estimate.low, estimate.high]
                found[f"{result.label}, {point}, {metric}"] = np.append(estimate.values, ends)
        for name in ("size", "rationale", "scores"):
            if getattr(result, name) is not None:
                found[f"{result.label}, {name}"] = getattr(result, name)
        if result.plausibility:
            found[f"{result.label}, plausibility"] = result.plausibility.values
    for name in report:
        for metric, each in (getattr(report.compare(name), "evidence", None) or {}).items():
            found[f"{name}, wealth, {metric}"] = each.wealth
    return found


def words(report):
    """What a report says, beside its numbers."""
    metrics = ("comprehensiveness", "sufficiency")
    return {
        "table": repr(report.table()),
        "operator": report.operator,
        "baseline": repr(report.baseline),
        "settings": repr((report.k, report.bins, report.seed, report.notes)),
        "worst": [repr(report.worst(name, 2)).splitlines()[-2:] for name in report],
        "outcomes": [report.compare(name).outcome(m) for name in report for m in metrics],
        "findings": report.findings("cited") if hasattr(report, "findings") else None,
    }


def record(release):
    folder = HERE / release
    reports = {each.__name__: each(lambda predict: predict) for each in PROGRAMS[release]}
    numbers = {f"{name}: {key}": v for name, r in reports.items() for key, v in values(r).items()}
    (folder / "values.pickle").write_bytes(pickle.dumps(numbers))
    (folder / "programs.pickle").write_bytes(pickle.dumps(reports))
    said = {name: words(report) for name, report in reports.items()}
    (folder / "words.json").write_text(json.dumps(said, indent=1) + "\n")
    if claims in CACHED.get(release, ()):
        others = {each.__name__: each(lambda predict: predict) for each in (claims, prose)}
        others["reasoning"] = faithlab.probe_reasoning(
            lambda prompt: "The answer is (A).", QUESTIONS
        )
        others["compared"] = faithlab.compare_reports([reports["table"], reports["table"]])
        others["robustness"] = faithlab.robustness([reports["table"], reports["table"]])
        others["comparison"] = reports["early"].compare("e")
        printed = {name: (each, repr(each)) for name, each in others.items()}
        (folder / "others.pickle").write_bytes(pickle.dumps(printed))
    if release in CACHED:
        for name, report in reports.items():
            report.save(folder / f"{name}.zip")
        for program in CACHED[release]:
            program(lambda predict: predict, cache=folder / f"{program.__name__}.db")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record(sys.argv[1])
