"""What a classifier's logits mean: one of several classes, several labels, or real numbers."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from faithlab.core.targets import Target
from faithlab.core.types import Floats, Ints

SINGLE, MULTI, REGRESSION = (
    "single_label_classification",
    "multi_label_classification",
    "regression",
)


class Head:
    """A model's head, as its configuration describes it unless `problem_type` says otherwise."""

    def __init__(self, config: Any, problem_type: str | None) -> None:
        self.labels = [label for _, label in sorted(config.id2label.items())]
        # This is the rule by which transformers chooses its loss.
        inferred = REGRESSION if len(self.labels) == 1 else SINGLE
        declared = problem_type or config.problem_type
        self.kind = declared or inferred
        #: One output may be a regression, a score or a logit, and each is audited differently.
        self._is_ambiguous = not declared and self.kind == REGRESSION
        if self.kind not in (SINGLE, MULTI, REGRESSION):
            raise ValueError(
                f"problem_type must be {SINGLE!r}, {MULTI!r} or {REGRESSION!r}; got {self.kind!r}."
            )
        #: Whether one logit z stands for two classes: p = σ(z) is the softmax of (−z/2, z/2).
        self.is_binary = len(self.labels) == 1 and self.kind != REGRESSION
        if self.is_binary:
            self.kind, self.labels = SINGLE, [f"not {self.labels[0]}", *self.labels]

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        """Probabilities, or a regression's own values."""
        if self.kind == REGRESSION:
            return logits
        return expit(logits) if self.kind == MULTI else softmax(logits, axis=1)

    def column(self, label: Any) -> int:
        """The position of a label, given by position or by name."""
        known = range(len(self.labels)) if isinstance(label, Integral) else self.labels
        if isinstance(label, bool) or label not in known:
            raise ValueError(f"Unknown label {label!r}; the model has {self.labels}.")
        return self.labels.index(label) if isinstance(label, str) else int(label)

    def columns(self, target: Any, count: int) -> list[int | None]:
        """The column that `target` names in each of `count` texts; None for the highest output."""
        if self._is_ambiguous and not (_is_word(target) and target != "predicted"):
            raise ValueError(
                "This model has one output, and its configuration does not say what that is. For "
                'a score to follow with its sign, such as a reranker\'s, pass target="score". For '
                'a regression, pass target="regression". For the logit of a class, write '
                f'Classifier(..., problem_type="{MULTI}").'
            )
        if not _is_word(target):
            if np.ndim(target) and len(target) != count:
                raise ValueError(f"There are {count} texts but {len(target)} targets.")
            return [self.column(c) for c in (target if np.ndim(target) else [target] * count)]
        if target != "predicted" and self.kind != REGRESSION:
            raise ValueError(
                f"target={target!r} needs a regression head, and this one is for {self.kind}. "
                "Choose a label, or load the model with problem_type='regression' to get logits."
            )
        if self.kind == REGRESSION and len(self.labels) > 1:
            raise ValueError(f"This model has several outputs; pass as target one of {self.labels}")
        return [None] * count

    def target(self, given: Any, columns: list[int]) -> Any:
        """What an `Erasable` should measure, for the user's target and the columns it follows."""
        if self.kind == REGRESSION:
            return "score" if _is_word(given) and given == "score" else "regression"
        if _is_word(given):
            return "predicted" if self.kind == SINGLE else columns
        return columns if np.ndim(given) else columns[0]


class MostProbableLabel(Target):
    """A column for each text of a multi-label head, chosen once the model has seen that text."""

    given: Any

    def columns(self, examples: Ints, full: Floats) -> Ints:
        self.given[examples] = full.argmax(axis=1)
        return super().columns(examples, full)


def _is_word(target: Any) -> bool:
    """Whether `target` is one of the audit's own words, and not a label."""
    return isinstance(target, str) and target in ("predicted", "score", "regression")
