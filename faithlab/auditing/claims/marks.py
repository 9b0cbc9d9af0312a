"""Split an answer into claims, and read the marks that cite passages."""

from typing import NamedTuple

import regex

from faithlab.adapters.passages.marks import ITEM, MARK

_MARKS = rf"{MARK.pattern}(?:[ ,]*{MARK.pattern})*"
_RUN = regex.compile(rf"(?<![ \t])[ \t]*+(?:\({_MARKS}\)|{_MARKS})")
_OTHER_MARK = regex.compile(
    r"\[[^\[\]\d\n]*+\d[^\[\]\n]*+\]|\[\^[^\[\]\n]*+\]|【[^【】\d]*+\d[^【】]*+】"
)

_CLOSERS = r"[\"'”’»)」*_]*"
_SHORTENED = (
    r"\b\p{Lu}\.(?! (?:The|This|There|They|It|Its|He|She|We)\b)"
    r"|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Gen|Capt|Rev|vs|cf|approx|ca|e\.g|i\.e)\."
    r"|\b(?:No|Fig|pp?|c|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.(?= \d)"
    r"|\b(?:Inc|Ltd|Co|Corp|Jr|Sr|etc|al|[ap]\.m)\.(?= [\p{Ll}(])"
)
# A stop ends a sentence, with the marks after it. An abbreviation's does so only before a mark.
_END = regex.compile(
    rf"(?:{_SHORTENED})(?!{_RUN.pattern}(?![ ,.]*\p{{Ll}}))(*SKIP)(*FAIL)"
    rf"|[.!?।؟]++{_CLOSERS}(?:{_RUN.pattern}\.?|(?=\s|$))"
    rf"|[。！？]++{_CLOSERS}(?:{_RUN.pattern})?"
)
_BULLET = regex.compile(r"^\s*(?:[-*+•]|\d{1,2}[.)])\s+")
_SOURCES = r"[#* \t]*(?i:sources?|references?|citations?)[*: \t]*"
_NO_CLAIM = regex.compile(rf"\s*(?:#+ .*|.*[:：]\**\s*|{_SOURCES})")
# A footnote's own text, or a list of sources under its heading.
_APPARATUS = regex.compile(
    rf"^[ \t]*{MARK.pattern}:.*|^{_SOURCES}(?:\s*\n[-* \t]*{MARK.pattern} *\w.*)+", regex.M
)
# A line that was only wrapped.
_WRAP = regex.compile(r"(?<=[\p{L}\d,])[ \t]*\n[ \t]*(?=\p{Ll})")


class Unreadable(ValueError):
    """Why an answer is left out."""


class Sentence(NamedTuple):
    """A claim without its marks, and the positions from 0 of the passages that they cite."""

    text: str
    cited: frozenset[int]


def unmarked(text: str) -> str:
    return _RUN.sub("", text).strip()


def sentences(text: str) -> list[str]:
    """Each sentence or item of a list, with its marks.

    >>> sentences("Dr. Oda rows. [1] It costs 2.50 [2].")
    ['Dr. Oda rows. [1]', 'It costs 2.50 [2].']
    """
    found = []
    for line in _WRAP.sub(" ", _APPARATUS.sub("", "\n".join(text.splitlines()))).splitlines():
        line = _BULLET.sub("", line)
        ends = [match.end() for match in _END.finditer(line)]
        found += [line[a:b].strip() for a, b in zip([0, *ends], [*ends, None], strict=True)]
    return [each for each in found if each]


def read_claims(answer: str, passages: int) -> list[Sentence]:
    """The claims of an answer whose marks count from 1 to `passages`.

    >>> [(text, set(cited)) for text, cited in read_claims("Ada rows [1-2]. Bo sails.[doc3]", 3)]
    [('Ada rows.', {0, 1}), ('Bo sails.', {2})]
    """
    claims: list[Sentence] = []
    for written in sentences(answer):
        text = unmarked(written)
        if other := _OTHER_MARK.search(text):
            raise Unreadable(f"{other[0]!r:.40} looks like a mark, but not of a known style")
        cited = frozenset(t for mark in MARK.finditer(written) for t in _cited(mark, passages))
        if _NO_CLAIM.fullmatch(text) and not cited:
            continue
        if regex.fullmatch(rf"{_SOURCES}\W*", text):
            raise Unreadable(f"the marks in {written!r:.40} belong to no one claim")
        if any(map(str.isalnum, text)):
            if MARK.match(written) and regex.search(rf"[.!?。] *{_MARKS} *\w", answer):
                raise Unreadable("its marks could belong to the claims before them or after them")
            claims.append(Sentence(text, cited))
        elif claims:
            claims[-1] = Sentence(claims[-1].text, claims[-1].cited | cited)
        elif cited:
            raise Unreadable(f"no claim comes before {written!r:.40}")
    if not claims:
        raise Unreadable("it makes no claim")
    return claims


def _cited(mark: regex.Match[str], passages: int) -> list[int]:
    cited: list[int] = []
    for item in regex.findall(ITEM, mark["items"]):
        ends = [int(digits[:12]) for digits in regex.findall(r"\d+", item)]
        if not 1 <= ends[0] <= ends[-1] <= passages:
            raise Unreadable(f"it cites {mark[0]:.40}, and its passages count from 1 to {passages}")
        cited += range(ends[0] - 1, ends[-1])
    return cited
