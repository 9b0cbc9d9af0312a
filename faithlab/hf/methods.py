"""The explainers' names, such as "saliency (mean, loss)"."""

from __future__ import annotations

import re
from typing import NamedTuple

ATTENTION = ("attention", "rollout")
GRADIENT = ("saliency", "input × gradient", "integrated gradients", "guided backprop")
PERTURBATION = ("occlusion", "LIME", "Shapley")
METHODS = (*ATTENTION, *GRADIENT, "activation", *PERTURBATION)


class Method(NamedTuple):
    """An explainer, how it reduces the embedding axis, and what it differentiates."""

    family: str
    aggregation: str
    output: str


def parse(name: str) -> Method:
    """Read a name. Case does not matter, and "x" may stand for "×"."""
    head, *options = re.split(r"\s*[(,]\s*", name.strip().removesuffix(")").lower())
    family = {method.lower(): method for method in METHODS}.get(head.replace(" x ", " × "))
    if family is None:
        raise ValueError(f"Unknown method {name!r}. Choose from: {', '.join(METHODS)}.")
    aggregations = ["l2", "mean"] if family in (*GRADIENT, "activation") else []
    outputs = ["prediction", "loss"] if family in GRADIENT else []
    aggregation = [option for option in options if option in aggregations] or ["l2"]
    output = [option for option in options if option in outputs] or ["prediction"]
    if set(options) - {*aggregations, *outputs} or len(aggregation) + len(output) > 2:
        takes = ", and ".join(" or ".join(pair) for pair in (aggregations, outputs) if pair)
        raise ValueError(f"Cannot read {name!r}: {family} takes {takes or 'no options'}.")
    return Method(family, aggregation[0], output[0])
