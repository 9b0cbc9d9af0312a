"""What is published of a measurement on public data: means, intervals and counts."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab import Estimate, Report
from faithlab.measure.metrics import METRICS


def summary(values: ArrayLike) -> dict[str, Any]:
    """The mean with its 95% interval; None stands for undefined."""
    estimate = Estimate(values)
    ends = {name: getattr(estimate, name) for name in ("mean", "low", "high")}
    return {
        **{name: None if np.isnan(end) else round(end, 5) for name, end in ends.items()},
        "n": len(estimate.values) - estimate.undefined,
        "undefined": estimate.undefined,
    }


def curves(report: Report) -> list[dict[str, Any]]:
    """For each example, every explanation's and the floor's values by (metric, bin)."""
    values = {
        result.name: np.array([[getattr(s, m).values for s in result.curve] for m in METRICS])
        for result in (*report.values(), report.floor)
    }
    return [{n: v[..., i] for n, v in values.items()} for i in range(len(report.predicted))]


def erasure_summary(examples: list[dict[str, Any]], rivals: list[str]) -> dict[str, Any]:
    """Curves, AOPC, and AOPC's paired difference from each rival, by explanation and metric."""
    values = {name: np.array([each[name] for each in examples]) for name in examples[0]}
    aopc = {name: each.mean(axis=2) for name, each in values.items()}
    return {
        name: {
            metric: {
                "curve": [summary(column) for column in values[name][:, m].T],
                "aopc": summary(aopc[name][:, m]),
                **{f"minus {r}": summary((aopc[name] - aopc[r])[:, m]) for r in rivals},
            }
            for m, metric in enumerate(METRICS)
        }
        for name in values
    }


def row_counts(results: list[dict[str, Any]]) -> dict[str, int]:
    """How many rows the model evaluated, and how many of them differ."""
    rows = [row for result in results for row in result.get("rows", [])]
    return {"evaluated": len(rows), "distinct": len(set(rows))}
