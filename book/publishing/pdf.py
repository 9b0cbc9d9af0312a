"""Print the built HTML book as one PDF, with worked cases for its controls and the answers apart.

Usage: python book/publishing/pdf.py [--html _build/html] [--out _build/book.pdf] [--paper A4]

Each page is printed by Chromium once its own scripts have run, and the results are joined.
The scripts in `paper` first work each control, and put what it showed in its place.
"""

import argparse
import html
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag

import chromium
from contents import PAGES, PARTS, ROOT, TITLE
from playwright.sync_api import sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.constants import PageLabelStyle
from pypdf.generic import ArrayObject, FloatObject, NameObject

_HERE = Path(__file__).parent
#: The width of the text on paper, in CSS pixels. Formulas and controls are fitted to it.
_WIDTH = 660


class Chapter(NamedTuple):
    """A printed page of the book. `start` is the number of its first sheet, counted from 1."""

    name: str
    url: str
    title: str
    start: int
    sheets: PdfReader


def _source(*patterns: str) -> str:
    paths = [path for pattern in patterns for path in sorted(_HERE.glob(pattern))]
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def ready_for_paper(tab: Any) -> str:
    """Turn the page of the book that `tab` has opened into its paper edition. Returns its title."""
    tab.wait_for_selector("article.surveyed")
    tab.emulate_media(reduced_motion="reduce")
    tab.add_style_tag(content=_source("pdf.css", "paper/*.css"))
    return str(tab.evaluate(f"() => {{ {_source('paper/*.js')} return ({_source('pdf.js')})(); }}"))


def _print(tab: Any, paper: str, css: str) -> PdfReader:
    tab.add_style_tag(content=css)
    return PdfReader(BytesIO(tab.pdf(format=paper, print_background=True)))


def _chapter(tab: Any, book: Path, name: str, start: int, paper: str) -> Chapter:
    url = (book / f"{name}.html").as_uri()
    tab.goto(url)
    title = ready_for_paper(tab)
    numbering = f"""
        @page {{ @bottom-center {{ content: counter(page); font: 9pt sans-serif; }} }}
        @page :first {{ counter-set: page {start}; }}"""
    return Chapter(name, url, title, start, _print(tab, paper, numbering))


def _contents(chapters: Sequence[Chapter]) -> str:
    headings = {pages[0]: f"<h2>{html.escape(caption)}</h2>" for caption, pages in PARTS.items()}
    lines = "".join(
        f'{headings.get(c.name, "")}<a href="{c.url}">{html.escape(c.title)} <b>{c.start}</b></a>'
        for c in chapters
    )
    return f"""<main id="contents"><h1>{html.escape(TITLE)}</h1>
        <p>This book was written for a screen. Where it asks you to click, press, choose or run
        something, this edition prints what you would see. The answers stand apart, at the end of
        each chapter. The code that only builds a table, a figure or a control is left out, and is
        in the notebooks.</p>{lines}</main>"""


def _link_within(writer: PdfWriter, chapters: Sequence[Chapter], front: int) -> None:
    """Point links at sheets of this file. One to any other local file would be dead, and goes."""
    places = {}
    for chapter in chapters:
        first = front + chapter.start - 1
        places[chapter.url, ""] = first, writer.pages[first].mediabox.top
        for name, place in chapter.sheets.named_destinations.items():
            sheet = first + (chapter.sheets.get_destination_page_number(place) or 0)
            places[chapter.url, unquote(name.lstrip("/"))] = sheet, place.top
    owners = [""] * front + [c.url for c in chapters for _ in c.sheets.pages]
    for page, own_url in zip(writer.pages, owners, strict=True):
        kept = ArrayObject()
        for reference in page.annotations or []:
            link = reference.get_object()
            url, section = urldefrag(link.get("/A", {}).get("/URI", own_url))
            if url.startswith("file:"):
                section = unquote(section or link.get("/Dest", "").lstrip("/"))
                if (url, "") not in places:
                    continue
                sheet, top = places.get((url, section), places[url, ""])
                target = writer.pages[sheet].indirect_reference
                link.pop("/A", None)
                link[NameObject("/Dest")] = ArrayObject(
                    [target, NameObject("/FitH"), FloatObject(top)]
                )
            kept.append(reference)
        page[NameObject("/Annots")] = kept


def print_book(
    browser: Any, book: Path, out: Path, *, pages: Sequence[str] = PAGES, paper: str = "A4"
) -> int:
    """Write the PDF, and return its number of sheets."""
    chapters: list[Chapter] = []
    with browser.new_context(viewport={"width": _WIDTH, "height": 900}) as context:
        tab, start = context.new_page(), 1
        for name in pages:
            chapters.append(_chapter(tab, book, name, start, paper))
            start += len(chapters[-1].sheets.pages)
        tab = context.new_page()
        tab.set_content(_contents(chapters))
        front = _print(tab, paper, _source("pdf.css"))
    writer = PdfWriter()
    for sheets in [front, *(chapter.sheets for chapter in chapters)]:
        for sheet in sheets.pages:
            writer.add_page(sheet)
    _link_within(writer, chapters, len(front.pages))
    for chapter in chapters:
        first = len(front.pages) + chapter.start - 1
        writer.add_outline_item(title=chapter.title, page_number=first)
    writer.set_page_label(0, len(front.pages) - 1, style=PageLabelStyle.LOWERCASE_ROMAN)
    writer.set_page_label(len(front.pages), len(writer.pages) - 1, style=PageLabelStyle.DECIMAL)
    writer.add_metadata({"/Title": TITLE})
    out.parent.mkdir(parents=True, exist_ok=True)
    writer.write(out)
    return len(writer.pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--html", type=Path, default=ROOT / "_build" / "html")
    parser.add_argument("--out", type=Path, default=ROOT / "_build" / "book.pdf")
    parser.add_argument("--paper", choices=["A4", "Letter"], default="A4")
    args = parser.parse_args()
    if missing := [page for page in PAGES if not (args.html / f"{page}.html").exists()]:
        parser.error(f"{args.html} has no {missing[0]}.html; run make book first")
    if not (path := chromium.find()):
        parser.error(chromium.ADVICE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        sheets = print_book(browser, args.html.resolve(), args.out, paper=args.paper)
    print(f"Wrote {args.out}, {sheets} pages")


if __name__ == "__main__":
    main()
