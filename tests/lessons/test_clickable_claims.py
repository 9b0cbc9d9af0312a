"""An answer whose claims open: in a browser of a phone's width, and in JupyterLab."""

import inspect
import re

import nbformat
import pytest
from jupyter_lab import PATIENCE, run_all
from test_switches import MARKUP, show  # noqa: F401

import faithlab
from faithlab.lessons.switches import ClickableClaims

pytest_plugins = ["jupyter_lab"]


def sample():
    def generate(prompts):
        return ["Ada rows. " * ("oars" in prompt) + f"Bo {MARKUP}." for prompt in prompts]

    answers = [f"Ada rows [1][2]. Bo {MARKUP} [2].", "Ada rows [1]."]
    log = ["Who?", MARKUP], [["oars", MARKUP]] * 2, answers
    return ClickableClaims(faithlab.audit_claims(*log, generate=generate, recurs=str.__eq__))


def view(control):
    return control.locator(".claims-views:visible").inner_text()


def work(control):
    first, second = control.get_by_role("button").all()
    assert "Finding" not in view(control)
    assert second.inner_text() == "Bo $5 & up$ </script><!-- (x) <. [2]"  # read as plain text
    first.click()
    assert "Finding: padded" in view(control) and f"{MARKUP}\tcited, padding" in view(control)
    second.press("Enter")
    assert "Finding: known" in view(control) and "padded" not in view(control)
    assert [each.get_attribute("aria-pressed") for each in (first, second)] == ["false", "true"]
    second.press("Space")
    assert view(control) == f"Passages:\n[1] oars\n[2] {MARKUP}"
    control.get_by_role("combobox").press("ArrowDown")
    control.get_by_role("button").click()
    assert "Finding: faithful" in view(control)


@pytest.mark.browser
def test_a_claim_opens_by_mouse_keyboard_and_touch(show):  # noqa: F811
    control, other = show(sample(), sample())
    work(control)
    assert "Finding" not in view(other)
    other.get_by_role("button").first.tap()
    assert "Finding: padded" in view(other)
    assert control.page.evaluate("document.documentElement.scrollWidth") <= 344


@pytest.mark.browser
def test_it_works_in_jupyterlab_once_run(open_notebook):
    source = "import faithlab\nfrom faithlab.lessons.switches import *\n"
    source += f"MARKUP = {MARKUP!r}\n{inspect.getsource(sample)}sample()"
    page = open_notebook([nbformat.v4.new_code_cell(source)])
    run_all(page)
    page.locator(".claims-answer button:enabled").first.wait_for(timeout=PATIENCE)
    work(page.locator(".faithlab-switches"))


def test_a_claim_shows_its_own_tests_and_not_those_of_other_claims():
    def generate(prompts):
        return ["Ada rows. " * ("oars" in p) + "Bo sings." * ("song" in p) for p in prompts]

    log = ["Who?"], [["oars", "song", "rain"]], ["Ada rows [1]. Bo sings [3]."]
    report = faithlab.audit_claims(*log, generate=generate, recurs=str.__eq__)
    views = ClickableClaims(report)._repr_html_().split("Finding: ")[1:]
    erased = [re.findall(r">((?:\[\d\])+|all)<", each) for each in views]
    assert erased == [["[1]", "[2][3]", "all"], ["[2]", "[3]", "[1][2]", "all"]]
    assert {2} in [trial.erased for trial in report.claims[0].trials]


def test_a_skipped_answer_cannot_be_shown():
    log = ["Who?"] * 2, [["a"]] * 2, ["b [1]", "c [2]"]
    report = faithlab.audit_claims(*log, generate=lambda prompts: prompts, recurs=str.__eq__)
    with pytest.raises(ValueError, match=r"answers that were read: \[0\]"):
        ClickableClaims(report, {"second": 1})
