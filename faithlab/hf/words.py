"""Split a text, or a pair of texts, into words. In a script without spaces, a character is one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from faithlab.adapters.text.sentence import UNSPACED, WORD, Sentence, compiled

#: A string or a list of words; a tuple of two of these is a sentence pair.
Text = str | list[str] | tuple[str | list[str], str | list[str]]

#: One sentence, or the two of a pair.
Example = tuple[Sentence, ...]


def _sentence(text: Any, where: str) -> Sentence:
    if isinstance(text, str):
        found = compiled(WORD).findall(text)
        words, gaps = [word for _, word in found], [gap for gap, _ in found]
    elif isinstance(text, list) and all(isinstance(word, str) for word in text):
        for word in text:
            if word.split() != [word]:
                raise ValueError(
                    f"{where} is a list, so it is read as words, but {word!r} is not one word. "
                    "Give a sentence pair as a tuple: (premise, hypothesis)."
                )
        words, gaps = text, [""] * len(text)
        for i in range(1, len(words)):
            gaps[i] = (
                ""
                if compiled(UNSPACED).search(words[i - 1]) or compiled(UNSPACED).search(words[i])
                else " "
            )
    else:
        raise TypeError(f"{where} must be a string or a list of words, got {text!r}.")
    spaced = frozenset(word for word in words if not compiled(UNSPACED).search(word))
    return Sentence(tuple(words), tuple(gaps), spaced=spaced)


def read(texts: Sequence[Text], *, allow_empty: bool = False) -> list[Example]:
    """Check the texts and split them."""
    if isinstance(texts, str | tuple | Mapping | Set) or hasattr(texts, "columns"):
        raise TypeError('Give a list of texts, such as ["a film"] or [(premise, hypothesis)].')
    examples = []
    for i, text in enumerate(texts):
        if isinstance(text, tuple) and len(text) != 2:
            raise ValueError(f"Text {i} is a tuple, so a pair, but it has {len(text)} items.")
        halves = text if isinstance(text, tuple) else (text,)
        examples.append(tuple(_sentence(half, f"Text {i}") for half in halves))
        if not allow_empty and not all(sentence.words for sentence in examples[-1]):
            raise ValueError(f"Text {i} has an empty sentence: it has no words to score.")
    if not examples:
        raise ValueError("There are no texts.")
    return examples


def words_of(example: Example) -> list[str]:
    """The example's words; those of a pair's second sentence follow those of its first."""
    return [word for sentence in example for word in sentence.words]


def write(example: Example, keep: Iterable[bool] | None, mask: str | None) -> tuple[str, ...]:
    """One string a sentence, after erasure. `keep` may be longer than the example."""
    flags = iter([True] * len(words_of(example)) if keep is None else keep)
    return tuple(half.write([next(flags) for _ in half.words], mask) for half in example)
