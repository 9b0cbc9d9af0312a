"""Picker: as widgets, as HTML under the book's script, and in a real JupyterLab."""

import inspect
from pathlib import Path

import nbformat
import pytest
from fingers import touch
from jupyter_lab import PATIENCE, run_all

from faithlab.lessons.picker import Picker

pytest_plugins = ["jupyter_lab"]

SCRIPT = Path(__file__).resolve().parents[2] / "book" / "_static" / "picker.js"
MARKUP = "<b>$5 & up$</b> </script><!-- \\(x\\) &lt;"


def sample():
    return Picker(
        lambda size, word: f"{size * 10:g} of {word}",
        {"<i>size</i>": [0.5, 1, 4], "word": ["plain", MARKUP]},
        start={"<i>size</i>": 1},
    )


def test_it_starts_where_it_is_told_and_follows_each_control():
    picker = Picker(lambda a, b: a + b, {"a": [1, 2, 3], "b": [10, 20]}, start={"b": 20})
    first, second, output, _ = picker.widget.children
    assert "<p>21</p>" in output.value
    for a, b in [(3, 20), (3, 10), (2, 10)]:
        first.value, second.value = a, b
        assert f"<p>{a + b}</p>" in output.value


def test_numbers_get_a_slider_and_anything_else_a_menu():
    picker = Picker(lambda *_: "", {"n": [0.5, 2], "word": ["a", "b"], "flag": [False, True]})
    kinds = [type(control).__name__ for control in picker.widget.children[:3]]
    assert kinds == ["SelectionSlider", "Dropdown", "Dropdown"]


def test_each_view_is_rendered_once_and_stored_once():
    calls = []
    picker = Picker(lambda n: calls.append(n) or f"parity {n % 2}", {"n": range(6)})
    picker.widget.children[0].value = 5
    assert calls == [0, 1, 2, 3, 4, 5]
    assert picker._repr_mimebundle_()["text/html"].count("parity 1") == 1


def test_the_stored_html_does_not_depend_on_the_widgets():
    moved = sample()
    moved.widget.children[1].value = MARKUP
    assert moved._repr_mimebundle_()["text/html"] == sample()._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("start", [{"n": 7}, {"m": 1}])
def test_a_start_that_is_no_choice_is_named(start):
    with pytest.raises(ValueError, match="which is not a choice"):
        Picker(str, {"n": [1, 2]}, start=start)


def test_a_control_without_values_is_named():
    with pytest.raises(ValueError, match="'n' has no values"):
        Picker(str, {"n": []})


@pytest.mark.browser
@pytest.mark.parametrize("width", [300, 360, 600, 1280])
@pytest.mark.parametrize("words", [1, 4, 7, 20])
def test_a_slider_s_value_stays_beside_it_however_long_the_label(browser, width, words):
    html = Picker(str, {"label " * words: [0.25, 0.5]})._repr_mimebundle_()["text/html"]
    with browser.new_page(viewport={"width": width, "height": 600}) as page:
        page.set_content(html)
        page.add_style_tag(path=SCRIPT.with_name("controls.css"))
        slider, value = (page.locator(part).bounding_box() for part in ("input", ".picker-value"))
    assert slider["y"] < value["y"] + value["height"] / 2 < slider["y"] + slider["height"]
    assert slider["x"] + slider["width"] <= value["x"] <= width - value["width"]
    assert slider["width"] >= 128


@pytest.mark.browser
def test_the_book_s_script_switches_views_and_shows_markup_literally(browser, tmp_path):
    html = sample()._repr_mimebundle_()["text/html"]
    path = tmp_path / "page.html"
    head = f'<!doctype html><meta charset="utf-8"><script src="{SCRIPT.as_uri()}"></script>'
    path.write_text(head + html + html, encoding="utf-8")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        first, second = page.locator(".faithlab-picker").all()
        slider = first.get_by_role("slider", name="<i>size</i>")
        slider.press("ArrowRight")
        first.get_by_role("combobox").select_option(label=MARKUP)
        assert first.locator(".picker-view").inner_text() == f"40 of {MARKUP}"
        assert slider.get_attribute("aria-valuetext") == "4"
        assert second.locator(".picker-view").inner_text() == "10 of plain"
        assert "Run the notebook" not in page.inner_text("body")


