"""Every name that a release's pages and docs use still imports, and its oldest pickles open."""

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
IMPORTS = [
    line
    for file in sorted(RELEASE.parent.glob("*/imports.txt"))
    for line in file.read_text().splitlines()
]


def fresh(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_import_of_the_released_pages_and_docs_works():
    # The model tests cover faithlab.hf, which needs torch.
    lines = [line.replace(" hf,", "") for line in IMPORTS if "faithlab.hf" not in line]
    assert fresh("\n".join([*lines, "print(LabRun.__module__)"])) == "faithlab.lessons.laboratory\n"


@pytest.mark.models
def test_the_released_imports_of_hf_work():
    lines = [line for line in IMPORTS if "faithlab.hf" in line]
    assert fresh("\n".join([*lines, "print(METHODS[0])"])) == "attention\n"


def test_an_old_path_is_an_attribute_and_an_unknown_one_is_an_error():
    assert fresh("import faithlab; print(faithlab.experiments.lab.T)") == "8\n"
    paths = ["auditing.results.Scores", "auditing.citations.CitationReport", "adapters.text.Words"]
    assert fresh("import faithlab\n" + "\n".join(f"faithlab.{path}" for path in paths)) == ""
    assert not hasattr(faithlab, "nothing")
    with pytest.raises(ImportError):
        from faithlab.experiments import nothing  # noqa: F401


def test_the_project_uses_no_old_path():
    paths = [*_aliases.MOVED, *_aliases.PACKAGES]
    old = re.compile(rf"faithlab\.({'|'.join(map(re.escape, paths))})\b")
    patterns = ("faithlab/**/*.py", "book/**/*.py", "book/*.md", "notebooks/*.md", "README.md")
    files = [file for pattern in patterns for file in ROOT.glob(pattern)]
    assert [file.name for file in files if old.search(file.read_text(encoding="utf-8"))] == []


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
    assert set(dir(faithlab)) == set(faithlab.__all__) > {"audit", "run_lab", "Question"}
    page = (ROOT / "book/api.md").read_text(encoding="utf-8")
    assert [name for name in faithlab.__all__ if not re.search(rf"faithlab\.{name}\b", page)] == []


def test_no_modules_import_each_other():
    graph = grimp.build_graph("faithlab", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A cycle raises an error.
    assert order.index("faithlab.results.measured") < order.index("faithlab.auditing.report")
