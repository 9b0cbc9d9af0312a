"""The attention heads of a language model as parts that can be erased."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from faithlab.adapters.text.sentence import UNSPACED, compiled
from faithlab.core.checks import whole_number
from faithlab.core.erasable import Erasable
from faithlab.core.types import Bools, Floats, Ints
from faithlab.hf.borrowing import evaluating
from faithlab.hf.loading import adopt, is_name, load, revision, token_limit

#: By model type, the module whose input is a layer's heads' outputs, side by side.
_PROJECTIONS = {
    "gpt2": "h.{}.attn.c_proj",
    **dict.fromkeys(["llama", "mistral", "qwen2", "qwen3"], "layers.{}.self_attn.o_proj"),
}
_OPERATORS = {
    "zero": "replace a head's output with zeros",
    "mean": "replace a head's output with its mean over the {}prompts, position by position",
    "resample": "replace a head's output with its output on the corrupted prompt",
}

Tokens = tuple[int, ...]
#: Maps a layer and its heads' outputs, by (row, position, head, value), to what is passed on.
Edit = Callable[[int, torch.Tensor], torch.Tensor]


class AttentionHeads:
    """A GPT-2, Llama, Mistral or Qwen model whose attention heads can be erased.

    Give a name or a folder, or a loaded model and its tokenizer. A loaded model runs on its own
    device, in evaluation mode, and is left as it was. `batch_size` is the most prompts in one
    pass.

    Attributes:
        names: The heads as "layer.head", both counted from 0, in the order of a mask.
    """

    def __init__(
        self, name: Any, tokenizer: Any = None, *, device: str = "cpu", batch_size: int = 32
    ) -> None:
        self.batch_size = whole_number("batch_size", batch_size, 1)
        missing: set[str] = set()
        if is_name(name, tokenizer):
            self.model, self.tokenizer, missing = load(AutoModelForCausalLM, name, device)
            self.name, self.revision = str(name), revision(name)
        else:
            self.model, self.tokenizer = adopt(name, tokenizer)
            self.name, self.revision = self.model.name_or_path or type(self.model).__name__, None
        config = self.model.config
        if config.model_type not in _PROJECTIONS:
            raise ValueError(
                f"Heads can be erased in models of type {', '.join(_PROJECTIONS)}; "
                f"{self.name!r} is of type {config.model_type}."
            )
        if missing or not self.model.can_generate():
            raise ValueError(f"{self.name!r} is not trained to predict the next token.")
        layers, self._heads = range(config.num_hidden_layers), config.num_attention_heads
        path = _PROJECTIONS[config.model_type]
        self._projections = [self.model.base_model.get_submodule(path.format(i)) for i in layers]
        self.names = [f"{layer}.{head}" for layer in layers for head in range(self._heads)]

    def erasable(
        self,
        prompts: Sequence[str],
        answers: Sequence[str],
        rivals: Sequence[str],
        *,
        corrupted: Sequence[str] | None = None,
        operator: str = "resample",
        within_word: bool = False,
        **options: Any,
    ) -> Erasable:
        """These prompts as examples for `faithlab.audit_erasable`, with the heads as their parts.

        The number measured is the logit of the answer minus that of its rival, as the next token.
        A head is erased at every position.

        Args:
            prompts: Plain texts. They get the tokenizer's special tokens, and no chat template.
            answers: The right continuation of each prompt: one token, with its leading space.
            rivals: The wrong continuation of each, in the same form.
            corrupted: For each prompt, one of as many tokens that lacks what the task needs.
            operator: What an erased head puts out. "resample": its output on the corrupted
                prompt. "mean": its mean output at that position, over the corrupted prompts of
                the same length, or without them over the prompts. "zero": zeros.
            within_word: Allow an answer or a rival that continues the last word of its prompt,
                as "ing" continues "walk". By default that is refused as a missing space.
            **options: `cache` and `check_repeatable`, as in `faithlab.Erasable`.
        """
        if operator not in _OPERATORS:
            raise ValueError(f"operator must be one of {', '.join(_OPERATORS)}; got {operator!r}.")
        if operator == "resample" and corrupted is None:
            raise ValueError('Resampling needs corrupted=. Or pass operator="mean" or "zero".')
        texts = _texts("prompts", prompts)
        rows = self._encode("Prompt", texts)
        right = self._next_tokens("answers", texts, rows, answers, within_word)
        wrong = self._next_tokens("rivals", texts, rows, rivals, within_word)
        if (same := np.flatnonzero(right == wrong)).size:
            raise ValueError(f"Prompt {same[0]} has the same token as its answer and its rival.")
        sources = rows
        if corrupted is not None:
            sources = self._encode("Corrupted prompt", _texts("corrupted", corrupted, len(rows)))
        _require_aligned(rows, sources, operator)
        lengths = np.array([len(row) for row in rows])

        @cache
        def mean(length: int) -> torch.Tensor:
            alike = [row for row in sources if len(row) == length]
            totals = [self._outputs(batch).float().sum(dim=0) for batch in self._batches(alike)]
            return torch.stack(totals).sum(dim=0, keepdim=True) / len(alike)

        def replacements(examples: Ints) -> torch.Tensor:
            if operator == "zero":
                return torch.zeros(1, len(self._projections), 1, 1, 1)
            if operator == "mean":
                return mean(int(lengths[examples[0]]))
            distinct, places = np.unique(examples, return_inverse=True)
            return self._outputs([sources[i] for i in distinct])[places.tolist()]

        def predict(examples: Ints, keep: Bools) -> Floats:
            differences = np.empty(len(examples))
            for length in np.unique(lengths[examples]):
                for batch in self._batches(np.flatnonzero(lengths[examples] == length)):
                    asked = examples[batch]
                    logits = self._erased(
                        [rows[i] for i in asked], keep[batch], replacements(asked)
                    )
                    each = np.arange(len(batch))
                    differences[batch] = logits[each, right[asked]] - logits[each, wrong[asked]]
            return differences

        return Erasable(
            predict,
            [len(self.names)] * len(rows),
            target="score",
            operator=_OPERATORS[operator].format("" if corrupted is None else "corrupted "),
            parts=[self.names] * len(rows),
            batch_size=4 * self.batch_size,
            **options,
        )

    def _encode(self, what: str, texts: list[str]) -> list[Tokens]:
        rows = [tuple(row) for row in self.tokenizer(texts, verbose=False)["input_ids"]]
        limit = token_limit(self.model, self.tokenizer)
        for i, row in enumerate(rows):
            if len(row) > limit:
                raise ValueError(f"{what} {i} has {len(row)} tokens; the model takes {limit}.")
        return rows

    def _next_tokens(
        self,
        what: str,
        prompts: list[str],
        rows: list[Tokens],
        given: Sequence[str],
        within_word: bool,
    ) -> Ints:
        """The one token that each continuation adds to its prompt."""
        words, tokens = _texts(what, given, len(rows)), []
        for i, (prompt, row, word) in enumerate(zip(prompts, rows, words, strict=True)):
            whole = self.tokenizer(prompt + word, verbose=False)["input_ids"]
            if tuple(whole[:-1]) != row:
                ending = [self.tokenizer.decode(token) for token in whole[len(row) - 1 :]]
                raise ValueError(
                    f"{what}[{i}] is {word!r}, which does not add exactly one token to its prompt: "
                    f"together they end in {ending}. Choose a word that is one token, and put any "
                    "space at its start, not at the end of the prompt."
                )
            join = prompt[-1] + word[0]
            if join.isalpha() and not compiled(UNSPACED).search(join) and not within_word:
                raise ValueError(
                    f"{what}[{i}] is {word!r}, which continues the last word of its prompt. For a "
                    f"new word, write {' ' + word!r}. To continue the word, pass within_word=True."
                )
            tokens.append(whole[-1])
        return np.array(tokens)

    def _batches(self, items: Any) -> list[Any]:
        return [items[i : i + self.batch_size] for i in range(0, len(items), self.batch_size)]

    def _outputs(self, rows: list[Tokens]) -> torch.Tensor:
        """What the heads put out with none erased, by (row, layer, position, head, value)."""
        seen = []

        def note(layer: int, outputs: torch.Tensor) -> torch.Tensor:
            seen.append(outputs.to(self.model.device))
            return outputs

        self._run(rows, note)
        return torch.stack(seen, dim=1)

    def _erased(self, rows: list[Tokens], keep: Bools, replacements: torch.Tensor) -> Floats:
        """The next token's logits, where the heads that are not kept put out `replacements`."""
        kept = torch.tensor(keep).reshape(len(rows), -1, 1, self._heads, 1)

        def erase(layer: int, outputs: torch.Tensor) -> torch.Tensor:
            stays = kept[:, layer].to(outputs.device)
            return torch.where(stays, outputs, replacements[:, layer].to(outputs))

        return self._run(rows, erase).float().cpu().numpy()

    @torch.no_grad()
    def _run(self, rows: list[Tokens], edit: Edit) -> torch.Tensor:
        """The next token's logits for rows of one length. The model keeps no hook afterwards."""

        def hook(layer: int, module: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
            return edit(layer, inputs[0].unflatten(-1, (self._heads, -1))).flatten(-2)

        ids = torch.tensor(rows, device=self.model.device)
        with evaluating(self.model), ExitStack() as hooks:
            for layer, projection in enumerate(self._projections):
                hooks.enter_context(projection.register_forward_pre_hook(partial(hook, layer)))
            whole = torch.ones_like(ids)
            return self.model(ids, attention_mask=whole, use_cache=False, logits_to_keep=1).logits[
                :, -1
            ]


def _texts(what: str, given: Any, count: int | None = None) -> list[str]:
    texts = list(given) if np.iterable(given) and not isinstance(given, str | set) else []
    if not texts or not all(isinstance(text, str) and text for text in texts):
        raise ValueError(f"{what} must be a list of strings, none of them empty.")
    if count not in (None, len(texts)):
        raise ValueError(f"There are {count} prompts, but {what} holds {len(texts)}.")
    return texts


def _require_aligned(rows: list[Tokens], sources: list[Tokens], operator: str) -> None:
    """Refuse sources of replacements that do not fit the prompts, or that would erase nothing."""
    for i, (row, source) in enumerate(zip(rows, sources, strict=True)):
        if len(row) != len(source):
            raise ValueError(
                f"Prompt {i} has {len(row)} tokens and its corrupted prompt has {len(source)}. "
                "Outputs are replaced position by position, so the two must be equally long."
            )
        if operator == "resample" and row == source:
            raise ValueError(f"Prompt {i} equals its corrupted prompt, so nothing would be erased.")
        if operator == "mean" and all(len(s) != len(row) or s == row for s in sources):
            raise ValueError(
                f"No prompt that differs from prompt {i} has its {len(row)} tokens, so there is "
                "nothing to average. The mean is taken over prompts of one length."
            )
