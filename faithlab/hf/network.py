"""Feed a sequence classifier: tokens, batches of equally long rows, and no row twice."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
import torch

from faithlab.hf.batching import batches, stacked
from faithlab.hf.borrowing import evaluating
from faithlab.hf.heads import Head
from faithlab.hf.loading import token_limit
from faithlab.hf.words import Example, words_of, write

Row = dict[str, list[int]]


_NO_EMBEDDINGS = (
    "This model does not embed its tokens in a way that gradient and attention methods can "
    "follow. Use occlusion, LIME or Shapley, which need only its outputs."
)


class Pass(NamedTuple):
    """What a forward pass gives: logits, each layer's attention, and the states under the head."""

    logits: Any
    attention: Any
    states: Any


def _arranged(vectors: Any, ids: Any, seen: Any, own: Any) -> Any:
    """`vectors` laid out as the model laid out `ids`: it may have padded or transposed them."""
    if seen.ndim == 2 and torch.equal(seen[:, : ids.shape[1]], ids):
        return torch.cat([vectors, own[:, ids.shape[1] :]], dim=1)
    if torch.equal(seen, ids.T):
        return vectors.transpose(0, 1)
    raise ValueError(_NO_EMBEDDINGS)


def _key(row: Row) -> bytes:
    return hashlib.sha256(repr(row).encode()).digest()


class Network:
    """A model with its tokenizer, which remembers the logits of every row it has seen."""

    def __init__(self, model: Any, tokenizer: Any, head: Head, batch_size: int) -> None:
        self.model, self.tokenizer, self.head = model, tokenizer, head
        # Without a padding token, a decoder's classifier refuses a batch, padded or not.
        pads = getattr(model.config.get_text_config(), "pad_token_id", None) is not None
        self.batch_size = batch_size if pads else 1
        self.rows_evaluated = 0
        self._seen: dict[bytes, np.ndarray] = {}

    @property
    def embedding(self) -> Any:
        """The layer that turns token ids into vectors."""
        part = self.model.get_encoder() if self.model.config.is_encoder_decoder else self.model
        try:
            table = part.get_input_embeddings()
        except NotImplementedError as error:
            raise ValueError(_NO_EMBEDDINGS) from error
        if not isinstance(table, torch.nn.Embedding):
            raise ValueError(_NO_EMBEDDINGS)
        return table

    def _tokenize(self, strings: tuple[str, ...], **options: Any) -> Any:
        # As a batch of one, a pair keeps both separators even when its second half is empty.
        return self.tokenizer(*([string] for string in strings), verbose=False, **options)

    def encode(self, strings: tuple[str, ...]) -> Row:
        """The model's inputs for one text, or one pair."""
        row = {name: values[0] for name, values in self._tokenize(strings).items()}
        length, limit = len(row["input_ids"]), token_limit(self.model, self.tokenizer)
        if length > limit:
            raise ValueError(
                f"The text that starts {strings[0][:40]!r} has {length} tokens and the model "
                f"takes {limit}. Shorten it first: cutting it here would let erasure pull in "
                "words that the model never saw."
            )
        if not length:  # everything was deleted, and this tokenizer adds no special tokens
            return self.encode((self.tokenizer.bos_token or self.tokenizer.eos_token,))
        return row

    def shares(self, example: Example) -> np.ndarray:
        """A words × tokens matrix: the share of each token that belongs to each word.

        A special token belongs to no word. A token that spans several words, as happens in
        text without spaces, is divided by characters.
        """
        if not self.tokenizer.is_fast:
            raise ValueError("Mapping tokens to words needs a tokenizer with a tokenizer.json.")
        tokens = self._tokenize(write(example, None, None), return_offsets_mapping=True)
        shares = np.zeros((len(words_of(example)), len(tokens["input_ids"][0])))
        spans = [np.array(sentence.spans()) for sentence in example]
        places = zip(tokens.sequence_ids(0), tokens["offset_mapping"][0], strict=True)
        for token, (half, (start, end)) in enumerate(places):
            if half is None:
                continue
            starts, ends = spans[half].T
            overlap = (np.minimum(ends, end) - np.maximum(starts, start)).clip(0)
            if not overlap.any():  # a bare word-start marker goes with the word after it
                overlap[min(np.searchsorted(ends, start, "right"), len(ends) - 1)] = 1
            first = half * len(spans[0])
            shares[first : first + len(ends), token] = overlap / overlap.sum()
        return shares

    def run(self, inputs: dict[str, Any], vectors: Any = None, *, attention: bool = False) -> Pass:
        """One forward pass. `vectors` stands in for the tokens' embeddings."""
        ids, states, waiting = inputs["input_ids"], [], [] if vectors is None else [vectors]

        def substitute(_: Any, arguments: Any, own: Any) -> Any:
            # Only the first call embeds the text: a decoder may use the same table afterwards.
            return _arranged(waiting.pop(), ids, arguments[0], own) if waiting else None

        with evaluating(self.model), ExitStack() as hooks:
            if waiting:
                hooks.enter_context(self.embedding.register_forward_hook(substitute))
            base = self.model.base_model
            hooks.enter_context(base.register_forward_hook(lambda *c: states.append(c[-1][0])))
            output = self.model(**inputs, output_attentions=attention)
        if waiting:
            raise ValueError(_NO_EMBEDDINGS)
        self.rows_evaluated += len(output.logits)
        logits = output.logits
        if self.head.is_binary:
            logits = torch.cat([-logits, logits], dim=1) / 2
        # Windowed attention comes as a band around each token, and not as a square.
        square = getattr(output, "global_attentions", None) is None
        layers = getattr(output, "attentions", None) if square else None
        return Pass(logits, layers, states[0] if states else None)

    def remember(self, rows: Sequence[Row], logits: Any) -> None:
        """Keep the logits of rows that were just run."""
        for row, values in zip(rows, logits.detach().cpu().double().numpy(), strict=True):
            self._seen.setdefault(_key(row), values)

    def outputs(self, texts: Sequence[tuple[str, ...]]) -> np.ndarray:
        """The head's outputs, one row a text. Only token sequences not seen before are run."""
        return self.head.outputs(self.logits([self.encode(strings) for strings in texts]))

    def logits(self, rows: Sequence[Row]) -> np.ndarray:
        """The logits behind them, for rows that are already encoded."""
        keys = [_key(row) for row in rows]
        new = [
            row for key, row in dict(zip(keys, rows, strict=True)).items() if key not in self._seen
        ]
        for batch in batches([len(row["input_ids"]) for row in new], self.batch_size):
            chosen = [new[i] for i in batch]
            with torch.no_grad():
                self.remember(chosen, self.run(stacked(self.model, chosen)).logits)
        return np.array([self._seen[key] for key in keys])
