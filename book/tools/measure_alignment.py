"""The word aligner's error against human alignments of English-French Hansard."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from journal import resume
from public_data import Links, read_hansard
from scipy.stats import bootstrap


def error_rate(found: list[Links], sure: list[Links], possible: list[Links]) -> dict[str, Any]:
    """1 − (|A∩S| + |A∩P|) / (|A| + |S|) over all pairs, with a 95% bootstrap over pairs."""
    pairs = list(zip(found, sure, possible, strict=True))
    hits = np.array([len(a & s) + len(a & p) for a, s, p in pairs])
    sizes = np.array([len(a) + len(s) for a, s, _ in pairs])

    def rate(hits: Any, sizes: Any, axis: int = -1) -> Any:
        return 1 - hits.sum(axis) / sizes.sum(axis)

    low, high = bootstrap(
        (hits, sizes), rate, paired=True, method="percentile", rng=np.random.default_rng(0)
    ).confidence_interval
    ends = {"mean": rate(hits, sizes), "low": low, "high": high}
    return {**{k: round(float(v), 5) for k, v in ends.items()}, "n": len(pairs), "undefined": 0}


def measure(data: Path, state: Path) -> dict[str, Any]:
    """The alignment error rate over every pair in the file."""
    rows = read_hansard(data)

    from faithlab.hf import WordAligner

    aligner = WordAligner()
    models = {aligner.name: aligner.revision}
    settings = {"layer": aligner.layer, "threshold": aligner.threshold, "dtype": "float32"}

    def work(pairs: list[Any]) -> list[Any]:
        return [sorted(a) for a in aligner.align_all([s for s, _ in pairs], [t for _, t in pairs])]

    links = resume(state, "hansard", [models, settings], [r[:2] for r in rows], work, chunk=150)
    found = [{(i, j) for i, j in each} for each in links]
    return {
        "data": "English-French Hansard (Och and Ney 2000; HLT-NAACL 2003 alignment task)",
        "models": models,
        "settings": settings,
        "error": error_rate(found, [row[2] for row in rows], [row[3] for row in rows]),
    }
