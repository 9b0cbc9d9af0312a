"""Write a text with some of its words erased. Every text adapter erases through this class."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

#: A character of a script that is written without spaces, or its full-width punctuation.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3001-\u303f\u30fc\uff70\uff9e\uff9f\uff01-\uff0f\uff1a-\uff20]"
)
#: White space, and the word after it. In a script without spaces, a character is a word.
WORD = rf"(\s*)((?={UNSPACED})\X|(?:(?!{UNSPACED})\S)+)"


@cache
def compiled(pattern: str) -> Any:
    """Words that are already cut need no `regex`, which the book's live cells do not have."""
    import regex

    return regex.compile(pattern)


@dataclass(frozen=True)
class Sentence:
    """A text as its words and the white space around them. How it was split is not its concern.

    Attributes:
        gaps: The white space before each word.
        before: White space that opens the text as long as any word is left; `after` closes it.
        spaced: The words of scripts that use spaces. Deleting what stood between two of them
            leaves a space, so that they do not fuse.

    >>> Sentence(("a", "dull", "film"), ("", " ", " ")).write([True, False, True], "[MASK]")
    'a [MASK] film'
    """

    words: tuple[str, ...]
    gaps: tuple[str, ...]
    before: str = ""
    after: str = ""
    spaced: frozenset[str] = frozenset()

    def write(self, keep: Iterable[bool], mask: str | None) -> str:
        """The text with the other words deleted, or replaced by `mask`. `keep` may be padded."""
        pieces: list[str] = []
        owed = last = ""
        for word, gap, kept in zip(self.words, self.gaps, keep, strict=False):
            owed = owed or gap
            if kept or mask is not None:
                if not owed and last in self.spaced and word in self.spaced:
                    owed = " "
                pieces += (owed, word if kept else mask or "")
                owed, last = "", word
        return "".join([self.before, *pieces[1:], self.after]) if pieces else ""

    def spans(self) -> list[tuple[int, int]]:
        """Where each word starts and ends in the whole text."""
        whole, spans, end = self.write([True] * len(self.words), None), [], 0
        for word in self.words:
            start = whole.index(word, end)
            end = start + len(word)
            spans.append((start, end))
        return spans
