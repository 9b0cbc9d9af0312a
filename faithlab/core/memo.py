"""Remember the model's answer for each (example, mask)."""

from hashlib import blake2b
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from faithlab.core.types import Bools, Floats, Ints

# A longer mask is remembered by its digest, so that an answer's cost does not grow with its mask.
_LONGEST_KEY = 1024


class Lookup(NamedTuple):
    """What a memo knows of some rows.

    Attributes:
        places: Where each row's answer is, once `learn` has been given the new ones.
        new: One row for each mask that has no answer yet; `keys` are theirs.
        reused: One row for each mask whose answer an earlier audit paid for.
    """

    places: Ints
    new: Ints
    keys: NDArray[Any]
    reused: Ints


class Memo:
    """Answers for masks of one width, under keys that are sorted by example and then by mask."""

    def __init__(self, count: int, width: int) -> None:
        """An empty memory for example indices below `count`."""
        self.width = width
        self._index_bytes = np.min_scalar_type(count).itemsize
        self._keys = self._encode(np.zeros(0, dtype=np.intp), np.zeros((0, width), dtype=bool))
        # Where each key's answer is. Answers stay in the order in which they came.
        self._places: Ints = np.zeros(0, dtype=np.intp)
        self.answers: Floats = np.zeros((0, 0))
        self._aged: Bools = np.zeros(0, dtype=bool)

    def look_up(self, examples: Ints, keep: Bools) -> Lookup:
        keys, inverse = np.unique(self._encode(examples, keep), return_inverse=True)
        row = np.empty(len(keys), dtype=np.intp)
        row[inverse] = np.arange(len(inverse))
        places = np.full(len(keys), -1)
        # Looking up the shorter list in the longer is the faster way to find what they share.
        if len(keys) < len(self._keys):
            asked, known = _shared(keys, self._keys)
        else:
            known, asked = _shared(self._keys, keys)
        places[asked] = self._places[known]
        reused = asked[self._aged[places[asked]]]
        self._aged[places[reused]] = False
        new = np.flatnonzero(places < 0)
        places[new] = len(self.answers) + np.arange(len(new))
        return Lookup(places[inverse], row[new], keys[new], row[reused])

    def age(self) -> None:
        """Begin another audit: each answer so far counts as reused when it is next looked up."""
        self._aged[:] = True

    def learn(self, keys: NDArray[Any], batches: list[Floats]) -> None:
        """Remember the answers for as many of `keys` as the batches reach."""
        if not batches:
            return
        before = len(self.answers)
        self.answers = np.concatenate([self.answers, *batches] if before else batches)
        self._aged = np.pad(self._aged, (0, len(self.answers) - before))
        merged = np.concatenate([self._keys, keys[: len(self.answers) - before]])
        order = np.argsort(merged, kind="stable")  # Two sorted runs take one pass.
        places = np.concatenate([self._places, np.arange(before, len(self.answers))])
        self._keys, self._places = merged[order], places[order]

    def forget(self, before: int) -> None:
        """Drop the answers for examples below `before`."""
        first = self._join(np.array([before]), np.zeros((1, 0), dtype=bool), self._keys.itemsize)
        start = np.searchsorted(self._keys, first[0])
        self._keys, self.answers = self._keys[start:].copy(), self.answers[self._places[start:]]
        self._aged, self._places = self._aged[self._places[start:]], np.arange(len(self._keys))

    def _encode(self, examples: Ints, keep: Bools) -> NDArray[Any]:
        if self.width > _LONGEST_KEY:
            masks = (mask.tobytes() for mask in np.packbits(keep, axis=1))
            digests = b"".join(blake2b(mask, digest_size=16).digest() for mask in masks)
            keep = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, 128).view(bool)
        return self._join(examples, keep, max(8, self._index_bytes + ceil(keep.shape[1] / 8)))

    def _join(self, examples: Ints, mask: Bools, length: int) -> NDArray[Any]:
        """One sortable key a row: the bytes of the example's index, then those of the mask."""
        start = self._index_bytes
        # Packing whole rows of bytes at once is faster than packing along an axis.
        width = ceil(mask.shape[1] / 8)
        bits = np.zeros((len(mask), 8 * width), dtype=bool)
        bits[:, : mask.shape[1]] = mask
        keys = np.zeros((len(mask), length), dtype=np.uint8)
        keys[:, :start].view(f">u{start}")[:, 0] = examples
        if width:
            keys[:, start : start + width].view(f"V{width}")[:, 0] = np.packbits(bits).view(
                f"V{width}"
            )
        if length == 8:  # Integers sort several times faster than byte strings.
            return keys.view(">u8").ravel().astype(np.uint64)
        return keys.view(f"S{length}").ravel()


def _shared(few: NDArray[Any], many: NDArray[Any]) -> tuple[Ints, Ints]:
    """The positions, in each of two sorted arrays, of the values that both hold."""
    slots = np.searchsorted(many, few).clip(max=len(many) - 1)
    (found,) = np.nonzero(many[slots] == few)
    return found, slots[found]
