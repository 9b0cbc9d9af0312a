"""The README's picture of the explorer, taken from the built book.

Usage: python book/publishing/readme_picture.py [--book _build/html]
"""

import argparse
import io
from pathlib import Path

import chromium
from contents import ROOT
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

PICTURE = ROOT / "docs" / "explorer.png"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--book", type=Path, default=ROOT / "_build" / "html")
    source = parser.parse_args(arguments).book.resolve() / "notebooks" / "explorer.html"
    if not source.is_file():
        parser.error(f"{source} does not exist; run make book first")
    if not (executable := chromium.find()):
        parser.error(chromium.ADVICE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page(viewport={"width": 1400, "height": 1600}, device_scale_factor=1.5)
        page.goto(source.as_uri())
        shot = page.locator('[data-state="ready"] .explorer-lead').first.screenshot()
    picture = ImageOps.expand(Image.open(io.BytesIO(shot)).convert("RGB"), 24, "white")
    picture.quantize(128).save(PICTURE, optimize=True)  # A palette keeps the file small.
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
