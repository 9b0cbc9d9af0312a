"""The boxes that take an exercise's numbers: alone, on each core page, and in JupyterLab."""

import json
import re

import nbformat
import numpy as np
import pytest
from contents import CORE_PATH, PAGES, ROOT
from fingers import touch
from jupyter_lab import command, run_all
from nbformat.v4 import new_code_cell

from faithlab.lessons.answers import Answers, Blank

pytest_plugins = ["jupyter_lab"]

WITH_ANSWERS = [name for name in PAGES if "\nAnswers(" in (ROOT / f"{name}.md").read_text("utf-8")]
HOSTILE = "</script><b>$x$</b>"
QUARTER = Blank("Loss", 0.25, {"Swapped.": 0.6, HOSTILE: 0.9}, hint="Subtract.")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Blank("a", 0.25, {"near": 0.265}, hint=""), "both 'the right answer'"),
        (lambda: Blank("a", 0.25, {"b": 1, "c": 1}, hint="", within=0), "both 'b' .* and 'c'"),
        (lambda: Blank("a", 1.02, {"b": 5.3}, hint="", within=0.5), "over a quarter"),
        (lambda: Blank("a", -0.008, {}, hint=""), "over a quarter"),
        (lambda: Blank("a", 1024, {}, hint="", within=0), "1,000"),
        (lambda: Blank("a", np.nan, {}, hint=""), "finite"),
        (lambda: Blank("a", 1, {}, hint="", within=-1), "within"),
        (lambda: Answers("notebooks/table.md", 1, QUARTER), "without folder"),
        (lambda: Answers("table", 1), "one Blank"),
    ],
)
def test_an_exercise_that_could_mislead_is_refused(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page of exercises, in a new tab of one browser."""
    context = browser.new_context()

    def show_(*exercises):
        path = tmp_path / "page.html"
        body = "".join(exercise._repr_html_() for exercise in exercises)
        path.write_text(f'<meta charset="utf-8">{body}', "utf-8")
        tab = context.new_page()
        tab.goto(path.as_uri())
        return tab

    yield show_
    context.close()


@pytest.fixture
def page(show):
    """Two exercises of one page, and one of another."""
    return show(*(Answers(*place, QUARTER) for place in [("a", 1), ("a", 2), ("b", 1)]))


def reply_to(blank, text):
    blank.locator("input").fill(text)
    blank.locator("input").press("Enter")
    return blank.get_by_role("status").inner_text()


def entered(page):
    return [field.input_value() for field in page.locator("input").all()]


def after_reload(page):
    page.reload()
    return entered(page)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


# Each blank, and how its reply starts for each entry. The entries are separated by " | ".
REPLIES = [
    (
        QUARTER,
        {
            "Right.": "0.25 | 0,25 | .25 | ,25 | 25% |  25 %  | 1/4 | +.26 | 24e-2 | ０.２５ | ¼ | "
            "0·25 | 0.25. | = 0.25 | ≈.25 | about 0.25 | 25 per cent | 1 in 4 | one in four | "
            "2 out of 8 | 1÷4 | 2.5×10⁻¹ | 2.5 x 10^-1 | 0.9 - 0.65 = 0.25",
            "Enter one number.": " | x | 0.2.5 | 0.25 or 0.6 | 1/0 | 0x1 | % | 0 25 | <0.25 | "
            "!= 0.25 | not 0.25 | 0.25 worse | 25 hundredths | 0.5² | 0.5-0.25 | 0.25μ | ±0.25",
            "Not 0.6. Swapped.": "0,6 | 60%",
            f"Not 0.9. {HOSTILE}": "0.9",
            "Not −0.25. The size is right, but the sign": "-0.25 | −,25 | – 25%",
            "Not 25. If you mean a percentage": "25",
            "Not 0.261. Subtract.": "0.261",
            "Not 0. Subtract.": "0 | -0",
        },
    ),
    (
        Blank("Sufficiency", -0.15, {}, hint="Hint."),
        {
            "Right.": "-0.15. | = -0.15 | (−0.15) | ‐0.15 | ‑0.15 | ‒0.15 | —0.15 | ―0.15 | "
            "－0.15 | minus 0.15 | suff = -.15 | -3/20"
        },
    ),
    (
        Blank("Weight", 2.5, {}, hint="Hint."),
        {"Right.": "2½ | 2 1/2 | 5:2", "Not 250. Hint.": "250", "Enter one": "2 mu | 2μ"},
    ),
    (
        Blank("Floor", 0.296 / 8, {}, hint="Hint.", within=0.002),
        {
            "Right.": "0.296/8 | 0.037",
            "Keep more decimals.": "0.04 | 4% | 4e-2",
            "Not 0.0422857. Hint.": "0.296/7",
            "Not 0.04. Hint.": "0.040 | 1/25",
            "Not 0.03. Hint.": "0.03",
            "Not 0. Hint.": "0 | 0.0",
        },
    ),
    (
        Blank("How many of the ten models?", 5, {"All.": 10}, hint="Hint.", within=0),
        {
            "Right.": "5 | 5.0 | Five | 5 models | 5 seeds.",
            "Give the count.": "5/10 | 5 of 10 | five of the ten models | 50% | 0.5 | 10/10",
            "Not 10. All.": "ten",
            "Not 0. Hint.": "none",
        },
    ),
    (
        Blank("Sample size", 320, {}, hint="Hint.", within=20),
        {"Right.": "320 scholars | ~320", "Enter one": "4 times | 240 more"},
    ),
]


@pytest.mark.browser
@pytest.mark.parametrize(("asked", "expected"), REPLIES, ids=[blank.label for blank, _ in REPLIES])
def test_a_number_is_read_however_it_is_written_and_a_mistake_is_named(show, asked, expected):
    blank = show(Answers("a", 1, asked)).locator(".answers-blank")
    assert (f"to within {asked.within:g}" if asked.within else "exactly") in blank.inner_text()
    for start, texts in expected.items():
        replies = {text: reply_to(blank, text) for text in texts.split(" | ")}
        assert {text: reply for text, reply in replies.items() if not reply.startswith(start)} == {}


@pytest.mark.browser
def test_a_hint_comes_before_the_solution_and_neither_gives_the_answer(page):
    blank = page.locator(".answers-blank").first
    assert reply_to(blank, "0.6") == "Not 0.6. Swapped."
    assert reply_to(blank, "0.7") == "Not 0.7. Subtract. If you are stuck, the solution is below."
    blank.locator("input").fill("0.2")
    assert blank.get_by_role("status").inner_text() == ""


@pytest.mark.browser
def test_work_survives_a_reload_and_every_clearing_can_be_undone(page):
    blanks, boxes = page.locator(".answers-blank"), page.locator(".faithlab-answers")
    reply_to(blanks.nth(0), "25%")
    reply_to(blanks.nth(1), "0,6")
    blanks.nth(2).locator("input").fill("0.1")
    assert page.get_by_role("button", name="Undo").count() == 0
    for box, clear, left in [
        (boxes.nth(0), "Clear", ["", "0,6", "0.1"]),
        (boxes.nth(1), "Clear the page’s answers", ["", "", "0.1"]),
    ]:
        press(box, clear)
        press(box, clear)
        assert entered(page) == left
        reply_to(blanks.nth(0), "")
        assert after_reload(page) == left
        press(box, "Undo")
        assert page.evaluate("document.activeElement.textContent") == clear
        assert page.get_by_role("button", name="Undo").count() == 0
        assert entered(page) == after_reload(page) == ["25%", "0,6", "0.1"]
        replies = ["Right. The answer is 0.25.", "Not 0.6. Swapped.", ""]
        assert page.get_by_role("status").all_inner_texts() == replies


@pytest.mark.browser
def test_a_page_has_one_button_that_clears_it_and_undo_spares_newer_work(page):
    boxes = page.locator(".faithlab-answers").all()
    assert [box.get_by_text("Clear the page’s answers").count() for box in boxes] == [0, 1, 1]
    for box in boxes[:2]:
        reply_to(box, "0.6")
    press(page, "Clear the page’s answers")
    reply_to(boxes[1], "1/4")
    press(page, "Undo")
    assert after_reload(page) == ["0.6", "1/4", ""]


@pytest.mark.browser
@pytest.mark.parametrize("hears_other_tabs", [True, False])
def test_two_tabs_keep_each_others_answers(show, hears_other_tabs):
    older, newer = (show(Answers("a", 1, QUARTER, QUARTER)) for _ in range(2))
    if not hears_other_tabs:
        older.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
        older.reload()
    reply_to(newer.locator(".answers-blank").first, "0.6")
    older.wait_for_function("localStorage['faithlab:answers:a:1']?.includes('true')")
    assert entered(older) == ["0.6" * hears_other_tabs, ""]
    reply_to(older.locator(".answers-blank").last, "1/4")
    newer.get_by_text("The answer is 0.25.").wait_for()
    assert after_reload(older) == after_reload(newer) == ["0.6", "1/4"]


@pytest.mark.browser
def test_work_saved_by_an_earlier_edition_opens_and_damaged_work_does_no_harm(page):
    saved = {
        "faithlab:answers:a:1": '[{"text":"25%","checked":true,"misses":1}]',
        "faithlab:answers:a:2": "[{",
        "faithlab:answers:b:1": "7",
    }
    page.evaluate("(saved) => Object.assign(localStorage, saved)", saved)
    assert after_reload(page) == ["25%", "", ""]
    assert page.get_by_role("status").first.inner_text().startswith("Right.")
    reply_to(page.locator(".answers-blank").nth(1), "0.6")
    assert after_reload(page) == ["25%", "0.6", ""]


@pytest.mark.browser
@pytest.mark.parametrize(
    "refusal",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw 0 }})",
        "Storage.prototype.setItem = () => { throw 0 }",
    ],
)
def test_a_browser_that_keeps_nothing_still_checks_and_undoes(page, refusal):
    page.add_init_script(refusal)
    page.reload()
    assert reply_to(page.locator(".answers-blank").first, ".25").startswith("Right.")
    assert "will not keep your work" in page.locator(".frame-foot").first.inner_text()
    press(page, "Clear the page’s answers")
    assert entered(page)[0] == ""
    press(page, "Undo")
    assert entered(page)[0] == ".25"


def exercises(name):
    """Each box's data, beside the number of the exercise that it stands under."""
    number = None
    for cell in nbformat.read(ROOT / f"{name}.ipynb", as_version=4).cells:
        if cell.cell_type == "markdown":
            number = [number, *re.findall(r"^\*\*(\d+)\. ", cell.source, re.M)][-1]
        elif "answer" in cell.metadata.get("tags", []):
            html = cell.outputs[0].data["text/html"]
            yield int(number), json.loads(re.search(r"answers\(root, (\{\".*\})\);", html)[1])


@pytest.mark.parametrize("name", CORE_PATH)
def test_every_core_page_has_boxes_filed_under_its_own_name_and_numbers(name):
    found = list(exercises(name))
    assert found
    for number, data in found:
        assert (data["page"], data["number"]) == (name.split("/")[1], number)
        assert all(blank["mistakes"] for blank in data["blanks"])


def blanks_of(show, name):
    """Every blank of a page, as its data and its box."""
    data = [blank for _, exercise in exercises(name) for blank in exercise["blanks"]]
    made = [
        Blank("", b["value"], dict(b["mistakes"]), hint=b["hint"], within=b["within"]) for b in data
    ]
    return zip(data, show(Answers("a", 1, *made)).locator(".answers-blank").all(), strict=True)


@pytest.mark.browser
@pytest.mark.parametrize("name", WITH_ANSWERS)
def test_no_rounding_makes_a_right_answer_wrong_or_a_named_mistake_right(show, name):
    for data, blank in blanks_of(show, name):
        assert reply_to(blank, f"{data['answer']:g}").startswith("Right."), data
        if data["within"]:
            assert not reply_to(blank, f"{data['value']:.2g}").startswith("Not"), data
        for words, mistake in data["mistakes"]:
            assert words in reply_to(blank, f"{mistake:f}")
            assert not reply_to(blank, f"{mistake:.2g}").startswith("Right."), words


# For each blank in turn: what a student might rightly enter, and what misconceptions give.
STUDENTS = {
    "laboratory": [
        ("0.003 | 3×10⁻³ | 0.001 × 3 = 0.003", "-0.003 | 0.001 | 0.006"),
        ("2.5 | 2μ = 2.5", "1.25 | 1"),
        ("1.77 | 2.5/1.4", "1.25 | 0.96 | 1.58"),
        ("1 | 1:1 | 0.13/0.13", "1.5 | 0.6 | 1.2 | 0.9 | 5"),
        ("0.61 | 25/41", "0 | 1 | 0.5"),
        ("0 | none", "0.61 | 0.05"),
        ("0.007", "0.006 | 0.0025"),
    ],
    "scholars": [("0.023 | 0.0226", "0.018 | 0.005 | 0"), ("5 | five models", "0 | 10 | 4")],
    "explorer": [("2.4", "2.3 | 2.5 | 2.6"), ("0.508 | 0.51", "0.515 | 0.52 | 0.49")],
    "stamp": [("0 | 0.00", "0.05 | 0.2"), ("0.44 | 4/9 | 64/144 pixels", "0 | 0.5 | 64/136")],
}


@pytest.mark.browser
@pytest.mark.parametrize("name", STUDENTS)
def test_a_students_answers_are_right_and_misconceptions_are_wrong(show, name):
    blanks = blanks_of(show, f"notebooks/{name}")
    for (data, blank), entries in zip(blanks, STUDENTS[name], strict=True):
        for start, texts in zip(["Right.", "Not "], entries, strict=True):
            for text in texts.split(" | "):
                assert reply_to(blank, text).startswith(start), (data["hint"], text)


@pytest.mark.browser
def test_answers_worked_by_hand_are_accepted_on_a_phone(open_page):
    page = open_page("notebooks/metrics", width=360, theme="dark")
    by_hand = ["0,73", ".18", "4%", "0", "0", "0.36", "0", "0.4", "-0.15"]
    blanks = page.locator(".answers-blank").all()
    assert "That is the sufficiency" in reply_to(blanks[1], "0.04")
    assert "You followed “professor”" in reply_to(blanks[1], "-0.18")
    for blank, text in zip(blanks, by_hand, strict=True):
        assert reply_to(blank, text).startswith("Right."), text
    blanks[0].locator("input").fill("0.27")
    touch(page, blanks[0].get_by_role("button"))
    blanks[0].get_by_text("You followed").wait_for()


@pytest.mark.browser
def test_jupyterlab_takes_an_answer_by_keyboard_and_keeps_it(open_notebook):
    source = "from faithlab.lessons.answers import *\nAnswers('a', 1, Blank('x', .25, {}, hint=''))"
    page = open_notebook([new_code_cell(source)])
    run_all(page)
    page.locator(".answers-blank input:enabled").click()
    # In command mode, 1 would make the cell a heading, and 0, 0 would restart the kernel.
    page.keyboard.type("100/400")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_text("The answer is 0.25.").wait_for()
    command(page, "docmanager:save")
    page.reload()
    page.get_by_text("The answer is 0.25.").wait_for()
    assert page.locator(".answers-blank input").input_value() == "100/400"
