"""A pretrained language model as a function from a prompt to a text."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig

from faithlab.hf import likelihood, prefixes
from faithlab.hf.batching import batches, padded, writes_in_batches
from faithlab.hf.borrowing import evaluating
from faithlab.hf.loading import (
    Name,
    adopt,
    is_name,
    load,
    positions,
    revision,
    token_limit,
    unscaled_span,
)
from faithlab.hf.prompting import Pair, Prompter

_TOKEN_SETTINGS = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
)


class _AnyGenerator:
    """Picks the encoder-decoder or the decoder-only class, as the model's settings require."""

    @staticmethod
    def from_pretrained(name: Name, **options: Any) -> Any:
        two_parts = AutoConfig.from_pretrained(name).is_encoder_decoder
        loader = AutoModelForSeq2SeqLM if two_parts else AutoModelForCausalLM
        return loader.from_pretrained(name, **options)


class Generator:
    """Greedy decoding from a Hugging Face model, given by name or folder.

    Call it with one prompt, or call `batch` with many. A chat model gets the prompt as one
    user message, unless it is a list of messages. A reply stops after `max_new_tokens` tokens.

    A loaded model and its tokenizer may be given instead of a name. That model runs on its own
    device, in evaluation mode, and is left as it was.

    Some chat templates end by opening a thought. `log_probability` then refuses an answer that
    holds no thought's tag, unless `thought` says where it stands: after an "empty" thought, or
    inside the "open" one.
    """

    def __init__(
        self,
        name: Any = "google/flan-t5-base",
        tokenizer: Any = None,
        *,
        max_new_tokens: int = 64,
        device: str = "cpu",
        batch_size: int = 24,
        thought: str | None = None,
    ) -> None:
        if thought not in (None, "empty", "open"):
            raise ValueError(f'thought must be "empty", "open" or None; got {thought!r}.')
        if is_name(name, tokenizer):
            self.model, self.tokenizer, missing = load(_AnyGenerator, name, device)
            if missing:
                raise ValueError(f"{str(name)!r} is not trained to write: it lacks {min(missing)}.")
            self.name, self.revision = str(name), revision(name)
        else:
            model, self.tokenizer = adopt(name, tokenizer)
            if not model.can_generate():
                raise ValueError(f"A {type(model).__name__} cannot write text.")
            # The copy shares the weights, but not the settings that are replaced below.
            self.model = copy.copy(model)
            self.name, self.revision = model.name_or_path or type(model).__name__, None
        # A checkpoint's penalties and other settings would change which token is chosen.
        shipped = self.model.generation_config
        tokens = {setting: getattr(shipped, setting, None) for setting in _TOKEN_SETTINGS}
        fillers = self.tokenizer.pad_token_id, self.tokenizer.eos_token_id, tokens["pad_token_id"]
        tokens["pad_token_id"] = next((each for each in fillers if each is not None), None)
        self.model.generation_config = GenerationConfig(**tokens)
        self.max_new_tokens, self.batch_size = max_new_tokens, batch_size
        self.thought = thought
        self._continues = not self.model.config.is_encoder_decoder

    def __call__(self, prompt: str, start: str = "") -> str:
        """Reply to a prompt. Given the `start` of the reply, return only what follows it."""
        return self.batch([prompt], [start])[0]

    def batch(self, prompts: Sequence[str], starts: Sequence[str] | None = None) -> list[str]:
        """Reply to each prompt, in the order given."""
        if isinstance(prompts, str) or isinstance(starts, str):
            raise ValueError("batch takes lists. For one prompt, call the generator itself.")
        starts = [""] * len(prompts) if starts is None else starts
        prompter = Prompter(self.tokenizer, self._continues)
        rows = [self._given(prompter.started(*each)) for each in zip(prompts, starts, strict=True)]
        replies = [""] * len(rows)
        with evaluating(self.model):
            for group in batches([len(row.answer) for row in rows], max(1, len(rows))):
                lengths = [len(rows[i].prompt) for i in group]  # only the prompts can be padded
                for batch in batches(lengths, self._batch_size(lengths), mixed=True):
                    written = self._write([rows[group[i]] for i in batch])
                    for i, reply in zip(batch, written, strict=True):
                        replies[group[i]] = reply.strip()
        return replies

    def log_probability(self, prompts: Sequence[str], answers: Sequence[str]) -> np.ndarray:
        """The log-probability of each answer after its prompt, summed over the answer's tokens.

        The prompt is wrapped as for generating. The answer's tokens are those that it has in the
        joined text, with no end token. What prompts have in common at their start is computed
        once, where the architecture allows it. A prompt that is too long is refused.
        """
        if isinstance(prompts, str) or isinstance(answers, str) or len(prompts) != len(answers):
            raise ValueError("Give a list of prompts, and a list with one answer for each.")
        pairs = Prompter(self.tokenizer, self._continues).answered(prompts, answers, self.thought)
        for i, (prompt, answer) in enumerate(pairs):
            if not (prompt and answer):
                raise ValueError(f"{'Answer' if prompt else 'Prompt'} {i} is empty.")
            self._require_room(len(prompt), len(answer))
        distinct = list(dict.fromkeys(pairs))
        if not distinct:
            return np.zeros(0)
        with evaluating(self.model):
            found = dict(zip(distinct, self._totals(distinct), strict=True))
        return np.array([found[pair] for pair in pairs])

    def _totals(self, pairs: list[Pair]) -> np.ndarray:
        """The answers' log-probabilities, by the fastest way that suits the architecture."""
        if self._reads_ahead:
            raise ValueError(
                f"{self.name} reads later tokens too, so it would see the answer that it scores. "
                "Use a model that writes from left to right."
            )
        if not self._continues:
            size = self._batch_size([len(pair.prompt) for pair in pairs])
            return likelihood.in_batches(self.model, pairs, size)
        longest = max(len(prompt) + len(answer) for prompt, answer in pairs)
        if longest <= prefixes.attention_span(self.model) and self._shared:
            return self._shared(pairs)
        return likelihood.one_at_a_time(self.model, pairs)

    def _given(self, pair: Pair) -> Pair:
        """The model's input, and what its separate decoder (if it has one) starts from."""
        if self._continues:
            self._require_room(len(pair.prompt) + len(pair.answer), self.max_new_tokens)
            return Pair(pair.prompt + pair.answer, ())
        self._require_room(len(pair.prompt), len(pair.answer) + self.max_new_tokens)
        opening = likelihood.decoder_opening(self.model)
        # `generate` adds a forced first token itself, but only straight after the start token.
        return Pair(pair.prompt, opening + pair.answer if pair.answer else opening[:1])

    def _write(self, rows: list[Pair]) -> list[str]:
        inputs = padded(self.model, [row.prompt for row in rows])
        given = inputs["input_ids"]
        if not self._continues:
            given = torch.tensor([row.answer for row in rows], device=self.model.device)
            inputs["decoder_input_ids"] = given
        written = self.model.generate(
            **inputs, max_new_tokens=self.max_new_tokens, do_sample=False, num_beams=1
        )
        return self.tokenizer.batch_decode(written[:, given.shape[1] :], skip_special_tokens=True)

    def _require_room(self, prompt: int, reply: int) -> None:
        """Refuse a prompt and a reply of these numbers of tokens, if they do not fit."""
        room = token_limit(self.model, self.tokenizer) - self._continues * reply
        if prompt > room:
            raise ValueError(f"A prompt has {prompt} tokens; {self.name} has room for {room}.")
        if not self._continues:
            # The last token is only predicted, and so needs no position.
            opening = len(likelihood.decoder_opening(self.model))
            room = positions(self.model, "decoder") - opening + 1
            if reply > room:
                raise ValueError(f"A reply needs {reply} tokens; {self.name} has room for {room}.")

    def _batch_size(self, lengths: list[int]) -> int:
        """One, unless the model treats prompts of these lengths in a batch as it does alone."""
        unscaled = max(lengths) + self.max_new_tokens <= unscaled_span(self.model)
        together = len(lengths) > 1 and unscaled and self._writes_in_batches
        return self.batch_size if together else min(self.batch_size, 1)

    @cached_property
    def _writes_in_batches(self) -> bool:
        return writes_in_batches(self.model)

    @cached_property
    def _reads_ahead(self) -> bool:
        return likelihood.reads_ahead(self.model)

    @cached_property
    def _shared(self) -> prefixes.SharedPrefixes | None:
        possible = prefixes.can_share_prefixes(self.model)
        return prefixes.SharedPrefixes(self.model) if possible else None
