"""The vectorised audit against `faithlab.reference`, on random models with interactions."""

import math
from collections import Counter
from functools import cache, partial
from itertools import chain, permutations

import numpy as np
import pytest
from scipy.special import expit, softmax
from toy_models import Spy

import faithlab
from faithlab import reference
from faithlab.auditing import engine, plan
from faithlab.measure import bounds, search

BINS = (0.01, 0.05, 0.1, 0.2, 0.5)
#: Whether higher is better.
METRICS = {"comprehensiveness": True, "sufficiency": False}
PAIRS = [
    ("best", "same"),
    ("best", "noisy"),
    ("blind", "best"),
    ("noisy", "floor"),
    ("blind", "floor"),
]


def network(rng, parts, classes):
    hidden, out = rng.standard_normal((parts, 6)), rng.standard_normal((6, classes))
    return lambda rows: softmax(np.tanh(rows @ hidden) @ out, axis=1)


def check_example(report, i, probabilities, scores, k):
    """Hold one example's values to the reference. `probabilities` takes the parts that are kept."""
    parts = len(scores)
    x, k, sizes = np.ones(parts), min(k, parts), [math.ceil(b * parts) for b in BINS]
    remembered = cache(probabilities)

    def predict(erased):  # x is all ones, so whatever the operator, a 0 marks an erased part
        return remembered(frozenset(np.flatnonzero(erased).tolist()))

    importances = reference.occlusion(predict, x, 0)
    assert report["occlusion"].scores[i, :parts] == pytest.approx(importances, abs=1e-9)
    assert report["e"].rationale[i, :parts].tolist() == reference.top_k(scores, k).tolist()
    for metric, higher_is_better in METRICS.items():
        score = partial(getattr(reference, metric), predict, x, baseline=0)
        area = reference.aopc(score, scores, sizes)
        expected = [
            (report["e"], score(reference.top_k(scores, k))),
            (report["occlusion"], score(reference.top_k(importances, k))),
            (report["e"].aopc, area),
            (report.floor, reference.floor(score, parts, k)),
            (report.ceiling, reference.ceiling(score, parts, k, higher_is_better)),
        ]
        if parts > 1:
            areas = [reference.aopc(score, order, sizes) for order in permutations(range(parts))]
            expected.append((report["e"].normalised_aopc, (area - min(areas)) / np.ptp(areas)))
        for result, value in expected:
            assert getattr(result, metric).values[i] == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_tables_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    parts, classes = rng.integers(2, 6), rng.integers(2, 5)
    k, predict = int(rng.integers(1, parts + 1)), network(rng, parts, classes)
    X, scores = rng.standard_normal((2, 3, parts))
    fill = rng.standard_normal((3, parts)) if seed % 2 else X.mean(axis=0, keepdims=True)
    report = faithlab.audit(
        predict,
        X,
        {"e": scores, "occlusion": faithlab.occlusion},
        k=k,
        ceiling=True,
        background=fill if seed % 2 else None,
        batch_size=int(rng.integers(1, 40)),
    )
    for i, x in enumerate(X):

        def probabilities(kept, x=x):
            rows = [[x[t] if t in kept else row[t] for t in range(parts)] for row in fill]
            return predict(np.array(rows)).mean(axis=0)

        check_example(report, i, probabilities, scores[i], k)


@pytest.mark.parametrize("seed", range(8))
def test_texts_of_differing_length_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    vocabulary, net = [*"abcdefg", "_"], network(rng, 8, 3)

    def predict(texts):  # sensitive to where each word stands
        places = [[t.split().index(w) + 1 if w in t else 0 for w in vocabulary] for t in texts]
        return net(np.sqrt(places) / 2)

    texts = [list(rng.permutation(vocabulary[:-1])[:n]) for n in rng.integers(1, 6, size=4)]
    scores, mask = [rng.standard_normal(len(t)) for t in texts], "_" if seed % 2 else None
    explanations = {"e": scores, "occlusion": faithlab.occlusion}
    report = faithlab.audit_text(predict, texts, explanations, k=2, mask=mask, ceiling=True)
    for i, words in enumerate(texts):

        def probabilities(kept, words=words):
            shown = [w if t in kept else mask for t, w in enumerate(words)]
            return predict([" ".join(filter(None, shown))])[0]

        check_example(report, i, probabilities, scores[i], 2)


def comparisons(seed):
    """An audit's comparisons, each with a metric and the reference's own scores and rivals."""
    rng = np.random.default_rng(seed)
    examples, parts, k, draws = (4, 6, 9, 14, 25)[seed % 5], 5, 2, 4
    predict, X = network(rng, parts, 3), rng.standard_normal((examples, parts))

    def one(x):
        return predict(x[None])[0]

    best = np.array([reference.occlusion(one, x, 0) for x in X])
    noisy = best + rng.normal(scale=0.3, size=best.shape)
    given = {"best": best, "same": 2 * best, "noisy": noisy, "blind": rng.random(best.shape)}
    options = {"baseline": 0, "seed": seed, "floor_draws": draws, "exact_limit": 0}
    report = faithlab.audit(predict, X, given, k=k, **options)
    model = faithlab.Erasable(lambda _, keep: keep[:, 0], [parts] * examples)
    guesses = bounds.random_orderings(model, np.arange(examples), parts, draws, seed) < k
    for metric in METRICS:
        scorers = [partial(getattr(reference, metric), one, x, baseline=0) for x in X]
        rivals = {
            name: np.array([[f(reference.top_k(s, k))] for f, s in zip(scorers, rows, strict=True)])
            for name, rows in given.items()
        }
        rivals["floor"] = np.array([list(map(f, g)) for f, g in zip(scorers, guesses, strict=True)])
        for first, second in PAIRS:
            yield report.compare(first, second), metric, rivals[first][:, 0], rivals[second]


