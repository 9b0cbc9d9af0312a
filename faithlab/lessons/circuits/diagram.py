"""The small transformer as a diagram whose heads are switches, above both metrics."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping

import numpy as np

from faithlab.core.display import text_html
from faithlab.core.erasable import Erasable
from faithlab.lessons.circuits import toy
from faithlab.lessons.inline import asset
from faithlab.lessons.switches.control import Example, Switches, instructions

# One layer's stretch of the stream: both heads read from it, and their outputs are added to it.
_WIRES = (
    '<svg viewBox="0 0 56 84" aria-hidden="true"><path class="heads-stream" d="M28 0V50M28 66V84"/>'
    '<path d="M1 22H55M6 18L1 22L6 26M50 18L55 22L50 26M0 58H19M14 54L19 58L14 62'
    'M56 58H37M42 54L37 58L42 62M24 58H32M28 54V62"/><circle cx="28" cy="58" r="8"/></svg>'
)


class Diagram(Switches):
    """The heads of `toy` on its first prompt. The erased heads are scored as a circuit.

    Args:
        roles: Whether each head is labelled with its job.
        presets: Buttons, as a mapping from each label to the heads that it erases.

    >>> Diagram()
    Diagram for 0.0, 0.1, 1.0, 1.1, 2.0, 2.1, 3.0, 3.1. Logit difference: 3.00
    """

    def __init__(
        self, *, roles: bool = False, presets: Mapping[str, Collection[str]] | None = None
    ) -> None:
        self._case = toy.CASES[0]
        self._labels = {name: f"{name} {toy.ROLES[name]}" if roles else name for name in toy.HEADS}
        super().__init__(
            {operator: _rounded(operator) for operator in toy.OPERATORS},
            presets=presets,
            quantity="Logit difference",
            places=2,
        )

    def _style(self) -> str:
        return asset("circuits/diagram.css")

    def _script(self) -> str:
        inside = json.dumps(self._inside(), separators=(",", ":"))
        script = asset("circuits/diagram.js")
        return f"{super()._script()}\n{script}diagram(root, {self._data()}, {inside});"

    def _inside(self) -> dict[str, object]:
        """By (operator, subset, head): which of `places` the last word sees, and 100ths added."""
        subsets = np.arange(2 ** len(toy.HEADS))
        keep = (subsets[:, None] >> np.arange(len(toy.HEADS))) % 2 == 1
        runs = [toy.Erased(name).run(np.zeros_like(subsets), keep) for name in toy.OPERATORS]
        attention = np.array([done.attention[:, :, -1] for done, _ in runs])
        # A head that is torn between words must not seem to have chosen one.
        shared = (attention > attention.max(axis=-1, keepdims=True) / 2).sum(axis=-1)
        words = self._case.words
        places = [f"“{word}”" for word in words] + [f"{n} words" for n in range(2, len(words) + 1)]
        looks = np.where(shared > 1, len(words) + shared - 2, attention.argmax(axis=-1))
        adds = [np.rint(100 * added).astype(int).tolist() for _, added in runs]
        return {"places": places, "looks": looks.tolist(), "adds": adds}

    def _parts(self, example: Example) -> str:
        words = text_html(" ".join(self._case.words))
        layers = "\n".join(_WIRES.join(map(self._head, layer)) for layer in toy.LAYERS)
        return (
            f"{instructions('Click a head to erase it. Click again to restore.')}\n"
            f'<div class="heads" role="group" aria-label="Kept heads">\n'
            f'<div class="heads-end">{words}&nbsp;…</div>\n{layers}\n'
            f'<div class="heads-end">{self._case.answer}’s logit minus {self._case.rival}’s</div>'
            "</div>"
        )

    def _head(self, name: str) -> str:
        return (
            '<button type="button" role="switch" aria-checked="true" disabled><span>'
            f'<b>{self._labels[name]}</b> <span class="heads-looks"></span> '
            '<span class="heads-adds"></span></span></button>'
        )

    def _readout(self, example: Example) -> str:
        metrics = "\n".join(
            f'<div class="heads-metric"><div>{name}: <b></b></div>'
            '<div class="heads-bar" aria-hidden="true"><div></div></div>'
            f'<div class="heads-why">{what} heads, the difference is <span></span>.</div></div>'
            for name, what in [
                ("Comprehensiveness (high is good)", "Without these"),
                ("Sufficiency (0 is a match)", "With only these"),
            ]
        )
        # Only the script fills the metrics in, so they stay unseen until the style sheet applies.
        return (
            f"{super()._readout(example)}\n"
            '<div class="heads-metrics" role="status" style="display:none">'
            f"<div><b>If the heads that you erased are the circuit:</b></div>\n{metrics}</div>"
        )


def _rounded(operator: str) -> Erasable:
    """The first prompt, to the decimals shown, so that each drop is the difference on view."""
    model = toy.Erased(operator)
    return Erasable(
        lambda *masks: model(*masks).round(2), [len(toy.HEADS)], target="score", parts=[toy.HEADS]
    )
