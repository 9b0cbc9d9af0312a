"""The built HTML: its links, and how every page behaves in a browser."""

import re
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from refresh import NOTEBOOKS

TOC = yaml.safe_load((NOTEBOOKS.parent / "_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]
RAW_MARKUP = re.compile(r"\*\*\w[^*\n]*\*\*|:::|```|\]\(|\{[a-z-]+\}`|\$\$|\$\\|\\\(|\\frac")


def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_no_link_is_broken(book):
    pages = {path: parse(path) for path in (book / f"{name}.html" for name in PAGES)}
    ids = {path: {tag["id"] for tag in soup(id=True)} for path, soup in pages.items()}
    for path, soup in pages.items():
        assert not soup.select("article a.download"), f"{path.name} links to a page's source"
        for tag in soup.select("a[href], link[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            if not url.scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.exists(), f"{path.name}: {url.geturl()}"
                if url.fragment and tag.find_parent("article"):
                    assert unquote(url.fragment) in ids[target], f"{path.name}: {url.geturl()}"


@pytest.mark.browser
@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (375, "dark")])
def test_page_renders_offline_fits_and_is_accessible(open_page, name, width, theme):
    page = open_page(name, width=width, theme=theme)
    article = page.locator("article.bd-article")
    formulas = article.locator(".math").count()
    if formulas:
        page.wait_for_function("window.MathJax?.startup?.promise?.then(() => true)")
        assert article.locator(".math mjx-container").count() == formulas
        assert article.locator("mjx-merror").count() == 0
    article.evaluate("""article => {
        article.querySelectorAll("details").forEach(details => details.open = true);
        article.querySelectorAll(".toggle-hidden .admonition-title").forEach(t => t.click());
    }""")
    page.wait_for_function("document.getAnimations().every(a => a.playState !== 'running')")
    prose = article.evaluate("""article => {
        const copy = article.cloneNode(true);
        copy.querySelectorAll("pre, code, script, .sig, mjx-container").forEach(e => e.remove());
        return copy.textContent;
    }""")
    assert RAW_MARKUP.findall(prose) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    findings = Axe().run(page, context="article.bd-article").response["violations"]
    serious = [
        (finding["id"], node["html"][:120], node["failureSummary"][:200])
        for finding in findings
        for node in finding["nodes"][:3]
        if finding["impact"] in ("serious", "critical")
    ]
    assert serious == []


@pytest.mark.browser
def test_the_phone_menu_opens(open_page):
    page = open_page(PAGES[0], width=375)
    page.locator(".primary-toggle:visible").first.click()
    page.get_by_role("link", name="Glossary").locator("visible=true").first.click()
    page.wait_for_url("**/glossary.html")
    assert page.locator("article h1").inner_text().startswith("Glossary")


@pytest.mark.browser
def test_the_opening_reveals_the_answer_to_a_guess(open_page):
    page = open_page("notebooks/opening")
    assert "0.2488" not in page.locator(".picker-view").inner_text()
    page.get_by_label("Your guess").select_option("cites_in")
    assert (
        "by 0.0004 on average. Erasing advises_out costs 0.2488"
        in page.locator(".picker-view").inner_text()
    )
