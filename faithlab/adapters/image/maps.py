"""Turn saliency maps into one score for each part of an image."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.image.parts import Parts
from faithlab.adapters.image.stack import Stack, has_rows
from faithlab.adapters.libraries import is_lime, is_shap
from faithlab.adapters.outputs import require_rescaling
from faithlab.adapters.pooling import is_repeated, size_decides
from faithlab.core.checks import note
from faithlab.core.pairs import read_pairs
from faithlab.core.scores import Reading, Rivals, as_numbers, read_rows, without_graph

_IN_ORDER = (
    "Pass one score for each part, in the order of their labels; or LIME's explanations "
    "themselves, with segments=[each.segments for each in explanations]"
)


@dataclass(frozen=True)
class MapReader:
    """Reads one map at a time, so that no copy of them all is made."""

    _images: Stack
    _parts: Parts
    _pool: str | None
    _classes: int | None
    _is_mask: bool
    # The shapes of the maps that were pooled.
    _pooled_from: set[tuple[int, ...]] = field(default_factory=set)

    def __call__(self, given: Any, what: str) -> Reading:
        maps, count = given.values if is_shap(given) else given, len(self._images)
        if not has_rows(maps):
            raise TypeError(f"{what} must be an array or a list of maps; got {given!r:.60}")
        if len(maps) != count:
            raise ValueError(
                f"{what} has {len(maps)} maps for {count} images. To use one map for every image, "
                "pass [map] * len(images)"
            )
        sizes = np.array([len(names) for names in self._parts.names])
        if is_lime(maps):
            rows = [each.local_exp for each in maps]
            return read_pairs(rows, what, sizes, lambda i, keys: self._lime(maps[i], i, keys, what))
        if is_shap(given) and np.shape(given.data) == (count, *self._images.shape):
            some = range(min(count, 8))
            theirs = [self._images.planes(as_numbers(given.data[i], what)) for i in some]
            require_rescaling(
                np.array(theirs), np.array([self._images[i] for i in some], float), what
            )

        def pooled(example: int) -> NDArray[Any]:
            slots = [
                self._by_part(each, example, what)
                for each in self._slots(maps[example], example, what)
            ]
            return slots[0] if len(slots) == 1 else np.stack(slots, axis=1)

        def shifted(example: int, slot: int, draws: int, rng: np.random.Generator) -> NDArray[Any]:
            slots = self._slots(maps[example], example, what)
            values, parts = slots[min(slot, len(slots) - 1)], self._parts
            plane = None if values.ndim < 2 else self._plane(values, what)
            if plane is None or plane.shape == parts.grid or self._is_by_part(plane, example):
                return rng.random((draws, len(parts.names[example])))
            shifts = rng.integers(plane.shape, size=(draws, 2))
            return np.array([self._pooled(np.roll(plane, by, (0, 1)), example) for by in shifts])

        reading = read_rows(list(map(pooled, range(count))), what, sizes, self._classes)
        # Pooling favours parts of some sizes, and a large cell ties its parts together.
        coarse = any(prod(shape) < sizes.max() for shape in self._pooled_from)
        if coarse or (self._pooled_from and not self._parts.are_equal):
            return reading._replace(rivals=Rivals("are the same map, shifted at random", shifted))
        return reading

    def _lime(self, explanation: Any, example: int, keys: list[Any], what: str) -> list[list[int]]:
        """LIME counts from 0, and gives weight j to the segment labelled j, if there is one."""
        labels, parts = np.unique(getattr(explanation, "segments", ()), return_inverse=True)
        if not np.array_equal(parts.ravel(), self._parts.of_pixel[example].ravel()):
            raise LookupError(f"explains other parts than the audit's. {_IN_ORDER}")
        if labels[0] < 0 or labels[-1] >= len(labels):
            note(
                f"LIME hides only the segments labelled 0 to n − 1, so some in {what} were never "
                "tested, and score 0. Number them from 0, as in slic(image, start_label=0)."
            )
        return [np.flatnonzero(labels == key).tolist() for key in keys]

    def _slots(self, given: Any, example: int, what: str) -> list[NDArray[Any]]:
        """One image's map, or one for each class."""
        which, size = f"map {example} of {what}", self._images.size
        given, count = without_graph(given), len(self._parts.names[example])
        if isinstance(given, Mapping):
            raise ValueError(f"{which} has type {type(given).__name__}. {_IN_ORDER}")
        values = as_numbers(given, which)
        if self._parts.grid is None and values.shape != size and _is_pairs(values):
            raise ValueError(f"{which} looks like (segment, score) pairs. {_IN_ORDER}")
        if not self._is_mask and _is_picture(given, values):
            raise ValueError(
                f"{which} is a picture in colour. Pass the scores from which it was drawn; or, if "
                "its channels are scores, their sum"
            )
        if values.ndim == 2 and len(values) == count and self._classes in (None, values.shape[1]):
            if not _can_stretch(values.shape, size) and values.shape[1] > 1:
                return list(values.T)
            if values.shape[1] == 1:
                return [values[:, 0]]
            if values.shape != size and self._classes:
                raise ValueError(
                    f"{which}, of shape {values.shape}, could be a coarse grid or by (part, "
                    "class). For a grid, pass maps[:, None]; otherwise the scores of the class "
                    "explained, maps[np.arange(len(maps)), :, predict(images).argmax(axis=1)]"
                )
        if values.shape == (*self._images.shape, 1):  # SHAP's top output alone.
            values = values[..., 0]
        if values.shape[:-1] == self._images.shape and self._classes in (None, values.shape[-1]):
            return list(np.moveaxis(values, -1, 0))
        return [values]

    def _by_part(self, values: NDArray[Any], example: int, what: str) -> NDArray[Any]:
        which, size = f"map {example} of {what}", self._images.size
        count = len(self._parts.names[example])
        if values.ndim == 1 and len(values) in {prod(size), prod(self._images.shape)} - {count}:
            raise ValueError(
                f"{which} is a flat list of {len(values)} pixels' scores, for {count} parts. "
                "Reshape the maps as the images are shaped"
            )
        if values.ndim < 2:
            return values
        if self._is_mask and not np.isin(values, (0, 1)).all():
            raise ValueError(f"{what} must be a mask: True or 1 on the pixels that belong to it")
        plane = self._plane(values == 1 if self._is_mask else values, which)
        if plane.shape == self._parts.grid:
            return plane.ravel()
        enlarge = f"enlarge it to {size} yourself"
        if not _in_proportion(plane.shape, size):
            raise ValueError(
                f"{which} is square, and the image is not. If the model crops its input, crop the "
                f"images before the audit. If it resizes, resize them, or {enlarge}"
            )
        if plane.shape != size and _is_attention(plane, size):
            side = isqrt(len(plane))
            raise ValueError(
                f"{which}, of shape {plane.shape}, looks like attention between tokens. Pass the "
                f"class token's row as a grid, as in attention[0, {len(plane) - side**2}:]"
                f".reshape({side}, {side}). If it is a map, {enlarge}"
            )
        scores = self._pooled(plane, example)
        if plane.dtype == bool:
            if ((scores > 0) & (scores < 1)).any():
                raise ValueError(
                    f"{which} is a mask that cuts through parts. To follow it exactly, pass "
                    "patch=1. Or pass one boolean for each part; or, as an explanation, "
                    "mask.astype(float) and k"
                )
            return scores == 1
        if not self._is_by_part(plane, example):
            self._pooled_from.add(plane.shape)
        elif not self._pool and size_decides(
            plane.ravel(), self._parts.of_pixel[example].ravel(), scores
        ):
            raise ValueError(
                f"{which} repeats one score over each part, and a sum would favour large parts. "
                "If that is the whole part's score, as from Captum's feature_mask, pass "
                'pool="mean"; otherwise pool="sum"'
            )
        return scores

    def _is_by_part(self, plane: NDArray[Any], example: int) -> bool:
        """Whether it has a score for each pixel, and the same throughout each part."""
        part_of = self._parts.of_pixel[example]
        return plane.shape == part_of.shape and is_repeated(plane.ravel(), part_of.ravel())

    def _pooled(self, plane: NDArray[Any], example: int) -> NDArray[Any]:
        """Each part's score, or the share of it that a mask covers."""
        parts, size = self._parts, self._images.size
        if plane.shape != size:  # Each pixel takes the value of the cell that holds its centre.
            down, across = (
                (2 * np.arange(n) + 1) * cells // (2 * n)
                for n, cells in zip(size, plane.shape, strict=True)
            )
            plane = plane[down][:, across]
        totals = parts.totals(example, plane)
        is_mean = self._pool == "mean" or plane.dtype == bool
        return totals / parts.totals(example) if is_mean else totals

    def _plane(self, values: Any, what: str) -> NDArray[Any]:
        """The map by (row, column), at its own resolution."""
        images, shape, size = self._images, values.shape, self._images.size
        if values.ndim == 4 and len(values) == 1:  # It was computed as a batch of one.
            values = values[0]
        # In another layout than the images', an axis as long as the classes may be the classes.
        by_channel = values.shape == images.shape or images.depth != self._classes
        for axis in (-1, 0) if images.channels == "last" else (0, -1):
            if values.ndim == 3:
                planes = np.moveaxis(values, axis, 0)
                if len(planes) == 1:
                    values = planes[0]
                elif by_channel and planes.shape == (images.depth, *size):
                    values = planes.any(0) if planes.dtype == bool else planes.sum(0, dtype=float)
        if values.ndim != 2 or not _can_stretch(values.shape, size):
            raise ValueError(
                f"{what} has shape {shape}, for an image of shape {images.shape}. Expected the "
                f"image's shape, {size}, a coarser grid that is square or has the image's "
                "proportions, or one score for each part. Sum over a layer's channels first, "
                "and from an axis of classes take the class explained"
            )
        return values


