"""Runs a student's code in bubblewrap, within limits, and brings back only its outputs.

The notebook's folder is in memory and vanishes with the sandbox. No file of it is ever opened here.
"""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from folder import NAME, Problem
from nbformat import NotebookNode
from nbformat.v4 import new_output

import faithlab

MB = 1_000_000
ADVICE = """\
Nothing was run. Grading needs Linux, and bubblewrap 0.8 or newer: sudo apt install bubblewrap
Ubuntu 24.04's AppArmor denies bubblewrap its user namespaces until you load a profile for it:
  sudo apt install apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
If you already work in a container that holds nothing private, add SANDBOX=off (--no-sandbox,
without make). The students' code can then read and change all in it, the course included."""


@dataclass(frozen=True)
class Limits:
    cell_seconds: float
    notebook_seconds: float
    process_memory: int = 2_000 * MB
    total_memory: int = 3_000 * MB
    processes: int = 64
    disk: int = 100 * MB
    output: int = 50 * MB


def check(course: Path) -> None:
    """Refuses unless Python starts in a sandbox that hides the course."""
    for shown in _shown():
        if course.resolve().is_relative_to(shown.resolve()):
            raise Problem(f"Every notebook can read {shown}. Move the course out of it.")
    try:
        command = [*_bubblewrap(MB), sys.executable, "-I", "-c", "import zmq"]
        done = subprocess.run(command, env={}, capture_output=True, text=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Problem(f"The sandbox does not start: {error}\n{ADVICE}") from error
    if done.returncode:
        raise Problem(f"The sandbox does not start: {done.stderr.strip()}\n{ADVICE}")


def _shown() -> list[Path]:
    """Programs and libraries. Never a whole prefix, since that may be the home folder."""
    prefixes = [Path(p) for p in ("/", "/usr", "/usr/local", sys.base_prefix, sys.prefix)]
    prefixes += [prefix.resolve() for prefix in prefixes]
    paths = [prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64")]
    paths += [Path(sys.prefix, "pyvenv.cfg"), Path("/etc/ld.so.cache")]
    paths += [Path("/etc/fonts")]  # Without it matplotlib prints a warning, which fails a test.
    # The environment's faithlab is a link into the repository, of which only this is shown.
    paths += [Path(faithlab.__file__).parent]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def _bubblewrap(disk: int, *more: str) -> list[str]:
    if not (program := shutil.which("bwrap")):
        raise Problem(f"There is no sandbox: bubblewrap is not installed.\n{ADVICE}")
    command = [program, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"]
    for writable in ("/notebook", "/kernel", "/tmp", "/dev/shm"):
        command += ["--size", str(disk), "--tmpfs", writable]
    shown = _shown()
    for path in shown:
        command += ["--ro-bind", str(path), str(path)]
    link = Path(sys.executable)
    while link.is_symlink():  # The way to Python may lead through a folder that is hidden.
        if not any(link.is_relative_to(path) for path in shown):
            command += ["--symlink", str(link.resolve()), str(link)]
        link = Path(os.path.normpath(link.parent / link.readlink()))
    return [*command, *more, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


def run(
    cells: Sequence[str], files: Path, student: str, limits: Limits, sandboxed: bool = True
) -> list[list[NotebookNode]]:
    """Each cell's outputs, when run beside a copy of `files`. A cell not reached gets an error."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        given = Path(temporary, "given")
        shutil.copytree(files, given / "files")
        shutil.copy(Path(__file__).with_name("runner.py"), given)
        job = {"cells": cells, "seconds": limits.cell_seconds}
        job |= {"memory": limits.process_memory, "disk": limits.disk}
        (given / "job.json").write_text(json.dumps(job), encoding="utf-8")
        if sandboxed:
            root, command = Path("/"), _bubblewrap(limits.disk, "--ro-bind", str(given), "/given")
        else:
            root, command = Path(temporary), []
            for name in ("kernel", "tmp"):
                (root / name).mkdir()
        # mystery.load takes the student's id from the folder's name, as it does under nbgrader.
        paths = ["given/runner.py", "given/job.json", f"notebook/{student}/{NAME}", "kernel"]
        command += [sys.executable, "-I", *(str(root / path) for path in paths)]
        printed, why = _watch(command, _environment(root), limits)
    results, other = [], [why]
    for line in printed.splitlines():
        try:
            results.append([_output(each) for each in json.loads(line)])
        except (ValueError, TypeError, KeyError, RecursionError):
            other.append(line.decode(errors="replace"))
    if not results:  # Not even the sign that the kernel is ready, so the student is not at fault.
        raise Problem(f"Python did not start for it: {other[-1][:200]!r}.")
    stopped = {"ename": "NotebookStopped", "evalue": why, "traceback": why}
    reached = results[1 : len(cells) + 1]
    return reached + [[_output(stopped)] for _ in cells[len(reached) :]]


def _environment(root: Path) -> dict[str, str]:
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        "HOME": str(root / "tmp"),
        "TMPDIR": str(root / "tmp"),
        "LANG": "C.UTF-8",
        "NBGRADER_EXECUTION": "autograde",
        # Every thread reserves memory, which would count against the limit.
        "OMP_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
    }


def _watch(command: list[str], environment: dict[str, str], limits: Limits) -> tuple[bytes, str]:
    """All that the command printed, and why it ended."""
    deadline = time.monotonic() + limits.notebook_seconds
    printed, why = bytearray(), ""
    family: list[psutil.Process] = []
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        try:
            while not why:
                if select.select([process.stdout], [], [], 0.1)[0]:
                    printed += (chunk := os.read(process.stdout.fileno(), MB))
                    why = "" if chunk else "the notebook crashed the grader"
                family = psutil.Process(process.pid).children(recursive=True) or family
                if time.monotonic() > deadline:
                    why = f"the notebook's {limits.notebook_seconds:g} seconds ran out"
                elif len(family) > limits.processes:
                    why = f"the notebook started more than {limits.processes} processes"
                elif sum(_memory(member) for member in family) > limits.total_memory:
                    why = f"the notebook used more than {limits.total_memory / MB:,.0f} MB"
                elif len(printed) > limits.output:
                    why = f"the notebook showed more than {limits.output / MB:,.0f} MB"
        finally:
            process.kill()  # In the sandbox, this ends everything.
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
    return bytes(printed), why


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _output(found: dict) -> NotebookNode:
    """Only text and PNG: HTML or a script would run in the teacher's browser."""
    if "ename" in found:
        name, value, traceback = (str(found[key]) for key in ("ename", "evalue", "traceback"))
        return new_output("error", ename=name, evalue=value, traceback=traceback.splitlines())
    if "name" in found:
        name = "stdout" if found["name"] == "stdout" else "stderr"
        return new_output("stream", name=name, text=str(found["text"]))
    data = {k: str(found["data"][k]) for k in ("text/plain", "image/png") if k in found["data"]}
    if not re.fullmatch(r"[A-Za-z0-9+/=\n]*", data.get("image/png", "")):
        del data["image/png"]
    return new_output("display_data", data=data)
