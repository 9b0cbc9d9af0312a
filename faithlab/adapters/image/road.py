"""The linear imputation of ROAD (Rong et al., ICML 2022)."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.core.types import Bools, Floats

_DIRECT, _DIAGONAL = 1 / 6, 1 / 12


def interpolate(image: NDArray[Any], erased: Bools) -> Floats:
    """Make every erased pixel the weighted mean of its neighbours, erased or not.

    At the border the mean is over the neighbours that exist. With no pixel kept, any flat image
    meets that condition, and the result is the image's mean colour.

    Args:
        image: By (channel, row, column).
        erased: By (row, column).

    >>> interpolate(np.array([[[0, 9, 9, 3]]]), np.array([[False, True, True, False]]))
    array([[[0., 1., 2., 3.]]])
    """
    from scipy.sparse.linalg import splu  # Slow to import, and only this operator needs it.

    pixels = image.reshape(len(image), -1).T.astype(float)
    unknown = np.flatnonzero(erased)
    if erased.all():
        pixels[:] = pixels.mean(axis=0)
    elif len(unknown):
        equations = _equations(*erased.shape)[unknown]
        pixels[unknown] = 0
        # The system is symmetric and positive definite, so it needs no pivoting.
        factors = splu(
            equations[:, unknown].tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )
        pixels[unknown] = factors.solve(-(equations @ pixels))
    return pixels.T.reshape(image.shape)


@lru_cache(maxsize=1)
def _equations(rows: int, columns: int) -> Any:
    """Row p is zero on an image in which pixel p is the weighted mean of its neighbours."""
    from scipy import sparse

    down, across = (sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1) for n in (rows, columns))
    weights = _DIRECT * sparse.kronsum(across, down) + _DIAGONAL * sparse.kron(down, across, "csr")
    return (sparse.diags_array(weights @ np.ones(rows * columns)) - weights).tocsr()