def _can_stretch(grid: tuple[int, ...], size: tuple[int, int]) -> bool:
    """Whether a network could have made this grid: by striding, or after resizing to a square."""
    (rows, columns), (height, width) = grid, size
    fits = 0 < rows <= height and 0 < columns <= width
    return fits and (rows == columns or _in_proportion(grid, size))


def _in_proportion(grid: tuple[int, ...], size: tuple[int, int]) -> bool:
    return abs(grid[0] * size[1] - grid[1] * size[0]) < max(size)


def _is_attention(plane: NDArray[Any], size: tuple[int, int]) -> bool:
    """Whether a square has rows that sum to 1, or a row for each of a ViT's tokens."""
    tokens, side = len(plane), isqrt(len(plane))
    of_patches = side >= 7 and tokens - side**2 <= 5 and size[0] % side == 0 < size[0] % tokens
    is_softmax = tokens > 4 and plane.min() > 0 and np.allclose(plane.sum(axis=1), 1, atol=0.01)
    return plane.shape == (tokens, tokens) and bool(of_patches or is_softmax)


def _is_pairs(values: NDArray[Any]) -> bool:
    """Whether there are two columns: distinct labels, and then scores with fractions."""
    if values.shape[1:] != (2,) or values.dtype == bool:
        return False
    is_whole = (values == np.floor(values)).all(axis=0)
    return is_whole.tolist() == [True, False] and len(set(values[:, 0])) == len(values) > 1


def _is_picture(given: Any, values: NDArray[Any]) -> bool:
    """Whether a map has three channels that differ, of bytes or of a colour scale's colours."""
    ends = [end for end in (-1, 0) if values.ndim == 3 and values.shape[end] == 3]
    if not any(np.ptp(values.astype(float), axis=end).any() for end in ends):
        return False
    if np.asarray(given).dtype == np.uint8:
        return True
    if not 0 <= values.min() <= values.max() <= 1 or len(np.unique(values)) > 3 * 256:
        return False
    colours = _colours(np.moveaxis(values, ends[0], -1))
    return not np.isin(values, (0, 1)).all() and any(colours <= each for each in _colour_scales())


def _colours(pixels: NDArray[Any]) -> set[tuple[int, ...]]:
    """As bytes, cut down as matplotlib does, so that a picture divided by 255 has the same."""
    return set(map(tuple, (pixels.reshape(-1, 3) * 255 + 1e-3).astype(int).tolist()))


@cache
def _colour_scales() -> list[set[tuple[int, ...]]]:
    from matplotlib import colormaps  # Slow to import, and few maps get this far.

    return [_colours(each(np.arange(each.N))[:, :3]) for each in colormaps.values()]
