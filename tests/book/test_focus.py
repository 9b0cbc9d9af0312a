"""A reader who uses the keyboard can see which control has the focus."""

import io

import numpy as np
import pytest
from contents import PAGES
from matplotlib.image import imread

pytestmark = pytest.mark.browser

#: Room for a ring that stands off from its control.
MARGIN = 8
CONTROLS = "button, select, input, summary, [role=gridcell], [contenteditable=true]"
#: What decides how a control is styled. One control of each kind is tried.
KINDS = """(controls) => controls.map((control) => {
    const aria = ["pressed", "checked", "selected", "disabled"].map((state) => `aria-${state}`);
    const states = ["type", "role", "class", ...aria].map((name) => control.getAttribute(name));
    const usable = control.checkVisibility({ visibilityProperty: true }) && !control.disabled;
    const home = control.parentElement.closest("[class]").className;
    const words = [home, control.localName, ...states];
    return usable && control.tabIndex >= 0 ? words.filter(Boolean).join(" ") : null;
})"""
#: Pressed and erased controls have other colours.
PRESS = """() => {
    for (const root of document.querySelectorAll(".faithlab-switches")) {
        root.querySelector(".claims-answer button, .switches-presets button, .do-accuse")?.click();
    }
}"""


def luminance(page, clip):
    rgb = imread(io.BytesIO(page.screenshot(clip=clip, animations="disabled")))[..., :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def ring(control):
    """How many pixels the focus changes by a contrast of 3, as a share of the control's outline."""
    page = control.page
    page.keyboard.press("Shift")  # A browser draws rings only once a key has been pressed.
    control.evaluate("(c) => c.scrollIntoView({block: 'center', behavior: 'instant'})")
    control.focus()
    # The button of a folded box rings the box's whole title.
    ringed = control.evaluate_handle("(c) => c.closest('.admonition-title') ?? c")
    x, y, width, height = ringed.bounding_box().values()
    clip = {"x": x - MARGIN, "y": y - MARGIN}
    clip |= {"width": width + 2 * MARGIN, "height": height + 2 * MARGIN}
    focused = luminance(page, clip) + 0.05
    control.blur()
    plain = luminance(page, clip) + 0.05
    return (np.maximum(focused / plain, plain / focused) >= 3).sum() / (2 * (width + height))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_kind_of_control_shows_its_focus(open_page, book, theme):
    page, rings = open_page(PAGES[0], theme=theme), {}
    for name in PAGES:
        page.goto((book / f"{name}.html").as_uri())
        controls = page.locator("article.bd-article").locator(CONTROLS)
        for script in ("null", PRESS):
            page.evaluate(script)
            for i, kind in enumerate(controls.evaluate_all(KINDS)):
                if kind and kind not in rings:
                    rings[kind] = ring(controls.nth(i))
    for expected in ("claims-answer", "presets", "do-accuse", "switch", "gridcell", "range"):
        assert any(expected in kind for kind in rings), expected
    assert {kind: round(share, 2) for kind, share in rings.items() if share < 1} == {}


def test_a_ring_in_the_colour_of_the_page_is_noticed(open_page):
    page = open_page("notebooks/challenge")
    page.add_style_tag(content=".do-ask { outline-color: var(--paper) !important }")
    assert ring(page.locator(".do-ask")) < 0.1
