"""One image of an audit: its map, and the two erased versions that the model was shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.image import ImageEraser
from faithlab.core.checks import whole_number
from faithlab.core.targets import Target
from faithlab.core.types import Bools, Floats
from faithlab.plots.style import INK, MUTED, SMALLEST_TEXT, colours, panels, wrapped
from faithlab.results.measured import Measured

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SETTINGS = ("channels", "patch", "baseline", "sigma", "noise")


def erasures(
    report: Measured,
    images: Any,
    name: str,
    example: int = 0,
    *,
    segments: Any = None,
    baseline: Any = None,
    ax: Sequence[Axes] | None = None,
) -> Any:
    """An image, its map with the cited parts outlined, and both erased versions.

    Under each image is the model's confidence. The map is shown as it was ranked, one score a
    part: in the method's colour where that is positive, and grey where it is negative.

    Args:
        report: The result of `faithlab.audit_images`, which holds no pixels.
        images: The images that were audited.
        name: The explanation.
        example: Which image to show.
        segments: The audit's label maps, if it had any.
        baseline: The audit's baseline images, if it had any.
        ax: Four axes.

    Returns:
        The four axes.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.colors import LinearSegmentedColormap

    result, eraser = report[name], _eraser(report, images, segments, baseline)
    assert result.rationale is not None and result._probabilities is not None
    if whole_number("example", example, 0, len(eraser.images) - 1) not in report.examples:
        raise ValueError(
            f"the audit stopped before image {example}; report.examples lists the rest"
        )
    i = int(np.argmax(report.examples == example))
    cited, part_of = result.rationale[i], eraser.parts.of_pixel[example]
    versions = eraser([example] * 3, [np.ones_like(cited), ~cited, cited])
    pictures = _for_display(np.array([eraser.images.planes(each) for each in versions]))
    column = report.predicted[i]
    outputs = [report._full[i, column], *result._probabilities[:, 0, i, column]]

    title = wrapped(name, 14)
    if ax is None:
        rows, columns = eraser.images.size
        height = 1.35 * min(rows / columns, 2) + 0.95 + 0.18 * max(0, title.count("\n") - 1)
        axes = panels(4, height=height)
    elif np.size(axes := np.asarray(ax, dtype=object).ravel()) != 4:
        raise ValueError("ax must be four axes: the image, the map and two erased versions")
    titles = (f"image {example}", "cited parts\nerased", "only cited\nparts kept")
    label = Target(report.target).wording.column
    for axis, picture, heading, output in zip(
        axes[[0, 2, 3]], pictures, titles, outputs, strict=True
    ):
        axis.imshow(picture)
        axis.set_title(heading, fontsize=SMALLEST_TEXT)
        axis.set_xlabel(f"{label}\n{output:#.3g}")
    scores = cited if result.scores is None else result.scores[i]
    shades = LinearSegmentedColormap.from_list(name, [MUTED, "white", colours(report)[name]])
    axes[1].imshow(_strength(scores[part_of]), cmap=shades, vmin=-1, vmax=1, interpolation="none")
    outline = LineCollection(_outline(cited[part_of]), colors=INK, clip_on=False, zorder=3)
    axes[1].add_collection(outline, autolim=False)
    axes[1].set_title(title, fontsize=SMALLEST_TEXT)
    axes[1].set_xlabel(f"{result.size[i]:,} of {report._sizes[i]:,}\nparts cited")
    for axis in axes:
        axis.set(xticks=[], yticks=[])
        axis.spines[:].set(visible=True, color="#cccccc")
    return axes


def _eraser(report: Measured, images: Any, segments: Any, baseline: Any) -> ImageEraser:
    """The audit's own eraser, built again from the report's settings."""
    settings = {name: value for name, value in (report.settings or {}).items() if name in _SETTINGS}
    if "channels" not in settings:
        raise ValueError("this report does not come from faithlab.audit_images")
    if "patch" not in settings and segments is None:
        raise ValueError("a report holds no label maps; pass the audit's segments= again")
    if settings.setdefault("baseline", baseline) is None:
        raise ValueError("a report holds no baseline images; pass the audit's baseline= again")
    if baseline is not None:
        settings["baseline"] = baseline
    eraser = ImageEraser(images, segments=segments, seed=report.seed, **settings)
    if eraser.images.fingerprint() != report._examples:
        raise ValueError("these are not the images that were audited; pass all of them, unchanged")
    if (
        eraser.words != report.operator
        or [eraser.parts.names[i] for i in report.examples] != report._parts
    ):
        raise ValueError(f"segments or baseline differs from the audit's: {report.operator}")
    return eraser


def _for_display(versions: NDArray[Any]) -> Floats:
    """From (version, channel, row, column) to RGB, with one scale for all the versions."""
    values = versions.astype(float)
    values = values[:, :3] if values.shape[1] in (3, 4) else values.mean(axis=1, keepdims=True)
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 0 and (high <= 1 or versions.dtype == np.uint8):
        low, high = 0, 1 if high <= 1 else 255
    scaled = np.moveaxis((values - low) / (high - low or 1), 1, -1)
    return np.broadcast_to(scaled, (*scaled.shape[:3], 3))


def _strength(scores: NDArray[Any]) -> Floats:
    values = scores.astype(float)
    return values / (np.abs(values).max() or 1)


def _outline(inside: Bools) -> list[Floats]:
    """The pixel edges that have the mask on just one side."""
    padded = np.pad(inside, 1)
    upright = np.argwhere(np.diff(padded[1:-1], axis=1))[:, ::-1] - 0.5
    level = np.argwhere(np.diff(padded[:, 1:-1], axis=0))[:, ::-1] - 0.5
    starts = np.vstack([upright, level])
    ends = np.vstack([np.add(upright, (0, 1)), np.add(level, (1, 0))])
    return list(np.stack([starts, ends], axis=1))
