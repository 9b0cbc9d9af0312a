"""The package and the notebooks in a new environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
import venv

import nbformat
import pytest
from refresh import NOTEBOOKS
from test_docs import examples

pytestmark = pytest.mark.install
ROOT = NOTEBOOKS.parent

# nbval waits for each kernel, so the largest child's peak is the hungriest notebook's.
RUN_NOTEBOOKS = """
import resource, sys, pytest
status = pytest.main(["--nbval", "--nbval-current-env", "-q", "notebooks"])
unit = 1 if sys.platform == "darwin" else 1024
print(unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", with_pip=True)

    def python(self, *arguments):
        variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "MPLBACKEND")}
        command = [self.folder / "env/bin/python", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout


def test_a_git_url_gives_the_tables_and_the_explorer(tmp_path):
    environment = Environment(tmp_path)
    environment.python("-m", "pip", "install", f"git+{ROOT.as_uri()}")
    assert "0.3659" in environment.python("-m", "faithlab")
    assert "--salience" in environment.python("-m", "faithlab", "--help")
    bundle = "import faithlab; print(faithlab.explorer()._repr_mimebundle_())"
    assert "0.2497" in environment.python("-c", bundle)


def test_every_notebook_runs_on_what_binder_installs(tmp_path):
    environment = Environment(tmp_path)
    subprocess.run(
        [sys.executable, "-m", "build", "-o", tmp_path, ROOT], check=True, capture_output=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    environment.python("-m", "pip", "install", "-r", ROOT / "requirements.txt", wheel)
    assert "torch" not in environment.python("-m", "pip", "list")
    (audit,) = examples("README.md")
    early = audit.replace("k=5", "k=5, stop_early=True")
    for program, words in ((audit, "284 examples;"), (early, "of 284 examples;")):
        printed = " ".join(environment.python("-c", program).split())
        assert words in printed and "on both metrics, better." in printed
    (tmp_path / "notebooks").mkdir()
    for notebook in NOTEBOOKS.glob("*.ipynb"):
        shutil.copy(notebook, tmp_path / "notebooks")
    *_, summary, peak = environment.python("-c", RUN_NOTEBOOKS).splitlines()
    cells = [cell for path in NOTEBOOKS.glob("*.ipynb") for cell in nbformat.read(path, 4).cells]
    assert summary.startswith(f"{sum(cell.cell_type == 'code' for cell in cells)} passed")
    print(f"the hungriest notebook peaked at {int(peak) / 1e6:.0f} MB")
    # Binder has 2 GB for the kernel and the server together.
    assert 100e6 < int(peak) < 1500e6
