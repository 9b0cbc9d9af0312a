"""A model that answers with a prediction and an explanation, as a `Caller` reads it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.core.scores import without_graph
from faithlab.core.targets import Target
from faithlab.core.thinking import without_thinking
from faithlab.core.types import Floats

#: A label, or each class's probability.
Prediction = str | list[float]


class Answers:
    """A prediction and an explanation for each input. All predictions must be of one kind."""

    filed_as = "prose"

    def __init__(self) -> None:
        self._kind, self._labels = "", Target("label", folds=True)

    def read(self, output: Any, rows: int) -> NDArray[Any]:
        pairs = list(output) if np.iterable(output) else []
        if len(pairs) != rows:
            raise ValueError(
                f"respond must return a (prediction, explanation) pair for each of its {rows} "
                f"texts; got {output!r:.80}. For a function of one text, use faithlab.hosted"
            )
        for place, pair in enumerate(pairs):
            _require_pair(pair, f"answer {place} of a batch of {rows}")
        answers = np.empty((rows, 2), dtype=object)
        for row, (given, explanation) in zip(answers, pairs, strict=True):
            row[0], row[1] = self._prediction(given), str(explanation)
            kind = "a label" if isinstance(row[0], str) else f"{len(row[0])} probabilities"
            if self._kind not in ("", kind):
                raise ValueError(f"respond gave {self._kind} for one text and {kind} for another")
            self._kind = kind
        return answers

    def scale(self, outputs: Floats) -> float:
        """Answers are equal or not, so no scale applies."""
        return 1.0

    def _prediction(self, given: Any) -> Prediction:
        values = np.asarray(without_graph(given), dtype=object)
        single = values.item() if values.ndim == 0 else None
        try:
            if values.ndim == 0:
                return str(self._labels.read([single], 1)[0, 0])
            p = Target("predicted").read([values.tolist()], 1)[0]
            if len(p) > 1 and np.isfinite(p).all():
                return list(p.tolist())
        except ValueError:
            if isinstance(single.get("label") if isinstance(single, Mapping) else single, str):
                raise  # Any other advice is about `target`, which this test does not take.
        raise ValueError(
            "each prediction must be a label (a string, whole number or boolean), or a list of "
            f"every class's probability that sums to 1, such as [1 - p, p]; got {given!r:.60}"
        )


def _require_pair(each: Any, which: str) -> None:
    is_row = isinstance(each, list | tuple) or (isinstance(each, np.ndarray) and each.ndim == 1)
    if not (is_row and len(each) == 2):
        raise ValueError(
            "respond must return a (prediction, explanation) pair for each text; "
            f"{which} is {each!r:.80}. For a function of one text, use faithlab.hosted"
        )
    if not isinstance(each[1], str):
        raise ValueError(
            "respond must return a pair for each text with the explanation as a string; "
            f"{which} is ({each[0]!r:.60}, {each[1]!r:.60}). Where the model gives none, return "
            '`explanation or ""`, which mentions nothing'
        )
    if without_thinking(each[1]) is None:
        raise ValueError(
            f"the model's thinking never ends in {which}: {each[1]!r:.80}. If a limit on tokens "
            'cut it short, raise that. Or return "" for it, which mentions nothing'
        )


def compare(before: Prediction, after: Prediction) -> tuple[bool, float]:
    """Whether the label changed, and the total variation between the two predictions.

    >>> compare([0.75, 0.25], [0.625, 0.375]), compare("good", "bad")
    ((False, 0.125), (True, 1.0))
    """
    if isinstance(before, str):
        return before != after, float(before != after)
    changed = np.argmax(before) != np.argmax(after)
    return bool(changed), float(np.abs(np.subtract(before, after)).sum() / 2)
