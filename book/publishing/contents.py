"""The book's pages, in reading order, as paths from the root without a suffix."""

from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
_TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
_CONFIG = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))

TITLE: str = _CONFIG["title"]
#: The pages whose cells run in the browser.
LIVE: list[str] = _CONFIG["sphinx"]["config"]["live_pages"]
#: The pages under each caption.
PARTS: dict[str, list[str]] = {
    part["caption"]: [chapter["file"] for chapter in part["chapters"]] for part in _TOC["parts"]
}
PAGES: list[str] = [_TOC["root"], *(page for part in PARTS.values() for page in part)]
CORE_PATH: list[str] = [_TOC["root"], *next(iter(PARTS.values()))]


def has_code(source: Path) -> bool:
    """Whether a page's source is a notebook, which starts with jupytext's header."""
    return source.read_text(encoding="utf-8").startswith("---")


#: The pages that have code. The book shows their .ipynb.
EXECUTED: list[str] = [page for page in PAGES if has_code(ROOT / f"{page}.md")]
