"""The schema of a saved report: what each entry is called, and what it must hold.

`docs/formats.md` explains the entries. Renaming an attribute changes no file.
"""

from collections.abc import Sequence
from types import UnionType
from typing import Any, NamedTuple

import numpy as np

from faithlab.core.ragged import Ragged
from faithlab.core.stats import Estimate
from faithlab.core.targets import Target
from faithlab.measure.metrics import METRICS
from faithlab.results.measured import Measured
from faithlab.results.scores import Result, Scores


class Entry(NamedTuple):
    """The attribute that an entry fills, its type, and the axis, if any, that counts examples."""

    attribute: str
    kind: type | UnionType
    examples: int | None = None


SCORES = {metric: Entry(metric, Estimate, 0) for metric in METRICS}
RESULT = SCORES | {
    "name": Entry("name", str),
    "method": Entry("method", str),
    "size": Entry("size", np.ndarray, 0),
    "curve": Entry("curve", tuple),
    "aopc": Entry("aopc", Scores | None),
    "normalised_aopc": Entry("normalised_aopc", Scores | None),
    "plausibility": Entry("plausibility", Estimate | None, 0),
    "recovered": Entry("recovered", Estimate | None, 0),
    "floor": Entry("floor", Result | None),
    "rationale": Entry("_rationale", Ragged | None, 0),
    "scores": Entry("_scores", Ragged | None, 0),
    "each_alone": Entry("_alone", Ragged | None, 0),
    "missing": Entry("missing", tuple | None, 0),
    "erased_outputs": Entry("_probabilities", np.ndarray | None, 2),
    "floor_p_values": Entry("_floor_p", np.ndarray | None),
    "spread": Entry("_spread", np.ndarray | None, 0),
    "values_by_lot": Entry("_fair", np.ndarray | None, 1),
}
REPORT = {
    "results": Entry("_results", dict),
    "floor": Entry("floor", Result),
    "ceiling": Entry("ceiling", Result | None),
    "target": Entry("target", str | int | np.ndarray),
    "operator": Entry("operator", str),
    "baseline": Entry("baseline", dict | None),
    "k": Entry("k", int | float),
    "sized_by": Entry("_sized_by", str | None),
    "bins": Entry("bins", tuple),
    "every_size": Entry("_every_size", bool),
    "curve_method": Entry("_curve_method", str),
    "seed": Entry("seed", int),
    "settings": Entry("settings", dict | None),
    "version": Entry("version", str),
    "rows_evaluated": Entry("rows_evaluated", int),
    "notes": Entry("notes", tuple),
    "scale": Entry("_scale", int | float),
    "fingerprint": Entry("_examples", str),
    "digest": Entry("_digest", str),
    "visited": Entry("_visited", np.ndarray | None, 0),
    "available": Entry("_available", int | None),
    "sizes": Entry("_sizes", np.ndarray, 0),
    "parts": Entry("_parts", list | tuple | None, 0),
    "is_text": Entry("_is_text", bool),
    "outputs": Entry("_full", np.ndarray, 0),
    "predicted": Entry("predicted", np.ndarray, 0),
    "labels": Entry("_labels", list | None, 0),
    "drop_with_nothing": Entry("_nothing", np.ndarray | None, 0),
}
CITATIONS = REPORT | {
    "questions": Entry("questions", list, 0),
    "answers": Entry("answers", list, 0),
    "without_passages": Entry("without_passages", Estimate, 0),
}

_FORMAT_1_NAMES = {
    "_full": "outputs",
    "_examples": "fingerprint",
    "_probabilities": "erased_outputs",
    "_floor_p": "floor_p_values",
}


def from_format_1(entries: dict[str, Any]) -> dict[str, Any]:
    """Format 1 used the attributes' names of its day, and padded `rationale` and `scores`."""
    found = {_FORMAT_1_NAMES.get(name, name.lstrip("_")): each for name, each in entries.items()}
    for name in ("rationale", "scores"):
        if found.get(name) is not None:
            found[name] = Ragged.of_padded(found[name])
    return found


def schema_of(value: Any) -> dict[str, Entry]:
    if isinstance(value, Scores):
        return RESULT if isinstance(value, Result) else SCORES
    return CITATIONS if hasattr(value, "without_passages") else REPORT


def check(report: Measured) -> None:
    """Raise an error now for any entry that would make the report fail later."""
    count = len(report.predicted)
    _check_entries(report, count)
    Target(report.target)
    for result in report._rows():
        if len(result.curve) not in (0, len(report.bins)) or bool(result.curve) != bool(
            result.aopc
        ):
            raise ValueError(f"the curve of {result.name!r} does not match the bins")
        for scores in filter(None, [result, *result.curve, result.aopc, result.normalised_aopc]):
            _check_entries(scores, count)
    for name, result in report.items():
        if result.floor is None or result._rationale is None or result._probabilities is None:
            raise ValueError(f"the result {name!r} is incomplete")
        report.compare(name)
    report._confidence  # noqa: B018  It fails if a class is not among the outputs' columns.


def _check_entries(owner: Any, count: int) -> None:
    for name, (attribute, kind, axis) in schema_of(owner).items():
        value = getattr(owner, attribute)
        if not isinstance(value, kind):
            raise TypeError(f"{name} is {value!r:.40}")
        if axis is not None and value is not None and _length(value, axis) != count:
            raise ValueError(f"{name} does not have one value for each of {count} examples")


def _length(value: Any, axis: int) -> int:
    if isinstance(value, Estimate | Ragged):
        return len(value.values if isinstance(value, Estimate) else value.sizes)
    return len(value) if isinstance(value, Sequence) else value.shape[axis]
