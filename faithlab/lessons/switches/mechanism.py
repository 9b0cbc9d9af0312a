"""The mechanism: terms stack into a logit, and a point slides along the sigmoid."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.display import text_html
from faithlab.core.erasable import Erasable
from faithlab.core.special import sigmoid
from faithlab.lessons.inline import asset
from faithlab.lessons.switches.control import Example, Switches, instructions, switch


class Mechanism(Switches):
    """Switches on the terms of a logit, drawn end to end above the sigmoid of their sum.

    Args:
        terms: What each part adds to the logit. In the laboratory, α·w·x.
        names: The name of each term.
        bias: What the logit holds besides. It cannot be erased.
        classes: The class of a negative logit, and that of a positive one.
        erased: The terms that start erased: names, positions, or a mask that is True on them.
        presets: Buttons, as a mapping from each label to the terms that it erases.

    >>> Mechanism([2.0, -0.5], ["advises", "cites"], 0.5, erased=["advises"])
    Mechanism for advises, cites. Confidence in professor: 0.500
    """

    def __init__(
        self,
        terms: ArrayLike,
        names: Sequence[str],
        bias: float = 0.0,
        *,
        classes: Sequence[str] = ("student", "professor"),
        erased: Collection[Any] = (),
        presets: Mapping[str, Collection[Any]] | None = None,
    ) -> None:
        self._terms, self._bias = np.array(terms, dtype=float), float(bias)
        if self._terms.shape != (len(names),):
            raise ValueError(
                f"terms must hold one number for each of the {len(names)} names; "
                f"got shape {self._terms.shape}"
            )
        if not np.isfinite([*self._terms, self._bias]).all():
            raise ValueError("the terms and the bias must be finite")
        if len(classes) != 2:
            raise ValueError(f"a logit decides between two classes; got {len(classes)}")
        model = Erasable(
            lambda _, keep: sigmoid(np.outer(keep @ self._terms + self._bias, [-1, 1])),
            [len(names)],
            parts=[names],
        )
        super().__init__(model, classes=classes, erased=erased, presets=presets)

    def _style(self) -> str:
        return asset("switches/mechanism.css")

    def _script(self) -> str:
        logit = {
            "terms": self._terms.round(6).tolist(),
            "bias": round(self._bias, 6),
            "sign": 1 if self._examples[0].predicted else -1,
        }
        script = asset("switches/reading.js", "switches/switches.js", "switches/mechanism.js")
        return f"{script}switches(root, {self._data()}, mechanism(root, {json.dumps(logit)}));"

    def _parts(self, example: Example) -> str:
        assert self._classes is not None
        negative, positive = map(text_html, self._classes)
        sigmoid = "σ(<i>z</i>)" if example.predicted else "σ(−<i>z</i>)"
        rows = "\n".join(switch(example, t) for t in range(len(example.names)))
        values = ", ".join(
            f"{text_html(name)} {term:+z.2f}"
            for name, term in zip(["bias", *example.names], [self._bias, *self._terms], strict=True)
        )
        how = "Each arrow is one term of the logit. Click a name to erase its term."
        if any(round(term, 2) != term for term in [self._bias, *self._terms.tolist()]):
            how += " The sum is of the unrounded terms."
        return (
            f"{instructions(how)}\n"
            '<div class="mechanism" role="group" aria-label="Kept terms">\n'
            f'<div class="mechanism-sides"><span>← {negative}</span> '
            f"<span>{positive} →</span></div>"
            f'\n<div class="mechanism-row">bias</div>\n{rows}\n'
            '<div class="mechanism-row"><b>sum: logit <i>z</i></b></div>\n'
            f'<div class="mechanism-curve"><span>confidence {sigmoid}</span></div>\n'
            f'<div class="mechanism-spoken">The terms are {values}.</div>\n'
            '<svg aria-hidden="true"></svg></div>'
        )
