"""What importing the package loads and offers, and that its oldest pickles open."""

import json
import pickle
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import faithlab
from faithlab import plots

RELEASE = Path(__file__).with_name("0.1.0")
ROOT = RELEASE.parents[2]


def fresh(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.models
def test_hf_is_an_attribute_of_the_package():
    assert fresh("import faithlab; print(faithlab.hf.METHODS[0])") == "attention\n"


def test_importing_every_name_needs_no_torch():
    assert fresh("import sys\nfrom faithlab import *\nprint('torch' in sys.modules)") == "False\n"


@pytest.mark.parametrize("name", ["table", "text"])
def test_a_pickled_report_opens_whole(name):
    report = pickle.loads((RELEASE / "reports.pickle").read_bytes())[name]
    then = json.loads((RELEASE / "reports.json").read_text())[name]
    assert repr(report.table()) == then["table"]
    assert repr(report.worst("occlusion", 2)).endswith(then["worst"].partition("\n")[2])
    assert report.to_frame().to_csv() == then["frame"]
    assert report.to_eraser("occlusion")[0] == then["eraser"]
    assert report.compare("occlusion").verdict.startswith(then["verdict"].removesuffix("."))
    assert then["table"] in repr(report)
    assert "stored without the randomisation test" in repr(report)
    assert "occlusion" in report._repr_html_()
    for draw in (plots.scores, plots.curves):
        assert draw(report)[0].lines


def test_an_audit_loads_no_lesson():
    program = (
        "import sys, faithlab\n"
        "report = faithlab.audit(lambda X: X[:, 0] / 2, [[1.5, 1], [1.8, 0]], k=1)\n"
        "repr(report), report.worst('occlusion'), faithlab.plots.scores(report)\n"
        "faithlab.audit_text(lambda texts: [0.7] * len(texts), ['a'])\n"
        "print([name for name in sys.modules if name.startswith('faithlab.lessons')])"
    )
    assert fresh(program) == "[]\n"


def test_dir_lists_the_public_names_and_the_api_page_has_each():
    assert set(dir(faithlab)) - {"hf"} == set(faithlab.__all__) > {"audit", "run_lab", "Question"}
    page = (ROOT / "book/api.md").read_text(encoding="utf-8")
    assert [name for name in faithlab.__all__ if not re.search(rf"faithlab\.{name}\b", page)] == []


def test_no_modules_import_each_other():
    graph = grimp.build_graph("faithlab", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A cycle raises an error.
    assert order.index("faithlab.results.measured") < order.index("faithlab.auditing.report")
