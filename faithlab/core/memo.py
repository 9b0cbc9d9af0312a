"""Remember the model's answer for each (example, mask), without a Python loop over rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.core.types import Bools, Floats, Ints


class Memo:
    """Answers in an array sorted by an exact key: the example's index, then the mask's bits."""

    def __init__(self, full_masks: Bools, answers: Floats) -> None:
        count, width = full_masks.shape
        self._index_bytes = (count.bit_length() + 7) // 8
        self._key_bytes = max(8, self._index_bytes + (width + 7) // 8)
        self._keys = self._encode(np.arange(count), full_masks)
        self._answers = answers

    def _encode(self, examples: Ints, keep: Bools) -> NDArray[Any]:
        start = 8 * self._index_bytes
        bits = np.zeros((len(keep), 8 * self._key_bytes), dtype=bool)
        bits[:, start : start + keep.shape[1]] = keep
        packed = np.packbits(bits.ravel())
        if self._key_bytes == 8:  # Integers sort several times faster than byte strings.
            return packed.view(">u8") | (examples.astype(np.uint64) << np.uint64(64 - start))
        index = examples.astype(">u8").view(np.uint8).reshape(-1, 8)
        packed.reshape(-1, self._key_bytes)[:, : self._index_bytes] = index[:, -self._index_bytes :]
        return packed.view(f"S{self._key_bytes}")

    def get(self, examples: Ints, keep: Bools, compute: Callable[[Ints], Floats]) -> Floats:
        """Answer every row. `compute` gets the positions of the distinct rows not seen before."""
        keys, inverse = np.unique(self._encode(examples, keep), return_inverse=True)
        position = np.empty(len(keys), dtype=np.intp)
        position[inverse] = np.arange(len(inverse))
        slot = np.searchsorted(self._keys, keys)
        new = slot == len(self._keys)
        new[~new] = self._keys[slot[~new]] != keys[~new]
        if new.any():
            answers = np.concatenate([self._answers, compute(position[new])])
            added = np.arange(len(self._keys), len(answers))
            order = np.insert(np.arange(len(self._keys)), slot[new], added)
            self._keys = np.concatenate([self._keys, keys[new]]).take(order)
            self._answers = answers.take(order, axis=0)
            slot += np.cumsum(new) - new
        return self._answers.take(slot[inverse], axis=0)

    def forget(self, before: int) -> None:
        """Drop the answers for examples below `before`."""
        smallest = self._encode(np.array([before]), np.zeros((1, 0), dtype=bool))
        start = int(np.searchsorted(self._keys, smallest)[0])
        self._keys, self._answers = self._keys[start:].copy(), self._answers[start:].copy()
