"""Live cells as a reader uses them."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.live]
PATIENCE = 120_000
METRICS = "notebooks/metrics"


class Cell:
    def __init__(self, page, words):
        found = page.locator(".live-cell", has_text=words).first.get_attribute("data-cell")
        self.root = page.locator(f'.live-cell[data-cell="{found}"]')
        self.box = self.root.get_by_role("textbox")
        self.status = self.root.locator(".live-status")
        self.output = self.root.locator(".cell_output:visible")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def wait(self):
        expect(self.root).to_have_attribute("data-state", "idle", timeout=PATIENCE)
        return "".join(self.output.all_inner_texts())

    def run(self, code=None):
        if code is not None:
            self.box.fill(code)
        self.button("Run").click()
        return self.wait()


def model_and_metrics(page):
    return Cell(page, "def predict(rows)"), Cell(page, "def metrics(x, r)")


def test_a_reader_edits_runs_fails_stops_and_resets(open_page):
    page = open_page(METRICS)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    model, metrics = model_and_metrics(page)
    book = model.root.locator("pre").first.text_content()
    model.box.fill(book.replace("1.0, 1.5, 2.0", "-1.0, 1.5, 2.0"))
    expect(metrics.status).to_contain_text("Code above has changed")
    assert sorted(url.split("/")[-1].split("?")[0] for url in asked if "/live/" in url) == [
        "cells.css",
        "cells.js",
    ]

    metrics.button("Run").click()
    expect(metrics.root.get_by_role("progressbar")).to_be_visible()
    # The numbers of exercise 1, which the page works out by hand.
    assert "hers: comp 0.181, suff 0.041" in metrics.wait()

    model.box.fill("x = 1 / 0\npredict = None")
    assert "needs an earlier one, which failed" in metrics.run()
    assert "Line 1 of this cell: x = 1 / 0\nZeroDivisionError" in model.output.inner_text()
    assert model.run("print('<b>é</b>')").strip() == "<b>é</b>"
    assert "need Jupyter" in model.run("import scipy")

    model.box.fill("while True:\n    print('again')")
    model.button("Run").click()
    expect(model.output).to_contain_text("characters are shown", timeout=PATIENCE)
    metrics.button("Run").click()
    expect(metrics.status).to_contain_text("Waiting")
    model.button("Stop").click()
    for cell in (model, metrics):
        expect(cell.status).to_contain_text("Stopped")

    model.button("Reset").click()
    assert "hers: comp 0.408, suff -0.023" in metrics.run()
    model.button("Undo the reset").click()
    expect(model.box).to_contain_text("while True")


def test_edits_survive_a_reload_and_a_second_tab(open_page):
    first = open_page(METRICS)
    second = first.context.new_page()
    second.goto(first.url)
    (model, metrics), (other_model, other_metrics) = map(model_and_metrics, (first, second))
    model.box.fill("one = 1")
    other_metrics.box.fill("two = 2")
    expect(other_model.box).to_have_text("one = 1")
    second.close()
    first.reload()
    expect(model.box).to_have_text("one = 1")
    expect(metrics.box).to_have_text("two = 2")
    expect(metrics.status).to_contain_text("not from this code")
    metrics.button("Reset").click()
    first.reload()
    expect(metrics.box).to_contain_text("def metrics")
    expect(model.box).to_have_text("one = 1")


def test_a_browser_that_keeps_nothing_says_so(open_page):
    page = open_page(METRICS)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    model, _ = model_and_metrics(page)
    model.box.fill("1")
    expect(model.status).to_contain_text("will not keep your edits")


def test_an_exercise_is_done_by_keyboard_alone(open_page):
    page = open_page(METRICS)
    attempt = Cell(page, "def my_sufficiency")
    attempt.box.focus()
    page.keyboard.press("Control+Home")
    for _ in range(4):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+End")
    page.keyboard.type("    p = predict(x) / 1\ny = p.argmax()\n")
    page.keyboard.type("return p[y] - predict(x * ~r + baseline * r)[y]")
    page.keyboard.press("Shift+Enter")
    assert "The mask is inverted" in attempt.wait()
    for _ in range(len("x * ~r + baseline * r)[y]")):
        page.keyboard.press("Backspace")
    page.keyboard.type("x * r + baseline * ~r)[y]")
    page.keyboard.press("Tab")
    expect(attempt.button("Run")).to_be_focused()
    page.keyboard.press("Enter")
    assert attempt.wait().startswith("Correct.")


def test_a_stuck_reader_takes_the_book_s_step_and_keeps_their_code(open_page):
    page = open_page("notebooks/build")
    first, second = Cell(page, "def erase("), Cell(page, "def comprehensiveness(")
    stubs = [cell.root.locator("pre").first.text_content() for cell in (first, second)]
    first.box.fill(stubs[0].replace("...", "np.where(keep x"))
    first.button("Take the book's step").click()
    expect(first.output).to_contain_text("book's", timeout=PATIENCE)
    assert "np.where(keep x" in first.box.inner_text()
    mine = "(predict(x) - predict(erase(x, ~r, baseline)))[predict(x).argmax()]"
    assert second.run(stubs[1].replace("...", mine)).startswith("Correct.")


def test_a_figure_says_that_it_was_not_redrawn(open_page):
    page = open_page("notebooks/table")
    notes, cell = page.locator(".live-stale:visible"), Cell(page, "faithlab.run_lab()")
    Cell(page, "def my_floor").box.fill("below = 'every figure'")
    assert notes.count() == 0
    cell.box.fill("run = None")
    assert notes.count() == page.locator("article figure img:visible").count() > 0
    cell.button("Reset").click()
    assert notes.count() == 0


def test_a_control_that_a_cell_makes_works_on_a_dark_phone(open_page):
    page = open_page(METRICS, width=360, theme="dark")
    cell = Cell(page, "Mechanism([1.4")
    cell.root.locator("summary").tap()
    imports = "from faithlab.lessons.switches import Mechanism\n"
    cell.box.fill(imports + "Mechanism([2, 1], ['first', 'second'])")
    cell.button("Run").tap()
    assert "0.953" in cell.wait()  # The sigmoid of 3.
    cell.output.locator("button", has_text="first").tap()
    expect(cell.output).to_contain_text("0.731")
    cell.run("from faithlab.lessons.picker import Picker\nPicker(str.upper, {'w': ['p', 'q']})")
    cell.output.get_by_role("combobox").select_option("q")
    expect(cell.output.locator(".picker-view")).to_have_text("Q")
    cell.run("print('a long line ' * 20)\n1 / 0")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert Axe().run(page, ".live-edited").response["violations"] == []


def test_the_explorer_moves_after_its_cell_has_run_again(open_page):
    page = open_page("notebooks/explorer")
    cell = Cell(page, "faithlab.explorer()")
    cell.root.evaluate("root => root.querySelector('details')?.setAttribute('open', '')")
    cell.run()
    cell.output.locator("input[name=salience]").fill("6")
    expect(cell.output).to_contain_text("0.6602")


def test_it_runs_from_a_static_server_and_recovers_from_a_lost_file(browser, book):
    lost = ["wheels.zip.js"]

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if lost and lost[0] in self.path:
                return self.send_error(404, lost.pop())
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=book)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.server_port}/{METRICS}.html")
            _, metrics = model_and_metrics(page)
            metrics.run()
            expect(metrics.status).to_contain_text("wheels.zip.js did not load")
            assert metrics.run("predict(x).round(3).item()").strip() == "0.858"
        server.shutdown()


def test_firefox_runs_an_edited_cell_from_disk_and_stops_it(book, tmp_path):
    from firefox import launch

    if not (executable := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    cell = "[...document.querySelectorAll('.live-cell')].find(c => /def metrics/.test(c.innerText))"
    press = f"[...{cell}.querySelectorAll('button')].find(b => b.textContent === '%s').click()"
    with launch(executable, tmp_path) as firefox:
        firefox.open(book / f"{METRICS}.html", 1280)

        def type_at_the_top(line):
            firefox.evaluate(f"{cell}.querySelector('[role=textbox]').focus()")
            for key in line + "\ue007":
                firefox.press(key)

        type_at_the_top("x = 2 * x")
        firefox.open(book / f"{METRICS}.html", 1280)
        firefox.evaluate(press % "Run")
        firefox.wait_for_function(f"{cell}.dataset.state === 'idle'")
        assert firefox.evaluate(f"{cell}.querySelector('.live-status').textContent") == "Done."
        # The sigmoid of 3.6, less that of -0.4.
        assert "comp 0.572" in firefox.evaluate(f"{cell}.querySelector('.live-output').innerText")

        type_at_the_top("any(map(print, iter(int, 1)))")
        firefox.evaluate(press % "Run")
        firefox.wait_for_function(f"/are shown/.test({cell}.innerText)")
        firefox.evaluate(press % "Stop")
        firefox.wait_for_function(f"/Stopped/.test({cell}.innerText)")
        assert firefox.errors == []
