"""The frame of every control that carries its own style and script, and so needs no kernel."""

from importlib.resources import files


def asset(*paths: str) -> str:
    """Scripts or style sheets, joined. Each path starts at `faithlab/lessons`."""
    return "".join(files(__package__).joinpath(path).read_text(encoding="utf-8") for path in paths)


def box(style: str, body: str, script: str, *, kind: str = "", hint: str = "") -> str:
    """A control's markup with its style and its script, in which `root` is the control.

    Args:
        style: What the control adds to `switches.css`.
        kind: A further class for the outermost element.
        hint: Markup that follows the notice which shows while the script has not run.
    """
    classes = f"faithlab faithlab-switches {kind}".rstrip()
    # JupyterLab drops the style and the script until the cell is run, which bares the hint.
    return (
        f'<div class="{classes} tex2jax_ignore mathjax_ignore">\n'
        f"<style>\n{asset('switches/switches.css')}{style}</style>\n"
        f'<p class="switches-hint">Run the notebook to switch these controls on.{hint}</p>\n'
        f"{body}\n<script>(() => {{\nconst root = document.currentScript.parentElement;\n"
        f"{script}\n}})();</script></div>"
    )
