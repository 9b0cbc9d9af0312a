"""A target turns the model's output into the one number whose drop is measured."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faithlab.core.scores import without_graph
from faithlab.core.thinking import without_thinking
from faithlab.core.types import Floats, Ints

# Wide enough for half-precision softmax and for probabilities rounded to two decimals.
_SUM_TOLERANCE = 0.02
_PROBABILITIES = "pass a function that returns class probabilities, such as model.predict_proba"
_REAL = 'For a regressor pass target="regression"; for a logit or a log-probability, target="score"'
_LABEL = 'If it can only give labels, pass target="label"'
# Beyond this, the squares behind an interval or a test would overflow.
_LARGEST = 1e150
_SEVERAL = ". If it gives an array for each label, choose one: lambda rows: predict(rows)[0]"
# A label in bold, italics, code or quotes. "***" and "A*" are labels of their own.
_DRESSED = re.compile(r"""(?s)(?=.*[^\W_])(?:([*_`"'])(?=.*\1\Z)|“(?=.*”\Z))(.+).""")
# What sets a label off from other words in a reply. The stops of "U.S." and "3.5" do not.
_BREAK = re.compile(
    r"""(?<!\.\w)[.!?]\s | [,;:](?!\d) | \s[-–]\s | \*\* | ^\#+\s | \?$ | \s(?:is|because)\s
    | [\n—()\[\]"“”。，：！\u2600-\u27bf\U0001f300-\U0001faff]""",
    re.VERBOSE,
)
# With more words than these, a reply is a sentence: if it ends in a stop, and if it does not.
_LONGEST_STOPPED, _LONGEST = 4, 12
_CUT_OUT = (
    "Ask for the label alone, or pick it out of the reply, as in `next(iter(re.findall("
    '"positive|negative", without_thinking(reply).lower())), "neither")`, with without_thinking '
    "from faithlab.core.thinking. If these are your classes' names, return their numbers: "
    "`classes.index(name)`"
)


class Wording(NamedTuple):
    """How a target is named: in a sentence, over a column of its values, and on an axis."""

    sentence: str
    column: str
    axis: str


class Target:
    """The `target` argument of an audit, checked. `faithlab.Erasable` lists its values.

    Attributes:
        given: A word, a column, or an array of one column an example.
        is_probability: Whether the model returns probabilities.
        is_label: Whether it returns labels.
        is_signed: Whether a move has a direction that supports the prediction.
        is_bounded: Whether its values lie between 0 and 1.
        folds: Whether case and a final stop mean nothing in a label. Given as True, it says that
            labels are a text model's replies, which `ReplyLabels` reads.
    """

    def __init__(self, given: Any, *, folds: bool = False) -> None:
        self._kind = given if isinstance(given, str) else "column"
        if isinstance(given, str) and given not in ("predicted", "score", "regression", "label"):
            raise _unknown(given)
        self.given = given if isinstance(given, str) else _read_columns(given)
        self.is_probability = self._kind in ("predicted", "column")
        self.is_label = self._kind == "label"
        self.filed_as = "label" if self.is_label else ""
        self.is_signed = self._kind != "regression"
        self.is_bounded, self.folds = self.is_probability or self.is_label, folds
        self._replies = ReplyLabels() if folds else None

    def read(self, output: Any, rows: int) -> NDArray[Any]:
        """The model's output as (rows, columns): floats, or for labels one column of objects."""
        if np.ma.is_masked(output):
            output = np.where(np.ma.getmask(output), np.nan, np.asarray(output, object)).tolist()
        if self.is_label:
            return _labels(output, rows, self._replies or (folded if self.folds else str))
        try:
            values = np.asarray(without_graph(output))
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"predict's output is not an array of numbers: {error}") from error
        if values.ndim not in (1, 2) or len(values) != rows or values.size == 0:
            wanted = f"({rows},) or ({rows}, classes)" if self.is_probability else f"({rows},)"
            raise ValueError(
                f"predict was given {rows} inputs and returned shape {values.shape}; "
                f"expected {wanted}{_SEVERAL if values.ndim == 3 else ''}"
            )
        values = values.reshape(rows, -1)
        return self._probabilities(values) if self.is_probability else self._numbers(values)

    def require_count(self, examples: int) -> None:
        if np.ndim(self.given) and len(self.given) != examples:
            raise ValueError(f"target has {len(self.given)} columns for {examples} examples")

    def columns(self, examples: Ints, full: Floats) -> Ints:
        """The column that is followed in these examples, given the outputs with nothing erased."""
        if self._kind != "column":
            return full.argmax(axis=1)
        if np.max(self.given) >= full.shape[1]:
            raise ValueError(
                f"target asks for column {np.max(self.given)}, and predict returns columns 0 to "
                f"{full.shape[1] - 1}. Give a class's position in the output, not its label"
            )
        return (
            np.take(self.given, examples) if np.ndim(self.given) else np.full(len(full), self.given)
        )

    def drop(self, whole: Floats, erased: Floats) -> Floats:
        """What an erasure cost. Both metrics, and so every score in an audit, are this number."""
        return whole - erased if self.is_signed else np.abs(whole - erased)

    def scale(self, outputs: Floats) -> float:
        """The size against which a difference between two calls of the model is judged."""
        largest = float(np.abs(outputs).max())
        return max(1.0, largest) if self._kind == "score" else largest

    @property
    def wording(self) -> Wording:
        if self._kind == "predicted":
            return Wording(
                "Both metrics are drops in the probability of the predicted class.",
                "confidence",
                "drop in\np(predicted class)",
            )
        if self._kind == "score":
            return Wording(
                "Both metrics are drops in the model's score, in that score's units.",
                "score",
                "drop in score,\nin its units",
            )
        if self.is_label:
            return Wording(
                "Both metrics are the share of examples whose label changes.",
                "label",
                "share of labels\nchanged",
            )
        if self._kind == "regression":
            return Wording(
                "Both metrics are absolute changes in the regression's output, in its units.",
                "output",
                "|change in output|,\nin its units",
            )
        chosen = "chosen class" if np.ndim(self.given) else f"class {self.given}"
        whose = "each example's " if np.ndim(self.given) else ""
        return Wording(
            f"Both metrics are drops in the probability of {whose}{chosen}.",
            "probability",
            f"drop in\np({chosen})",
        )

    def _numbers(self, values: Any) -> Floats:
        if values.dtype.kind not in "fiu":
            raise ValueError(
                f"target={self.given!r} needs real numbers; predict returned {values.dtype} values"
            )
        if values.shape[1] > 1:
            raise ValueError(
                f"target={self.given!r} needs one number a row; predict returned "
                f"{values.shape[1]}. Choose one, as in lambda rows: predict(rows)[:, 0]"
            )
        numbers = values.astype(float)
        if _LARGEST < (largest := np.abs(numbers).max()) < np.inf:
            raise ValueError(
                f"predict returned {largest:.3g}, and the limit is {_LARGEST:g}. Rescale its "
                "output, or return its logarithm"
            )
        return numbers

    def _probabilities(self, values: Any) -> Floats:
        if values.dtype.kind not in "fiub" or (values.dtype.kind != "f" and values.shape[1] == 1):
            raise ValueError(
                f"predict returned class labels or other {values.dtype} values, not "
                f"probabilities; {_PROBABILITIES}. {_LABEL}. {_REAL}"
            )
        p = values.astype(float)
        low, high = p.min(), p.max()
        if low < -1e-6 or high > 1 + 1e-6:
            advice = (
                _REAL
                if p.shape[1] == 1
                else "If they are logits, apply softmax first. Or return just one column, with "
                'target="score" for logits and target="regression" for a regressor'
            )
            raise ValueError(
                f"predict returned values from {low:.3g} to {high:.3g}, which are not "
                f"probabilities. {advice}"
            )
        if self._kind == "predicted" and p.shape[1] > 1:
            totals = p @ np.ones(p.shape[1])
            worst = totals[np.abs(totals - 1).argmax()]
            if abs(worst - 1) > _SUM_TOLERANCE:
                raise ValueError(
                    f"predict returned a row that sums to {worst:.3g}, not 1, so these are not "
                    f"class probabilities; {_PROBABILITIES}. For a multi-label model, choose a "
                    "label's column, as in target=0"
                )
        return p


class ReplyLabels:
    """Reads the label in each reply of one text model, and refuses a reply that may hold more.

    >>> ReplyLabels()("<think>Negative?</think> **Positive**.")
    'positive'
    """

    def __init__(self) -> None:
        self._label_with: dict[str, str] = {}

    def __call__(self, reply: str) -> str:
        said = without_thinking(reply)
        label = folded(said or "")
        while dressed := _DRESSED.fullmatch(label):
            label = folded(dressed[2])
        if not (said and label):
            cause = "thinking never ends" if said is None else "reply holds no label"
            raise ValueError(
                f"the model's {cause}: {reply!r:.80}. If a limit on tokens cut it short, raise "
                'that. Or give such replies a label of their own: `label or "no answer"`'
            )
        if len(label.split()) > (_LONGEST_STOPPED if said.endswith((".", "!")) else _LONGEST):
            raise ValueError(f"the reply {said!r:.80} is a sentence, not a label. {_CUT_OUT}")
        for clause in (each.strip(" *_`'.") for each in _BREAK.split(label)):
            other = self._label_with.setdefault(clause, label)
            if other != label and any(map(str.isalnum, clause)) and _is_broken(other, label):
                raise ValueError(
                    f"the replies {other!r:.80} and {label!r:.80} both say {clause!r:.40}, so "
                    f"they may be one label in other words. {_CUT_OUT}"
                )
        return label


def _is_broken(*labels: str) -> bool:
    return any(map(_BREAK.search, labels))


def _labels(output: Any, rows: int, read: Callable[[str], str]) -> NDArray[np.object_]:
    """Labels as text, so that 1, 1.0 and "1" are one label."""
    given = np.asarray(without_graph(output), dtype=object)
    if given.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f'target="label" needs one label for each of {rows} inputs; predict returned '
            f"{output!r:.80}"
        )
    labels = []
    for each in given.ravel().tolist():
        label = each.get("label") if isinstance(each, Mapping) else each  # As pipelines give it.
        if isinstance(label, float | np.floating) and float(label).is_integer():
            label = int(label)
        if not isinstance(label, str | int | np.integer | np.bool_):
            raise ValueError(
                f'target="label" needs strings, whole numbers or booleans; predict returned '
                f"{each!r:.60}. Give a reply that cannot be read a label of its own, and for "
                "probabilities leave target out"
            )
        labels.append(read(str(label)))
    return np.array(labels, dtype=object)[:, None]


def folded(label: str) -> str:
    return label.strip().rstrip(".! \n").casefold()


def _read_columns(given: Any) -> Any:
    columns = np.array(without_graph(given))
    numeric = columns.dtype.kind in ("iufb" if columns.ndim else "iu")
    if columns.ndim > 1 or not numeric or not columns.size:
        raise _unknown(given)
    if not (np.isfinite(columns) & (columns >= 0) & (np.floor(columns) == columns)).all():
        raise _unknown(given)
    return columns.astype(np.intp) if columns.ndim else int(columns)


def _unknown(given: Any) -> ValueError:
    return ValueError(
        'target must be "predicted", "score", "regression", "label", a column of the output '
        f"counted from 0, or one such column for each example; got {given!r:.60}"
    )
