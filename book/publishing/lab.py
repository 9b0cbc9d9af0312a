"""Open JupyterLab on the reader's own copy of the notebooks, so that the book stays as written.

Usage: python book/publishing/lab.py [JUPYTERLAB_OPTION ...]
       python book/publishing/lab.py --fresh PAGE ...
"""

import argparse
import hashlib
import json
import os
import sys
from itertools import count
from pathlib import Path

from contents import PAGES, ROOT

WORK = ROOT / "my-work"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def copy_pages(book: Path, work: Path, fresh: list[str]) -> None:
    """Copy each page that the reader lacks. Work on those in `fresh` is first set aside."""
    record = work / ".copied.json"
    copied = json.loads(record.read_bytes()) if record.exists() else {}
    for page in PAGES:
        original, copy = book / f"{page}.ipynb", work / f"{page}.ipynb"
        if copy.stem in fresh and copy.exists() and _digest(copy) != _digest(original):
            names = (copy.with_stem(f"{copy.stem}-old-{n}") for n in count(1))
            kept = copy.rename(next(name for name in names if not name.exists()))
            print(f"Your earlier page is now {kept}")
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(original.read_bytes())
            copied[page] = _digest(original)
        elif _digest(original) not in (copied.get(page), _digest(copy)):
            print(f"The book has a newer page. To get it: make fresh PAGES={copy.stem}")
    record.write_text(json.dumps(copied, indent=0))


def main() -> None:
    names = [Path(page).name for page in PAGES]
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--fresh", nargs="+", choices=names, metavar="PAGE", default=[])
    options, for_jupyter = parser.parse_known_args()
    copy_pages(ROOT, WORK, options.fresh)
    if options.fresh:
        print(f"Fresh: {', '.join(options.fresh)}. If one is open, choose File, Reload from Disk.")
        return
    print(f"Your notebooks are in {WORK}", flush=True)
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={WORK}",
        f"--LabApp.default_url=/lab/tree/{PAGES[0]}.ipynb",
        f"--config={ROOT / '.jupyter' / 'jupyter_server_config.py'}",
        *["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    os.execv(sys.executable, [*command, *for_jupyter])


if __name__ == "__main__":
    main()
