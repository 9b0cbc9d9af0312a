"""Controls over a function of a few choices, live in Jupyter and in the static book."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import product
from numbers import Real
from typing import Any

from faithlab.core.display import Document

_WIDGET = "application/vnd.jupyter.widget-view+json"


class Picker:
    """A slider for each list of numbers and a menu for each other list, above what they select.

    Jupyter shows ipywidgets. The book shows HTML that holds every combination, computed here, and
    `book/_static/picker.js` switches between them.

    Args:
        render: Takes one value per control, in order, and returns text or anything with
            `_repr_html_`.
        controls: Each control's label and its values.
        start: The first value of any control that should not start at its first.
    """

    def __init__(
        self,
        render: Callable[..., Any],
        controls: Mapping[str, Sequence[Any]],
        *,
        start: Mapping[str, Any] | None = None,
    ) -> None:
        self._controls = {label: list(values) for label, values in controls.items()}
        for label, values in self._controls.items():
            if not values:
                raise ValueError(f"the control {label!r} has no values")
        start = start or {}
        for label, value in start.items():
            if value not in self._controls.get(label, []):
                raise ValueError(f"start gives {value!r} for {label!r}, which is not a choice")
        self._start = [v.index(start.get(label, v[0])) for label, v in self._controls.items()]
        self._views = [_html(render(*choice)) for choice in product(*self._controls.values())]

    @cached_property
    def widget(self) -> Any:
        """The ipywidgets, which are made only where a notebook shows them."""
        import ipywidgets as widgets

        from faithlab.lessons.input_guard import input_guard

        inputs = [
            (widgets.SelectionSlider if _is_numeric(values) else widgets.Dropdown)(
                options=[(_text(value), value) for value in values],
                value=values[index],
                description=label,
                style={"description_width": "initial"},
                layout={"width": "min(32em, 95%)"},
            )
            for (label, values), index in zip(self._controls.items(), self._start, strict=True)
        ]
        output = widgets.HTML(self._view(self._start)).add_class("jp-RenderedHTMLCommon")

        def update(_: object) -> None:
            output.value = self._view([control.index for control in inputs])

        for control in inputs:
            control.observe(update, "index")
        return widgets.VBox([*inputs, output, input_guard()])

    def _view(self, indices: Sequence[int]) -> str:
        position = 0
        for index, values in zip(indices, self._controls.values(), strict=True):
            position = position * len(values) + index
        return self._views[position]

    def _repr_html_(self) -> str:
        distinct = {view: i for i, view in enumerate(dict.fromkeys(self._views))}
        data = {
            "labels": [[_text(value) for value in values] for values in self._controls.values()],
            "views": list(distinct),
            "order": [distinct[view] for view in self._views],
        }
        controls = zip(self._controls.items(), self._start, strict=True)
        # Only these two sequences can end or derail a script element.
        payload = json.dumps(data).replace("</", "<\\/").replace("<!", "\\u003c!")
        return (
            '<div class="faithlab-picker tex2jax_ignore mathjax_ignore">\n'
            + "\n".join(_control(label, values, index) for (label, values), index in controls)
            + '\n<p class="picker-hint">Run the notebook to switch these controls on.</p>\n'
            + f'<div class="picker-view" aria-live="polite">{self._view(self._start)}</div>\n'
            + f'<script type="application/json">{payload}</script></div>'
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {
            _WIDGET: self.widget._repr_mimebundle_()[_WIDGET],
            "text/html": self._repr_html_(),
            "text/plain": f"Controls for {', '.join(self._controls)}",
        }


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _text(value: Any) -> str:
    return f"{value:g}" if _is_numeric([value]) else str(value)


def _html(view: Any) -> str:
    return str((view if hasattr(view, "_repr_html_") else Document(str(view)))._repr_html_())


def _control(label: str, values: Sequence[Any], index: int) -> str:
    if _is_numeric(values):
        field = (
            f'<input type="range" min="0" max="{len(values) - 1}" value="{index}" disabled>'
            f'<span class="picker-value" aria-hidden="true">{_text(values[index])}</span>'
        )
    else:
        options = (
            f"<option{' selected' * (i == index)}>{escape(_text(value))}</option>"
            for i, value in enumerate(values)
        )
        field = f"<select disabled>{''.join(options)}</select>"
    return f"<label><span>{escape(label)}</span> {field}</label>"
