"""The planted circuit does what its labels say, the diagram shows it, and the record replays."""

import re

import nbformat
import numpy as np
import pytest
import record_circuits
from axe_playwright_python.sync_playwright import Axe
from fingers import touch
from jupyter_lab import PATIENCE, run_all
from test_switches import show, value  # noqa: F401

from faithlab.lessons.circuits import recorded, toy
from faithlab.lessons.circuits.diagram import Diagram
from faithlab.lessons.records import load

pytest_plugins = ["jupyter_lab"]

BY_ROLE = {role: name for name, role in toy.ROLES.items()}
EVERY_SUBSET = (np.arange(256)[:, None] >> np.arange(8)) % 2 == 1


@pytest.mark.parametrize(
    ("operator", "erased", "expected"),
    [
        ("resample", [], 4 - 1),
        ("resample", ["negative"], 4),
        ("resample", ["mover"], 2.8),
        ("resample", ["mover", "backup"], 0),
        ("resample", ["finder"], 0),
        ("mean", ["warner"], 0),
        ("mean", ["steady", "idle", "loud"], 4 - 1),
        ("zero", ["steady"], 0),
    ],
)
def test_each_role_has_its_planted_effect_on_every_prompt(operator, erased, expected):
    keep = ~np.isin(toy.HEADS, [BY_ROLE[role] for role in erased])
    found = toy.erasable(operator)(range(60), np.tile(keep, (60, 1)))
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("operator", ["resample", "mean"])
def test_a_head_matters_in_some_subset_exactly_if_it_is_in_the_circuit(operator):
    values = toy.erasable(operator)([7] * 256, EVERY_SUBSET)
    most = [np.abs(values - values[np.arange(256) ^ 1 << t]).max() for t in range(8)]
    assert {name for name, gap in zip(toy.HEADS, most, strict=True) if gap > 1e-9} == toy.CIRCUIT


def test_an_unknown_operator_is_named():
    with pytest.raises(ValueError, match="resample, mean, zero; got 'noise'"):
        toy.erasable("noise")


def test_the_record_holds_the_commands_prompts_and_masks():
    saved, given = load("records/circuits.json"), record_circuits.examples()
    assert saved["prompts"] == given[record_circuits.CHOOSING :]
    assert len({each["prompt"] for each in given}) == len(given)
    assert saved["masks"] == record_circuits.masks_needed(saved)
    for each in given:
        assert [each["prompt"].split().count(each[n].strip()) for n in ("answer", "rival")] == [
            1,
            2,
        ]
        assert not {each["answer"].strip(), each["rival"].strip()} & set(each["corrupted"].split())
    with pytest.raises(ValueError, match="was not recorded"):
        recorded.replay(saved, "zero")([0], [recorded.mask(["0.0"])])


def metrics(control):
    return control.locator(".heads-metric b").all_inner_texts()


@pytest.mark.browser
def test_the_diagram_follows_mouse_touch_keyboard_and_menu(show):  # noqa: F811
    (control,) = show(Diagram(roles=True, presets={"Circuit": toy.CIRCUIT}))
    head = {role: control.get_by_role("switch", name=role) for role in BY_ROLE}
    assert (value(control), metrics(control)) == ("3.00", ["0.00", "3.00"])
    assert "looks at “When”\nadds 0.00" in head["backup"].inner_text()
    head["mover"].click()
    assert "looks at “Mary”\nadds 2.80" in head["backup"].inner_text()
    assert (value(control), metrics(control)) == ("2.80", ["0.20", "3.00"])
    head["finder"].tap()
    assert "looks at 2 words" in head["backup"].inner_text()
    assert "looks at 3 words" in head["loud"].inner_text()
    head["warner"].press("Space")
    assert metrics(control) == ["3.00", "−1.00"]
    control.get_by_role("button", name="Circuit").click()
    assert metrics(control) == ["3.00", "0.00"]
    control.get_by_label("operator").select_option("zero")
    assert metrics(control) == ["3.00", "3.00"]
    assert control.page.evaluate("document.documentElement.scrollWidth") <= 344
    faults = Axe().run(control.page, context=".faithlab-switches").response["violations"]
    assert [fault["id"] for fault in faults] == []


@pytest.mark.browser
def test_every_subset_shows_both_metrics(show):  # noqa: F811
    (control,) = show(Diagram())
    visit = """(root, masks) => masks.map((mask) => {
        root.querySelectorAll("[role=switch]").forEach((head, t) => {
            if (head.matches("[aria-checked=true]") !== mask[t]) head.click();
        });
        const shown = [...root.querySelectorAll(".heads-metric b")];
        return shown.map((b) => Number(b.textContent.replace("−", "-")));
    })"""
    for operator in toy.OPERATORS:
        control.get_by_label("operator").select_option(operator)
        model = toy.erasable(operator)
        drops = [model.drop([0] * 256, keep) for keep in (EVERY_SUBSET, ~EVERY_SUBSET)]
        shown = control.evaluate(visit, EVERY_SUBSET.tolist())
        np.testing.assert_allclose(shown, np.transpose(drops), atol=0.01)


@pytest.mark.browser
@pytest.mark.parametrize("width", [360, 1280])
def test_each_button_that_the_page_names_is_in_the_diagram_just_above(open_page, width):
    page = open_page("notebooks/circuits", width=width)
    asking = page.locator("article p").filter(
        has_text=re.compile(r"\b[Pp]ress "), has=page.locator("em")
    )
    assert asking.count() == 3
    for paragraph in asking.all():
        diagram = paragraph.locator(
            "xpath=preceding::div[contains(@class, 'faithlab-switches')][1]"
        )
        text, box = paragraph.bounding_box(), diagram.bounding_box()
        assert 0 < text["y"] - box["y"] - box["height"] < 80
        for name in set(paragraph.locator("em").all_inner_texts()) - set(toy.OPERATORS):
            assert diagram.get_by_role("button", name=name, exact=True).is_visible()


@pytest.mark.browser
def test_the_diagram_works_in_jupyterlab_once_run(open_notebook):
    from playwright.sync_api import expect

    source = "from faithlab.lessons.circuits.diagram import Diagram\nDiagram(roles=True)"
    stored = nbformat.v4.new_output("display_data", {"text/html": Diagram()._repr_html_()})
    page = open_notebook([nbformat.v4.new_code_cell(source, outputs=[stored])])
    control = page.locator(".faithlab-switches")
    expect(control).to_contain_text("Run the notebook", timeout=PATIENCE)
    for untrue in ("Click a head", "Comprehensiveness"):
        assert untrue not in control.inner_text()

    run_all(page)
    control.get_by_role("switch", name="mover").click()
    assert "Click a head" in control.inner_text()
    assert (value(control), metrics(control)) == ("2.80", ["0.20", "3.00"])
    control.get_by_role("switch", name="finder").press("Enter")
    touch(page, control.get_by_role("switch", name="warner"))
    expect(control.locator(".heads-metric b")).to_have_text(["3.00", "−1.00"], timeout=PATIENCE)
    control.get_by_label("operator").press("End")
    assert metrics(control) == ["3.00", "3.00"]
