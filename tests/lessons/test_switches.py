"""Switches and the mechanism figure: alone, in the book's theme, and in a real JupyterLab."""

import inspect
import json
import math
import re

import nbformat
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from fingers import touch
from jupyter_lab import PATIENCE, run_all
from scipy.special import logit

from faithlab import Erasable
from faithlab.lessons.laboratory import FEATURES
from faithlab.lessons.records import load, replay
from faithlab.lessons.switches import Mechanism, Switches

pytest_plugins = ["jupyter_lab"]

MARKUP = "<b>$5 & up$</b> </script><!-- \\(x\\) &lt;"
TIE = "A tie, to 3 decimals."
RECORD = load("records/reviews.json")


def additive(*names, first=0.5):
    """Part t adds 2**t thousandths, so the answer spells out the subset."""
    weights = 2.0 ** np.arange(len(names)) / 1000

    def predict(_, keep):
        return np.column_stack([1 - first - keep @ weights, first + keep @ weights])

    return Erasable(predict, [len(names)], parts=[names])


def constant(sizes):
    return Erasable(lambda examples, _: np.full(len(examples), 0.9), sizes)


def reviews():
    words = [review["words"] for review in RECORD["reviews"]]
    models = {
        operator: replay(words, [review[operator] for review in RECORD["reviews"]], operator)
        for operator in ("delete", "mask")
    }
    return Switches(models, range(len(words)), classes=RECORD["labels"], places=4)


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


@pytest.mark.parametrize("erased", [["a", "c"], [2, 0], np.array([True, False, True]), {"a", 2}])
def test_parts_are_named_by_name_position_or_mask(erased):
    assert repr(Switches(additive("a", "b", "c"), erased=erased)).endswith("Confidence: 0.502")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Switches(constant([13])), "13 parts, and switches take at most 12"),
        (lambda: Switches(constant([12] * 9), range(9)), "36,864 subsets in all"),
        (lambda: Switches(constant([2]), 1), "indices from 0 to 0"),
        (lambda: Switches(constant([2]), []), "no examples"),
        (lambda: Switches(constant([2]), classes=["only"]), "class 1, which classes does not"),
        (lambda: Switches(additive("a"), erased=["b"]), "cannot erase 'b'"),
        (lambda: Switches(additive("a"), presets={"x": [1]}), "cannot erase 1"),
        (lambda: Switches(additive("a"), erased=[True, False]), "needs 1 values; got 2"),
        (lambda: Switches(additive("a", "a"), erased=["a"]), "several parts are called 'a'"),
        (lambda: Switches({"x": additive("a"), "y": additive("b")}), "models differ"),
        (lambda: Switches({"x": additive("a"), "y": additive("a", first=0)}), "models differ"),
        (lambda: Switches(len), "must be a faithlab.Erasable"),
        (lambda: Mechanism([1, 2], ["a"]), "one number for each of the 1 names"),
        (lambda: Mechanism([np.nan], ["a"]), "must be finite"),
        (lambda: Mechanism([1], ["a"], classes="xyz"), "two classes; got 3"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_the_largest_control_takes_a_third_of_a_notebook_at_most():
    assert len(json.dumps(Switches(constant([12] * 8), range(8))._repr_html_())) < 300_000


@pytest.fixture
def show(browser):
    """Puts controls on an empty page of a phone's width, and returns each."""
    options = {"has_touch": True, "reduced_motion": "reduce"}
    errors = []
    with browser.new_context(viewport={"width": 344, "height": 900}, **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))

        def show_(*controls, around="{}"):
            html = "".join(control._repr_html_() for control in controls)
            page.set_content("<!doctype html>" + around.format(html))
            return page.locator(".faithlab-switches").all()

        yield show_
    assert errors == []


def value(control):
    return control.locator(".switches-value:visible").inner_text()


@pytest.mark.browser
def test_mouse_touch_and_keyboard_each_switch_a_part_of_one_control(show):
    control, other = show(*[Switches(additive("a", "b", MARKUP), erased=["a"])] * 2)
    a, b, c = control.get_by_role("switch").all()
    assert (value(control), a.is_checked(), c.inner_text()) == ("0.506", False, MARKUP)
    b.click()
    assert value(control) == "0.504"
    a.tap()
    assert value(control) == "0.505"
    c.press("Space")
    assert [part.is_checked() for part in (a, b, c)] == [True, False, False]
    assert "Lost 0.006, from 0.507" in control.get_by_role("status").inner_text()
    control.get_by_role("button", name="Restore all").press("Enter")
    assert (value(control), value(other)) == ("0.507", "0.506")


