"""Switches: click the parts of an example to erase them, and watch the confidence."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from faithlab.core.checks import whole_number
from faithlab.core.display import text_html
from faithlab.core.erasable import Erasable
from faithlab.core.stats import decimals
from faithlab.core.types import Floats
from faithlab.lessons.inline import asset, box
from faithlab.lessons.switches import subsets

#: Answers are stored as whole millionths.
_UNIT = 10**6
#: An untrusted notebook loses its style sheets, scripts and `hidden` attributes, and keeps this.
UNSEEN = ' style="display:none"'


@dataclass(frozen=True)
class Example:
    """One example's parts, and the answer for each of their subsets under each operator."""

    label: str
    names: list[str]
    predicted: int
    answers: Floats
    start: int
    presets: list[int]


class Switches:
    """An example whose parts the reader erases and restores, above a bar of the confidence.

    Args:
        model: An `Erasable`. For a choice of operator, a mapping from each operator's name to
            an `Erasable` of the same examples.
        examples: An example's index. For a choice, a list of indices or a mapping from label
            to index.
        classes: The name of each class. With two, the control says when the verdict turns.
        erased: The parts that start erased: names, positions, or a mask that is True on them.
        presets: Buttons, as a mapping from each label to the parts that it erases.
        quantity: What the model's number is called.
        places: How many decimals to show; 1 to 4.

    >>> model = Erasable(lambda _, keep: 0.5 + keep @ [0.3, 0.1], [2], parts=[["wit", "plot"]])
    >>> Switches(model, classes=["bad", "good"], erased=["wit"])
    Switches for wit, plot. Confidence in good: 0.600
    """

    def __init__(
        self,
        model: Erasable | Mapping[str, Erasable],
        examples: int | Iterable[int] | Mapping[str, int] = 0,
        *,
        classes: Sequence[str] | None = None,
        erased: Collection[Any] = (),
        presets: Mapping[str, Collection[Any]] | None = None,
        quantity: str = "Confidence",
        places: int = 3,
    ) -> None:
        self._models = dict(model) if isinstance(model, Mapping) else {"": model}
        if not self._models or not all(isinstance(m, Erasable) for m in self._models.values()):
            raise TypeError("model must be a faithlab.Erasable, or a mapping from names to them")
        first = next(iter(self._models.values()))
        self._is_text = first.is_text
        self._classes = None if classes is None else list(classes)
        self._presets = {**(presets or {}), "Restore all": ()}
        self._quantity = quantity
        self._places = whole_number("places", places, 1, 4)

        chosen = _labelled(examples, first)
        subsets.check_storable([int(first.sizes[i]) for _, i in chosen] * len(self._models))
        self._examples = [self._example(label, i, erased) for label, i in chosen]

    def _example(self, label: str, i: int, erased: Collection[Any]) -> Example:
        first, *others = self._models.values()
        names, predicted = _names(first, i), int(first.predicted[i])
        if any(i >= len(m) or (_names(m, i), m.predicted[i]) != (names, predicted) for m in others):
            raise ValueError(f"the models differ in the parts or the prediction of example {i}")
        if self._classes is not None and predicted >= len(self._classes):
            raise ValueError(f"example {i} is of class {predicted}, which classes does not name")
        answers = np.array([subsets.answers(model, i) for model in self._models.values()])
        presets = [subsets.without(parts, names) for parts in self._presets.values()]
        return Example(label, names, predicted, answers, subsets.without(erased, names), presets)

    def __repr__(self) -> str:
        example = self._examples[0]
        return (
            f"{type(self).__name__} for {', '.join(example.names)}. "
            f"{self._title(example)}: {self._start_value(example)}"
        )

    def _repr_html_(self) -> str:
        menus = menu("example", [example.label for example in self._examples])
        menus += menu("operator", list(self._models))
        panels = "\n".join(
            f'<div class="switches-example"{UNSEEN * (i > 0)}>\n'
            f"{self._parts(example)}\n{self._readout(example)}</div>"
            for i, example in enumerate(self._examples)
        )
        presets = " ".join(
            f'<button type="button" disabled>{text_html(label)}</button>' for label in self._presets
        )
        first = self._examples[0]
        gone = ", ".join(name for t, name in enumerate(first.names) if not first.start >> t & 1)
        body = f'{menus}{panels}\n<div class="switches-presets">{presets}</div>'
        hint = f" Erased below: {text_html(gone)}." if gone else ""
        return box(self._style(), body, self._script(), hint=hint)

    def _style(self) -> str:
        return ""

    def _script(self) -> str:
        script = asset("switches/reading.js", "switches/switches.js")
        return f"{script}switches(root, {self._data()});"

    def _data(self) -> str:
        """Numbers only: every word is in the markup."""
        examples = [
            {
                "answers": np.rint(example.answers * _UNIT).astype(int).tolist(),
                "kept": example.start,
                "presets": example.presets,
            }
            for example in self._examples
        ]
        data = {"unit": _UNIT, "places": self._places, "examples": examples}
        return json.dumps(data, separators=(",", ":"))

    def _parts(self, example: Example) -> str:
        noun, kind = ("word", "words") if self._is_text else ("part", "chips")
        buttons = " ".join(switch(example, t) for t in range(len(example.names)))
        return (
            f"{instructions()}\n"
            f'<div class="switches-{kind}" role="group" aria-label="Kept {noun}s">{buttons}</div>'
        )

    def _readout(self, example: Example) -> str:
        turned = ""
        if self._classes is not None and len(self._classes) == 2:
            other = escape(str(self._classes[1 - example.predicted]))
            turned = f' <b class="switches-turned" data-words="The model now says {other}."></b>'
        return (
            '<div class="switches-readout" role="status">'
            f'<div class="switches-title">{text_html(self._title(example))}: '
            f'<b class="switches-value">{self._start_value(example)}</b></div>\n'
            '<div class="switches-bar" aria-hidden="true"><div class="switches-gap"></div>'
            '<div class="switches-fill"></div><div class="switches-mark"></div></div>\n'
            '<div class="switches-scale" aria-hidden="true"></div>\n'
            f'<div class="switches-note"><span class="switches-change"></span>{turned}</div></div>'
        )

    def _title(self, example: Example) -> str:
        if self._classes is None:
            return self._quantity
        return f"{self._quantity} in {self._classes[example.predicted]}"

    def _start_value(self, example: Example) -> str:
        return decimals(example.answers[0, example.start], self._places)


