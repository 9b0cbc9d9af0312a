"""Rubber: rub out the pixels of a picture, and watch each network's confidence."""

import json
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faithlab.core.display import text_html
from faithlab.core.stats import decimals
from faithlab.core.types import Floats
from faithlab.lessons.inline import asset, box
from faithlab.lessons.stamp.networks import CLASSES, SIDE, Network
from faithlab.lessons.switches.control import instructions

#: Decimals that the page stores of each weight and pixel, and that it shows of a confidence.
_STORED, _PLACES = 6, 3
_HOW = (
    "Click, or drag sideways, to rub pixels out. Click again to restore one. "
    "Keys: arrows move, Space switches, Shift and an arrow rub."
)


class Rubber:
    """A picture whose pixels the reader erases to black, beside a bar for each network.

    There are too many subsets of pixels to store, so the page runs the networks itself.

    Args:
        networks: A mapping from each network's name to the network.
        pictures: A mapping from each label in the menu to a 12 × 12 picture.
        presets: Buttons, as a mapping from each label to a mask of the pixels that it erases.

    >>> Rubber({"Untrained": Network.random(0)}, {"blank": np.zeros((12, 12))})
    Rubber for blank. Untrained, confidence in 3: 0.500
    """

    def __init__(
        self,
        networks: Mapping[str, Network],
        pictures: Mapping[str, ArrayLike],
        *,
        presets: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        if not networks or not pictures:
            raise ValueError("a rubber needs at least one network and one picture")
        if not all(isinstance(network, Network) for network in networks.values()):
            raise TypeError("each network must be a faithlab.lessons.stamp.Network")
        self._networks = dict(networks)
        self._pictures = {label: _square(label, each) for label, each in pictures.items()}
        masks = {**(presets or {}), "Restore all": np.zeros((SIDE, SIDE))}
        self._presets = {label: _square(label, mask) != 0 for label, mask in masks.items()}
        self._first = next(iter(self._pictures.values()))

    def __repr__(self) -> str:
        answers = "; ".join(
            "{}, confidence in {}: {}".format(name, *self._answer(network))
            for name, network in self._networks.items()
        )
        return f"Rubber for {next(iter(self._pictures))}. {answers}"

    def _repr_html_(self) -> str:
        options = "".join(f"<option>{escape(str(label))}</option>" for label in self._pictures)
        readouts = "\n".join(self._readout(*each) for each in self._networks.items())
        presets = " ".join(
            f'<button type="button" disabled>{text_html(label)}</button>' for label in self._presets
        )
        body = (
            f"<label><span>picture</span> <select disabled>{options}</select></label>\n"
            f"{instructions(_HOW)}\n"
            f'<div class="rubber-sides">{self._grid()}\n<div class="rubber-answers">\n'
            f'<div role="status">{readouts}\n<div class="rubber-count"></div></div>\n'
            f'<div class="switches-presets">{presets}</div></div></div>'
        )
        script = f"{asset('switches/reading.js', 'stamp/rubber.js')}rubber(root, {self._data()});"
        return box(asset("stamp/rubber.css"), body, script, kind="rubber")

    def _answer(self, network: Network) -> tuple[int, str]:
        """The digit that the network sees in the first picture, and its confidence."""
        (p,) = network(self._first[None])
        return CLASSES[int(p > 0.5)], decimals(max(p, 1 - p), _PLACES)

    def _grid(self) -> str:
        """The first picture, which shows even if no script runs."""
        cell = '<span role="gridcell" style="--grey:{:.0%}"></span>'
        rows = "\n".join(
            f'<div role="row">{"".join(map(cell.format, row))}</div>'
            for row in self._first.clip(0, 1)
        )
        return f'<div class="rubber-grid" role="grid" aria-label="Pixels">\n{rows}</div>'

    def _readout(self, name: str, network: Network) -> str:
        digit, confidence = self._answer(network)
        return (
            f'<div class="switches-readout"><div class="switches-title"><b>{text_html(name)}</b>, '
            f'confidence in <span class="rubber-class">{digit}</span>: '
            f'<b class="switches-value">{confidence}</b></div>\n'
            '<div class="switches-bar" aria-hidden="true" '
            f'style="--now:{float(confidence):.1%};--whole:{float(confidence):.1%}">'
            '<div class="switches-gap"></div><div class="switches-fill"></div>'
            '<div class="switches-mark"></div></div>\n'
            '<div class="switches-note"><span class="switches-change"></span> '
            '<b class="switches-turned"></b></div></div>'
        )

    def _data(self) -> str:
        """Numbers only: every label is in the markup."""
        networks = [
            {
                "first": _stored(network.first.T),
                "biases": _stored(network.biases),
                "second": _stored(network.second),
                "bias": _stored(network.bias),
            }
            for network in self._networks.values()
        ]
        data = {
            "side": SIDE,
            "places": _PLACES,
            "classes": CLASSES,
            "networks": networks,
            "pictures": [_stored(picture.ravel()) for picture in self._pictures.values()],
            "presets": [np.flatnonzero(mask).tolist() for mask in self._presets.values()],
        }
        return json.dumps(data, separators=(",", ":"))


def _square(label: str, values: ArrayLike) -> Floats:
    square = np.asarray(values, dtype=float)
    if square.shape != (SIDE, SIDE):
        raise ValueError(f"{label!r} must be {SIDE} × {SIDE} pixels; got shape {square.shape}")
    if not np.isfinite(square).all():
        raise ValueError(f"{label!r} has a pixel that is not finite")
    return square


def _stored(values: Floats | float) -> Any:
    # Adding zero turns −0.0 into 0.0, whose text does not depend on a rounding error's sign.
    return (np.round(values, _STORED) + 0.0).tolist()
