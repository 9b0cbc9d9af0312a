"""LIME and sampled Shapley values: Captum chooses the masks, an Erasable answers them."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import Lime, ShapleyValueSampling

from faithlab.core.erasable import Erasable


def _attribute(family: str, forward: Callable[..., Any], size: int, samples: int, seed: int) -> Any:
    if family == "LIME":
        # Captum's default, the lasso, sets most scores to exactly 0 and so leaves them unranked.
        explainer = Lime(forward, interpretable_model=SkLearnRidge(alpha=1.0))
    else:
        explainer = ShapleyValueSampling(forward)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        everything = torch.ones(1, size, dtype=torch.float64)
        return explainer.attribute(everything, baselines=0, n_samples=samples)[0].numpy()


def sampled_scores(model: Erasable, family: str, samples: int, seed: int) -> list[np.ndarray]:
    """Scores for every example, from `samples` masks (LIME) or orderings (Shapley)."""
    assert model.parts is not None
    # An example's draws depend on its words, not its position, and a translation gets others.
    seeds = [zlib.crc32(repr((seed, list(words))).encode()) for words in model.parts]
    asked: list[tuple[int, np.ndarray]] = []

    def explain(i: int, rehearsal: bool) -> np.ndarray:
        def forward(masks: Any) -> Any:
            keep = np.pad(masks.numpy() > 0.5, ((0, 0), (0, model.width - masks.shape[1])))
            if rehearsal:
                asked.extend((i, row) for row in keep)
                return torch.zeros(len(keep))
            return torch.from_numpy(model([i] * len(keep), keep))

        return _attribute(family, forward, int(model.sizes[i]), samples, seeds[i]).astype(float)

    # Captum asks a few masks at a time. A rehearsal with the same seeds learns all of them,
    # so that the model can answer in full batches and then from memory.
    for i in range(len(model)):
        explain(i, rehearsal=True)
    model([i for i, _ in asked], [keep for _, keep in asked])
    return [explain(i, rehearsal=False) for i in range(len(model))]
