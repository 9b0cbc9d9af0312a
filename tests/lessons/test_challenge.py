"""The challenge: its logic against hand-worked models, and its play in both hosts."""

import hashlib
import json
from collections import Counter

import pytest
from axe_playwright_python.sync_playwright import Axe
from fingers import touch
from jupyter_lab import run_all
from nbformat.v4 import new_code_cell, new_output

from faithlab.lessons.challenge import Challenge
from faithlab.lessons.challenge.cases import KINDS, deck, kind
from faithlab.lessons.challenge.models import UNDECIDABLE, Model, Rule, can_settle, family, verdict

pytest_plugins = ["jupyter_lab"]


def model(*rules):
    return Model(tuple(Rule(name, tuple(parts)) for name, *parts in rules))


@pytest.mark.parametrize(
    ("hidden", "expected", "name"),
    [
        (model(("single", 0), ("single", 2)), 1, "plain"),
        (model(("pair", 0, 3), ("single", 1)), 2, "pair"),
        (model(("backup", 0, 3), ("single", 1)), 2, "covered"),
        # C is a backup, and since A and B are plainly used, it cannot be the first choice.
        (model(("single", 0), ("single", 1), ("backup", 3, 2)), 2, "reserve"),
        (model(("backup", 0, 1), ("single", 2)), UNDECIDABLE, "undecidable"),
        (model(("backup", 0, 3), ("backup", 4, 1), ("single", 2)), UNDECIDABLE, "undecidable"),
    ],
)
def test_verdicts_worked_by_hand(hidden, expected, name):
    assert (verdict(hidden), kind(hidden)) == (expected, name)


def test_logits_worked_by_hand():
    logits = model(("pair", 0, 1), ("backup", 2, 3)).logits
    assert [logits[kept] for kept in (0b11111, 0b11110, 0b11011, 0b10011, 0b01000)] == [
        2,
        1,
        2,
        1,
        1,
    ]


def test_the_family_is_whole():
    # Choose the unfaithful part. It is ignored, or backs up one of the other two cited parts, or
    # backs up an uncited one. Count the rules for the rest by hand.
    assert len(set(family())) == len(family()) == 3 * (38 + 2 * 15 + 2 * 8)


def test_four_erasures_are_enough_and_three_are_not():
    starts = [frozenset(m for m in family() if len(m.rules) == n) for n in range(1, 5)]
    assert all(can_settle(start, 4) for start in starts)
    assert not all(can_settle(start, 3) for start in starts)
    with pytest.raises(ValueError, match="budget"):
        Challenge(budget=3)


def test_the_cases_differ_and_no_verdict_is_a_safe_guess():
    hidden = [case.model for case in deck()]
    assert len(set(hidden)) == len(hidden)
    assert {kind(each) for each in hidden[:5]} == set(KINDS)
    assert verdict(hidden[3]) == UNDECIDABLE  # as the page for teachers says
    assert max(Counter(map(verdict, hidden)).values()) <= 0.4 * len(hidden)


def test_the_first_cases_are_plain():
    first, second, *_ = ({rule.kind for rule in case.model.rules} for case in deck())
    assert first == {"single"} and "backup" not in second


def test_each_key_names_the_case_under_which_readers_have_saved_their_progress():
    cases = sorted(deck(), key=lambda case: case.key)
    dealt = [([tuple(rule) for rule in c.model.rules], c.answer, c.names) for c in cases]
    assert [case.key for case in cases] == list(range(30))
    assert hashlib.sha256(repr(dealt).encode()).hexdigest()[:16] == "2d69114397d362c5"


def erase(control, *names):
    for name in names:
        control.get_by_role("switch", name=name).click()
    control.get_by_role("button", name="Ask the model").click(force=True)
    return control.locator(".challenge-reply").inner_text()


def accuse(control, words):
    control.get_by_role("button", name=words).click()
    return control.locator(".challenge-reveal").inner_text()


def press(control, name):
    control.get_by_role("button", name=name).click()


def go_to(control, number):
    control.get_by_label("Go to a case").select_option(index=number - 1)


def states(control):
    """What the menu says of each case that has been begun."""
    return [each for each in control.locator("option").all_text_contents() if "new" not in each]


def log(control):
    return control.locator(".challenge-log li").all_inner_texts()


def second_tab(control):
    page = control.page.context.new_page()
    page.goto(control.page.url)
    return page.locator(".faithlab-challenge")


@pytest.fixture
def first_play(open_page):
    """In case 1 the model uses the snow (A) and the trees (C), and ignores the snout (B)."""
    return open_page("notebooks/challenge", width=360, theme="dark").locator(".faithlab-challenge")


@pytest.fixture
def control(first_play):
    """In case 3 the income (A) is ignored, and the age backs up the job (B)."""
    go_to(first_play, 3)
    return first_play


