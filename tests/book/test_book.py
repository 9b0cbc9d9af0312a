"""The built HTML: its links, and how every page behaves in a browser."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from contents import EXECUTED, PAGES, ROOT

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
@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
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
        const code = "pre, code, script, .sig, .cm-editor, mjx-container";
        copy.querySelectorAll(code).forEach(e => e.remove());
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


@pytest.mark.parametrize("name", EXECUTED)
def test_a_page_offers_its_notebook_and_hides_what_is_for_jupyterlab(book, name):
    path = book / f"{name}.html"
    article = parse(path).select_one("article.bd-article")
    download, guide = (path.parent / a["href"] for a in article.select(".run-this-page a"))
    assert download.read_bytes() == (ROOT / f"{name}.ipynb").read_bytes()
    assert "make lab" in parse(guide).get_text()
    for text in ("Your attempt", "Next page:", "fold_output", "solution prints", "A check on the"):
        assert text not in article.get_text()


@pytest.mark.browser
def test_answers_are_closed_before_the_scripts_arrive(open_page):
    page = open_page("book/limits")
    page.route("**/togglebutton.js*", lambda route: route.fulfill(body=""))
    page.reload()
    assert page.locator(".admonition.toggle").count() == 0
    assert page.locator(".admonition.dropdown > .admonition-title:visible").count() > 0
    assert page.locator(".admonition.dropdown > :not(.admonition-title):visible").count() == 0


@pytest.mark.browser
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_what_a_link_highlights_is_legible(open_page, theme):
    page = open_page("book/api", theme=theme)
    page.goto(f"{page.url}#faithlab.audit")
    page.locator("dt:target .default_value").first.wait_for()
    findings = Axe().run(page, "dt:target", {"runOnly": ["color-contrast"]}).response["violations"]
    assert [node["failureSummary"] for finding in findings for node in finding["nodes"]] == []


@pytest.mark.browser
def test_the_phone_menu_opens(open_page):
    page = open_page(PAGES[0], width=360)
    page.locator(".primary-toggle:visible").first.tap()
    page.get_by_role("link", name="Glossary").locator("visible=true").first.tap()
    page.wait_for_url("**/glossary.html")
    assert page.locator("article h1").inner_text().startswith("Glossary")


@pytest.mark.browser
def test_the_opening_reveals_the_answer_to_a_guess(open_page):
    page = open_page("notebooks/opening")
    assert "0.25" not in page.locator(".picker-view").inner_text()
    page.get_by_label("Your guess").select_option("cites_in")
    assert (
        "almost unchanged. Erasing advises_out lowers it by 0.25"
        in page.locator(".picker-view").inner_text()
    )
