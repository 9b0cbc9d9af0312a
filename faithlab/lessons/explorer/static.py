"""The explorer as plain HTML. The book's script brings it to life; elsewhere it is a snapshot."""

from collections.abc import Mapping

from faithlab.lessons.explorer.layout import styled_only, switches_title
from faithlab.lessons.explorer.questions import question_html
from faithlab.lessons.explorer.spec import DEFAULTS, PRESETS, SLIDERS, WORDS
from faithlab.lessons.inline import asset
from faithlab.lessons.laboratory import FEATURES

#: The class of the outermost element, in the notebook and in the built page.
ROOT = "faithlab-explorer"


def stylesheet() -> str:
    return f"<style>\n{asset('explorer/style.css')}</style>"


def static_html(views: Mapping[str, str]) -> str:
    """Disabled controls at their defaults, around the filled templates."""
    presets = "".join(f'<button type="button" disabled>{label}</button>' for label in PRESETS)
    sliders = "\n".join(
        f'<label><span>{s.label}</span><input type="range" name="{name}" min="{s.low}" '
        f'max="{s.high}" step="{s.step}" value="{DEFAULTS[name]}" disabled>'
        f'<span aria-hidden="true">{DEFAULTS[name]}</span></label>'
        for name, s in SLIDERS.items()
    )
    questions = "\n".join(
        f'<div class="explorer-question" data-preset="{label}"{" hidden" if i else ""}>'
        f"{question_html(label)}</div>"
        for i, label in enumerate([*PRESETS, ""])
    )
    switches = "\n".join(
        f'<label><input type="checkbox" name="{name}" checked disabled> {name}</label>'
        for name in FEATURES
    )

    def view(name: str, attributes: str = "") -> str:
        return f'<div class="explorer-view" data-view="{name}"{attributes}>{views[name]}</div>'

    return "\n".join(
        [
            f'<div class="faithlab {ROOT} tex2jax_ignore mathjax_ignore">',
            stylesheet(),
            '<div class="explorer-lead">',
            view("picture"),
            styled_only(f'<div class="explorer-sliders">{sliders}</div>'),
            "</div>",
            view("verdict", ' role="status"'),
            f'<p class="explorer-status">{WORDS["idle"]}</p>',
            styled_only(
                f'<div class="explorer-presets" role="group" aria-label="Presets">{presets}</div>\n'
                f'<div aria-live="polite">{questions}</div>'
            ),
            view("results"),
            styled_only(
                f'<fieldset><legend class="explorer-title">{switches_title()}</legend>\n'
                f'<div class="explorer-switches">{switches}</div></fieldset>'
            ),
            view("profile"),
            "</div>",
        ]
    )
