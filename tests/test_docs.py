"""The manual's complete examples run, and the API page lists what it says it lists."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    return [block for block in blocks if block.startswith("import ")]


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
@pytest.mark.parametrize(
    "example",
    [each for page in ("auditing", "costs", "adapters") for each in examples(f"docs/{page}.md")],
)
def test_an_example_beats_the_floor(example, capsys):
    exec(example, {})
    printed = capsys.readouterr().out
    if "compare_reports" in example:
        assert re.search(r"new − old +occlusion +comprehensiveness +-\d.* lower", printed)
    else:
        assert "against floor: on both metrics, better." in printed


def test_the_api_page_lists_every_method():
    page = " ".join((ROOT / "book/api.md").read_text(encoding="utf-8").split())
    methods = runpy.run_path(str(ROOT / "faithlab/hf/methods.py"))["METHODS"]
    assert [name for name in methods if f'"{name}"' not in page] == []
