"""What a reader does with the notebooks, in JupyterLab as `make lab` starts it."""

import re
from contextlib import suppress

import nbformat
import pytest
from contents import ROOT
from jupyter_lab import PATIENCE, command, run_all
from lab_notebook import from_source
from test_pages import inputs

from faithlab.lessons.solutions import PREAMBLE

pytest_plugins = ["jupyter_lab"]
pytestmark = pytest.mark.browser
CURRENT = ".jp-NotebookPanel:not(.lm-mod-hidden)"


@pytest.fixture
def default_scrolling(lab_server):
    """The other tests switch off JupyterLab's way of drawing only the cells in view."""
    (path,) = lab_server.settings.glob("*/notebook-extension/tracker.*")
    settings = path.read_text()
    path.unlink()
    yield
    path.write_text(settings)


def save(page):
    """A starting kernel writes its details into the notebook, which can happen during a save."""
    for _ in range(5):
        command(page, "docmanager:save")
        page.wait_for_timeout(500)
        if not page.evaluate("jupyterapp.shell.currentWidget.context.model.dirty"):
            return
    pytest.fail("the notebook still has unsaved changes")


def test_the_printed_address_opens_the_first_page(browser, lab_server):
    from playwright.sync_api import expect

    # A token that the server was given, and did not make, is printed as dots.
    printed = re.search(r"http://127\S+token=", lab_server.log.read_text())[0]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(printed + lab_server.token)
        title = (ROOT / "notebooks/opening.md").read_text("utf-8").split("\n# ")[1]
        heading = page.locator(CURRENT).get_by_role("heading", name=title.split("\n")[0])
        expect(heading).to_be_visible(timeout=PATIENCE)


def test_controls_say_to_run_them_again_after_a_restart(open_notebook):
    from playwright.sync_api import expect

    def notices():
        return boxes.evaluate_all("all => all.map(e => getComputedStyle(e, '::before').content)")

    picker = "from faithlab.lessons.picker import Picker\nPicker(lambda k: f'{k}', {'k': [1, 2]})"
    cells = ["import faithlab\nfaithlab.explorer()", picker]
    page = open_notebook([nbformat.v4.new_code_cell(cell) for cell in cells])
    boxes = page.locator(".widget-vbox:has(> .faithlab-input-guard)")
    invitation = page.get_by_text("Move a slider")
    run_all(page)
    expect(boxes).to_have_count(2, timeout=PATIENCE)
    expect(invitation).to_be_visible(timeout=PATIENCE)
    assert notices() == ["none", "none"]

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(invitation).to_be_hidden(timeout=30_000)
    assert ["Run All Cells" in notice for notice in notices()] == [True, True]

    run_all(page)
    expect(invitation).to_be_visible(timeout=PATIENCE)
    expect(boxes).to_have_count(2, timeout=PATIENCE)
    assert notices() == ["none", "none"]


def test_a_solutions_output_has_the_arrow_of_a_fold(open_notebook):
    page = open_notebook([nbformat.v4.new_code_cell(PREAMBLE + "print(6 * 7)")])
    run_all(page)
    fold = page.locator(".faithlab-fold summary")
    look = "e => [getComputedStyle(e).display, getComputedStyle(e).listStyleType]"
    assert fold.evaluate(look) == ["list-item", "disclosure-closed"]
    fold.click()
    assert fold.evaluate(look) == ["list-item", "disclosure-open"]
    assert page.locator(".jp-OutputArea").get_by_text("42").is_visible()


def test_links_open_pages_at_their_sections(default_scrolling, open_in_lab, lab_server):
    from playwright.sync_api import TimeoutError, expect

    def follow(href, heading):
        link = page.locator(f'{CURRENT} a[href*="{href}"]').first
        found = page.locator(CURRENT).get_by_role("heading", name=heading).first
        # A notebook that has just opened is still being laid out, and can miss a click.
        # On a busy machine a click can also take effect late, and hide the link from the next one.
        link.wait_for()
        for _ in range(3):
            with suppress(AssertionError, TimeoutError):
                link.click(timeout=20_000)
                expect(found).to_be_in_viewport(timeout=10_000)
                return
            if not link.count():  # Its notebook is no longer the current one.
                break
        expect(found).to_be_in_viewport(timeout=PATIENCE)

    page = open_in_lab("notebooks/stamp.ipynb")
    page.set_viewport_size({"width": 1280, "height": 700})
    last = page.locator(f"{CURRENT} .jp-Cell").last
    expect(last).to_contain_text("Next page", timeout=PATIENCE)  # Cells are attached one by one.
    last.scroll_into_view_if_needed()  # Its links exist only once it has been in view.
    follow("limits.ipynb", "The record and the limits")
    follow("turpin-et-al-2023", "Turpin et al. (2023)")

    page = open_in_lab("book/glossary.ipynb")
    page.set_viewport_size({"width": 1280, "height": 700})
    follow("cell-id=erasure", "Erasure")
    follow("cell-id=the-floor", "The floor")


def test_run_all_keeps_solutions_hidden(open_in_lab, lab_server):
    notebook = nbformat.read(lab_server.root / "notebooks/metrics.ipynb", as_version=4)
    tags = [cell.metadata.get("tags", []) for cell in notebook.cells]
    page = open_in_lab("notebooks/metrics.ipynb")
    run_all(page)
    cells = page.locator(".jp-Notebook .jp-Cell")
    solutions = [cells.nth(i) for i, each in enumerate(tags) if "solution" in each]
    attempts = [cells.nth(i) for i, each in enumerate(tags) if "attempt" in each]
    assert len(attempts) >= len(solutions) > 0
    assert all(attempt.locator(".cm-content").is_visible() for attempt in attempts)
    for solution in solutions:
        assert solution.locator(".cm-content:visible").count() == 0
        assert solution.locator(".jp-OutputArea-child:visible").count() == 1
        solution.get_by_text("Show what the solution prints").click()
        assert solution.locator(".jp-OutputArea-child:visible").count() > 1


def test_opening_and_saving_keeps_every_cell(open_in_lab, lab_server):
    path = lab_server.root / "notebooks/laboratory.ipynb"
    before = nbformat.read(path, as_version=4)
    save(open_in_lab("notebooks/laboratory.ipynb"))
    after = nbformat.read(path, as_version=4)
    assert after != before
    assert inputs(after) == inputs(from_source(ROOT / "notebooks/laboratory.md"))
    for old, new in zip(before.cells, after.cells, strict=True):
        assert (old.get("outputs"), old.get("execution_count")) == (
            new.get("outputs"),
            new.get("execution_count"),
        )


def test_a_saved_explorer_reopens_and_the_book_is_untouched(open_in_lab, lab_server):
    page = open_in_lab("notebooks/explorer.ipynb")
    run_all(page)
    page.locator(".jupyter-widgets.faithlab-explorer").first.wait_for()
    save(page)
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.close()

    page = open_in_lab("notebooks/explorer.ipynb")
    assert "0.2497" in page.locator(".faithlab-explorer").first.inner_text()
    assert "model not found" not in page.locator(".jp-Notebook").inner_text()

    own, book, shipped = (
        (folder / "notebooks/explorer.ipynb").read_bytes()
        for folder in (lab_server.root, lab_server.root.parent, ROOT)
    )
    assert own != book == shipped
