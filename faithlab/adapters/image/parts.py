"""Cut images into parts: square patches, or the segments of a label map."""

from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.image.stack import Stack, as_pixels, has_rows
from faithlab.core.checks import whole_number
from faithlab.core.scores import without_graph
from faithlab.core.types import Floats, Ints

# By default, patches match the 7 × 7 cells of a ResNet's last layer.
_PATCHES_A_SIDE = 7


class Parts:
    """The part that each pixel belongs to. Patches count along rows, and segments by label.

    Attributes:
        of_pixel: For each image, the parts' numbers by (row, column).
        names: For each image, the parts' names.
        patch: The side of a patch, or None for segments.
        grid: The numbers of rows and columns of patches, or None.
    """

    def __init__(self, images: Stack, patch: int | None, segments: Any) -> None:
        self.patch: int | None = None
        self.grid: tuple[int, int] | None = None
        if segments is None:
            default = ceil(max(images.size) / _PATCHES_A_SIDE)
            self.patch = whole_number("patch", default if patch is None else patch, 1)
            self.grid = ceil(images.size[0] / self.patch), ceil(images.size[1] / self.patch)
            each = [_patches(images.size, self.patch)] * len(images)
        elif patch is None:
            each = _segments(segments, images)
        else:
            raise ValueError("pass patch or segments, not both")
        self.of_pixel: list[Ints] = [numbers for numbers, _ in each]
        self.names: list[tuple[str, ...]] = [names for _, names in each]

    @cached_property
    def are_equal(self) -> bool:
        """Whether, in every image, all parts have one area."""
        examples = range(1 if self.patch else len(self.names))
        return not any(np.ptp(self.totals(example)) for example in examples)

    def totals(self, example: int, values: NDArray[Any] | None = None) -> Floats:
        """Values by (row, column), summed within each part. Without values, each part's area."""
        weights = None if values is None else values.ravel()
        return np.bincount(self.of_pixel[example].ravel(), weights).astype(float)


def _patches(size: tuple[int, int], side: int) -> tuple[Ints, tuple[str, ...]]:
    """A patch is named by its slices. Those on the bottom and right edges may be smaller."""
    down, across = ([f"{i}:{min(i + side, n)}" for i in range(0, n, side)] for n in size)
    rows, columns = np.indices(size) // side
    return rows * len(across) + columns, tuple(f"[{r}, {c}]" for r in down for c in across)


def _segments(given: Any, images: Stack) -> list[tuple[Ints, tuple[str, ...]]]:
    if not has_rows(given) or not len(given):
        raise TypeError(f"segments must hold one label map for each image; got {given!r:.60}")
    if np.ndim(without_graph(given[0])) == 1:
        return [_numbered(given, "segments", images.size)] * len(images)
    if len(given) != len(images):
        raise ValueError(f"segments has {len(given)} label maps for {len(images)} images")
    return [_numbered(given[i], f"label map {i}", images.size) for i in range(len(given))]


def _numbered(given: Any, what: str, size: tuple[int, int]) -> tuple[Ints, tuple[str, ...]]:
    """Labels may have gaps. Their numbers do not, and take the narrowest type."""
    labels = np.asarray(without_graph(given))
    labels = as_pixels(labels.astype(np.uint8) if labels.dtype == bool else labels, what)
    if labels.shape not in (size, (1, *size), (*size, 1)):
        raise ValueError(f"{what} has shape {labels.shape}; expected one label a pixel, {size}")
    distinct, numbers = np.unique(labels, return_inverse=True)
    if not (np.isfinite(distinct) & (distinct == np.floor(distinct))).all():
        raise ValueError(f"{what} must hold whole numbers, one for each segment")
    names = tuple(f"segment {int(label)}" for label in distinct)
    return numbers.reshape(size).astype(np.min_scalar_type(len(distinct))), names
