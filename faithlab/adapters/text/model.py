"""Texts as erasable models: an erased word is deleted or replaced by a mask string."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from hashlib import sha256
from typing import Any

from faithlab.adapters.labels import as_rows, in_order, labelled_rows, row_labels
from faithlab.adapters.libraries import is_lime, is_shap
from faithlab.adapters.outputs import output_classes
from faithlab.adapters.predictors import LabelledOutput, for_torch
from faithlab.adapters.text.keywords import is_keywords, read_keywords
from faithlab.adapters.text.rivals import text_rivals
from faithlab.adapters.text.scores import has_tokens, lime_by_word, locate_words, token_shares
from faithlab.adapters.text.sentence import UNSPACED, WORD, Sentence, compiled
from faithlab.core.adapter import Adapter
from faithlab.core.pairs import read_pairs
from faithlab.core.scores import Reading, as_numbers, read_rows
from faithlab.core.targets import Target
from faithlab.core.types import Bools, Floats, Ints

# A run of a script without spaces that is too long to be one word.
_PHRASE = UNSPACED + "{5,}"


class Words(Adapter):
    """Any erasable model whose parts are the words of a text. Reports show them as one."""

    is_text = True
    #: The texts' row labels, if they came as a pandas Series.
    index: Any = None
    #: The labels of the output's columns, if they are known.
    labels: Sequence[str] = ()

    def read_explanation(self, given: Any, what: str, *, is_mask: bool = False) -> Reading:
        """Also reads keywords, SHAP's tokens, LIME's objects and a labelled Series."""
        assert self.parts is not None
        reading = self._read(given, what)
        if is_mask or any(row.dtype != bool or row.ndim > 1 for row in reading.values):
            return reading
        return reading._replace(rivals=text_rivals(self.parts, reading.values))

    def _read(self, given: Any, what: str) -> Reading:
        assert self.parts is not None
        given = labelled_rows(as_rows(given, self.index, what))
        if isinstance(given, Set):  # The same keywords for every text.
            reading = read_keywords([given] * len(self), what, self.parts)
            if given and not any(mask.any() for mask in reading.values):
                raise ValueError(f"{what} names {given!r:.60}, which no text holds")
            return reading._replace(shared=True)
        if is_keywords(given, self.sizes):
            return read_keywords(given, what, self.parts)
        if not (is_shap(given) or is_lime(given)):
            return super().read_explanation(given, what)
        rows = given.values if is_shap(given) else given
        if len(rows) != len(self):
            raise ValueError(f"{what} has {len(rows)} rows for {len(self)} examples")
        places = [(i, words, f"row {i} of {what}") for i, words in enumerate(self.parts)]
        if is_lime(given):
            pairs = [lime_by_word(given[i], words, where) for i, words, where in places]
            return read_pairs(pairs, what, self.sizes, lambda _, keys: [[key] for key in keys])
        if has_tokens(given):
            rows = [
                token_shares(given.data[i], words, where) @ as_numbers(rows[i], where)
                for i, words, where in places
            ]
        slots = output_classes(given, what, self)
        classes = self.output_columns if slots is None else slots.shape[1]
        return read_rows(rows, what, self.sizes, classes)._replace(classes=slots)

    def fingerprint(self) -> str:
        return sha256(ascii(self.parts).encode()).hexdigest()

    def _locate(self, example: int, keys: list[Any]) -> list[list[int]]:
        assert self.parts is not None
        return locate_words(keys, self.parts[example])


def _is_unspaced(text: Any) -> bool:
    """Whether a string holds a script without spaces, which spaces do not already cut up."""
    if not (isinstance(text, str) and compiled(UNSPACED).search(text)):
        return False
    return len(text.split()) == 1 or bool(compiled(_PHRASE).search(text))


def _split(text: Any, separator: str, position: int) -> Sentence:
    """A string keeps all of its white space; a list is joined by `separator`."""
    if isinstance(text, str):
        words, gaps = text.split(), re.split(r"\S+", text)
        if _is_unspaced(text):
            spaces, words = map(list, zip(*compiled(WORD).findall(text), strict=True))
            spaced = frozenset(word for word in words if not compiled(UNSPACED).search(word))
            return Sentence(tuple(words), ("", *spaces[1:]), gaps[0], gaps[-1], spaced)
    else:
        ordered = isinstance(text, Iterable) and not isinstance(text, Mapping | Set)
        words = list(text) if ordered else [text]
        if not all(isinstance(word, str) and word for word in words):
            raise ValueError(
                f"text {position} must be a string or a list of non-empty strings; got {text!r:.60}"
            )
        gaps = ["", *[separator] * (len(words) - 1), ""]
    if not words:
        raise ValueError(f"text {position} is empty: it has no words to erase")
    return Sentence(tuple(words), ("", *gaps[1:-1]), before=gaps[0], after=gaps[-1])


def _refuse_pairs(texts: list[Any]) -> None:
    pairs = [text for text in texts if isinstance(text, tuple | list) and len(text) == 2]
    if len(pairs) == len(texts) and any(len(half.split()) > 1 for p in pairs for half in p):
        raise ValueError(
            "the texts look like sentence pairs. To erase their words, join each pair into one "
            "string, or use faithlab.hf.Classifier, which takes pairs. To erase each sentence "
            'whole, pass separator=" "'
        )


class TextModel(Words):
    """Texts and their model. `faithlab.audit_text` describes the arguments."""

    repeats_inputs = True  # Different masks can give one string, as in "very very good".

    def __init__(
        self,
        predict: Callable[[list[str]], Any],
        texts: Any,
        *,
        target: Any = "predicted",
        mask: str | None = None,
        separator: str | None = None,
        batch_size: int = 256,
        **options: Any,
    ) -> None:
        if isinstance(texts, str | Mapping | Set) or hasattr(texts, "columns"):
            raise TypeError(f"texts must be a list of texts; got one {type(texts).__name__}")
        if mask is not None and not (isinstance(mask, str) and mask):
            raise ValueError(f"mask must be a non-empty string, or None to delete; got {mask!r}")
        if not isinstance(separator, str | None):
            raise ValueError(f"separator must be a string; got {separator!r}")
        given = list(texts)
        joint = " " if separator is None else separator
        self._texts = [_split(text, joint, i) for i, text in enumerate(given)]
        self._mask, self._by_character = mask, any(map(_is_unspaced, given))
        self.index, self._labelled = row_labels(texts), LabelledOutput(predict)
        self.labels = self._labelled.declared
        if separator is None:
            _refuse_pairs(given)
        unwrap = None if Target(target).is_label else self._labelled
        self.conversions = for_torch(predict)._replace(unwrap=unwrap)
        super().__init__(
            predict,
            [len(text.words) for text in self._texts],
            target=in_order(target, self.index, "target"),
            operator="delete words" if mask is None else f"replace each word with {mask!r}",
            parts=[list(text.words) for text in self._texts],
            batch_size=batch_size,
            **options,
        )

    def _read(self, given: Any, what: str) -> Reading:
        try:
            return super()._read(given, what)
        except ValueError as error:
            if self._by_character:
                error.add_note(
                    "A script without spaces is split into characters. For other parts, pass each "
                    'text as a list of words: text.split(), or your own with separator="".'
                )
            raise

    def visit(self, examples: Ints) -> None:
        super().visit(examples)
        if self._labelled.labels and not self.labels:
            self.labels = self._labelled.labels
            self.notes.append(f"The classes, counted from 0, are {', '.join(self.labels)}.")

    def evaluate(self, examples: Ints, keep: Bools) -> Floats:
        pairs = zip(examples, keep.tolist(), strict=True)
        return self.ask([self._texts[i].write(kept, self._mask) for i, kept in pairs])

    def _show(self, example: int, keep: Bools) -> str:
        return f"as the text {self._texts[example].write(keep, self._mask)!r:.200}"