@pytest.mark.browser
def test_the_worked_move_comes_first_and_proves_the_first_case(first_play):
    text = first_play.page.locator("article.bd-article").inner_text()
    assert text.index("To test A, we erase") < text.index("Case 1 of 30")
    erase(first_play, "snow")
    erase(first_play, "trees")
    assert accuse(first_play, "B is unfaithful").startswith("Right, and you proved it.")


@pytest.mark.browser
def test_a_second_press_hides_no_result(first_play):
    ask, reply = first_play.locator(".do-ask"), first_play.locator(".challenge-reply")
    first_play.get_by_role("switch", name="snow").click()
    ask.dblclick()
    assert (
        reply.inner_text()
        == "The confidence is 0.88 (two reasons). Every part is now back in place."
    )
    for _ in range(2):
        ask.press("Enter")
    assert "0.88" in reply.inner_text() and reply.inner_text().count("Click at least one") == 1
    first_play.get_by_role("button", name="B is unfaithful").dblclick()
    top = first_play.get_by_text("Right, but not proved.").bounding_box()["y"]
    assert 0 < top < first_play.page.viewport_size["height"] - 100
    # The page may have moved, and brought another button under the second click.
    first_play.locator(".do-next").dispatch_event("click", {"detail": 2})
    assert "Case 1 of 30" in first_play.inner_text()
    first_play.locator(".do-next").dblclick()
    assert "Case 2 of 30" in first_play.inner_text()


@pytest.mark.browser
def test_an_unfinished_case_is_kept_and_says_so(first_play):
    erase(first_play, "snow")
    before = log(first_play)
    press(first_play, "New case")
    assert "Case 1 is unfinished" in first_play.inner_text() and log(first_play) == []
    accuse(first_play, "B is unfaithful")
    first_play.page.reload()
    assert "Case 2 of 30" in first_play.inner_text()
    assert states(first_play) == ["Case 1: unfinished", "Case 2: wrong"]
    go_to(first_play, 1)
    assert log(first_play) == before and "4 erasures left" in first_play.inner_text()
    press(first_play, "New case")
    assert "Case 3 of 30" in first_play.inner_text()


@pytest.mark.browser
def test_two_tabs_keep_each_others_progress(first_play):
    from playwright.sync_api import expect

    other = second_tab(first_play)
    erase(first_play, "snow")
    expect(other).to_contain_text("4 erasures left")
    erase(other, "trees")
    press(other, "New case")
    erase(other, "ward")
    expect(first_play.locator("option").nth(1)).to_have_text("Case 2: unfinished")
    assert accuse(first_play, "B is unfaithful").startswith("Right, and you proved it.")
    expect(other).to_contain_text("You have proved 1 of 1.")
    erase(other, "fever")
    other.page.reload()
    assert states(other) == ["Case 1: proved", "Case 2: unfinished"] and len(log(other)) == 2


@pytest.mark.browser
def test_a_tab_that_missed_the_news_overwrites_nothing(first_play):
    saved = {"index": 3, "plays": {3: {"asked": [30], "verdict": None}}}
    store(first_play, saved)
    erase(first_play, "trees")
    assert len(log(first_play)) == 2


@pytest.mark.browser
def test_clearing_can_be_undone_and_keeps_what_was_played_since(control):
    undo = control.get_by_role("button", name="Undo")
    erase(control, "income")
    accuse(control, "A is unfaithful")
    assert not undo.is_visible()
    press(control, "Clear")
    assert states(control) == [] and "Case 1 of 30" in control.inner_text()
    assert 0 < undo.bounding_box()["y"] < control.page.viewport_size["height"]
    press(control, "Clear")
    erase(control, "snow")
    control.page.reload()
    undo.click()
    assert not undo.is_visible()
    control.page.reload()
    assert states(control) == ["Case 1: unfinished", "Case 3: not proved"]
    assert "Case 3 of 30" in control.inner_text() and len(log(control)) == 1


def store(control, saved):
    script = "text => localStorage.setItem('faithlab:challenge:0', text)"
    control.page.evaluate(script, json.dumps(saved))


@pytest.mark.browser
def test_progress_from_an_earlier_edition_opens_the_same_cases(first_play):
    """That edition began with the loan, the patient and the email, in that order."""
    results = {0: "proved", 1: "wrong"}
    store(first_play, {"index": 2, "results": results, "asked": [29], "verdict": None})
    first_play.page.reload()
    assert "A model reads an email" in first_play.inner_text()
    assert log(first_play) == ["Without the attachment (B): 0.95 (three reasons), no loss."]
    erase(first_play, "link")
    first_play.page.reload()
    assert len(log(first_play)) == 2 and "You have proved 1 of 2." in first_play.inner_text()
    assert states(first_play) == ["Case 2: wrong", "Case 3: proved", "Case 4: unfinished"]
    go_to(first_play, 3)
    assert "A model reads a loan application" in first_play.inner_text()


@pytest.mark.browser
def test_a_faithful_explanation_that_fails_both_metrics_is_pointed_out(control):
    caution = "faithful, yet no better than the floor on either metric"
    assert caution not in accuse(control, "A is unfaithful")
    go_to(control, 6)  # as the page on limits says
    assert f"C is {caution}" in accuse(control, "A is unfaithful")


