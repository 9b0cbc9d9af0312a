"""Runs a notebook's cells, inside the sandbox. It is copied there, so it imports none of our files.

Usage: runner.py JOB.json FOLDER KERNEL_FOLDER. It prints `[]` when the kernel is ready, and then
each cell's outputs as a line of JSON. Nothing else leaves the sandbox.
"""

import json
import os
import resource
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL

from jupyter_client.manager import KernelManager

GRACE = 3  # seconds for a cell to stop when it is interrupted
ROOM = {"stdout": 20_000, "stderr": 20_000, "display": 1_000_000}  # characters a cell


class Outputs:
    """What a cell showed. No flood of output pushes out an error or a warning: they cost marks."""

    def __init__(self) -> None:
        self.kept: list[dict] = []
        self.room = dict(ROOM)

    def add(self, kind: str, content: dict) -> None:
        if kind == "stream" and self.room[name := content["name"]] > 0:
            text = content["text"][: self.room[name]]
            self.room[name] -= len(text)
            if not self.kept or self.kept[-1].get("name") != name:
                self.kept.append({"name": name, "text": ""})
            self.kept[-1]["text"] += text + ("" if self.room[name] else "\n[cut short]\n")
        elif kind in ("display_data", "execute_result"):
            data = {k: v for k, v in content["data"].items() if k in ("text/plain", "image/png")}
            self.room["display"] -= len(json.dumps(data))
            if self.room["display"] > 0:
                self.kept.append({"data": data})
        elif kind == "error":
            self.fail(content["ename"], content["evalue"], content["traceback"])
        elif kind == "clear_output":
            self.kept, self.room = [], dict(ROOM)

    def fail(self, name: str, value: str, traceback: list[str]) -> None:
        if not any("ename" in output for output in self.kept):
            lines = "\n".join(traceback)[-20_000:] or f"{name}: {value}"
            self.kept.append({"ename": name, "evalue": value[:1000], "traceback": lines})


class Kernel:
    def __init__(self, folder: Path) -> None:
        self.manager = KernelManager(
            transport="ipc", ip=str(folder / "k"), connection_file=str(folder / "k.json")
        )
        self.manager.start_kernel(
            extra_arguments=["--HistoryManager.enabled=False"], stdout=DEVNULL, stderr=DEVNULL
        )
        self.client = self.manager.blocking_client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready(timeout=120)
        # A cell's exit() would end the kernel a moment later, and the next cell would be blamed.
        self.run("get_ipython().ask_exit = lambda: None", 120)

    def run(self, code: str, seconds: float) -> tuple[list[dict], bool]:
        """The cell's outputs, and whether it ended by itself. A stuck kernel is stopped."""
        outputs = Outputs()
        request = self.client.execute(code, allow_stdin=False, stop_on_error=False)
        if self._ends(request, seconds, outputs):
            return outputs.kept, True
        if self.manager.is_alive():
            outputs.fail("CellTimeoutError", f"stopped after {seconds:g} seconds", [])
            self.manager.interrupt_kernel()
            if self._ends(request, GRACE, outputs):
                return outputs.kept, False
        outputs.fail("DeadKernelError", "the cell crashed Python", [])
        self.stop()
        return outputs.kept, False

    def _ends(self, request: str, seconds: float, outputs: Outputs) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                message = self.client.get_iopub_msg(timeout=0.1)
            except Empty:
                if not self.manager.is_alive():
                    break
                continue
            if message["parent_header"].get("msg_id") == request:
                if message["content"].get("execution_state") == "idle":
                    return True
                outputs.add(message["msg_type"], message["content"])
        return False

    def stop(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


def main(job_file: Path, folder: Path, kernel_folder: Path) -> None:
    job = json.loads(job_file.read_text(encoding="utf-8"))
    limits = {resource.RLIMIT_AS: job["memory"], resource.RLIMIT_FSIZE: job["disk"]}
    for limit, value in (limits | {resource.RLIMIT_CORE: 0}).items():
        with suppress(ValueError):  # The limit is already lower.
            resource.setrlimit(limit, (value, value))
    shutil.copytree(job_file.with_name("files"), folder)
    os.chdir(folder)
    kernel = Kernel(kernel_folder)
    print("[]", flush=True)
    ended: list[str] = []
    for code in job["cells"]:
        while not kernel.manager.is_alive():  # A new kernel must catch up with the old one.
            kernel = Kernel(kernel_folder)
            for earlier in list(ended):
                if kernel.manager.is_alive() and not kernel.run(earlier, job["seconds"])[1]:
                    ended.remove(earlier)
        outputs, by_itself = kernel.run(code, job["seconds"])
        if by_itself:
            ended.append(code)
        print(json.dumps(outputs), flush=True)
    if kernel.manager.is_alive():
        kernel.stop()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
