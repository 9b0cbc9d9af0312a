"""The explorer as ipywidgets, for a notebook with a kernel."""

from functools import lru_cache, partial
from typing import Any

import ipywidgets as widgets

from faithlab.core.display import text_html
from faithlab.lessons.explorer.layout import fill, switches_title
from faithlab.lessons.explorer.questions import preset_at, question_html
from faithlab.lessons.explorer.spec import DEFAULTS, PRESETS, SLIDERS, WORDS
from faithlab.lessons.explorer.static import ROOT, stylesheet
from faithlab.lessons.explorer.values import values
from faithlab.lessons.input_guard import input_guard
from faithlab.lessons.laboratory import FEATURES, run_lab


class Controls:
    """The widgets. Each view has a template, and starts as that template filled at the defaults."""

    def __init__(self, templates: dict[str, str], start: dict[str, str]) -> None:
        # Switching a feature leaves the settings alone, and needs no new audit.
        self._run = lru_cache(maxsize=1)(run_lab)
        self._templates = templates
        self._applying = False

        self.sliders = {name: _slider(name) for name in SLIDERS}
        self.presets = {
            label: widgets.Button(description=label, layout={"width": "auto"}) for label in PRESETS
        }
        self.switches = {
            name: widgets.Checkbox(True, description=name, indent=False, layout={"width": "12em"})
            for name in FEATURES
        }
        self.status = widgets.HTML(WORDS["ready"]).add_class("explorer-status")
        self.views = {
            name: widgets.HTML(html).add_class("explorer-view") for name, html in start.items()
        }
        self.question = widgets.HTML(question_html("Reset")).add_class("explorer-question")
        sliders = widgets.VBox(list(self.sliders.values())).add_class("explorer-sliders")
        wrap = {"flex_flow": "row wrap"}
        self.widget = widgets.VBox(
            [
                widgets.HTML(stylesheet(), layout={"display": "none"}),
                input_guard(),
                widgets.Box([self.views["picture"], sliders]).add_class("explorer-lead"),
                self.views["verdict"],
                self.status,
                widgets.HBox(list(self.presets.values()), layout=wrap),
                self.question,
                self.views["results"],
                widgets.HTML(f'<p class="explorer-title">{switches_title()}</p>'),
                widgets.HBox(list(self.switches.values()), layout=wrap),
                self.views["profile"],
            ]
        ).add_class(ROOT)

        for control in [*self.sliders.values(), *self.switches.values()]:
            control.observe(self._update, "value")
        for label, button in self.presets.items():
            button.on_click(partial(self._apply, label))

    def _apply(self, preset: str, _: object) -> None:
        """Move every control, then recompute once."""
        self._applying = True
        try:
            for name, value in PRESETS[preset].items():
                self.sliders[name].value = value
            for switch in self.switches.values():
                switch.value = True
        finally:
            self._applying = False
        self._update()

    def _update(self, _: object = None) -> None:
        # No backlog forms: while this runs, the browser keeps only a slider's newest position.
        if self._applying:
            return
        settings = {name: slider.value for name, slider in self.sliders.items()}
        self.question.value = question_html(preset_at(settings))
        self.status.value = WORDS["busy"]
        try:
            run = self._run(**settings)
        except ValueError as error:
            # Jupyter would only log this, and leave the old numbers on show.
            self.status.value = fill(WORDS["failed"], {"error": text_html(error)})
            for view in self.views.values():
                view.value = ""
            return
        found = values(run, [switch.value for switch in self.switches.values()])
        for name, view in self.views.items():
            view.value = fill(self._templates[name], found)
        self.status.value = WORDS["ready"]


def _slider(name: str) -> Any:
    slider = SLIDERS[name]
    places = len(str(slider.step).partition(".")[2])
    return (widgets.FloatSlider if places else widgets.IntSlider)(
        value=DEFAULTS[name],
        min=slider.low,
        max=slider.high,
        step=slider.step,
        description=slider.label,
        readout_format=f".{places}f",
        style={"description_width": "8.5em"},
        layout={"width": "auto"},
    )
