"""Images as erasable models: a part is a patch or a segment, erased in every channel."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.image.maps import MapReader
from faithlab.adapters.image.operators import read_operator
from faithlab.adapters.image.parts import Parts
from faithlab.adapters.image.stack import Stack
from faithlab.adapters.outputs import output_classes
from faithlab.core.adapter import Adapter
from faithlab.core.scores import Reading
from faithlab.core.types import Bools, Floats, Ints

# A network's activations take a hundred times the room of its input, so batches are small.
_BATCH_BYTES, _MOST_BATCH_ROWS = 2**23, 4096


class ImageEraser:
    """Builds erased images, with no model. `faithlab.audit_images` describes the arguments.

    Attributes:
        settings: The arguments that build it again, beside the seed and any arrays.

    >>> eraser = ImageEraser(np.ones((1, 2, 4)), patch=2, baseline=0)
    >>> eraser([0], [[True, False]])
    array([[[1., 1., 0., 0.],
            [1., 1., 0., 0.]]])
    """

    def __init__(
        self,
        images: Any,
        *,
        patch: int | None = None,
        segments: Any = None,
        baseline: Any = "mean",
        channels: str | None = None,
        sigma: float | None = None,
        noise: float | None = None,
        seed: int = 0,
    ) -> None:
        self.images = Stack(images, channels)
        self.parts = Parts(self.images, patch, segments)
        self.operator = read_operator(self.images, baseline, sigma, noise, seed)
        settings = {
            "channels": self.images.channels,
            "patch": self.parts.patch,
            "baseline": self.operator.setting,
            "sigma": sigma,
            "noise": noise,
        }
        self.settings = {name: value for name, value in settings.items() if value is not None}

    def __call__(self, examples: Any, keep: Any) -> NDArray[Any]:
        """One image for each keep-mask, in the user's layout and type."""
        images, rows = self.images, np.asarray(examples).tolist()
        batch = np.empty((len(rows), *images.shape), images.dtype)
        read = {example: images[example] for example in set(rows)}
        for row, example, gone in zip(batch, rows, ~np.asarray(keep), strict=True):
            planes = images.planes(row)
            planes[...] = read[example]
            if gone[: len(self.parts.names[example])].any():
                erased = gone.take(self.parts.of_pixel[example])
                np.copyto(planes, self.operator.fill(example, erased), where=erased)
        return batch

    @property
    def words(self) -> str:
        side = self.parts.patch
        parts = "segments" if side is None else f"{side} × {side} patches"
        return f"{'pixels' if side == 1 else parts}, {self.operator.words}"

    def unchanged(self, example: int) -> Bools:
        """The parts that a fixed fill leaves as they are."""
        fill = self.operator.fill(example, np.ones(self.images.size, dtype=bool))
        return self.parts.totals(example, (self.images[example] != fill).any(axis=0)) == 0


class ImageModel(Adapter):
    """Images and their model. `faithlab.audit_images` describes the arguments."""

    usual_k = 0.1

    def __init__(
        self,
        predict: Callable[[Any], Any],
        eraser: ImageEraser,
        *,
        pool: str | None = None,
        batch_size: int | None = None,
        **options: Any,
    ) -> None:
        if pool not in (None, "sum", "mean"):
            raise ValueError(f'pool must be "sum" or "mean"; got {pool!r}')
        self.eraser, self._pool = eraser, pool
        images, names = eraser.images, eraser.parts.names
        sizes = [len(each) for each in names]
        self.fixed_parts = eraser.parts.patch is not None
        if batch_size is None:  # Narrower values become float32 inside most models.
            each = prod(images.shape) * max(4, images.dtype.itemsize)
            batch_size = min(max(_BATCH_BYTES // each, 1), _MOST_BATCH_ROWS)
        self.conversions = images.feeding(predict)
        super().__init__(
            predict,
            sizes,
            operator=eraser.words,
            parts=names,
            batch_size=batch_size,
            **options,
        )
        if eraser.operator.is_fixed:
            self._find_idle_parts()

    def fingerprint(self) -> str:
        return self.eraser.images.fingerprint()

    def digest(self) -> str:
        return self.eraser.images.fingerprint(step=1)

    def read_explanation(self, given: Any, what: str, *, is_mask: bool = False) -> Reading:
        slots = output_classes(given, what, self)
        classes = self.output_columns if slots is None else slots.shape[1]
        reader = MapReader(self.eraser.images, self.eraser.parts, self._pool, classes, is_mask)
        reading = reader(given, what)
        return reading if slots is None else reading._replace(classes=slots)

    def evaluate(self, examples: Ints, keep: Bools) -> Floats:
        return self.ask(self.eraser(examples, keep))

    def _find_idle_parts(self) -> None:
        idle = np.zeros_like(self.present)
        for example, size in enumerate(self.sizes):
            idle[example, :size] = self.eraser.unchanged(example)
        self.idle = idle if idle.any() else None
