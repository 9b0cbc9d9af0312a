"""Make ipywidgets' controls behave under a finger and the arrow keys, and say if they stop."""

import ipywidgets as widgets

from faithlab.lessons.inline import asset

_STYLE = ":has(> .faithlab-input-guard) :is(.noUi-target, .noUi-target *) { touch-action: pan-y; }"
# ipywidgets gives this class to a widget whose kernel has gone, and marks it only with an icon.
_STOPPED = """
.jupyter-widgets-disconnected:has(> .faithlab-input-guard)::before {
  content: "The kernel has stopped. To switch these controls on, choose Run ▸ Run All Cells.";
  margin-bottom: 0.5em; padding: 0.5em; border: 2px solid var(--jp-warn-color1);
  color: inherit; font: inherit; font-weight: 600; }
.jupyter-widgets-disconnected:has(> .faithlab-input-guard) > * { opacity: 0.5; }
.jupyter-widgets-disconnected:has(> .faithlab-input-guard) .explorer-status { display: none; }
"""


def input_guard() -> widgets.Output:
    """An unseen widget. In its box, a vertical swipe only scrolls and menus take arrow keys."""
    script = asset("input_guard.js")
    # Of all the widgets, only Output runs a script.
    data = {"text/html": f"<style>{_STYLE}{_STOPPED}</style><script>{script}</script>"}
    output = {"output_type": "display_data", "data": data, "metadata": {}}
    guard = widgets.Output(outputs=[output], layout={"display": "none"})
    return guard.add_class("faithlab-input-guard")
