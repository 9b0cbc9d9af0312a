"""The tokens that a writing model reads for a prompt, and those that it writes for a reply."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

_THOUGHT = r"(?:\w+:)?think(?:ing)?"
_OPEN_THOUGHT = re.compile(rf"([<\[])({_THOUGHT}[>\]])\s*\Z", re.IGNORECASE)
_THOUGHT_TAG = re.compile(rf"[<\[]/?{_THOUGHT}[>\]]", re.IGNORECASE)


class Pair(NamedTuple):
    """The token ids of a prompt and of its answer."""

    prompt: tuple[int, ...]
    answer: tuple[int, ...]


def common_start(a: Sequence[int], b: Sequence[int]) -> int:
    """How many tokens two rows share at their start."""
    return sum(takewhile(bool, map(eq, a, b)))


class Prompter:
    """Wraps a prompt in the tokenizer's chat template, if it has one, and places a reply after it.

    Args:
        continues: Whether the reply continues the prompt, or goes to a separate decoder.
    """

    def __init__(self, tokenizer: Any, continues: bool) -> None:
        self.tokenizer, self.continues = tokenizer, continues
        self._is_chat = bool(tokenizer.chat_template)
        #: What the template writes before an answer, after the point at which generating starts.
        self._preamble, self._opens_thought = "", False
        if self._is_chat and continues:
            opened = self._wrap("Why?")
            turn = self._wrap("Why?", "Because").rpartition("Because")[0]
            if thought := _OPEN_THOUGHT.search(opened):
                self._preamble, self._opens_thought = thought.expand(r"\n\1/\2\n\n"), True
            elif turn.startswith(opened):
                self._preamble = turn.removeprefix(opened)

    def started(self, prompt: str, start: str) -> Pair:
        """A prompt, and the first words of all that the model writes, any thought included."""
        return self._pair(prompt, "", start)

    def answered(
        self, prompts: Sequence[str], answers: Sequence[str], thought: str | None = None
    ) -> list[Pair]:
        """Each prompt with its answer. One that holds a thought's tag is taken as a whole reply.

        `Generator` describes `thought`.
        """
        is_inside = self._opens_thought and thought == "open"
        given = self._preamble if self._preamble.strip() and not is_inside else ""
        preambles = ["" if _THOUGHT_TAG.search(answer) else given for answer in answers]
        if self._opens_thought and thought is None and any(preambles):
            raise ValueError(
                f"The chat template opens a thought, and {answers[preambles.index(given)]!r:.60} "
                "does not close it. To score an answer after the model's own thought, pass the "
                "whole reply, and choose the answer in it with spans=. To score it after an empty "
                'thought, write Generator(..., thought="empty"). If the text is the start of the '
                'thought itself, write Generator(..., thought="open").'
            )
        return [self._pair(*each) for each in zip(prompts, preambles, answers, strict=True)]

    def _wrap(self, prompt: Any, *reply: str) -> str:
        asked = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        messages = [*asked, *({"role": "assistant", "content": text} for text in reply)]
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=not reply
        )

    def _pair(self, prompt: str, preamble: str, reply: str) -> Pair:
        if not (self._is_chat or isinstance(prompt, str)):
            raise ValueError("This model has no chat template, so its prompts must be strings.")
        text = self._wrap(prompt) + preamble if self._is_chat else prompt
        options = {"add_special_tokens": not self._is_chat, "verbose": False}
        ids = tuple(self.tokenizer(text, **options)["input_ids"])
        if not reply:
            return Pair(ids, ())
        if not self.continues:  # A translation model may have a second vocabulary for its output.
            target = self.tokenizer(text_target=reply, add_special_tokens=False, verbose=False)
            return Pair(ids, tuple(target["input_ids"]))
        if not (text[-1:].isspace() or reply[0].isspace()):
            text += self._preamble * self._preamble.isspace() if self._is_chat else " "
        joined = self.tokenizer(text + reply, return_special_tokens_mask=True, **options)
        closing = sum(takewhile(bool, reversed(joined["special_tokens_mask"])))  # such as </s>
        whole, end = tuple(joined["input_ids"][: -closing or None]), len(ids) - closing
        split = self._boundary(ids[:end], whole)
        return Pair(whole[:split] + ids[end:], whole[split:])

    def _boundary(self, prompt: tuple[int, ...], whole: tuple[int, ...]) -> int:
        """How many tokens of the joined text lie wholly in the prompt."""
        split = common_start(prompt, whole)
        if split < len(prompt):  # The reply has changed how the prompt's end is divided.
            decode = self.tokenizer.decode
            while split < len(whole) and decode(prompt).startswith(decode(whole[: split + 1])):
                split += 1
        return split
