"""Read an explanation that names words or phrases, as a chat model's does."""

import re
import unicodedata
from collections.abc import Sequence, Set
from typing import Any

import numpy as np

from faithlab.adapters.text.sentence import UNSPACED, compiled
from faithlab.core.checks import note
from faithlab.core.scores import Reading
from faithlab.core.types import Ints

_LETTERS = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{M}}\p{{N}}])+"
# A word with its inner apostrophes or decimal point; or one symbol, or one unspaced character.
_TOKEN = rf"{_LETTERS}(?:(?:'|(?<=\d)[.,](?=\d)){_LETTERS})*|(?=[\p{{L}}\p{{S}}])\X"
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")


def tokens(text: str) -> list[str]:
    """The pieces by which text is matched, without case or punctuation.

    >>> tokens("Isn’t it GREAT, well-made?")
    ["isn't", 'it', 'great', 'well', 'made']
    """
    return compiled(_TOKEN).findall(
        unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    )


def find(phrase: str, words: Sequence[str]) -> list[int]:
    """The positions of the words in every occurrence of a phrase.

    >>> find("not bad", ["Not", "bad!", "Not", "good."])
    [0, 1]
    """
    wanted = tokens(phrase)
    if not wanted:  # It is all punctuation, such as "!!" or ":)".
        return [t for t, word in enumerate(words) if phrase.strip() and phrase.strip() in word]
    owned = [(token, t) for t, word in enumerate(words) for token in tokens(word)]
    text = [token for token, _ in owned]
    starts = (i for i in range(len(text)) if text[i : i + len(wanted)] == wanted)
    return sorted({t for i in starts for _, t in owned[i : i + len(wanted)]})


def is_keywords(given: Any, sizes: Ints) -> bool:
    """Whether rows hold strings, or are all empty. A number for every word is a score, as text."""
    if not (isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim)):
        return False
    rows = [row for row in given if isinstance(row, list | tuple | Set) or np.ndim(row) == 1]
    strings = [item for row in rows for item in row if isinstance(item, str)]
    if not strings:
        return len(rows) == len(given) > 0 and not any(map(len, rows))
    one_each = list(map(len, rows)) == sizes.tolist()
    return not (one_each and all(map(_NUMBER.fullmatch, strings)))


def read_keywords(rows: Any, what: str, texts: Sequence[Sequence[str]]) -> Reading:
    """A mask of the words that are named. Keywords that a text lacks are kept, and counted."""
    if len(rows) != len(texts):
        raise ValueError(f"{what} has {len(rows)} rows for {len(texts)} examples")
    masks, missing, named = [], [], 0
    for i, (row, words) in enumerate(zip(rows, texts, strict=True)):
        if isinstance(row, str) or not np.iterable(row) or not all(isinstance(x, str) for x in row):
            raise ValueError(
                f"row {i} of {what} must be a list of words or phrases, or [] for none; "
                f"got {row!r:.60}"
            )
        keywords = sorted(row) if isinstance(row, Set) else row
        places = {str(each): find(each, words) for each in keywords if each.strip()}
        masks.append(np.isin(range(len(words)), [t for each in places.values() for t in each]))
        missing.append(tuple(keyword for keyword, found in places.items() if not found))
        named += len(places)
    if lost := [(i, keyword) for i, each in enumerate(missing) for keyword in each]:
        note(
            f"{len(lost)} of the {named} keywords of {what} are not in their text, such as "
            f"{lost[0][1]!r:.60} in text {lost[0][0]}. They cite nothing; the result's `missing` "
            "lists them."
        )
    return Reading(masks, missing=tuple(missing))
