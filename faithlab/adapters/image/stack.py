"""The user's images, read one at a time as (channel, row, column), and never copied whole."""

import sys
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.libraries import is_module, is_pillow
from faithlab.adapters.predictors import for_torch
from faithlab.core.caller import Conversions
from faithlab.core.scores import without_graph

_LAYOUTS = {
    "first": "(image, channel, row, column)",
    "last": "(image, row, column, channel)",
    "none": "(image, row, column)",
}
# With three axes, shorter sides than this are not taken for those of a single colour image.
_SMALLEST_SIDE = 16


class Stack:
    """Images of one shape and type.

    Attributes:
        shape: One image's shape, as given.
        channels: Where its channel axis is: "first", "last" or "none".
        depth: The number of channels.
        size: The numbers of rows and of columns.
    """

    def __init__(self, images: Any, channels: str | None = None) -> None:
        if not has_rows(images):
            raise TypeError(
                "images must be an array, a tensor or a list of images; got a "
                f"{type(images).__name__}. Pass [image] for one, or list(images) for several"
            )
        if not len(images):
            raise ValueError("there are no images")
        self._images = images
        first = as_pixels(images[0], "image 0")
        self.shape, self.dtype = first.shape, first.dtype
        self.channels = _layout((len(images), *self.shape), channels)
        self.depth, *size = self.planes(first).shape
        self.size = (size[0], size[1])
        is_array = not isinstance(images, list | tuple)
        guessed_grey = channels is None and self.channels == "none"
        if is_array and guessed_grey and len(images) == 3 and min(size) >= _SMALLEST_SIDE:
            raise ValueError(
                f"images has shape {(3, *self.shape)}, which could be one image with its channels "
                'first. For a single image, pass image[None]; for 3 grey images, channels="none"'
            )

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, example: int) -> NDArray[Any]:
        image = as_pixels(self._images[example], f"image {example}")
        if (image.shape, image.dtype) != (self.shape, self.dtype):
            raise ValueError(
                f"image {example} is {image.dtype} with shape {image.shape}, and image 0 is "
                f"{self.dtype} with shape {self.shape}. Give them all one size and type"
            )
        return self.planes(image)

    def planes(self, image: NDArray[Any]) -> NDArray[Any]:
        """A view, as (channel, row, column), of an image in the user's layout."""
        if self.channels == "last":
            return image.transpose(2, 0, 1)
        return image if self.channels == "first" else image[None]

    def cast(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values in the images' type. Integers are rounded, and held within the type's range."""
        if self.dtype.kind != "f" and values.dtype != self.dtype:
            limits = np.iinfo(self.dtype)
            values = np.rint(values.astype(float)).clip(limits.min, limits.max)
        return values.astype(self.dtype, copy=False)

    def feeding(self, predict: Any) -> Conversions:
        """How `predict` gets, from an array, the kind of thing that the user gave."""
        first = self._images[0]
        listed = isinstance(self._images, list | tuple) and not isinstance(first, list | tuple)
        found = for_torch(predict, first)
        if not listed or is_module(predict):
            return found
        each = sys.modules["PIL.Image"].fromarray if is_pillow(first) else found.feed
        return found._replace(feed=lambda batch: list(map(each, batch) if each else batch))

    def fingerprint(self, step: int | None = None) -> str:
        """A digest of every `step`-th image; by default, of up to a hundred."""
        digest = sha256()
        for example in range(0, len(self), step or 1 + len(self) // 100):
            digest.update(self[example].tobytes())
        return digest.hexdigest()


def has_rows(value: Any) -> bool:
    """Whether `value[i]` is its i-th entry. In pandas it would be the entry labelled i."""
    is_array = getattr(value, "ndim", 0) > 0 and not (
        hasattr(value, "iloc") or hasattr(value, "nnz")
    )
    return is_array or isinstance(value, list | tuple)


def as_pixels(given: Any, what: str) -> NDArray[Any]:
    """An array of real numbers, in the type that it has."""
    if is_pillow(given) and given.mode not in ("L", "RGB", "RGBA"):
        raise ValueError(f'{what} has mode {given.mode!r}; pass image.convert("RGB")')
    try:
        values = np.asarray(without_graph(given))
    except ValueError as error:
        raise ValueError(f"{what} is not an array of numbers: {error}") from error
    if values.dtype.kind not in "fiu":
        raise ValueError(f"{what} must hold floats or integers; it holds {values.dtype} values")
    return values


def _layout(shape: tuple[int, ...], channels: str | None) -> str:
    """The layout that was named, or else the only one that the shape allows."""
    if channels not in (None, *_LAYOUTS):
        raise ValueError(f'channels must be "first", "last" or "none"; got {channels!r}')
    problem, single = f"images has shape {shape}", "For a single image, pass image[None]"
    if len(shape) == 2:
        single += "; for flattened ones, reshape them, and flatten them again inside predict"
    if len(shape) not in (3, 4) or 0 in shape:
        raise ValueError(f"{problem}; expected {' or '.join(_LAYOUTS.values())}. {single}")
    if channels is not None:
        if (channels == "none") != (len(shape) == 3):
            raise ValueError(
                f"{problem}, and channels={channels!r} means {_LAYOUTS[channels]}. {single}"
            )
        return channels
    if len(shape) == 3:
        if shape[2] in (1, 3, 4) and min(shape[:2]) >= _SMALLEST_SIDE:
            raise ValueError(
                f"{problem}, which could be one image with its channels last. {single}; for "
                f'{shape[0]} grey images, pass channels="none"'
            )
        return "none"
    for usual in ((1, 3), (2, 4)):
        first, last = shape[1] in usual, shape[3] in usual
        if first != last:
            return "first" if first else "last"
        if first:
            break
    raise ValueError(
        f'{problem}, so its channels could come first or last. Pass channels="first" for '
        f'{_LAYOUTS["first"]}, or channels="last" for {_LAYOUTS["last"]}'
    )
