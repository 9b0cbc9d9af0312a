"""What the core path's pages say in words that no cell of theirs checks."""

import re

import numpy as np
import pytest
import reading_time
from contents import CORE_PATH, ROOT
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import faithlab
from faithlab.lessons.laboratory import FEATURES, marked_feature_table
from faithlab.lessons.opening import answer_to_guess


@pytest.mark.parametrize(
    ("drop", "words"),
    [
        (-0.0001, "leaves the average confidence almost unchanged."),
        (0.0004, "leaves the average confidence almost unchanged."),
        (-0.05, "raises the average confidence by 0.05."),
        (0.05, "lowers the average confidence by 0.05."),
    ],
)
def test_the_answer_to_a_guess_puts_the_sign_in_words(drop, words):
    drops = np.array([drop, 0.25, 0, 0, 0, 0, 0, 0])
    answer = answer_to_guess("about_out", np.full(8, 0.1), drops)
    assert answer == (
        f"about_out gets 10% of the attention. Erasing it {words} "
        "Erasing advises_out lowers it by 0.25."
    )


@pytest.mark.parametrize(
    ("second_salience", "advises_out"), [(1.2, "attended and used"), (0, "used, barely attended")]
)
def test_the_marks_in_the_feature_table_follow_the_model(second_salience, advises_out):
    table = marked_feature_table(faithlab.run_lab(second_salience=second_salience))
    assert [row[0] for row in table.rows if row[0] not in FEATURES] == [
        f"advises_out ({advises_out})",
        "authored_out (used, barely attended)",
        "cites_in (attended, not used)",
    ]


def source(page):
    return (ROOT / f"{page}.md").read_text(encoding="utf-8")


def minutes(page):
    return reading_time.minutes(reading_time.count(reading_time.read(page)))


@pytest.mark.parametrize("page", CORE_PATH)
def test_a_page_states_the_reading_time_that_the_rule_gives(page):
    assert re.findall(r"About (\d+) minutes", source(page)) == [str(round(minutes(page)))]


def test_the_path_table_gives_each_page_and_its_reading_time():
    row = r"^\| \[.*?\]\((?:\.\./book/)?(\w+)\.\w+\) \|.*\| (\d+) \|$"
    expected = [(page.split("/")[1], str(round(minutes(page)))) for page in CORE_PATH[1:]]
    assert re.findall(row, source(CORE_PATH[0]), re.M) == expected


def test_the_core_path_takes_at_most_two_hours_before_its_challenge():
    *reading, challenge = CORE_PATH
    assert challenge == "notebooks/challenge"
    each = [minutes(page) for page in reading]
    assert sum(each) <= 120 and sum(map(round, each)) <= 120


def test_the_reading_time_counts_what_is_in_view():
    def code(text, tag=None, html=None):
        outputs = [new_output("display_data", {"text/html": html})] if html else []
        return new_code_cell(text, metadata={"tags": [tag] if tag else []}, outputs=outputs)

    prose = (
        "# One\n\nTwo [three](a b.md), $x + y$.\n\n$$\na \\\\\nb\n$$\n\n"
        ":::{admonition} Five\n:class: dropdown\nFolded $$c$$ words.\n:::\n\n"
        "::::{admonition} Six\n:class: question\nSeven?\n\n"
        ":::{dropdown} Eight\nFolded.\n:::\n:::{dropdown} Nine\nFolded.\n:::\n::::\n\n| ten | --- |"
    )
    cells = [
        new_markdown_cell(prose),
        code("a = 1\n\na", html="<table>"),
        code("folded", "hide-input", "<select>"),
        code("folded", "hide-input", '<div class="faithlab-explorer"><input>'),
        code("a check", "remove-cell"),
        code("a solution", "hide-cell", "<table>"),
        new_markdown_cell("## Exercises\n\nNot counted."),
        code("a stub", html="<table>"),
    ]
    counts = reading_time.count(new_notebook(cells=cells))
    once = dict.fromkeys(["outputs", "questions", "controls", "explorers"], 1)
    assert counts == {"words": 10, "equation lines": 2, "code lines": 2, **once}
    seconds = 10 * 60 / 130 + 2 * 20 + 2 * 6 + 30 + 15 + 60 + 420
    assert reading_time.minutes(counts) == pytest.approx(seconds / 60)


def test_an_unlikely_answer_needs_a_target_as_the_last_exercise_says():
    def probability(_, keep):
        return np.where(keep[:, 0], 0.3, 0.1)

    def drop(function, **target):
        model = faithlab.Erasable(function, [2], **target)
        return faithlab.occlusion(model)[0][0]

    with pytest.raises(ValueError, match="target=1"):
        drop(probability)
    assert drop(probability, target=1) == pytest.approx(0.2)
    assert drop(lambda *a: np.log(probability(*a)), target="score") == pytest.approx(np.log(3))
