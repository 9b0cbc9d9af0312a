"""Time the first Run on a page of the built book, from disk, and a small cell after it.

Usage: python tests/benchmarks/live.py [BUILT_HTML_FOLDER]
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

ROUNDS = 3
#: Each page, words that find the cell to run, and the same work for a new Python process.
FIRST = {
    "metrics": ("def metrics", "import numpy"),
    "table": ("faithlab.run_lab()", "import faithlab; faithlab.run_lab()"),
}
# From the press to the frame after the result.
RUN = """async (cell) => {
  const start = performance.now();
  cell.querySelector(".live-bar button").click();
  while (cell.dataset.state === "busy") await new Promise(requestAnimationFrame);
  if (cell.querySelector(".live-status").textContent !== "Done.") throw new Error(cell.innerText);
  return (performance.now() - start) / 1000;
}"""


def native(program):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", program], check=True)
    return time.perf_counter() - start


def in_page(playwright, path, words):
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page()
    page.goto(path.as_uri())
    page.wait_for_selector("article.surveyed")
    cell = page.locator(".live-cell", has_text=words).first
    first, small = cell.evaluate(RUN), []
    for i in range(5):
        cell.get_by_role("textbox").fill(f"# {words}\nprint(np.arange({i}).sum())")
        small.append(cell.evaluate(RUN))
    browser.close()
    return first, max(small)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", nargs="?", type=Path, default=Path("_build/html"))
    book = parser.parse_args().book.resolve()
    with sync_playwright() as playwright:
        for name, (words, program) in FIRST.items():
            path = book / "notebooks" / f"{name}.html"
            rounds = [(*in_page(playwright, path, words), native(program)) for _ in range(ROUNDS)]
            first, small, plain = map(median, zip(*rounds, strict=True))
            print(
                f"{name}: first result {first:.1f} s, {first / plain:.0f} times a new Python's "
                f"{plain:.2f} s; slowest of five small cells {small:.3f} s"
            )


if __name__ == "__main__":
    main()
