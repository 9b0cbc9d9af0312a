"""Tables and highlighted words that print well in a terminal, a notebook and the book."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from textwrap import fill

from faithlab.core.stats import decimals

# These classes stop MathJax from reading a user's "$5 & up$" as mathematics.
_BOX = '<div class="faithlab tex2jax_ignore mathjax_ignore">{}</div>'
_MARK = '<mark style="background:#f0e442;color:#000;padding:0 .15em">{}</mark>'
# The characters that change the direction of the text after them.
_TURNS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def text_html(text: object) -> str:
    """Text as HTML that shows it literally."""
    # JupyterLab ignores the classes above, but MathJax cannot pair dollars across elements.
    return escape(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


@dataclass(frozen=True)
class Highlighted:
    """Words, some of them cited. A terminal shows those in brackets, and escapes a word's own."""

    words: Sequence[str]
    cited: Sequence[bool]

    def __repr__(self) -> str:
        words = (
            w.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]") for w in self.words
        )
        return " ".join(f"[{w}]" if c else w for w, c in zip(words, self.cited, strict=True))

    def _repr_html_(self) -> str:
        pairs = zip(map(text_html, self.words), self.cited, strict=True)
        return _BOX.format(" ".join(_MARK.format(w) if c else w for w, c in pairs))


class Table:
    """Rows under a header. Floats show four decimals, and text is never read as markup.

    >>> Table(["rationale", "score"], [["occlusion", 0.36591]])
    rationale  score
    occlusion  0.3659
    """

    def __init__(
        self, header: Sequence[object], rows: Iterable[Iterable[object]], title: str = ""
    ) -> None:
        self.title = title
        self.header = list(header)
        self.rows = [[decimals(c) if isinstance(c, float) else c for c in row] for row in rows]

    def __repr__(self) -> str:
        lines = [[_one_line(cell) for cell in row] for row in [self.header, *self.rows]]
        widths = [max(map(_columns, column)) for column in zip(*lines, strict=True)]
        body = ["  ".join(map(_padded, line, widths)).rstrip() for line in lines]
        return "\n".join([fill(self.title, 88), *body] if self.title else body)

    def _repr_html_(self) -> str:
        # A phone has no room for words after four columns, so the book shows each row as a card.
        cards = len(self.header) > 4 and any(_is_words(row[-1]) for row in self.rows)

        def cells(row: Sequence[object], tag: str) -> str:
            shown = []
            for heading, cell in zip_longest(self.header, row, fillvalue=""):
                label = f' data-label="{escape(str(heading))}"' if cards and tag == "td" else ""
                shown.append(f'<{tag}{label} style="text-align:left">{_cell_html(cell)}</{tag}>')
            return f"<tr>{''.join(shown)}</tr>"

        title = f"<p>{text_html(self.title)}</p>" if self.title else ""
        body = "\n".join(cells(row, "td") for row in self.rows)
        return _BOX.format(
            f'{title}<div style="overflow-x:auto" tabindex="0"><table>\n'
            f"<thead>{cells(self.header, 'th')}</thead>\n<tbody>{body}</tbody></table></div>"
        )


def _one_line(cell: object) -> str:
    """A cell's text, made unable to split its row or to reverse the cells beside it."""
    text = "".join(
        repr(c)[1:-1]
        if unicodedata.category(c) in ("Cc", "Zl", "Zp") or unicodedata.bidirectional(c) in _TURNS
        else c
        for c in str(cell)
    )
    if any(unicodedata.bidirectional(c) in ("R", "AL") for c in text):
        return f"\N{LEFT-TO-RIGHT MARK}\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text


def _columns(text: str) -> int:
    """How wide a terminal shows `text`: accents and format marks take no column, and Han two."""
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in ("W", "F")) for c in shown)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _columns(text))


def _is_words(cell: object) -> bool:
    return isinstance(cell, Highlighted) or (isinstance(cell, str) and any(map(str.isalpha, cell)))


def _cell_html(cell: object) -> str:
    return cell._repr_html_() if hasattr(cell, "_repr_html_") else text_html(cell)


class Document:
    """Tables and paragraphs, one after another."""

    def __init__(self, *blocks: Table | Highlighted | str) -> None:
        self.blocks = blocks

    def __repr__(self) -> str:
        return "\n\n".join(fill(b, 88) if isinstance(b, str) else repr(b) for b in self.blocks)

    def _repr_html_(self) -> str:
        return "\n".join(
            _BOX.format(f"<p>{text_html(b)}</p>") if isinstance(b, str) else b._repr_html_()
            for b in self.blocks
        )


class Printed:
    """A result that prints, as text and as HTML, the document that it makes."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self._document())

    def _repr_html_(self) -> str:
        return self._document()._repr_html_()
