"""Count what really enters a model, independently of the library's own bookkeeping."""

from __future__ import annotations

import hashlib
from typing import Any


class RowCounter:
    """Fingerprints every row at the exit of a BERT-like model's embedding block.

    Counting there includes the interpolated rows of integrated gradients, which have no tokens.
    """

    def __init__(self, model: Any) -> None:
        self._rows: list[str] = []
        self._lengths: list[int] = []
        model.register_forward_pre_hook(self._note_lengths, with_kwargs=True)
        model.base_model.embeddings.register_forward_hook(self._note_rows)

    def _note_lengths(self, _module: Any, _args: Any, inputs: dict[str, Any]) -> None:
        self._lengths = inputs["attention_mask"].sum(dim=1).tolist()

    def _note_rows(self, _module: Any, _args: Any, output: Any) -> None:
        for row, length in zip(output.detach().cpu().numpy(), self._lengths, strict=True):
            self._rows.append(hashlib.sha256(row[:length].tobytes()).hexdigest()[:16])

    def take(self) -> list[str]:
        """The fingerprints of the rows evaluated since the last call."""
        rows, self._rows = self._rows, []
        return rows
