"""A Sphinx extension: make the code cells of the pages in `live_pages` editable."""

import json
import os
import re
from pathlib import Path
from typing import Any

import live_runtime
import nbformat
from cell_needs import names, needs
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ExtensionError

_UNSEEN = {"remove-cell", "remove-input"}
_WHEELS = (live_runtime.HERE / "wheels.txt").read_text(encoding="utf-8")
_CAN_DRAW = bool(re.search("^matplotlib==", _WHEELS, re.M))
_WITHOUT = "To build the book without live cells, set FAITHLAB_LIVE=0: make book FAITHLAB_LIVE=0"


def live_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The cells whose code the book shows, less the figures while nothing can draw them."""
    return [
        cell
        for cell in notebook.cells
        if cell.cell_type == "code"
        and not _UNSEEN & set(cell.metadata.get("tags", []))
        and (_CAN_DRAW or "figure" not in cell.metadata.get("mystnb", {}))
    ]


def _key(page: str, cell: NotebookNode) -> str:
    """Where the browser keeps an edit. An exercise's work outlasts a change to its stub."""
    function = re.search(r"^def (\w+)", cell.source, re.M)
    is_exercise = function and "attempt" in cell.metadata.get("tags", [])
    return f"faithlab-code:{page}:{function[1] if function and is_exercise else cell.id}"


class _Extension:
    def __init__(self) -> None:
        self._runtime: dict[str, Any] = {}
        self._cells: dict[str, list[dict[str, Any]]] = {}

    def configure(self, app: Sphinx, config: Config) -> None:
        if os.environ.get("FAITHLAB_LIVE") == "0":
            config.live_pages = []

    def write_runtime(self, app: Sphinx) -> None:
        if app.builder.format == "html" and app.config.live_pages:
            try:
                self._runtime = live_runtime.write(Path(app.outdir, "_static", "live"))
            except (live_runtime.Unavailable, ModuleNotFoundError) as error:
                raise ExtensionError(
                    f"Python for the live cells could not be fetched.\n{error}\n{_WITHOUT}"
                ) from None

    def reread(self, app: Sphinx, *_: Any) -> list[str]:
        """Every build reads the live pages, since `mark` keeps what it finds only in memory."""
        return [page for page in app.config.live_pages if page in app.env.found_docs]

    def mark(self, app: Sphinx, page: str, source: list[str]) -> None:
        if page not in app.config.live_pages:
            return
        notebook = nbformat.reads(source[0], as_version=4)
        cells = live_cells(notebook)
        found = [names(cell.source) for cell in cells]
        self._cells[page] = [
            {"source": cell.source, "key": _key(page, cell), "needs": needs(found, i)}
            for i, cell in enumerate(cells)
        ]
        for i, cell in enumerate(cells):
            # myst-nb turns a tag into a class, which is the only mark that reaches the HTML.
            cell.metadata["tags"] = [f"live-{i}", *cell.metadata.get("tags", [])]
        source[0] = nbformat.writes(notebook)

    def add_cells(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
    ) -> None:
        context["has_live_cells"] = bool(self._cells.get(page))
        if not context["has_live_cells"]:
            return
        data = json.dumps({"cells": self._cells[page], "runtime": self._runtime})
        script = data.replace("<", "\\u003c")
        marked = r'<div data-cell="\1" class="cell live-cell'
        context["body"] = re.sub(r'<div class="cell tag_live-(\d+)', marked, context["body"])
        context["body"] += f'<script id="live-cells" type="application/json">{script}</script>'
        app.add_css_file("live/cells.css")
        app.add_js_file("live/cells.js", loading_method="defer")


def setup(app: Sphinx) -> dict[str, bool]:
    extension = _Extension()
    app.add_config_value("live_pages", [], "env")
    app.connect("config-inited", extension.configure)
    app.connect("builder-inited", extension.write_runtime)
    app.connect("env-get-outdated", extension.reread)
    # After book_setup has taken out what is for JupyterLab, and before it offers the code.
    app.connect("source-read", extension.mark, priority=600)
    app.connect("html-page-context", extension.add_cells, priority=400)
    return {"parallel_read_safe": False}
