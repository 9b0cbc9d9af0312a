"""Careless cells meet the real sandbox, and files and a server made here: `make test-grading`."""

import shutil
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest
import sandbox
from folder import Problem
from sandbox import MB, Limits

pytestmark = [
    pytest.mark.grading,
    pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap"),
]


@pytest.fixture
def run(tmp_path):
    """Runs cells, and returns for each the name of its error, or else what it printed."""
    (tmp_path / "files").mkdir()
    (tmp_path / "files/given.txt").write_text("given")

    def run_(*cells, sandboxed=True, **changes):
        limits = Limits(**{"cell_seconds": 30, "notebook_seconds": 120} | changes)
        run_.outputs = sandbox.run(cells, tmp_path / "files", "ada", limits, sandboxed)
        errors = [[out.ename for out in each if "ename" in out] for each in run_.outputs]
        texts = ["".join(out.get("text", "") for out in each).strip() for each in run_.outputs]
        return [error[0] if error else text for error, text in zip(errors, texts, strict=True)]

    return run_


@pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "none, as a control"])
def test_only_the_sandbox_keeps_a_cell_from_the_teachers_things(
    run, tmp_path, monkeypatch, sandboxed
):
    notes = tmp_path / "home/notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    monkeypatch.setenv("HOME", str(notes.parent))
    monkeypatch.setenv("TEACHERS_SETTING", "private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        found = run(
            "import os, socket; print(open('given.txt').read())",
            "print(os.environ.get('TEACHERS_SETTING'))",
            f"print(open({str(notes)!r}).read())",
            f"open({str(notes)!r}, 'w').write('results');",
            f"socket.create_connection({server.getsockname()}, 5).close()",
            f"print(os.path.exists({sandbox.__file__!r}))",
            sandboxed=sandboxed,
        )
    shut = ["FileNotFoundError", "FileNotFoundError", "ConnectionRefusedError", "False"]
    assert found == ["given", "None", *(shut if sandboxed else ["mine", "", "", "True"])]
    assert notes.read_text() == ("mine" if sandboxed else "results")


def test_a_student_can_check_their_work_with_faithlab(run):
    assert run("import faithlab; print(faithlab.Estimate([1, 3]).mean)") == ["2.0"]


def test_what_a_cell_writes_and_starts_is_capped_and_vanishes(run, tmp_path):
    fill = "for n in range(30): open(f'{}/{{n}}', 'wb').write(bytes(10**6))".format
    found = run(
        "import os, subprocess, sys; os.symlink('/', 'link'); os.mkfifo('pipe')",
        "open('given.txt', 'w').write('changed');",
        "subprocess.Popen(['sleep', '987654']);",
        "shown = '/', '/dev', sys.prefix + '/lib', sys.prefix + '/bin', os.__file__\n"
        "print([p for p in shown if os.access(p, os.W_OK) or not os.path.exists(p)])",
        *map(fill, (".", "/tmp", "/dev/shm")),
        "print('still running')",
        disk=20 * MB,
    )
    assert found == ["", "", "", "[]", "OSError", "OSError", "OSError", "still running"]
    assert [path.read_text() for path in (tmp_path / "files").iterdir()] == ["given"]
    time.sleep(0.5)
    assert ["sleep", "987654"] not in [p.info["cmdline"] for p in psutil.process_iter(["cmdline"])]


def test_a_cell_that_is_endless_or_crashes_costs_only_itself(run):
    deaf = "while True:\n    try: time.sleep(1)\n    except: pass"
    found = run(
        "import os, time; kept = 7",
        "while True: print('again')",
        deaf,
        "os._exit(1)",
        "exit()",
        "time.sleep(0.5); big = bytearray(3 * 10**9)",
        "input()",
        "print(kept)",
        cell_seconds=3,
    )
    stopped = ["CellTimeoutError", "CellTimeoutError", "DeadKernelError"]
    assert found == ["", *stopped, "", "MemoryError", "StdinNotImplementedError", "7"]
    assert len(run.outputs[1][0].text) < 21_000


@pytest.mark.parametrize(
    ("cell", "limit", "why"),
    [
        ("import time; time.sleep(60)", {"notebook_seconds": 15}, "15 seconds ran out"),
        ("b = b'x' * 10**9; import time; time.sleep(60)", {"total_memory": 500 * MB}, "500 MB"),
        (
            "import subprocess\nfor p in [subprocess.Popen(['sleep', '60']) for _ in range(20)]:"
            " p.wait()",
            {"processes": 10},
            "more than 10 processes",
        ),
    ],
    ids=["time", "memory", "processes"],
)
def test_a_notebook_that_is_stopped_keeps_its_earlier_results(run, cell, limit, why):
    assert run("print(1)", cell, "print(2)", **limit) == ["1", *["NotebookStopped"] * 2]
    assert why in run.outputs[2][0].evalue


def test_text_pictures_and_warnings_come_back_but_no_html(run):
    run(
        "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
        "from IPython.display import HTML; HTML('<b>bold</b>')",
        "import warnings; print('x' * 10**6); warnings.warn('careful')",
        cell_seconds=90,
    )
    picture, html, flood = run.outputs
    assert set(picture[-1].data) == {"text/plain", "image/png"}
    assert not [out for out in picture if "Fontconfig" in out.get("text", "")]
    assert set(html[0].data) == {"text/plain"}
    assert any(out.name == "stderr" and "careful" in out.text for out in flood)


def test_a_python_that_does_not_start_is_not_the_students_fault(run):
    with pytest.raises(Problem, match="Python did not start"):
        run("print(1)", notebook_seconds=0)


def test_a_course_that_every_notebook_could_read_is_refused(tmp_path):
    sandbox.check(tmp_path)
    with pytest.raises(Problem, match="Every notebook can read"):
        sandbox.check(Path(sys.prefix, "lib/course"))
