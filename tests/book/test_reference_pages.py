"""The API reference and the glossary."""

import re

import pytest
from contents import ROOT

GLOSSARY = (ROOT / "book/glossary.md").read_text(encoding="utf-8")


def test_no_description_is_read_as_a_type(book):
    """Napoleon takes whatever precedes a colon in an attribute's first line for its type."""
    page = (book / "book/api.html").read_text(encoding="utf-8")
    fields = set(re.findall(r'<dt class="field-\w+">([^<]+)', page))
    assert "Parameters" in fields and not fields & {"Type", "Return type"}
    assert "What was ranked, padded with NaN" in page and "The prediction without the word" in page


@pytest.mark.parametrize(
    "term", ["Ablation", "Claim", "Corrupted prompt", "Head", "Padding", "Residual stream"]
)
def test_the_glossary_defines_a_term_and_leads_to_its_page(term):
    entry = re.search(rf"^## {term}\n(.*?)^## ", GLOSSARY, re.M | re.S)
    page = re.search(r"\.\./(notebooks/[\w-]+)\.ipynb", entry[1])[1]
    assert term.lower() in (ROOT / f"{page}.md").read_text(encoding="utf-8").lower()


def test_the_glossary_is_in_alphabetical_order():
    terms = re.findall("^## (.*)", GLOSSARY, re.M)
    assert terms == sorted(set(terms), key=str.lower)
