"""The manual's examples run, its links resolve, and the API page lists what it says it lists."""

import re
import runpy
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
BETTER = "against floor: on both metrics, better."
#: A pattern for what each page's first example prints.
OPENINGS = {
    "adapters": BETTER,
    "auditing": BETTER,
    "circuits": BETTER,
    "citations": "padded",
    "contributing/records": "SmolLM2",
    "costs": BETTER,
    "cross-lingual": "-0.0526",
    "formats": BETTER,
    "hosted": BETTER,
    "images": BETTER,
    "language-models": BETTER,
    "prose": "cheap",
    "reasoning": "tin",
    "recipes": BETTER,
    "verdicts": r"new − old occlusion comprehensiveness -\d.* lower",
}
#: `make test-peers` runs these, since `make test-models` looks only in tests/hf.
NEED_TORCH = {"circuits", "language-models"}
#: These open with a command. The tests of grading run the assignment's.
COMMANDS = {"assignment", "benchmarks"}


def blocks(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def examples(page):
    return [block for block in blocks(page) if block.startswith("import ")]


def test_every_page_for_users_has_its_opening_example_run():
    assert {page.stem for page in ROOT.glob("docs/*.md")} <= OPENINGS.keys() | COMMANDS


@pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
@pytest.mark.parametrize(
    "page",
    [pytest.param(p, marks=[pytest.mark.peers] if p in NEED_TORCH else []) for p in OPENINGS],
)
def test_a_page_opens_with_an_example_that_runs(page, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks(f"docs/{page}.md")[0], {})
    assert re.search(OPENINGS[page], " ".join(capsys.readouterr().out.split()))


@pytest.mark.peers
def test_the_benchmarks_open_with_a_command_that_runs():
    """It is too slow for `make test`."""
    _, *arguments = blocks("docs/benchmarks.md", "sh")[0].split()
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "forest" in done.stdout, done.stderr


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
@pytest.mark.parametrize(
    "example",
    [each for page in ("auditing", "adapters") for each in examples(f"docs/{page}.md")[1:]],
)
def test_a_later_example_beats_the_floor(example, capsys):
    exec(example, {})
    assert BETTER in capsys.readouterr().out


def parsed(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def anchors(path):
    """The anchor that GitHub gives each heading. A repeated one gains -1, -2 and so on."""
    names = []
    for before, token in pairwise(parsed(path)):
        if before.type == "heading_open":
            text = "".join(t.content for t in token.children if t.type in ("text", "code_inline"))
            names.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{n}-{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)}


def broken_links(path):
    inline = (child for token in parsed(path) for child in token.children or [])
    broken = []
    for link in filter(None, (t.attrGet("href") or t.attrGet("src") for t in inline)):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = path.parent / unquote(url.path) if url.path else path
        if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize(
    "path",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))],
    ids=lambda path: path.relative_to(ROOT).as_posix(),
)
def test_every_relative_link_resolves(path):
    assert broken_links(path) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    text = "# A `cap`: it's\n[a](#a-cap-its) [b](page.md#gone) ![c](gone.png) `[d](code.md)`"
    page.write_text(text, encoding="utf-8")
    assert broken_links(page) == ["page.md#gone", "gone.png"]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = (path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))
    assert [page for page in pages if f"]({page})" not in readme] == []


def test_the_api_page_lists_every_method():
    page = " ".join((ROOT / "book/api.md").read_text(encoding="utf-8").split())
    methods = runpy.run_path(str(ROOT / "faithlab/hf/methods.py"))["METHODS"]
    assert [name for name in methods if f'"{name}"' not in page] == []
