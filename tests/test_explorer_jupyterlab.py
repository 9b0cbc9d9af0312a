"""The explorer's own cell in a real JupyterLab."""

import nbformat
import pytest
from jupyter_lab import PATIENCE, run_all
from refresh import NOTEBOOKS

pytest_plugins = ["jupyter_lab"]
pytestmark = pytest.mark.browser


def test_sliders_presets_and_switches_drive_the_kernel(open_notebook):
    from playwright.sync_api import expect

    def shows(where, text):
        expect(where).to_contain_text(text, use_inner_text=True, timeout=PATIENCE)

    cells = nbformat.read(NOTEBOOKS / "explorer.ipynb", as_version=4).cells
    stored = next(cell for cell in cells if "faithlab.explorer()" in cell.source)
    page = open_notebook([stored, nbformat.v4.new_code_cell("faithlab.explorer()")])

    snapshot = page.locator(".faithlab-explorer")
    shows(snapshot, "Run the notebook")
    shows(snapshot, "attention 0.2497")
    assert snapshot.locator("input:visible").count() == 0

    run_all(page)
    first, second = (page.locator(".widget-vbox.faithlab-explorer").nth(i) for i in (0, 1))
    shows(second, "attention 0.2497")

    def slider(label):
        return first.locator(".widget-slider", has=page.get_by_text(label, exact=True))

    slider("rationale size k").locator(".noUi-handle").press("ArrowLeft")
    shows(first, "attention 0.0004")
    shows(first, "loses to the floor")

    slider("salience").locator(".noUi-handle").hover()
    track = slider("salience").locator(".noUi-base").bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] + 20, track["y"], steps=8)
    page.mouse.up()
    shows(first, "accuracy 0.6602 at salience 6,")

    first.get_by_role("button", name="No second salience").click()
    shows(first, "attention 0.0401")
    shows(slider("salience"), "2.5")

    first.get_by_role("button", name="Reset").click()
    shows(first, "attention 0.2497")
    first.get_by_role("checkbox", name="authored_out").uncheck()
    shows(first, "now: 0.5690")
    shows(second, "now: 0.7519")

    slider("decay λ").locator(".noUi-handle").press("Home")
    shows(first, "ceiling 0.4541")
    shows(second, "ceiling 0.3659")
