"""Read explanations of texts that speak of tokens, and give their scores to words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from faithlab.core.pairs import position
from faithlab.core.types import Floats, Ints


def has_tokens(explanation: Any) -> bool:
    """Whether a `shap.Explanation` holds, for each text, the tokens that it scores."""
    data = explanation.data
    if data is None or not len(data) or np.ndim(data[0]) != 1:
        return False
    return all(isinstance(token, str) for token in data[0])


def token_shares(tokens: Sequence[str], words: Sequence[str], where: str) -> Floats:
    """A (word, token) matrix: the share of each token's score that belongs to each word.

    Tokens are found in the words by their characters. One that spans several words is divided by
    its letters and digits, since SHAP leaves a word's trailing punctuation in its token. An empty
    token is a special one, and belongs to no word. Where a tokeniser cuts a character into bytes,
    SHAP repeats that character in each of its tokens.
    """
    text, owner = _squeezed("".join(words)), _owners(words)
    shares, end = np.zeros((len(words), len(tokens))), 0
    spare = Counter(_squeezed("".join(tokens))) - Counter(text)
    for t, token in enumerate(map(_squeezed, tokens)):
        start, first = text.find(token, end), token[:1]
        joined = t > 0 and tokens[t - 1][-1:].strip() and tokens[t][:1].strip()
        may_repeat = joined and spare[first] and text.startswith(token, end - 1)
        if may_repeat and (start != end or owner[end] != owner[end - 1]):
            start, spare[first] = end - 1, spare[first] - 1
        if start < 0 or any(map(str.isalnum, text[end:start])):
            raise ValueError(f"{where} explains another text: it has the token {tokens[t]!r}")
        end = start + len(token)
        counted = [start + i for i, c in enumerate(token) if c.isalnum()] or range(start, end)
        np.add.at(shares[:, t], owner[list(counted)], 1 / max(1, len(counted)))
    if any(map(str.isalnum, text[end:])):
        raise ValueError(f"{where} explains another text: its tokens end before {text[end:]!r:.40}")
    return shares


def lime_by_word(explanation: Any, words: Sequence[str], where: str) -> dict[int, list[Any]]:
    """A LIME text explanation as (word position, score) pairs for each class."""
    indexed = getattr(getattr(explanation, "domain_mapper", None), "indexed_string", None)
    if indexed is None:
        raise ValueError(f"{where} is not LIME's explanation of a text; use LimeTextExplainer")
    text = indexed.raw_string()
    if _squeezed(text) != _squeezed("".join(words)):
        raise ValueError(f"{where} explains another text: {text!r:.60}")
    owner = _owners(words)

    def places(token: int) -> set[int]:
        starts = [len(_squeezed(text[: int(at)])) for at in indexed.string_position(token)]
        length = len(_squeezed(indexed.word(token)))
        return {place for start in starts for place in owner[start : start + length].tolist()}

    return {
        label: [(place, score) for token, score in pairs for place in places(token)]
        for label, pairs in explanation.local_exp.items()
    }


def locate_words(keys: list[Any], words: Sequence[str]) -> list[list[int]]:
    """The words that each key names: every word that is the key, or holds it as LIME splits."""
    if keys == list(words):
        return [[t] for t in range(len(words))]
    pieces = [re.findall(r"\w+", word) for word in words]
    if not all(isinstance(key, str) for key in keys):
        vocabulary = list(dict.fromkeys(piece for each in pieces for piece in each))
        if [[token] for token in vocabulary] != pieces:
            raise LookupError(
                "numbers its words, but LIME counts distinct tokens, which here differ from the "
                "words. Pass LIME's Explanation objects, or their as_list(), or one score a word"
            )
        return [[position(key, len(words), "words")] for key in keys]
    places: dict[str, list[int]] = {}
    for t, word in enumerate(words):
        for key in {word, *pieces[t]}:
            places.setdefault(key, []).append(t)
    if unknown := [key for key in keys if key not in places]:
        raise LookupError(
            f"names {str(unknown[0])!r}, which is not a word of that text. From LIME, pass the "
            "Explanation objects themselves"
        )
    if len(set(keys)) < len(keys):
        raise LookupError(
            "names a word twice, without saying which is which. List every word in the text's "
            "order, or pass LIME's Explanation objects"
        )
    return [places[key] for key in keys]


def _owners(words: Sequence[str]) -> Ints:
    """The word that each character belongs to, once white space is gone."""
    return np.repeat(np.arange(len(words)), [len(_squeezed(word)) for word in words])


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
