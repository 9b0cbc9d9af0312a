"""Switches on passages: probabilities and log-probabilities, in a browser of a phone's width."""

import numpy as np
import pytest
from test_switches import MARKUP, show, value  # noqa: F401

from faithlab.lessons.switches import PassageSwitches

LONG = "A long passage that has to wrap. " * 12 + "x" * 80
CASES = {
    "first": {"question": MARKUP, "passages": ["Ada rows.", LONG], "answer": MARKUP, "cited": [0]},
    MARKUP: {"question": "Who?", "passages": [MARKUP], "answer": "Bo"},
}


def score(prompts, _):
    return [-1 - 15 * ("Ada" not in p) - 4 * ("wrap" not in p) for p in prompts]


def test_a_citation_of_a_missing_passage_is_refused():
    with pytest.raises(ValueError, match=r"'one' cites \[2\]; count its passages from 0"):
        PassageSwitches(score, {"one": CASES["first"] | {"cited": [2]}})


@pytest.mark.browser
@pytest.mark.parametrize(
    ("log", "shown", "shares", "scale"),
    [
        (False, ["0.368", "0.007"], np.exp([-1, -5]), ["0", "0.5", "1"]),
        (True, ["−1.00", "−5.00"], [19 / 20, 15 / 20], ["-20", "-10", "0"]),
    ],
)
def test_the_bar_shortens_as_the_answer_becomes_less_likely(show, log, shown, shares, scale):  # noqa: F811
    (control,) = show(PassageSwitches(score, CASES, log=log))
    panel = control.locator(".switches-example:visible")
    for text, share in zip(shown, shares, strict=True):
        fill, bar = (panel.locator(f".switches-{n}").bounding_box() for n in ("fill", "bar"))
        assert value(control) == text
        assert fill["width"] / bar["width"] == pytest.approx(share, abs=1e-3)
        panel.get_by_role("switch").last.tap()
    assert panel.locator(".switches-scale span").all_inner_texts() == scale


@pytest.mark.browser
def test_long_passages_wrap_and_text_stays_text(show):  # noqa: F811
    (control,) = show(PassageSwitches(score, CASES))
    assert f"Question: {MARKUP}\nAnswer: {MARKUP} [1]" in control.inner_text()
    numbers = control.locator(".switches-passages:visible > div > span[aria-hidden]")
    assert numbers.all_inner_texts() == ["[1]", "[2]"]
    assert control.page.evaluate("document.documentElement.scrollWidth") <= 344
    control.get_by_label("example").select_option(MARKUP)
    assert control.get_by_role("switch").all_inner_texts() == [MARKUP]
    assert "Answer: Bo\n" in control.inner_text()