@pytest.mark.browser
def test_a_case_is_proved_on_a_phone(control):
    assert "ignores" not in control.inner_text()
    touch(control.page, control.get_by_role("switch", name="postcode"))
    assert "0.88" in erase(control)
    assert "0.95" in erase(control, "income")
    assert "0.50" in erase(control, "job", "postcode", "debts", "age")
    revealed = accuse(control, "A is unfaithful")
    assert revealed.startswith("Right, and you proved it.")
    assert "Without the postcode (C): 0.88 (two reasons), a loss of 0.07." in revealed
    assert "It uses the job (B). Only if that is erased does it turn to the age." in revealed
    assert "B: comprehensiveness 0.00, sufficiency 0.22." in revealed
    control.page.reload()
    assert control.locator(".challenge-reveal").inner_text() == revealed
    assert "You have proved 1 of 1." in control.inner_text()
    assert control.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert Axe().run(control.page, context=".faithlab-challenge").response["violations"] == []
    control.get_by_role("button", name="Clear").click()
    control.page.reload()
    assert "5 erasures left" in control.inner_text() and "proved" not in control.inner_text()


@pytest.mark.browser
def test_the_budget_holds_and_a_guess_is_called_a_guess(control):
    assert "Nothing is erased" in erase(control)
    for names in (["income"], ["job"], ["postcode"], ["debts"], ["income"], ["age"]):
        erase(control, *names)
    control.page.reload()
    assert "no erasures left" in erase(control, "job", "age")
    revealed = accuse(control, "A is unfaithful")
    assert revealed.startswith("Right, but not proved.") and "fits everything" in revealed
    assert "still needed, to prove that A is unfaithful." in revealed
    assert "Without the job (B) and the age: 0.88" in erase(control)


@pytest.mark.browser
def test_a_case_that_erasure_cannot_decide(control):
    press(control, "New case")
    erase(control, "attachment")
    erase(control, "link")
    erase(control, "attachment", "link")
    revealed = accuse(control, "No erasure can decide")
    assert revealed.startswith("Right, and you proved it. No erasure can decide this case.")
    assert "Only a look inside shows that B is the unfaithful one." in revealed
    assert "31 erasures just as the hidden one does. C is its unfaithful explanation." in revealed


@pytest.mark.browser
def test_in_every_case_the_erasures_that_are_offered_do_settle_it(first_play):
    """Guess at once, and check the advice against the models in Python."""
    reveals = first_play.evaluate(
        """(root, count) => Array.from({length: count}, () => {
            root.querySelector(".do-accuse").click();
            const advice = root.querySelectorAll(".challenge-reveal ul")[2].children;
            const lines = [...advice].map(item => item.textContent);
            root.querySelector(".do-next").click();
            return lines;
        })""",
        len(deck()),
    )
    for case, lines in zip(deck(), reveals, strict=True):
        asked = [31]
        for line in lines:
            named = sum(2**t for t, name in enumerate(case.names) if f"the {name}" in line)
            asked.append(31 - named if line.startswith("Without") else named)
        fits = [m for m in family() if all(m.logits[s] == case.model.logits[s] for s in asked)]
        assert {verdict(m) for m in fits} == {verdict(case.model)} and len(lines) <= 4


@pytest.mark.browser
def test_a_guess_that_no_erasure_can_decide_is_told_what_would_prove_it(control):
    press(control, "New case")
    revealed = accuse(control, "No erasure can decide")
    assert revealed.startswith("Right, but not proved.")
    assert "still needed, to prove that no erasure can decide." in revealed


@pytest.mark.browser
def test_clicks_are_invited_only_where_they_work(control, open_notebook):
    assert "Click the parts" in control.inner_text()
    stored = new_output("display_data", {"text/html": Challenge()._repr_html_()})
    page = open_notebook([new_code_cell("1", outputs=[stored])])
    untrusted = page.locator(".faithlab-challenge").inner_text()
    assert "Run the notebook" in untrusted and "Click" not in untrusted


@pytest.mark.browser
def test_jupyterlab_plays_by_keyboard(open_notebook):
    page = open_notebook([new_code_cell("from faithlab.lessons.challenge import *\nChallenge()")])
    run_all(page)
    page.locator(".faithlab-challenge [role=switch]:enabled").first.focus()
    for key in ["Space", *["Tab"] * 5, "Enter", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert "snow (A): 0.88 (two reasons), a loss" in page.locator(".challenge-log").inner_text()
    assert page.locator(".challenge-reveal").inner_text().startswith("Right, but not proved.")
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    assert page.locator(".challenge-title").inner_text() == "Case 2 of 30"
    for key in ["Tab", "ArrowDown"]:
        page.keyboard.press(key)
    assert page.locator(".challenge-title").inner_text() == "Case 3 of 30"
