"""The explorer: the laboratory under sliders."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from faithlab.lessons.explorer.layout import fill, templates
from faithlab.lessons.explorer.spec import DEFAULTS
from faithlab.lessons.explorer.static import static_html
from faithlab.lessons.explorer.values import values
from faithlab.lessons.laboratory import T, run_lab

if TYPE_CHECKING:
    from faithlab.lessons.explorer.widget import Controls

_WIDGET = "application/vnd.jupyter.widget-view+json"


def explorer() -> Explorer:
    """The laboratory under sliders. Make it the last line of a notebook cell.

    The sliders set the arguments of `run_lab`, and a picture beside them shows both metrics
    against the floor. Beneath are a verdict, presets that each ask a question, tables, the curves
    over k, and one profile whose features can be erased by hand. Each call gives an independent
    explorer.
    """
    return Explorer()


class Explorer:
    """ipywidgets for a live kernel, with a plain HTML alternative for everywhere else."""

    def __init__(self) -> None:
        run = run_lab(**DEFAULTS)
        self._templates = templates(run)
        at_defaults = values(run, [True] * T)
        self._start = {name: fill(each, at_defaults) for name, each in self._templates.items()}

    @cached_property
    def controls(self) -> Controls:
        from faithlab.lessons.explorer.widget import Controls

        return Controls(self._templates, self._start)

    def _repr_html_(self) -> str:
        return static_html(self._start)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {
            _WIDGET: self.controls.widget._repr_mimebundle_()[_WIDGET],
            "text/html": self._repr_html_(),
            "text/plain": repr(self),
        }

    def __repr__(self) -> str:
        return "The faithlab explorer. It needs a notebook; in a terminal, run python -m faithlab."
