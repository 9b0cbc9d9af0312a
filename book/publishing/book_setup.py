"""A Sphinx extension: find the book's public address, and mend what other extensions emit."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import book_notebook
from sphinx.application import Sphinx
from sphinx.config import Config

_GITHUB = re.compile(
    r"(?:https://(?:[^@/]+@)?|ssh://git@|git@)github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_LIVE = "You can change the code on this page, and press Run or Shift+Enter.<br>"
_NOT_LIVE = "To change and run the code on this page, you need Jupyter.<br>"


def repository_url(root: Path, environment: Mapping[str, str]) -> str | None:
    """The GitHub address from FAITHLAB_REPOSITORY, or else from the `origin` remote."""
    setting = environment.get("FAITHLAB_REPOSITORY")
    match = _GITHUB.fullmatch(setting or _origin(root))
    if setting and not match:
        raise ValueError(
            f"FAITHLAB_REPOSITORY must look like https://github.com/OWNER/NAME; got {setting!r}"
        )
    return f"https://github.com/{match[1]}" if match else None


def _origin(root: Path) -> str:
    try:
        command = ["git", "-C", str(root), "remote", "get-url", "origin"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""


def _launch_buttons(app: Sphinx, config: Config) -> None:
    url = repository_url(Path(app.srcdir), os.environ)
    binder = {"binderhub_url": "https://mybinder.org", "notebook_interface": "jupyterlab"}
    config.html_theme_options.update(
        repository_url=url or "",
        repository_branch=os.environ.get("FAITHLAB_BRANCH") or "main",
        use_repository_button=bool(url),
        launch_buttons=binder if url else {},
    )


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds Thebe's scripts even when it is off, and they raise an error."""

    def wanted(asset: Any) -> bool:
        return "thebe" not in f"{asset.filename}{asset.attributes.get('body', '')}".lower()

    for assets in ("script_files", "css_files"):
        context[assets][:] = filter(wanted, context[assets])


def _name_folds(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """myst-nb gives every folded cell one label, which hides its own from a screen reader."""
    if "body" in context:
        context["body"] = context["body"].replace(' aria-label="Toggle hidden content"', "")


def _mark_right(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """A class on the right choice of each question, for questions.css to colour it by."""
    if "body" in context:
        context["body"] = context["body"].replace(
            "<strong>Right.<", '<strong class="right">Right.<'
        )


def _is_notebook(app: Sphinx, page: str) -> bool:
    return page in app.env.found_docs and Path(app.env.doc2path(page)).suffix == ".ipynb"


def _read_notebook(app: Sphinx, page: str, source: list[str]) -> None:
    if _is_notebook(app, page):
        source[0] = book_notebook.for_book(source[0])


def _offer_code(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if _is_notebook(app, page):
        notebook = context["pathto"](f"_sources/{page}.ipynb", resource=True)
        state = _LIVE if context.get("has_live_cells") else _NOT_LIVE
        offer = (
            f'<p class="run-this-page">{state * ("cell_input" in context["body"])}'
            f'<a href="{notebook}" download>Download this notebook</a> · '
            f'<a href="{context["pathto"]("book/running")}">How to run the code</a></p>'
        )
        context["body"] = context["body"].replace("</h1>", f"</h1>{offer}", 1)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_js_file("book.js", loading_method="defer")
    app.add_js_file("book-search.js", loading_method="defer")
    app.add_css_file("questions.css")
    app.connect("source-read", _read_notebook)
    app.connect("html-page-context", _offer_code)
    app.connect("config-inited", _launch_buttons)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("html-page-context", _name_folds)
    app.connect("html-page-context", _mark_right)
    return {"parallel_read_safe": True}