def test_intervals_p_values_and_verdicts_match_the_reference():
    verdicts = Counter()
    for comparison, metric, own, rivals in chain.from_iterable(map(comparisons, range(10))):
        gap = getattr(comparison, metric)
        expected = reference.interval(own - rivals.mean(axis=1))
        assert (gap.low, gap.high) == pytest.approx(expected, abs=1e-9)
        # The two draw their own trials, so they agree only to within four standard errors.
        found, p = comparison.p_values[metric], reference.p_value(own, rivals)
        middle = (found + p) / 2
        assert abs(found - p) <= 4 * math.sqrt(2 * middle * (2 - middle) / 999)
        if (found <= 0.05) == (p <= 0.05):
            verdict = reference.verdict(own, rivals, METRICS[metric])
            assert comparison.outcome(metric) == verdict
            verdicts[verdict] += 1
    assert len(verdicts) == 4 and min(verdicts.values()) >= 10 and verdicts.total() >= 95


@pytest.mark.parametrize("parts", [9, 70])  # keys that fit one integer, and keys that do not
def test_nothing_is_evaluated_twice_and_blocks_change_nothing(parts, monkeypatch):
    rng = np.random.default_rng(0)
    X, scores = rng.standard_normal((2, 6, parts))
    explanations = {"a": scores, "b": scores * 2, "occlusion": faithlab.occlusion}
    options = {"k": 3, "ceiling": True, "baseline": 0, "check_repeatable": False}
    predict = network(rng, parts, 3)
    whole = faithlab.audit(predict, X, explanations, **options)
    monkeypatch.setattr(engine, "_BLOCK_BYTES", 1)
    spy = Spy(predict)
    blocks = faithlab.audit(spy, X, explanations, batch_size=500, **options)
    assert len(spy.seen) == len(set(spy.seen)) == blocks.rows_evaluated == whole.rows_evaluated
    assert max(map(len, spy.batches)) <= 500
    a, b = (r.to_frame(per_example=True).to_numpy() for r in (whole, blocks))
    np.testing.assert_allclose(a, b, atol=1e-12)


@pytest.mark.parametrize("width", [5, 48, 49, 130, 1100])
def test_the_memo_answers_like_the_model(width):
    rng = np.random.default_rng(width)
    weights = rng.standard_normal((300, width))

    def predict(examples, keep):
        return expit((weights[examples] * keep).sum(axis=1) / 4)

    model = faithlab.Erasable(predict, [width] * 300)
    pool = rng.random((40, width)) < rng.random((40, 1))
    for step in range(4):
        examples, keep = rng.integers(300, size=3000), pool[rng.integers(40, size=3000)]
        assert model.probabilities(examples, keep)[:, 1] == pytest.approx(predict(examples, keep))
        model.forget(100 * step)


def test_a_sampled_floor_is_unbiased_for_texts_of_differing_length():
    sizes = np.random.default_rng(0).integers(15, 40, size=200)
    model = faithlab.Erasable(lambda examples, keep: 0.5 + 0.4 * keep[:, 0], sizes)
    floor = faithlab.audit_erasable(model, {"e": [range(n) for n in sizes]}, k=5).floor
    assert floor.method == "sampled, 32 draws"
    assert floor.comprehensiveness.mean == pytest.approx(np.mean(0.4 * 5 / sizes), abs=0.006)


def test_a_searched_ceiling_lies_between_the_explanations_and_the_truth(monkeypatch):
    rng = np.random.default_rng(1)
    X, predict = rng.standard_normal((20, 10)), network(rng, 10, 2)
    truth = faithlab.audit(predict, X, k=4, ceiling=True).ceiling.comprehensiveness
    monkeypatch.setattr(plan, "CEILING_LIMIT", 0)
    monkeypatch.setattr(search, "EXACT_PARTS", 0)
    report = faithlab.audit(predict, X, k=4, ceiling=True, exact_limit=0, floor_draws=1)
    searched, occlusion = report.ceiling.comprehensiveness, report["occlusion"].comprehensiveness
    assert (occlusion.values <= searched.values + 1e-12).all()
    assert (searched.values <= truth.values + 1e-12).all()
    assert occlusion.mean + 0.01 < searched.mean < truth.mean
    assert report["occlusion"].normalised_aopc.sufficiency.values.min() >= 0


def test_cheapness_is_the_binomial_coefficient():
    for parts in range(1, 40):
        for size in range(parts + 1):
            assert bounds.is_cheap(parts, size, 256) == (math.comb(parts, size) <= 256)
