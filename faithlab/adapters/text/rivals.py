"""Rivals for the words that a mask cites: phrases as long, whose words recur as often.

Erasing every copy of a word, or four words in a row, does more or less than erasing as many words
here and there, whatever the words are. So each citation is moved whole, to a place like its own.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from faithlab.adapters.text.keywords import tokens
from faithlab.core.scores import Rivals
from faithlab.core.types import Bools, Ints

_Phrase = tuple[str, ...]


class _Shape(NamedTuple):
    """A phrase's numbers of words, and of copies; and whether its words occur only in those."""

    length: int
    distinct: int
    copies: int
    whole: bool


class _Citation(NamedTuple):
    """The positions of its words, and a row of positions for each place that it could take."""

    own: list[int]
    places: Ints


def text_rivals(texts: Sequence[Sequence[str]], masks: Sequence[Bools]) -> Rivals | None:
    """None where any words, as many as are cited, have the same shape."""

    def is_plain(words: Sequence[str], cited: Bools) -> bool:
        count = np.count_nonzero(cited)
        return count in (0, len(words)) or (count == 1 and len(set(_keys(words))) == len(words))

    def draw(example: int, slot: int, count: int, rng: np.random.Generator) -> Bools:
        cited = np.asarray(masks[example])
        citations, gap = _citations(_keys(texts[example]), cited)
        # One round of moves leads to a hub, and the reverse round from there to each rival. The
        # rationale is then one more such rival, however crowded the text (Besag and Clifford).
        at = [np.array([each.own]) for each in citations]
        hub = _moved(cited[None], citations, at, gap, rng)
        at = [each.repeat(count, axis=0) for each in at]
        return _moved(hub.repeat(count, axis=0), citations[::-1], at[::-1], gap, rng)

    if all(map(is_plain, texts, masks)):
        return None
    return Rivals("cite phrases as long, of words that recur as often", draw)


def _keys(words: Sequence[str]) -> list[str]:
    return [" ".join(tokens(word)) or word for word in words]


def _citations(words: list[str], cited: Bools) -> tuple[list[_Citation], bool]:
    """A mask as phrases, which must stay apart to remain so many; or else as single words."""
    counts = Counter(words)

    @cache
    def starts(length: int) -> dict[_Phrase, list[int]]:
        found: dict[_Phrase, list[int]] = {}
        for start in range(len(words) - length + 1):
            found.setdefault(tuple(words[start : start + length]), []).append(start)
        return found

    def shape(phrase: _Phrase) -> _Shape:
        copies, distinct = len(starts(len(phrase))[phrase]), set(phrase)
        whole = sum(counts[word] for word in distinct) == copies * len(phrase)
        return _Shape(len(phrase), len(distinct), copies, whole)

    @cache
    def places(like: _Shape, together: bool) -> Ints:
        alike = [at for phrase, at in starts(like.length).items() if shape(phrase) == like]
        width = like.length * (like.copies if together else 1)
        rows = np.add.outer(alike, range(like.length)).reshape(-1, width)
        return rows[(np.diff(rows) > 0).all(axis=1)]  # Copies that overlap cover fewer words.

    def of(phrase: _Phrase, at: list[int]) -> list[_Citation]:
        """One citation if every copy of the phrase is cited, and otherwise one for each."""
        rows = places(shape(phrase), len(at) == shape(phrase).copies)
        own = np.add.outer(at, range(len(phrase))).reshape(-1, rows.shape[1])
        return [_Citation(each, rows) for each in own.tolist()]

    runs: dict[_Phrase, list[int]] = {}
    for start, end in np.flatnonzero(np.diff(cited, prepend=False, append=False)).reshape(-1, 2):
        runs.setdefault(tuple(words[start:end]), []).append(start)
    named = {word: at for word, at in starts(1).items() if cited[at].any()}
    tangled = any(len(at) < shape(p).copies or not shape(p).whole for p, at in runs.items())
    by_word = tangled and all(cited[at].all() for at in named.values())
    chosen = named if by_word else runs
    return [each for phrase, at in chosen.items() for each in of(phrase, at)], not by_word


def _moved(
    masks: Bools, citations: list[_Citation], at: list[Ints], gap: bool, rng: np.random.Generator
) -> Bools:
    """Move each citation in turn to a random free place. `at`, their positions, is updated."""
    masks, rows = masks.copy(), np.arange(len(masks))[:, None]
    for j, (_, places) in enumerate(citations):
        masks[rows, at[j]] = False
        taken = masks.copy()
        if gap:
            taken[:, 1:] |= masks[:, :-1]
            taken[:, :-1] |= masks[:, 1:]
        lots = rng.random((len(masks), len(places))) - taken[:, places].any(axis=2)
        at[j] = places[lots.argmax(axis=1)]
        masks[rows, at[j]] = True
    return masks
