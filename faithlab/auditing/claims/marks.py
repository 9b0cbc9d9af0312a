"""An answer's claims, with the passages that their marks cite; and all that a reply says."""

from typing import NamedTuple

import regex

from faithlab.adapters.passages.marks import ITEM, MARK
from faithlab.auditing.claims.markup import Line, read_lines, shown
from faithlab.auditing.claims.sources import sort_out
from faithlab.auditing.claims.splitting import Piece, split
from faithlab.core.thinking import without_thinking

_OTHER_MARK = regex.compile(
    r"\[[^\[\]\d]*+\d[^\[\]]*+\]|\[\^[^\[\]]*+\]|【[^【】\d]*+\d[^【】]*+】"
)
_BETWEEN = regex.compile(rf"\p{{STerm}} ?{MARK.pattern}(?:[ ,]*+{MARK.pattern})*+ ?\w")


class Unreadable(ValueError):
    """Why an answer is left out."""


class Sentence(NamedTuple):
    """A claim without its marks, and the positions from 0 of the passages that they cite."""

    text: str
    cited: frozenset[int]


def said(reply: str) -> list[str]:
    r"""A reply's sentences in the form of claims, with its headings but not its sources.

    >>> said("# Crew\n**Ada** rows [1]. Bo sails.\n\nSources:\n1. A list")
    ['Crew', 'Ada rows.', 'Bo sails.']
    """
    lines = [each for each in sort_out(read_lines(reply)) if each.kind not in ("source", "credit")]
    texts = (shown(piece.text) for line in lines for piece in _pieces(line))
    return [text for text in texts if _speaks(text)]


def read_claims(answer: str, passages: int) -> list[Sentence]:
    """The claims of an answer whose marks count from 1 to `passages`.

    >>> [(text, set(cited)) for text, cited in read_claims("Ada rows [1-2]. Bo sails.[doc3]", 3)]
    [('Ada rows.', {0, 1}), ('Bo sails.', {2})]
    """
    if (reply := without_thinking(answer)) is None:
        raise Unreadable("its thinking cannot be told from what it says")
    lines = list(sort_out(read_lines(reply)))
    body = [line for line in lines if line.kind not in ("source", "credit")]
    claims = _claims(body, passages)
    _check_places(body, claims)
    cited = {t for claim in claims for t in claim.cited}
    for line in lines:
        if line.kind == "credit" and not _cited(line.text, passages) <= cited:
            raise Unreadable(f"the marks in {shown(line.text)!r:.40} belong to no one claim")
    if not claims:
        raise Unreadable("it makes no claim")
    if not cited and len(body) < len(lines):
        raise Unreadable("its sources are only listed, and belong to no one claim")
    return claims


def _pieces(line: Line) -> list[Piece]:
    return split(line.text, whole=line.kind in ("row", "code"))


def _speaks(text: str) -> bool:
    return any(map(str.isalnum, text))


def _claims(body: list[Line], passages: int) -> list[Sentence]:
    found: list[Sentence] = []
    # Headings, lead-ins and code are claims only if they are given a mark.
    asides = set()
    for line in body:
        _cited(line.text, passages)
        if other := _OTHER_MARK.search(MARK.sub("", line.text)):
            written = shown(other[0])
            raise Unreadable(f"{written!r:.40} looks like a mark, but not of a known style")
        for text, marks in _pieces(line):
            cited = _cited(" ".join(marks), passages)
            if _speaks(text):
                if line.kind == "code" or line._replace(text=text).introduces:
                    asides.add(len(found))
                found.append(Sentence(shown(text), cited))
            elif found:
                found[-1] = Sentence(found[-1].text, found[-1].cited | cited)
            elif cited:
                raise Unreadable(f"no claim comes before {marks[0]!r:.40}")
    if len(found) == 1:
        return found  # It heads nothing: "**Paris**" is the whole answer.
    return [each for at, each in enumerate(found) if each.cited or at not in asides]


def _check_places(body: list[Line], claims: list[Sentence]) -> None:
    """Refuse marks whose place leaves their claim in doubt."""
    marked = [line for line in body if MARK.search(line.text)]
    alone = [not _speaks(MARK.sub("", line.text)) for line in marked]
    leads = [bool(MARK.match(line.text)) and not a for line, a in zip(marked, alone, strict=True)]
    between = any(_BETWEEN.search(line.text) for line in marked)
    after_prose = bool(marked) and all(leads) and not claims[0].cited
    if (any(leads) and between) or after_prose:
        raise Unreadable("its marks could belong to the claims before them or after them")
    if alone == [True] and len(claims) > 1 and claims[-1].cited:
        raise Unreadable(f"the marks in {marked[0].text!r:.40} belong to no one claim")


def _cited(text: str, passages: int) -> frozenset[int]:
    cited: set[int] = set()
    for mark in MARK.finditer(text):
        for item in regex.findall(ITEM, mark["items"]):
            ends = [int(digits[:12]) for digits in regex.findall(r"\d+", item)]
            if not 1 <= ends[0] <= ends[-1] <= passages:
                counts = f"its passages count from 1 to {passages}"
                raise Unreadable(f"it cites {mark[0]:.40}, and {counts}")
            cited.update(range(ends[0] - 1, ends[-1]))
    return frozenset(cited)
