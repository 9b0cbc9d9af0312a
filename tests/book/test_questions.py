"""The "Check yourself" questions: their form in the source, and their use in both hosts."""

import re
from functools import partial
from operator import itemgetter

import pytest
from contents import CORE_PATH, PAGES, ROOT
from fingers import touch

pytest_plugins = ["jupyter_lab"]

QUESTION = re.compile(
    r"^::::\{admonition\} Check yourself\n:class: question\n(.*?)^::::$", re.M | re.S
)
CHOICE = re.compile(
    r"^:::\{dropdown\} ([^\n]+)\n\*\*(Right|Not quite)\.\*\* (.*?)^:::$", re.M | re.S
)
PAGE = "book/limits"


def source(page):
    return (ROOT / f"{page}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", CORE_PATH)
def test_a_core_page_has_two_or_three_questions(page):
    assert len(QUESTION.findall(source(page).partition("\n## Recap\n")[0])) in (2, 3)


@pytest.mark.parametrize("page", PAGES)
def test_one_choice_is_right_and_every_choice_is_explained(page):
    questions = QUESTION.findall(source(page))
    assert len(questions) == source(page).count("{admonition} Check yourself")
    for question in questions:
        choices = CHOICE.findall(question)
        assert len(choices) == question.count("{dropdown}") >= 3, question
        assert [verdict for _, verdict, _ in choices].count("Right") == 1, question
        for label, _, reason in choices:
            assert len(reason.split()) >= 10, label
            assert not re.search(r"\$|\]\(", label), "a formula or link would take the focus"


@pytest.mark.parametrize("page", PAGES)
def test_a_cell_checks_each_question(page):
    following = QUESTION.split(source(page))[2::2]
    assert all(text.startswith("\n\n```{code-cell} ipython3\n:tags: [check]") for text in following)


@pytest.mark.parametrize(
    "guess",
    [itemgetter(0), itemgetter(1), itemgetter(-1), partial(max, key=len), partial(min, key=len)],
    ids=["first", "second", "last", "longest", "shortest"],
)
def test_guessing_by_position_or_length_is_right_at_most_half_the_time(guess):
    verdicts = []
    for question in QUESTION.findall("\n".join(map(source, CORE_PATH))):
        choices = {label: verdict for label, verdict, _ in CHOICE.findall(question)}
        verdicts.append(choices[guess(list(choices))])
    assert verdicts.count("Right") <= len(verdicts) / 2


def answer_in_three_ways(page, question):
    """Chooses by mouse, touch and keyboard. Each choice must show its own feedback, and no more."""
    from playwright.sync_api import expect

    labels, verdicts, _ = zip(*CHOICE.findall(QUESTION.search(source(PAGE))[1]), strict=True)
    choices, feedback = question.locator("summary"), question.locator("details strong:visible")

    def expect_open(count):
        expect(feedback).to_have_text([f"{v}." for v in verdicts[:count]], timeout=30_000)

    assert [text.strip() for text in choices.all_inner_texts()] == list(labels)
    expect_open(0)
    choices.nth(0).click()
    expect_open(1)
    touch(page, choices.nth(1))
    expect_open(2)
    choices.nth(1).focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_open(3)
    page.keyboard.press("Space")
    expect_open(2)


@pytest.mark.browser
def test_a_question_is_answered_in_the_book(open_page):
    page = open_page(PAGE, width=360, theme="dark")
    question = page.locator(".question").first
    answer_in_three_ways(page, question)
    assert all(c.bounding_box()["height"] >= 44 for c in question.locator("summary").all())


@pytest.mark.browser
def test_colour_tells_right_from_wrong_only_after_a_choice(open_page):
    question = open_page(PAGE).locator(".question").first
    choices = question.locator("details")
    colours = "all => new Set(all.map(each => getComputedStyle(each).borderTopColor)).size"
    assert choices.evaluate_all(colours) == 1
    choices.evaluate_all("all => all.forEach(each => each.open = true)")
    assert choices.evaluate_all(colours) == 2


@pytest.mark.browser
def test_a_browsers_own_print_gives_no_answer_away(open_page):
    page = open_page(PAGE)
    shown = "all => all.filter(each => each.checkVisibility()).length"
    answers = page.locator(".question details > div")
    page.emulate_media(media="print")
    page.wait_for_selector(".toggle-hidden")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert answers.count() == len(CHOICE.findall(source(PAGE)))
    assert answers.evaluate_all(shown) == 0
    outlines = "all => new Set(all.map(each => getComputedStyle(each).outline)).size"
    assert page.locator(".question details").evaluate_all(outlines) == 1
    assert page.locator(".admonition.dropdown:not(.toggle-hidden)").count() == 0
    assert page.locator(".switches-help, .switches-presets").evaluate_all(shown) == 0


@pytest.mark.browser
def test_a_question_is_answered_in_a_notebook_that_was_never_run(open_in_lab):
    page = open_in_lab(f"{PAGE}.ipynb")
    question = page.locator(".jp-Notebook .question").first
    question.wait_for()
    answer_in_three_ways(page, question)
