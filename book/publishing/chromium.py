"""Where the browser is, for printing the book and for its tests."""

import os
import shutil
from pathlib import Path

ADVICE = (
    "Chromium is not on the PATH, and Chrome is not in its usual folder; "
    "install one, or set FAITHLAB_CHROMIUM to the path of its program"
)
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_APPLICATIONS = ("/Applications", "~/Applications")
_WINDOWS_FOLDERS = ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)")


def _installed() -> list[str]:
    """Where macOS and Windows put Chrome. Neither adds it to the PATH."""
    mac = [
        Path(os.path.expanduser(folder), f"{name}.app/Contents/MacOS/{name}")
        for folder in _APPLICATIONS
        for name in ("Google Chrome", "Chromium")
    ]
    windows = [
        Path(folder, "Google/Chrome/Application/chrome.exe")
        for folder in map(os.environ.get, _WINDOWS_FOLDERS)
        if folder
    ]
    return [str(path) for path in (*mac, *windows)]


def find() -> str | None:
    found = filter(None, map(shutil.which, (*_NAMES, *_installed())))
    return os.environ.get("FAITHLAB_CHROMIUM") or next(found, None)