def instructions(text: str = "Click to erase. Click again to restore.") -> str:
    """How to work a control. It stays unseen until the control's style sheet applies."""
    return f'<div class="switches-help"{UNSEEN}>{text}</div>'


def switch(example: Example, t: int) -> str:
    """The button of part t."""
    kept = "true" if example.start >> t & 1 else "false"
    return (
        f'<button type="button" role="switch" aria-checked="{kept}" disabled>'
        f"<span>{text_html(example.names[t])}</span></button>"
    )


def _names(model: Erasable, i: int) -> list[str]:
    if model.parts is None:
        return [f"part {t}" for t in range(model.sizes[i])]
    return [str(name) for name in model.parts[i]]


def _labelled(examples: Any, model: Erasable) -> list[tuple[str, int]]:
    named = isinstance(examples, Mapping)
    given = examples.values() if named else examples if np.iterable(examples) else [examples]
    indices = model.indices(list(given)).tolist()
    if not indices:
        raise ValueError("there are no examples to show")
    if named:
        return list(zip(map(str, examples), indices, strict=True))
    return [(" ".join(_names(model, i)) if model.is_text else f"example {i}", i) for i in indices]


def menu(name: str, choices: Sequence[str]) -> str:
    if len(choices) == 1:
        return ""
    options = "".join(f"<option>{escape(str(choice))}</option>" for choice in choices)
    return f'<label><span>{name}</span> <select name="{name}" disabled>{options}</select></label>\n'
