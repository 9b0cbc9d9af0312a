"""Audits of explanations that never look at the model, and of one that misses a shortcut.

Each case takes a generator, a number of examples and any settings, and names its explanation "e".
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import faithlab

VOCABULARY = [f"w{j}" for j in range(400)]
WORTH = dict(zip(VOCABULARY, np.random.default_rng(0).random(400), strict=True))


def reads(texts):
    """A word counts once however often it is written, and so does each pair left side by side."""
    scores = []
    for words in map(str.split, texts):
        numbers = [int(word[1:]) for word in words]
        scores.append(sum(WORTH[w] for w in set(words)) + np.sum(np.diff(numbers) == 1))
    return 0.5 + np.array(scores) / 80


def keywords(rng, n, count=1, **options):
    """Half of a text's words are written twice, and keywords are drawn from its tokens."""
    own = [rng.choice(VOCABULARY, 8, replace=False) for _ in range(n)]
    texts = [rng.permutation([*words, *words[:4]]).tolist() for words in own]
    cited = [rng.choice(words, count).tolist() for words in texts]
    return faithlab.audit_text(reads, texts, {"e": cited}, **options)


def doubled(rng, n, **options):
    own = [rng.choice(VOCABULARY, 6, replace=False) for _ in range(n)]
    cited = [[rng.choice(words)] for words in own]
    return faithlab.audit_text(reads, [" ".join(w.repeat(2)) for w in own], {"e": cited}, **options)


def phrases(rng, n, as_mask=False, **options):
    texts = [VOCABULARY[start:][:14] for start in rng.integers(380, size=n)]
    masks = [np.isin(range(14), start + np.arange(4)) for start in rng.integers(11, size=n)]
    said = [[" ".join(np.array(words)[mask])] for words, mask in zip(texts, masks, strict=True)]
    return faithlab.audit_text(reads, texts, {"e": masks if as_mask else said}, **options)


def scattered(rng, n, **options):
    texts = [VOCABULARY[start:][:14] for start in rng.integers(380, size=n)]
    return faithlab.audit_text(reads, texts, {"e": rng.random((n, 14)) < 0.4}, **options)


def noise(rng, n, side=32, cells=None, **options):
    images, maps = rng.random((n, side, side)), rng.random((n, cells or side, cells or side))
    options = {"baseline": 0, "bins": ()} | options
    return faithlab.audit_images(
        lambda batch: 0.5 + batch.mean(axis=(1, 2)) / 2, images, {"e": maps}, **options
    )


def segments(rng, n, **options):
    """Sixteen segments, from 4 pixels to 196."""
    bands = np.repeat(range(4), [2, 6, 10, 14])
    return noise(rng, n, segments=4 * bands[:, None] + bands, **options)


def differing(rng, n, **options):
    """It cites the cells that differ from the baseline, in random order."""
    X = pd.DataFrame(rng.random((n, 20)).argsort() < 4)
    weights, scores = rng.random(20), rng.random((n, 20)) + X.to_numpy()
    options = {"baseline": False, "bins": ()} | options
    return faithlab.audit(
        lambda rows: expit(rows.to_numpy() @ weights), X, {"e": scores}, **options
    )


def shortcut(rng, n, bounded=False, parts=20, share=1.0, **options):
    """The model reads 10·x₀ + 0.3·x₁, and only x₁ is cited. x₀ is 1 on this share of the rows."""
    X = np.ones((n, parts))
    X[:, 0] = np.where(rng.random(n) < share, 1, 1e-9)

    def predict(rows):
        score = 10 * rows[:, 0] + 0.3 * rows[:, 1]
        return 0.55 + score / 25 if bounded else score

    options = {"target": 1 if bounded else "score", "baseline": 0, "bins": ()} | options
    return faithlab.audit(predict, X, {"e": np.arange(parts) == 1}, **options)


BLIND = {
    "a keyword, where every word is written twice": doubled,
    "a keyword, where some are": keywords,
    "three keywords": partial(keywords, count=3),
    "a phrase of four words": phrases,
    "the same as a mask": partial(phrases, as_mask=True),
    "two fifths of the words": scattered,
    "noise on 32 × 32 images": noise,
    'the same with pool="mean"': partial(noise, pool="mean"),
    "noise on 37 × 37 images": partial(noise, side=37),
    "a 4 × 4 grid of noise": partial(noise, cells=4),
    "noise on unequal segments": segments,
    "whatever differs from the baseline": differing,
}
SHORTCUTS = {
    "probabilities": partial(shortcut, bounded=True),
    "scores": shortcut,
    "probabilities, shortcut on 2 rows in 3": partial(shortcut, bounded=True, share=2 / 3),
    "scores, shortcut on 2 rows in 3": partial(shortcut, share=2 / 3),
}


def outcomes(case, examples, repeats, **options):
    """By (audit, metric)."""
    found = []
    for seed in range(repeats):
        report = case(
            np.random.default_rng([seed, 99]), examples, seed=seed, progress=False, **options
        )
        found.append([report.compare("e").outcome(m) for m in ("comprehensiveness", "sufficiency")])
    return np.array(found)
