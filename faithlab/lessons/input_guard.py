"""Make ipywidgets' sliders and menus behave under a finger and the arrow keys."""

import ipywidgets as widgets

from faithlab.lessons.inline import asset

_STYLE = ":has(> .faithlab-input-guard) :is(.noUi-target, .noUi-target *) { touch-action: pan-y; }"


def input_guard() -> widgets.Output:
    """An unseen widget. In its box, a vertical swipe only scrolls and menus take arrow keys."""
    script = asset("input_guard.js")
    # Of all the widgets, only Output runs a script.
    data = {"text/html": f"<style>{_STYLE}</style><script>{script}</script>"}
    output = {"output_type": "display_data", "data": data, "metadata": {}}
    guard = widgets.Output(outputs=[output], layout={"display": "none"})
    return guard.add_class("faithlab-input-guard")