@pytest.mark.browser
def test_every_subset_of_every_review_shows_its_record(show):
    (control,) = show(reviews())
    visit = """(panel, size) => {
        const words = panel.querySelectorAll("[role=switch]");
        return Array.from({length: 2 ** size}, (_, kept) => {
            words.forEach((word, t) => (word.ariaChecked === "true") != (kept >> t & 1) && word.click());
            return [Number(panel.querySelector(".switches-value").textContent),
                    panel.querySelector(".switches-turned").textContent.includes("now says")];
        });
    }"""  # noqa: E501
    for review in RECORD["reviews"]:
        control.get_by_label("example").select_option(" ".join(review["words"]))
        panel = control.locator(".switches-example:visible")
        for operator in ("delete", "mask"):
            control.get_by_label("operator").select_option(operator)
            shown, turned = np.array(panel.evaluate(visit, len(review["words"]))).T
            recorded = np.array(review[operator])
            if recorded.ndim == 1:
                recorded = np.column_stack([1 - recorded, recorded])
            predicted = recorded[-1].argmax()
            assert shown == pytest.approx(recorded[:, predicted], abs=5.1e-5)
            assert (turned == (recorded.argmax(axis=1) != predicted)).all()
            assert f"Confidence in {RECORD['labels'][predicted]}" in panel.inner_text()


@pytest.mark.browser
def test_the_bar_is_as_long_as_the_confidence_and_erased_parts_outlast_a_change_of_operator(show):
    models = {"low": additive("a", "b", first=0.6), "high": additive("a", "b", first=0.9)}
    (control,) = show(Switches(models, presets={"No b": ["b"]}))
    control.get_by_role("button", name="No b").click()
    for operator, expected in [("low", 0.601), ("high", 0.901)]:
        control.get_by_label("operator").select_option(operator)
        fill, bar = (control.locator(f".switches-{n}").bounding_box() for n in ("fill", "bar"))
        assert fill["width"] / bar["width"] == pytest.approx(expected, abs=1e-3)
        assert control.get_by_role("button", pressed=True).inner_text() == "No b"


@pytest.mark.browser
@pytest.mark.parametrize(
    ("whole", "now", "note"),
    [
        (0.8846, 0.8834, "Lost 0.002, from 0.885 with nothing erased."),
        (0.8844, 0.8846, "Gained 0.001, from 0.884 with nothing erased."),
        (0.8854, 0.8846, "About the same as the 0.885 with nothing erased."),
        (0.6, 0.4996, f"Lost 0.100, from 0.600 with nothing erased. {TIE}"),
        (0.6, 0.5004, f"Lost 0.100, from 0.600 with nothing erased. {TIE}"),
        (0.6, 0.4994, f'Lost 0.101, from 0.600 with nothing erased. The model now says "{MARKUP}.'),
    ],
)
def test_the_note_agrees_with_the_numbers_as_shown(show, whole, now, note):
    model = Erasable(lambda _, keep: np.where(keep[:, 0], whole, now), [1])
    (control,) = show(Switches(model, classes=[f'"{MARKUP}', "yes"], erased=[0]))
    assert control.locator(".switches-note").inner_text().strip() == note


@pytest.mark.browser
def test_the_mechanism_labels_the_loss_as_its_readout_does(show):
    whole, now = logit([0.8846, 0.8834])
    (control,) = show(Mechanism([whole - now], ["a"], now, erased=["a"]))
    assert control.locator("text.lost").text_content() == "lost 0.002"
    assert "Lost 0.002, from 0.885" in control.inner_text()
    assert "The sum is of the unrounded terms" in control.inner_text()


def read_point(control):
    """The filled dot's logit and confidence, measured against the ticks that a reader sees."""
    return control.locator("svg").evaluate("""svg => {
        const tick = (words, anchor, axis) => Number([...svg.querySelectorAll(
            `text[text-anchor=${anchor}]`)].find(t => t.textContent === words).getAttribute(axis));
        const dot = [...svg.querySelectorAll(".now")].at(-1);
        const [x0, x2] = ["0", "2"].map(words => tick(words, "middle", "x"));
        const [y0, y1] = ["0", "1"].map(words => tick(words, "end", "y"));
        return [2 * (dot.cx.baseVal.value - x0) / (x2 - x0), (dot.cy.baseVal.value - y0) / (y1 - y0)];
    }""")  # noqa: E501


@pytest.mark.browser
@pytest.mark.parametrize(("sign", "verdict"), [(1, "professor"), (-1, "student")])
def test_the_point_sits_at_the_logit_on_the_sigmoid(show, sign, verdict):
    terms, presets = sign * np.array([2, 1, -0.5]), {"Both": ["a", "b"], "Best two": ["c"]}
    figure = Mechanism(terms, "abc", sign * 0.25, erased=["a"], presets=presets)
    (control,) = show(figure, around="<details><summary>Open</summary>{}</details>")
    control.page.get_by_text("Open").click()
    control.locator("circle").first.wait_for()
    for preset, z, word in [
        (None, 0.75, "lost"),
        ("Both", -0.25, "lost"),
        ("Best", 3.25, "gained"),
    ]:
        if preset:
            control.get_by_role("button", name=preset).click()
        assert read_point(control) == pytest.approx([sign * z, sigmoid(z)], abs=1e-4)
        assert f"Confidence in {verdict}: {sigmoid(z):.3f}" in control.inner_text()
        change = abs(round(sigmoid(2.75), 3) - round(sigmoid(z), 3))
        assert control.locator("text.lost").text_content() == f"{word} {change:.3f}"


