"""Did an image model depend on the pixels that a saliency map marks?"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from faithlab.adapters.image import ImageEraser, ImageModel
from faithlab.auditing.audit import audit_erasable, passes_options
from faithlab.auditing.report import Report


@passes_options
def audit_images(
    predict: Callable[[Any], Any],
    images: Any,
    explanations: Mapping[str, Any] | None = None,
    k: int | float | None = None,
    *,
    patch: int | None = None,
    segments: Any = None,
    baseline: Any = "mean",
    target: Any = "predicted",
    channels: str | None = None,
    pool: str | None = None,
    sigma: float | None = None,
    noise: float | None = None,
    seed: int = 0,
    batch_size: int | None = None,
    check_repeatable: bool = True,
    cache: str | PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Measure how faithful saliency maps are to a model of images.

    Args:
        predict: Maps images like those given to class probabilities, or to what `target` names.
        images: An array, a tensor, or a list of arrays, tensors or Pillow images, all of one
            size. The model gets the same kind, layout and type; integers are rounded.
        explanations: A dict from a name to one map for each image, where higher means more
            support for the target. A map has a score for each pixel, for each channel of each
            pixel, for each cell of a coarser grid, or for each part. A boolean map is the
            rationale itself, whatever `k` is. The default is `faithlab.occlusion`.
        k: The rationale size. An int counts parts; a float is a fraction, rounded up. The default
            is a tenth.
        patch: The side of the square parts, in pixels. Those on the bottom and right edges may
            be smaller. The default is a seventh of the longer side, rounded up.
        segments: Instead of patches, one label map for each image, or one for all. The pixels
            that share a label are a part, and parts are in the order of their labels.
        baseline: What an erased pixel becomes, in the images' own units: a number, a colour, an
            image, or one image for each; or "mean", the mean colour of that image; "blur", a
            Gaussian blur of it; or "road", the noisy linear imputation of Rong et al.
        target: What is measured, as in `audit`.
        channels: Where the channel axis is: "first", "last" or "none". It is needed only where
            the shape leaves a doubt.
        pool: Whether a part's score is the "sum" or the "mean" over its pixels. The default is
            the sum. It must be chosen for a map that repeats one score over unequal parts.
        sigma: The blur's deviation in pixels. The default is a twentieth of the longer side, and
            at least 1.
        noise: The deviation of ROAD's noise. The default is 1% of each image's range of values.
        seed: Seeds the sampled floor and ROAD's noise.
        batch_size: The most images in one call of `predict`. The default is about 8 MB of them.
        check_repeatable: Ask again about three images, and warn if the answers differ.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        **options: Any other setting of `audit_erasable`, such as `stop_early` or `max_rows`.

    >>> import numpy as np
    >>> def predict(images):
    ...     return 0.5 + 0.4 * images[:, :4, :4].mean(axis=(1, 2))
    >>> cam = [[[1, 0], [0, 0]]]
    >>> report = audit_images(predict, np.ones((1, 8, 8)), {"cam": cam}, k=1, patch=4, baseline=0)
    >>> round(report["cam"].comprehensiveness.mean, 4), report["cam"].sufficiency.mean
    (0.4, 0.0)
    """
    eraser = ImageEraser(
        images,
        patch=patch,
        segments=segments,
        baseline=baseline,
        channels=channels,
        sigma=sigma,
        noise=noise,
        seed=seed,
    )
    model = ImageModel(
        predict,
        eraser,
        pool=pool,
        target=target,
        batch_size=batch_size,
        check_repeatable=check_repeatable,
        cache=cache,
    )
    report = audit_erasable(model, explanations, k, seed=seed, **options)
    settings = {**(report.settings or {}), **eraser.settings, "pool": pool or "sum"}
    return replace(report, settings=settings)
