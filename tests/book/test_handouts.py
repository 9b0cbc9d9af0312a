"""The printable book, and the figures for slides."""

from functools import partial
from io import BytesIO
from unicodedata import normalize
from zipfile import ZipFile

import figures
import pdf
import pytest
from contents import ROOT
from PIL import Image
from pypdf import PdfReader

PRINTED = ["notebooks/opening", "notebooks/metrics", "book/glossary"]
ANIMATIONS = "document.getAnimations().map(each => each.animationName ?? each.transitionProperty)"


@pytest.fixture(scope="module")
def printed(browser, book, tmp_path_factory):
    out = tmp_path_factory.mktemp("pdf") / "book.pdf"
    pdf.print_book(browser, book, out, pages=PRINTED)
    return PdfReader(out)


def words(sheet):
    return " ".join(normalize("NFKC", sheet.extract_text()).split())


@pytest.mark.browser
def test_paper_has_solutions_controls_and_set_maths(printed):
    text = " ".join(map(words, printed.pages))
    assert "Nobody experimented on the model" in text  # a solution
    assert "everything = np.ones(8, bool)" in text  # its code
    assert "with nothing erased. Each loss" in text  # a control, which a script works
    assert "# Draw the attention" not in text
    assert "\\mathrm" not in text
    assert "σ(z) = 1/(1 + e" in text  # from \sigma(z)


@pytest.mark.browser
def test_nothing_is_printed_while_it_fades_in(browser, book):
    with browser.new_context() as context:
        tab = context.new_page()
        tab.pdf = lambda **options: running.extend(tab.evaluate(ANIMATIONS)) or real(**options)
        running, real = [], partial(type(tab).pdf, tab)
        pdf._chapter(tab, book, "notebooks/opening", 1, "A4")
    assert running == []


@pytest.mark.browser
def test_the_contents_give_the_number_printed_on_each_first_sheet(printed):
    assert len(printed.outline) == len(PRINTED)
    for entry in printed.outline:
        sheet = printed.get_destination_page_number(entry)
        assert words(printed.pages[sheet]).startswith(f"{sheet} {entry.title}")
        assert f"{entry.title} {sheet}" in words(printed.pages[0])


@pytest.mark.browser
def test_links_lead_to_sheets_and_never_to_local_files(printed):
    links = [link.get_object() for sheet in printed.pages for link in sheet.annotations]
    assert not [link for link in links if link.get("/A", {}).get("/URI", "").startswith("file:")]
    reached = {link["/Dest"][0].idnum for link in links if "/Dest" in link}
    # The metrics page links to this section, which is in the middle of the opening.
    (sheet,) = [s for s in printed.pages if "An explanation points at some parts" in words(s)]
    assert sheet.indirect_reference.idnum in reached


def test_the_book_offers_every_figure_with_its_caption(book):
    sources = [(ROOT / f"notebooks/{name}.md").read_text("utf-8") for name in figures.NAMES]
    count = sum(source.count("\ncaption:") for source in sources)
    assert 'href="../figures.zip"' in (book / "book/teachers.html").read_text("utf-8")
    with ZipFile(book / "figures.zip") as archive:
        images = [name for name in archive.namelist() if name.endswith(".png")]
        assert len(images) == count == archive.read("captions.md").count(b"Alt text: ")
        assert all(Image.open(BytesIO(archive.read(name))).width > 300 for name in images)


def test_the_command_draws_them_again_for_slides(tmp_path):
    figures.main(["opening", "--out", str(tmp_path)])
    assert Image.open(tmp_path / "opening-1.png").width > 1200
    assert "cites_in" in PdfReader(tmp_path / "opening-1.pdf").pages[0].extract_text()
