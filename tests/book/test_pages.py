"""Rules that every page obeys; docs/contributing/writing-pages.md lists them."""

import re

import contents
import nbformat
import pytest
from lab_notebook import from_source
from refresh import NOTEBOOKS

DECIMAL = re.compile(r"(?<![\w./-])-?(\d+\.\d+)(?!\.?\d)")


@pytest.fixture(params=contents.EXECUTED)
def page(request):
    return contents.ROOT / f"{request.param}.ipynb"


def read(page):
    return nbformat.read(page, as_version=4)


def code_cells(page):
    return [cell for cell in read(page).cells if cell.cell_type == "code"]


def shown_text(cell):
    for output in cell.outputs:
        data = output.get("data", {})
        yield output.get("text", "")
        yield from (data.get(kind, "") for kind in ("text/plain", "text/html", "text/markdown"))


def unsupported(prose, evidence):
    """The numbers of two or more decimals in `prose` that nothing in `evidence` rounds to."""
    known = {float(number) for number in re.findall(r"\d+\.\d+(?:e-\d+)?|\de-\d+", evidence)}
    paragraphs = [p for p in prose.split("\n\n") if "published" not in p.lower()]
    claims = {number for p in paragraphs for number in DECIMAL.findall(p)}
    places = {number: len(number.split(".")[1]) for number in claims}
    return sorted(
        number
        for number, n in places.items()
        if n >= 2 and all(abs(float(number) - value) > 0.5001 * 10**-n for value in known)
    )


def inputs(notebook):
    """What the source decides. JupyterLab adds metadata of its own, and a reader's attempts."""
    found = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        source = "" if "attempt" in tags else cell.source
        found.append((cell.id, cell.cell_type, source, tags, cell.metadata.get("mystnb")))
    return found


@pytest.mark.parametrize("suffix", ["md", "ipynb"])
def test_sources_notebooks_and_contents_list_the_same_pages(suffix):
    found = [*NOTEBOOKS.glob(f"*.{suffix}"), *contents.ROOT.glob(f"book/*.{suffix}")]
    assert sorted(f"{path.parent.name}/{path.stem}" for path in found) == sorted(contents.PAGES)


@pytest.mark.parametrize("name", contents.PAGES)
def test_notebook_matches_its_source(name):
    notebook, source = (contents.ROOT / f"{name}.{suffix}" for suffix in ("ipynb", "md"))
    assert inputs(read(notebook)) == inputs(from_source(source)), "run make refresh"


def test_every_cell_ran_cleanly_and_is_compared(page):
    cells = code_cells(page)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert not re.search("nbval|raises-exception", f"{cell.source}{cell.metadata}", re.I)
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)


def test_figures_have_captions_and_alt_text(page):
    for cell in code_cells(page):
        rich = [output.data for output in cell.outputs if "data" in output]
        if any("image/png" in data for data in rich):
            options = cell.metadata.get("mystnb", {})
            assert len(rich) == 1, cell.source
            assert options.get("figure", {}).get("caption"), cell.source
            assert options.get("image", {}).get("alt"), cell.source


def test_notebook_is_light(page):
    assert page.stat().st_size < 900_000


def test_numbers_in_prose_come_from_cells(page):
    prose = "\n\n".join(cell.source for cell in read(page).cells if cell.cell_type == "markdown")
    evidence = "\n".join(text for c in code_cells(page) for text in [c.source, *shown_text(c)])
    assert unsupported(prose, evidence) == []


def test_the_prose_check_catches_a_wrong_digit():
    prose = "It is 0.25, or 0.2498.\n\nThe published value is 0.71."
    assert unsupported(prose, "0.2497") == ["0.2498"]
