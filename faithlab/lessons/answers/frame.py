"""What a control needs in order to keep a reader's work in the browser."""

import json

from faithlab.lessons.inline import asset, box


def remembering(name: str, markup: str, data: object) -> str:
    """`markup`, with the style and script of the package `name`, whose function gets `data`."""
    style = asset("answers/frame.css", f"{name}/{name}.css")
    script = asset("answers/frame.js", f"{name}/{name}.js")
    # No text may end the script's element.
    stored = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return box(style, markup, f"{script}{name}(root, {stored});", kind=f"faithlab-{name}")


def button(action: str, label: str, style: str = "plain") -> str:
    """A button that the script finds as `.do-ACTION`. Its style is "main" or "plain"."""
    return f'<button type="button" class="frame-{style} do-{action}" disabled>{label}</button>'


def footer(*buttons: str) -> str:
    return f'<div class="frame-foot"><span class="frame-kept"></span> {" ".join(buttons)}</div>'
