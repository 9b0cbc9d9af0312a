"""Markdown as lines of plain text, each with its place in the layout."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from faithlab.adapters.passages.marks import ITEMS, MARK

# Without these rules, an indented answer is still text and "[1]: a list" is not swallowed.
_PARSER = MarkdownIt("js-default").disable(["code", "reference", "strikethrough"])

# Inside code, Unicode's noncharacters stand in for whatever would make a mark or end a sentence.
_SIGNS = "[]【】()<>*.!?:\"'。"
_STAND_INS = "".join(chr(0xFDD0 + n) for n in range(len(_SIGNS)))
_HIDE, _SHOW = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS)
_NO_TEXT = regex.compile(r"[\ufdd0-\ufdef\ud800-\udfff]")
# What Markdown would misread: 2*3*4, __init__, a line that opens with >5, and rows**[2]**.
_LITERAL = regex.compile(
    r"(?<=[A-Za-z\d])\*++(?=[A-Za-z\d])|\b__[a-z]++__\b|^>(?=[\d=])"
    rf"|(?<=\w)(\*\*?)(?:{MARK.pattern})++\1(?!\w)",
    regex.MULTILINE,
)
_SHIELDS = "\ufded\ufdee\ufdef"
_SHIELD, _UNSHIELD = str.maketrans("*_>", _SHIELDS), str.maketrans(_SHIELDS, "*_>")

# Dress that Markdown leaves: paired tags, and bold that touches a script without spaces.
_TAGGED = regex.compile(r"<(b|i|u|em|strong)>(?! )(?P<text>[^<>]++)(?<! )</\1>")
_TIGHT_BOLD = regex.compile(r"\*\*(?=[^*]*[\p{Han}\p{Kana}\p{Hira}\p{Hang}])(?P<text>[^*]++)\*\*")

Kind = Literal["text", "item", "heading", "row", "code", "source", "credit"]


class Line(NamedTuple):
    """Its code stays hidden until `shown`. `unlinked` is what it says outside of links."""

    text: str
    kind: Kind
    unlinked: str

    @property
    def introduces(self) -> bool:
        return self.kind == "heading" or self.text.endswith((":", "："))


def shown(text: str) -> str:
    return text.translate(_SHOW).strip()


def read_lines(text: str) -> list[Line]:
    r"""Each line that says something, with wrapped lines joined.

    >>> [line[:2] for line in read_lines("**Crew**\n- *Ada* rows\n  daily [2](#cite-2)")]
    [('Crew', 'heading'), ('Ada rows daily [2]', 'item')]
    """
    text = _NO_TEXT.sub("\N{REPLACEMENT CHARACTER}", text.removeprefix("\ufeff").strip())
    source = _LITERAL.sub(lambda match: match[0].translate(_SHIELD), "\n".join(text.splitlines()))
    tokens = _PARSER.parse(source)
    if any(token.level >= _PARSER.options["maxNesting"] - 1 for token in tokens):
        # The parser drops what lies deeper.
        tokens = _PARSER.parseInline(source)
    return [line for line in _blocks(tokens, source.split("\n")) if line.text]


def _blocks(tokens: list[Token], source: list[str]) -> Iterator[Line]:
    header: list[str] = []
    cells: list[str] = []
    counted, row = {-1, 0}, ""
    for at, token in enumerate(tokens):
        parent = tokens[at - 1]
        if token.type == "fence":
            yield _fenced(token)
        elif token.type == "list_item_open" and token.info:
            # "1820. It opened then." and "42." are not items of a list.
            if int(token.info) - 1 in counted and tokens[at + 1].type != "list_item_close":
                counted.add(int(token.info))
            elif tokens[at + 2].type == "inline":
                number = Token("text", "", 0, content=f"{token.info}{token.markup} ")
                tokens[at + 2].children = [number, *(tokens[at + 2].children or [])]
            else:
                yield _line(token.info + token.markup, "item")
        elif token.type == "tr_open" and token.map:
            cells, row = [], source[token.map[0]]
        elif token.type == "tr_close" and parent.type == "th_close":
            header = cells
            if tokens[at + 2].type == "table_close":
                yield _line("; ".join(header), "heading")
        elif token.type == "tr_close":
            yield _row(header, cells, row)
        elif token.type == "inline" and parent.tag in ("th", "td"):
            cells.append(_cell(token))
        elif token.type == "inline":
            listed = at > 1 and tokens[at - 2].type == "list_item_open"
            yield from _paragraph(token, parent, "item" if listed else "text")


def _fenced(token: Token) -> Line:
    """A fence that is never closed may have swallowed prose, so it is reported as a row is."""
    start, end = token.map or (0, 0)
    closed = end - start == len(token.content.splitlines()) + 2
    code = token.content if closed else f"{token.info} {token.content}"
    return _line(code.translate(_UNSHIELD).translate(_HIDE), "code" if closed else "row")


def _cell(token: Token) -> str:
    return regex.sub(r"<br ?/?>", " ", " ".join(line.text for line in _inline(token))).strip()


def _row(header: list[str], cells: list[str], written: str) -> Line:
    # The parser drops the cells that have no header, such as a mark after the last bar.
    spare = regex.split(r"(?<!\\)\|", written.lstrip(" \t>").removeprefix("|"))[len(header) :]
    cells = cells + [_cell(_PARSER.parseInline(each)[0]) for each in spare]
    parts, marks = [], []
    for name, cell in zip_longest(header, cells, fillvalue=""):
        if MARK.search(cell) and not any(map(str.isalnum, MARK.sub("", cell))):
            marks.append(cell)
        elif cell:
            parts.append(f"{name}: {cell}" if name else cell)
    return _line(" ".join(["; ".join(parts), *marks]), "row")


def _paragraph(token: Token, parent: Token, kind: Kind) -> Iterator[Line]:
    wrapped: list[list[Line]] = []
    for line in _inline(token):
        before = wrapped[-1][-1] if wrapped else None
        if before and before.kind == "text" and _wraps(before.text[-1], line.text[0]):
            wrapped[-1].append(line)
        else:
            wrapped.append([line])
    for lines in wrapped:
        text, own = " ".join(each.text for each in lines), lines[0].kind
        # A rule under a paragraph makes a heading of it, though the model meant a divider.
        titled = parent.type == "heading_open" and ("#" in parent.markup or _title(text))
        own = "heading" if titled else kind if own == "text" else own
        yield Line(text, own, " ".join(each.unlinked for each in lines))


def _wraps(end: str, start: str) -> bool:
    return start.islower() if end.isalnum() else end in ",，、" and start.isalnum()


def _title(text: str) -> bool:
    return not text.endswith((".", "!", "。", "！"))


def _inline(token: Token) -> Iterator[Line]:
    words: list[str] = []
    unlinked: list[str] = []
    link: list[str] | None = None
    bold, all_bold = 0, True
    for child in [*(token.children or []), Token("softbreak", "", 0)]:
        text = child.content.translate(_UNSHIELD)
        if child.type == "code_inline":
            text = text.translate(_HIDE)
        elif child.type == "image" and regex.fullmatch(ITEMS, text):
            text = f"![{text}]"  # An exclamation, and then a mark as a link.
        if child.tag == "strong":
            bold += child.nesting
        elif child.type == "link_open":
            link = []
        elif link is not None and child.type == "link_close":
            text, link = "".join(link), None
            text = f"[{text}]" if regex.fullmatch(ITEMS, text) else text
            words.append(text)
            unlinked.append(text if MARK.fullmatch(text) else "")
        elif link is not None:
            link.append(" " if child.type.endswith("break") else text)
        elif child.type.endswith("break"):
            line = _line("".join(words), "text")
            if line.text.startswith("•"):
                line = _line(line.text[1:], "item")
            elif all_bold and _title(line.text):
                line = line._replace(kind="heading")
            if line.text:
                yield line._replace(
                    unlinked=_line("".join(unlinked).removeprefix("•"), "text").text
                )
            words, unlinked, all_bold = [], [], True
        else:
            words.append(text)
            unlinked.append(text)
        if not bold and any(map(str.isalnum, text)):
            all_bold = False


def _line(text: str, kind: Kind) -> Line:
    text = _TIGHT_BOLD.sub(r"\g<text>", _TAGGED.sub(r"\g<text>", " ".join(text.split())))
    return Line(text, kind, text)