@pytest.mark.browser
def test_every_picker_in_the_book_changes_its_view(book, open_page):
    marker = '<div class="faithlab-picker'
    paths = [path for path in sorted(book.rglob("*.html")) if marker in path.read_text("utf-8")]
    assert paths
    for path in paths:
        page = open_page(path.relative_to(book).with_suffix("").as_posix())
        page.evaluate(
            "document.querySelectorAll('.bd-article details').forEach(d => d.open = true)"
        )
        for picker in page.locator(".faithlab-picker").all():
            seen = {picker.locator(".picker-view").inner_html()}
            for control in picker.locator(":scope > label > :is(input, select)").all():
                # Both ends of a slider, and every option of a menu.
                for key in ("End", "Home", *["ArrowDown"] * control.locator("option").count()):
                    control.press(key)
                    seen.add(picker.locator(".picker-view").inner_html())
            assert len(seen) > 1 and "undefined" not in seen, path.name
        page.close()


@pytest.mark.browser
def test_it_works_in_jupyterlab_and_shows_markup_literally(open_notebook):
    from playwright.sync_api import expect

    source = f"from faithlab.lessons.picker import Picker\nMARKUP = {MARKUP!r}\n"
    cell = nbformat.v4.new_code_cell(source + inspect.getsource(sample) + "sample()")
    stored = {"text/html": sample()._repr_mimebundle_()["text/html"]}
    cell.outputs = [nbformat.v4.new_output("display_data", stored)]
    page = open_notebook([cell])
    output = page.locator(".jp-OutputArea-output")
    expect(output).to_contain_text("Run the notebook", timeout=PATIENCE)
    expect(output.locator(".picker-view")).to_have_text("10 of plain")

    run_all(page)
    output.locator(".faithlab-input-guard script").wait_for(state="attached")
    output.locator(".noUi-handle").press("ArrowRight")
    view = output.locator(".widget-html")
    expect(view).to_have_text("40 of plain", timeout=PATIENCE)
    output.locator("select").press("ArrowDown")
    assert output.locator("select").evaluate("menu => menu.selectedIndex") == 1
    expect(view).to_have_text(f"40 of {MARKUP}", timeout=PATIENCE)
    expect(output.locator(".widget-slider label")).to_have_text("<i>size</i>")
    expect(output.locator("option").last).to_have_text(MARKUP)


@pytest.mark.browser
def test_in_jupyterlab_a_swipe_only_scrolls_and_a_drag_and_a_tap_slide(open_notebook):
    from playwright.sync_api import expect

    source = "from faithlab.lessons.picker import Picker\np = Picker(str, {'n': range(11)})\np"
    filler = [nbformat.v4.new_raw_cell("\n" * 120) for _ in range(2)]
    page = open_notebook([filler[0], nbformat.v4.new_code_cell(source), filler[1]])
    run_all(page)
    slider, view = page.locator(".noUi-target"), page.locator(".widget-html")
    page.locator(".faithlab-input-guard script").wait_for(state="attached")
    slider.evaluate("s => { window.seen = []; s.noUiSlider.on('update', ([n]) => seen.push(+n)) }")
    for at in (0.0, 0.8):
        assert touch(page, slider, at=at, by=(20, -160)) > 80
    assert page.evaluate("seen") == [0]
    touch(page, slider, at=0.1, by=(0.6 * slider.bounding_box()["width"], 10))
    expect(view).to_have_text("7", timeout=PATIENCE)
    touch(page, slider, at=0.3)
    expect(view).to_have_text("3", timeout=PATIENCE)


@pytest.mark.browser
def test_no_page_asks_for_a_notebook_while_its_scripts_are_on_their_way(browser, book):
    paths = [p for p in sorted(book.rglob("*.html")) if "Run the notebook" in p.read_text("utf-8")]
    assert paths
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        for path in paths:
            page.goto(path.as_uri())
            shown = page.locator(".cell_output").all_inner_texts()
            assert "Run the notebook" not in "".join(shown), path.name
