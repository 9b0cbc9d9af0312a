"""Every live cell, run in a browser, gives the committed notebook's output."""

import nbformat
import pytest
from book_notebook import for_book
from contents import LIVE, ROOT
from live_cells import live_cells

pytestmark = [pytest.mark.browser, pytest.mark.live]

# Notes what Python sends to the page, since a control's script then changes its HTML.
LISTEN = """
window.heard = [];
window.Worker = class extends Worker {
  constructor(...given) {
    super(...given);
    this.addEventListener("message", ({ data }) => heard.push(data));
  }
};"""
RUN = """async (cell) => {
  const root = document.querySelector(`.live-cell[data-cell="${cell}"]`);
  heard.length = 0;
  root.querySelector(".live-bar button").click();
  while (root.dataset.state === "busy") await new Promise((wake) => setTimeout(wake, 10));
  const own = (kind) => heard.filter((m) => m.cell === cell && m.kind === kind).map((m) => m.text);
  return {
    status: root.querySelector(".live-status").textContent,
    errors: heard.filter((m) => m.kind === "error").map((m) => m.text),
    // A progress bar, which a slow machine shows, ends by erasing its line.
    text: own("text").join("").replace(/.*\\r/g, ""),
    html: own("html"),
  };
}"""


def committed(cell):
    text, html = "", []
    for output in cell.outputs:
        if output.output_type == "stream":
            text += output.text
        elif "text/html" in output.data:
            html.append(output.data["text/html"])
        elif "image/png" not in output.data:
            text += output.data["text/plain"] + "\n"
    return {"status": "Done.", "errors": [], "text": text, "html": html}


@pytest.mark.parametrize("name", LIVE)
def test_each_cell_gives_its_committed_output(open_page, name):
    cells = live_cells(nbformat.reads(for_book((ROOT / f"{name}.ipynb").read_text("utf-8")), 4))
    page = open_page(name)
    page.evaluate(f"() => {{{LISTEN}}}")
    assert page.locator(".live-cell").count() == len(cells) > 0
    for i, cell in enumerate(cells):
        assert page.evaluate(RUN, i) == committed(cell), cell.source
