"""Cut a line into sentences, each with the marks that stood in it or after it."""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import regex
import sentencex

from faithlab.adapters.passages.marks import MARK

# [0] and [1999] name no passage, so they stay in the text.
_MARK = (
    rf"(?![\[【]{{1,2}} ?(?:0|\d{{4}})\b){MARK.pattern}|\[\^[^\[\]]++\]|【[^【】†]*+†[^【】]*+】"
)
_BARE = rf"(?:{_MARK})(?:[ ,;]*+(?:{_MARK}))*+"
_ONE = rf"(?:{_BARE}|<sup> ?{_BARE} ?</sup>|\*\*?{_BARE}\*\*?)"
_MARKS = rf"{_ONE}(?:[ ,;]*+{_ONE})*+"
_RUN = regex.compile(rf" ?(?:[(（](?i:(?:sources?|see):? )?{_MARKS}[)）]|{_MARKS})")

_CLOSERS = r"[\p{Pe}\p{Pf}\"']{0,3}"
_AFTER_STOP = regex.compile(rf"(?<=\p{{STerm}}{_CLOSERS})")
_FULL_STOP = regex.compile(rf"\.{_CLOSERS}(?= |$)")
# After "the U.S. [1]", a capital says nothing.
_OPENING = regex.compile(r"(?<!\.\p{L}\.) ?[\p{Lu}\p{Lo}\d]")
# Cuts in doubt: "40 lbs.| of", "Vol.| 3", "Steps: 1.| Mix" and "「行く。」|と言った".
_DOUBT = regex.compile(
    r" ?[\p{Ll},;:]|(?<=\b\p{L}{1,6}\.) [$€£]?\d|(?<=(?:^|[:\p{STerm}] )\d\d?\.)|(?<=」)と"
)


class Piece(NamedTuple):
    """A sentence, and its marks as they were written."""

    text: str
    marks: list[str]


def split(line: str, whole: bool = False) -> list[Piece]:
    """The sentences of a line with single spaces, or the `whole` line as one.

    >>> [tuple(each) for each in split("Dr. Oda rows. [1] It weighs 40 lbs. or so [2].")]
    [('Dr. Oda rows.', ['[1]']), ('It weighs 40 lbs. or so.', ['[2]'])]
    """
    text, marks = _lifted(line)
    ends = [*([] if whole else _cuts(text, set(marks))), len(text)]
    pieces = [Piece(text[a:b].strip(), []) for a, b in pairwise([0, *ends])]
    for at, written in marks.items():
        pieces[bisect_left(ends, at)].marks.extend(written)
    return pieces


def _lifted(line: str) -> tuple[str, dict[int, list[str]]]:
    """The line without its marks, and the marks by where they stood in what is left."""
    parts: list[str] = []
    marks: dict[int, list[str]] = {}
    start = length = 0
    for run in _RUN.finditer(line):
        parts.append(line[start : run.start()])
        length, start = length + len(parts[-1]), run.end()
        marks.setdefault(length, []).extend(mark[0] for mark in MARK.finditer(run[0]))
        after = line[start : start + 1]
        if (after == "." and _AFTER_STOP.match(line, run.start())) or (after == ":" and not length):
            start += 1
        elif after.isascii() and after.isalnum() and line[run.start() - 1].isascii():
            parts.append(" ")
            length += 1
    return "".join([*parts, line[start:]]), marks


def _cuts(text: str, marked: set[int]) -> list[int]:
    """The library's cuts, less those in doubt. A mark beside a stop settles the doubt."""
    # The English rules know the stops of every script.
    ends = (each["end_index"] for each in sentencex.get_sentence_boundaries("en", text))
    found = {end - (text[end - 1 : end] == " ") for end in ends}
    cuts = {at for at in found if not _DOUBT.match(text, at)}
    for at in marked:
        if stop := _FULL_STOP.match(text, at):
            cuts.add(stop.end())
        elif _AFTER_STOP.match(text, at) and (at in found or _OPENING.match(text, at)):
            cuts.add(at)
    return sorted(at for at in cuts if 0 < at < len(text))
