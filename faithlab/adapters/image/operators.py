"""What an erased pixel becomes. Images are by (channel, row, column)."""

import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.image.road import interpolate
from faithlab.adapters.image.stack import Stack, as_pixels, has_rows
from faithlab.core.checks import real_number, whole_number
from faithlab.core.types import Bools, Floats

# The default blur is this share of the longer side, and ROAD's noise this share of the range.
_BLUR, _NOISE = 0.05, 0.01
# A baseline above this, and this many times brighter than every pixel, may be meant for bytes.
_BYTE_SCALE = 10


class Operator(NamedTuple):
    """One way to erase.

    Attributes:
        words: What it does, for the report.
        fill: From an example and its erased pixels, values that broadcast to the image.
        setting: `baseline` in a form that a report can store; None for baseline images.
        is_fixed: Whether the fill is cheap, and the same whatever is erased.
    """

    words: str
    fill: Callable[[int, Bools], NDArray[Any]]
    setting: Any
    is_fixed: bool = True


def read_operator(
    images: Stack, baseline: Any, sigma: float | None, noise: float | None, seed: int
) -> Operator:
    name = baseline if isinstance(baseline, str) else None
    for option, value, owner in (("sigma", sigma, "blur"), ("noise", noise, "road")):
        if value is not None and name != owner:
            raise ValueError(f'{option} is a setting of baseline="{owner}"')
    if name == "mean":
        return _mean(images)
    if name == "blur":
        return _blur(images, sigma)
    if name == "road":
        return _road(images, noise, whole_number("seed", seed, 0))
    if name is not None or baseline is None:
        raise ValueError(
            'baseline must be "mean", "blur", "road", a number, a colour, an image, or one image '
            f"for each; got {baseline!r}"
        )
    return _given(images, baseline)


def _finite(images: Stack, example: int) -> Floats:
    """An image from which to make a fill. One NaN in it would spread to the erased pixels."""
    image = images[example].astype(float)
    if not np.isfinite(image).all():
        raise ValueError(
            f"image {example} has NaN or infinite pixels, so no fill can be made from it. Replace "
            "them, or give a number or an image as the baseline"
        )
    return image


def _mean(images: Stack) -> Operator:
    @lru_cache(maxsize=1)
    def colour(example: int) -> NDArray[Any]:
        return images.cast(_finite(images, example).mean(axis=(1, 2), keepdims=True))

    return Operator("replace with each image's mean colour", lambda i, _: colour(i), "mean")


def _blur(images: Stack, sigma: float | None) -> Operator:
    from scipy.ndimage import gaussian_filter  # Slow to import, and only this operator needs it.

    side = max(images.size)
    width = max(1, _BLUR * side) if sigma is None else real_number("sigma", sigma, 0.5, side)

    @lru_cache(maxsize=1)  # An image's masks arrive together.
    def blurred(example: int) -> NDArray[Any]:
        return images.cast(gaussian_filter(_finite(images, example), (0, width, width)))

    words = f"replace with a Gaussian blur of the image (sigma {width:.3g})"
    return Operator(words, lambda i, _: blurred(i), "blur", is_fixed=False)


def _road(images: Stack, noise: float | None, seed: int) -> Operator:
    deviation = None if noise is None else real_number("noise", noise, 0, np.finfo(float).max)

    @lru_cache(maxsize=1)
    def grain(example: int) -> Floats:
        """One draw for all of an image's masks, wherever that image stands among the others."""
        image = _finite(images, example)
        rng = np.random.default_rng([seed, zlib.crc32(image.tobytes())])
        return rng.normal(
            0, _NOISE * np.ptp(image) if deviation is None else deviation, image.shape
        )

    def fill(example: int, erased: Bools) -> NDArray[Any]:
        return images.cast(interpolate(images[example], erased) + grain(example))

    amount = f"{_NOISE:.0%} of each image's range" if deviation is None else f"{deviation:g}"
    return Operator(f"ROAD's noisy linear imputation (noise {amount})", fill, "road", False)


def _given(images: Stack, baseline: Any) -> Operator:
    if has_rows(baseline) and len(baseline) == len(images) > 1:
        first = as_pixels(baseline[0], "baseline")
        if first.ndim == len(images.shape):

            @lru_cache(maxsize=1)
            def own(example: int) -> NDArray[Any]:
                return _checked(images, baseline[example], f"baseline {example}")

            words = "replace with each image's own baseline"
            return Operator(words, lambda i, _: own(i), None)
    values = as_pixels(baseline, "baseline")
    fill = _checked(images, values, "baseline")
    if values.ndim <= len(images.shape):
        _check_scale(images, values)
    if fill.shape[1:] != (1, 1):
        return Operator("replace with a baseline image", lambda *_: fill, None)
    colour = fill.ravel().tolist()
    shown = ", ".join(f"{value:.4g}" for value in colour)
    if len(colour) == 1:
        return Operator(f"replace with {shown}", lambda *_: fill, colour[0])
    return Operator(f"replace with the colour ({shown})", lambda *_: fill, colour)


def _checked(images: Stack, given: Any, what: str) -> NDArray[Any]:
    """A number, a colour or an image, in the images' type and as (channel, row, column)."""
    values = as_pixels(given, what)
    if values.ndim == len(images.shape) + 1 and len(values) == 1:
        values = values[0]
    if values.shape in ((), (images.depth,)):
        values = values.reshape(-1, 1, 1)
    elif values.ndim == len(images.shape) and all(
        n in (1, full) for n, full in zip(values.shape, images.shape, strict=True)
    ):
        values = images.planes(values)
    else:
        raise ValueError(
            f"{what} has shape {values.shape}; expected a number, a colour ({images.depth},), an "
            f"image {images.shape}, or one for each, {(len(images), *images.shape)}"
        )
    limits: Any = np.finfo(images.dtype) if images.dtype.kind == "f" else np.iinfo(images.dtype)
    low, high = float(values.min()), float(values.max())
    if not float(limits.min) <= low <= high <= float(limits.max):
        raise ValueError(
            f"{what} runs from {low:g} to {high:g}; {images.dtype} images hold finite values from "
            f"{limits.min:g} to {limits.max:g}"
        )
    return images.cast(values)


def _check_scale(images: Stack, values: NDArray[Any]) -> None:
    top = float(values.max())
    if images.dtype.kind != "f":
        if top <= 1 and (values != np.rint(values)).any():
            raise ValueError(
                f"the baseline lies between 0 and 1, and the images are {images.dtype}. If they "
                "run to 255, multiply it by 255; otherwise round it"
            )
    elif top > _BYTE_SCALE and not any(
        np.abs(images[i]).max() > top / _BYTE_SCALE for i in range(len(images))
    ):
        raise ValueError(
            f"the baseline reaches {top:g}, over {_BYTE_SCALE} times any pixel. If the images were "
            "scaled or normalised, do the same to it. If it is meant, give each image its own, as "
            "in baseline=np.full(np.shape(images), value)"
        )