@pytest.mark.browser
def test_the_point_glides_along_the_curve(show):
    (control,) = show(Mechanism([3], ["a"]))
    page = control.page
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    control.get_by_role("switch").dispatch_event("click")
    page.clock.run_for(200)
    z, p = read_point(control)
    assert 0.5 < z < 2.5 and p == pytest.approx(sigmoid(z), abs=1e-4)
    page.clock.run_for(1000)
    assert read_point(control) == pytest.approx([0, 0.5], abs=1e-4)


@pytest.mark.browser
@pytest.mark.parametrize(("width", "theme"), [(1280, "light"), (360, "dark")])
def test_in_the_book_s_theme_they_fit_are_legible_and_pass_axe(open_page, run, width, theme):
    terms = run.probe.alpha * run.probe.x * run.weights
    extremes = terms.sum(axis=1).argsort()[[0, -1]]
    controls = [
        reviews(),
        Switches(run.erasable(), 7, erased=[1]),
        *(
            Mechanism(terms[i], FEATURES, run.bias, erased=[1], presets={"P": [1]})
            for i in extremes
        ),
        Mechanism([400, -300], ["a name that is far too long for its column", MARKUP], erased=[0]),
    ]
    page = open_page("book/glossary", width=width, theme=theme)
    page.locator("article.bd-article").evaluate(
        "(article, html) => article.replaceChildren(new Range().createContextualFragment(html))",
        "".join(control._repr_html_() for control in controls),
    )
    faults = page.evaluate("""() => [...document.querySelectorAll(".faithlab-switches")].flatMap(
        root => [...root.querySelectorAll("text, span, button, select, circle")].filter(element => {
            const [box, frame] = [element, root].map(e => e.getBoundingClientRect());
            const small = parseFloat(getComputedStyle(element).fontSize) < 11;
            return box.width && (small || box.left < frame.left || box.right > frame.right);
        }).map(element => element.outerHTML))""")
    assert faults == []
    assert page.locator(".mechanism text").count() > 30
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    findings = Axe().run(page, context="article.bd-article").response["violations"]
    assert [(f["id"], f["nodes"][0]["failureSummary"]) for f in findings] == []


@pytest.mark.browser
def test_an_untrusted_notebook_shows_only_what_is_true_at_the_start(open_notebook):
    model = Erasable(lambda i, keep: 0.6 + i / 10 + keep @ [0.1, 0.02], [2, 2], parts=["ab", "cd"])
    controls = [
        Switches(model, [0, 1], classes=["no", "yes"], erased=[1]),
        Mechanism([2], ["a"]),
    ]
    outputs = [
        nbformat.v4.new_output("display_data", {"text/html": control._repr_html_()})
        for control in controls
    ]
    page = open_notebook([nbformat.v4.new_code_cell("1", outputs=outputs)])
    switches, figure = (page.locator(".faithlab-switches").nth(i).inner_text() for i in range(2))
    assert "Erased below: b." in switches
    assert re.findall("Confidence.*", switches) == ["Confidence in yes: 0.700"]
    assert re.findall("now says|Click|arrow", switches + figure) == []


@pytest.mark.browser
def test_they_work_in_jupyterlab_once_run(open_notebook):
    from playwright.sync_api import expect

    def sample():
        model = Erasable(lambda _, keep: 0.6 + keep @ [0.1, 0.2], [2], parts=[["a", MARKUP]])
        return Switches({"one": model, MARKUP: model})

    source = "from faithlab import Erasable\nfrom faithlab.lessons.switches import *\n"
    source += f"MARKUP = {MARKUP!r}\n{inspect.cleandoc(chr(10) + inspect.getsource(sample))}\n"
    cells = [nbformat.v4.new_code_cell(s) for s in (source + "sample()", "Mechanism([2], ['a'])")]
    cells[0].outputs = [
        nbformat.v4.new_output("display_data", {"text/html": sample()._repr_html_()})
    ]
    page = open_notebook(cells)
    control, figure = (page.locator(".faithlab-switches").nth(i) for i in range(2))
    expect(control).to_contain_text(re.compile("Run the notebook.*: 0.900", re.S), timeout=PATIENCE)
    assert "querySelector" not in control.inner_text()

    run_all(page)
    figure.get_by_role("switch").click()
    expect(figure.locator("text.lost")).to_have_text("lost 0.381", timeout=PATIENCE)
    a, b = control.get_by_role("switch").all()
    a.press("Enter")
    assert value(control) == "0.800"
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert value(control) == "0.600"
    touch(page, a)
    expect(control.locator(".switches-value")).to_have_text("0.700", timeout=PATIENCE)
    control.get_by_role("combobox").press("ArrowDown")
    assert control.get_by_role("combobox").input_value() == b.inner_text() == MARKUP
    assert "Run the notebook" not in control.inner_text()
