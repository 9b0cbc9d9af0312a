"""Tell lists of passage numbers from masks and scores, and turn citations into masks."""

import re
from collections.abc import Iterable, Mapping, Set
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np

_FORMS = "Pass citations as sets or booleans, and scores as floats"
# A number that opens a line, as in "[1] …", "1. …" or "Document 1: …".
_LABEL = re.compile(r"^\W*(?:[^\W\d]+\W{1,2})?(\d+)[\]).:](?!\d)", re.M)


def read_cited(
    given: Any, what: str, sizes: list[int], prompts: Iterable[str], *, is_mask: bool
) -> Any:
    """One boolean mask for each question if `given` holds citations; anything else as it is."""
    is_rows = isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.ndim)
    if not is_rows:
        return given
    for i, row in enumerate(given):
        _check_row(row, f"row {i} of {what}")
    if len(given) != len(sizes):
        return given
    cites = _which_cite(list(zip(given, sizes, strict=True)), what, is_mask)
    if not any(cites):
        is_binary = all(map(whole_numbers, given))
        return [np.array(row, dtype=bool) for row in given] if is_binary else given
    numbers = {number for row in compress(given, cites) for number in row}
    if numbers and 0 not in numbers and any(map(_counts_from_one, prompts, sizes)):
        raise ValueError(
            f"the prompt numbers its passages from 1, so {what} could count from 1 or from 0. "
            "Pass booleans: for numbers from 1, [[t + 1 in row for t in range(len(each))] for "
            "row, each in zip(cited, passages)]"
        )
    return [_mask(row, sizes[i], what, i) if cites[i] else row for i, row in enumerate(given)]


def _which_cite(rows: list[tuple[Any, int]], what: str, is_mask: bool) -> list[bool]:
    """For each row, whether it lists passage numbers."""
    if not all(whole_numbers(row) for row, _ in rows):
        # Among boolean masks, an empty list or a set is still a citation.
        listed = [whole_numbers(row) and (isinstance(row, Set) or not len(row)) for row, _ in rows]
        others = [row for (row, _), is_listed in zip(rows, listed, strict=True) if not is_listed]
        if all(isinstance(x, bool | np.bool_) for row in others for x in row):
            return listed
        if any(isinstance(row, Set) for row, _ in rows):
            raise ValueError(f"{what} has sets, so it must hold only whole passage numbers")
        return [False] * len(rows)
    one_each = all(len(row) == size and not isinstance(row, Set) for row, size in rows)
    is_binary = all(set(row) <= {0, 1} for row, _ in rows)
    lone = all(size == 1 and list(row) == [0] for row, size in rows)
    if lone or not one_each or (is_mask and not is_binary):
        return [True] * len(rows)
    # [0, 1] of two passages cites both, and [0, 0, 0] cites the first three times.
    is_list = any(len(set(row)) == 1 < size for row, size in rows) or all(n <= 2 for _, n in rows)
    if not is_mask and (is_list or not is_binary):
        raise ValueError(
            f"{what} has one whole number for each passage, so it could be passage numbers or "
            f"{'masks' if is_binary else 'scores'}. {_FORMS}"
        )
    return [False] * len(rows)


def _counts_from_one(prompt: str, size: int) -> bool:
    labels = set(map(int, _LABEL.findall(prompt)))
    return 0 not in labels and labels >= set(range(1, size + 1))


def whole_numbers(row: Any) -> bool:
    is_row = isinstance(row, list | tuple | Set | range) or np.ndim(row) == 1
    return is_row and all(isinstance(x, Integral) and not isinstance(x, bool) for x in row)


def _check_row(row: Any, where: str) -> None:
    if isinstance(row, Mapping):
        return
    if not np.iterable(row) or isinstance(row, str) or any(isinstance(x, str) for x in row):
        raise TypeError(
            f"{where} is {row!r:.60}. Each question needs a list: of passage numbers, such as [1] "
            "or [] for no citation, or of one boolean or score for each passage"
        )


def _mask(row: Any, size: int, what: str, question: int) -> Any:
    if outside := [number for number in row if not 0 <= number < size]:
        raise ValueError(
            f"{what} cites passage {outside[0]} of question {question}, whose passages are "
            f"counted from 0 to {size - 1}"
        )
    if set(row) == {0, 1} and len(row) == size > 2:
        raise ValueError(
            f"row {question} of {what} looks like a mask or scores, and other rows like passage "
            f"numbers. {_FORMS}"
        )
    return np.isin(range(size), list(row))
