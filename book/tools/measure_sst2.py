"""Erasure scores of DistilBERT's explanations on SST-2."""

from __future__ import annotations

import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from aggregates import curves, erasure_summary, row_counts, summary
from journal import resume
from public_data import SST2, DataError, read_sst2
from row_counter import RowCounter

from faithlab import FaithlabWarning, Report
from faithlab.measure.rationales import ERASER_BINS

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
METHODS = [
    "attention",
    "rollout",
    "saliency",
    "input × gradient",
    "input × gradient (mean)",
    "integrated gradients (mean)",
    "occlusion",
    "LIME",
    "Shapley",
]
SETTINGS: dict[str, Any] = {"steps": 16, "lime_samples": 64, "shapley_samples": 4, "seed": 0}
AUDIT: dict[str, Any] = {"k": 0.2, "floor_draws": 4, "exact_limit": 0}
OPERATORS = {"delete": False, "mask": True}


def explain(model: Any, texts: list[str], settings: dict[str, Any]) -> dict[str, Any]:
    """Every method's scores. Only the last erases by masking."""
    scores = model.explain(texts, METHODS, **settings)
    scores["occlusion (by masking)"] = model.explain(texts, "occlusion", mask=True)["occlusion"]
    return scores


def audit(model: Any, texts: list[Any], scores: dict[str, Any], *, mask: bool = False) -> Report:
    """Audit one chunk, whose floor has random draws of its own."""
    seed = zlib.crc32(repr(texts).encode())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FaithlabWarning)  # ties, which go to the earlier word
        return model.audit(texts, scores, mask=mask, seed=seed, progress=False, **AUDIT)


def measure(data: Path, state: Path, n: int = 200) -> dict[str, Any]:
    """Aggregates over `n` sentences drawn at random."""
    sentences = read_sst2(data)
    if not 2 <= n <= len(sentences):
        raise DataError(f"{SST2} has {len(sentences)} sentences; cannot draw {n}")
    drawn = [sentences[i] for i in np.random.default_rng(0).permutation(len(sentences))[:n]]
    drawn.sort(key=lambda row: len(row[0]))

    from faithlab.hf import Classifier

    model = Classifier(MODEL, batch_size=24)
    counter, models = RowCounter(model.model), {MODEL: model.revision}

    def work(texts: list[str]) -> list[dict[str, Any]]:
        scores = explain(model, texts, SETTINGS)
        results: list[dict[str, Any]] = [{"class": p.argmax(), "p": p.max()} for p in model(texts)]
        for operator, mask in OPERATORS.items():
            measured = curves(audit(model, texts, scores, mask=mask))
            for result, each in zip(results, measured, strict=True):
                result[operator] = each
        results[0]["rows"] = counter.take()
        return results

    texts, key = [text for text, _ in drawn], [models, METHODS, SETTINGS, AUDIT]
    results = resume(state, "sst2", key, texts, work, chunk=10)
    return {
        "data": "SST-2 dev (Socher et al., EMNLP 2013); a random sample",
        "models": models,
        "settings": {**SETTINGS, **AUDIT, "bins": ERASER_BINS, "dtype": "float32"},
        "n": n,
        "words": summary([len(text.split()) for text in texts]),
        "accuracy": summary([r["class"] == y for r, (_, y) in zip(results, drawn, strict=True)]),
        "confidence": summary([result["p"] for result in results]),
        "rows": row_counts(results),
        **{
            operator: erasure_summary([r[operator] for r in results], ["floor", "attention"])
            for operator in OPERATORS
        },
    }
