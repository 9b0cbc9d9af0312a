"""The map of where the chapter's four margins hold."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np

from faithlab.core.types import Bools, Floats
from faithlab.lessons import laboratory as lab
from faithlab.lessons.explorer.spec import DEFAULTS, SEED
from faithlab.measure.metrics import comprehensiveness, sufficiency
from faithlab.measure.occlusion import occlusion
from faithlab.measure.rationales import top_k
from faithlab.plots.legend import legend
from faithlab.plots.style import INK, panels

# Lightness alone tells these apart, and none is a method's colour.
_SHADES = {"fails": "#F0F0F0", "holds": "#B5DED7", "all four hold": "#44AA99"}


def gaps(salience: float, mu: float) -> list[float]:
    """The four gaps of `laboratory.margins`, without the cost of a full audit."""
    train, probe = lab.generate(salience=salience, mu=mu)
    # Storing the matrix by columns makes training faster.
    w, b = lab.fit(np.asfortranarray(train.alpha * train.x), train.y)
    model = lab.attended_model(w, b, probe.alpha * probe.x)
    scores = occlusion(model), probe.alpha, lab.random_scores(SEED)
    rationales = [top_k(each, DEFAULTS["k"]) for each in scores]
    comp = [comprehensiveness(model, r).mean() for r in rationales]
    suff = [sufficiency(model, r).mean() for r in rationales]
    return [comp[0] - comp[1], comp[1] - comp[2], suff[1] - suff[0], suff[2] - suff[1]]


def margin_map(
    saliences: Floats,
    mus: Floats,
    holds: Bools,
    claims: Sequence[str],
    *,
    mark: tuple[float, float],
) -> Any:
    """One panel for each margin, with a tile for each setting.

    Args:
        saliences: The values along the horizontal axis.
        mus: The values along the vertical axis.
        holds: Whether each margin holds, with shape (mus, saliences, 4).
        claims: The wording of the four margins.
        mark: The default salience and μ, which get a star.

    Returns:
        The 2 × 2 axes.
    """
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    holds = np.asarray(holds, dtype=bool)
    if holds.shape != (len(mus), len(saliences), 4):
        raise ValueError(
            f"holds must have shape (mus, saliences, 4) = {(len(mus), len(saliences), 4)}; "
            f"got {holds.shape}"
        )
    levels = holds.astype(int) + holds.all(axis=2, keepdims=True)
    axes = panels(2, 2, height=5.6, sharex=True, sharey=True)
    axes[0, 0].figure.set_figwidth(4.4)  # So narrow that a phone keeps its labels above 11 px.
    shades = ListedColormap(list(_SHADES.values()))
    for ax, claim, level in zip(axes.flat, claims, np.moveaxis(levels, 2, 0), strict=True):
        ax.pcolormesh(saliences, mus, level, cmap=shades, vmin=0, vmax=2, ec="white", lw=0.3)
        (star,) = ax.plot(*mark, "*", color=INK, ms=11)
        ax.set_title("\n".join(fill(part, 18) for part in claim.split(": ")), fontsize=11)
        ax.set(xlabel="salience", ylabel="signal μ")
        ax.label_outer()
    tiles = {name: Patch(fc=shade, ec=INK, lw=0.3) for name, shade in _SHADES.items()}
    legend(axes[0, 0], {**tiles, "defaults": star}, columns=2)
    return axes
