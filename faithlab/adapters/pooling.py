"""Notice a score that was copied to every cell of its part, and so must not be summed."""

from typing import Any

import numpy as np

from faithlab.core.types import Ints


def is_repeated(cells: Any, part_of: Ints) -> bool:
    """Whether each part's cells are equal. Cells run down axis 0."""
    return bool((_last(cells, part_of)[part_of] == cells).all())


def size_decides(cells: Any, part_of: Ints, totals: Any) -> bool:
    """Whether a score is repeated over each part, and summing it reorders the parts."""
    if not is_repeated(cells, part_of):
        return False
    each = _last(cells, part_of)
    ranked = np.take_along_axis(each, np.lexsort((each, totals), axis=0), axis=0)
    return bool((np.diff(ranked, axis=0) < 0).any())


def _last(cells: Any, part_of: Ints) -> Any:
    each = np.empty((int(part_of.max()) + 1, *cells.shape[1:]), cells.dtype)
    each[part_of] = cells
    return each
