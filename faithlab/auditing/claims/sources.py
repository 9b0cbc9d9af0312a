"""Tell an answer's footnotes and its lists of sources from what it says."""

from collections.abc import Iterator

import regex

from faithlab.adapters.passages.marks import MARK
from faithlab.auditing.claims.markup import Line

_LABEL = (
    r"(?i:(?:cited )?(?:sources?|references?|citations?)(?: used| cited| consulted|\(s\))?"
    r"|footnotes?|bibliography|works cited|further reading|quellen?|fuentes?|références?"
    r"|источники?|参考(?:文献|资料)?|来源|出典)"
)
_HEADING = regex.compile(rf"\W*+{_LABEL}\W*+")
# "Sources: [1], [2]", on its own line or after the last sentence of one.
_CREDIT = regex.compile(
    rf"(?:^\W{{0,3}}|(?<=[\p{{STerm}}\]] |。)){_LABEL}(?: ?[:：] ?| )(?={MARK.pattern})"
    rf"(?:(?<=[:：] ?)|(?:{MARK.pattern}|\W)++$)"
)
_FOOTNOTE = regex.compile(rf"(?:{MARK.pattern}|\[\^[^\[\]]++\]):")
# Prose that opens with a mark: "[1] says that it is old." and "[1] It is old [2]."
_SUBJECT = regex.compile(rf"{MARK.pattern}(?: \p{{Ll}}++ .*\.|.*\w\.? ?{MARK.pattern}\.?)$")
_URL = regex.compile(r"https?://\S+")


def sort_out(lines: list[Line]) -> Iterator[Line]:
    """The same lines, with those that only name sources as kind "source" or "credit"."""
    inline = [at for at, line in enumerate(lines) if MARK.search(line.text) and not _entry(line)]
    cited = {number for at in inline for number in _numbers(lines[at].text)}
    closing = lines[inline[-1] + 1 :] if inline else []
    repeated = bool(cited) and cited <= _numbers(" ".join(line.text for line in closing))
    last_prose = max((at for at in inline if not _listed(lines[at])), default=-1)
    listing = after_prose = False
    for at, line in enumerate(lines):
        if _HEADING.fullmatch(line.text) and any(map(_listed, lines[at + 1 : at + 2])):
            listing = source = True
        elif listing and _listed(line):
            source = not _claims(line, closing=at > last_prose)
        elif after_prose and _entry(line) and (not inline or at > inline[-1]):
            # A list without a heading: it has links, or repeats the marks above it.
            listing = source = _linked(line) or repeated
        else:
            listing = source = False
        footnote = (after_prose or cited) and _FOOTNOTE.match(line.text)
        if source or footnote or _labelled_link(line):
            yield line._replace(kind="source")
        elif line.kind != "row" and (credit := _CREDIT.search(line.text)):
            yield line._replace(text=line.text[: credit.start()].strip())
            yield line._replace(text=line.text[credit.start() :], kind="credit")
            after_prose = True
        else:
            yield line
            after_prose = not (line.introduces or _entry(line))


def _numbers(text: str) -> set[str]:
    return {n for mark in MARK.finditer(text) for n in regex.findall(r"\d+", mark["items"])}


def _words(text: str) -> bool:
    return any(map(str.isalnum, _URL.sub("", MARK.sub("", text))))


def _linked(line: Line) -> bool:
    return line.text != line.unlinked or bool(_URL.search(line.text))


def _only_links(line: Line) -> bool:
    return _linked(line) and not _words(line.unlinked)


def _labelled_link(line: Line) -> bool:
    return _linked(line) and bool(_HEADING.fullmatch(_URL.sub("", line.unlinked)))


def _entry(line: Line) -> bool:
    """Whether it has the shape of a source: a mark and then a name, or links alone."""
    named = MARK.match(line.text) and _words(line.text) and not _SUBJECT.match(line.text)
    return bool(named) or _only_links(line)


def _listed(line: Line) -> bool:
    return line.kind in ("item", "row") or _entry(line)


def _claims(line: Line, closing: bool) -> bool:
    """Whether a line under "Sources" is a cited claim, as in an answer on sources of iron."""
    if _entry(line) or _linked(line) or not MARK.search(line.text):
        return False
    return not closing or bool(regex.search(r"\p{STerm} ?$", MARK.sub("", line.text)))
