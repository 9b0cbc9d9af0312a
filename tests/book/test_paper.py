"""What stands on paper in each control's place, checked against the models behind the controls."""

import re

import chromium
import numpy as np
import pdf
import pytest

import faithlab
from faithlab.core.special import sigmoid
from faithlab.lessons.challenge import Challenge
from faithlab.lessons.challenge.models import WHOLE
from faithlab.lessons.circuits import toy
from faithlab.lessons.explorer.questions import QUESTIONS
from faithlab.lessons.explorer.spec import PRESETS
from faithlab.lessons.laboratory import FEATURES

ROWS = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"


class Paper:
    """A page that is ready to print. `text` is the chapter, and `answers` is what stands apart."""

    def __init__(self, page):
        self.page = page
        pdf.ready_for_paper(page)
        page.emulate_media(media="print")
        everything = " ".join(page.locator("article").inner_text().split())
        self.text, self.answers = everything.split("Answers: ")

    def rows(self, selector, n=0):
        """The rows of the nth table under `selector`, by their first cells."""
        table = self.page.locator(f"{selector} .paper-table").nth(n)
        return {first: rest for first, *rest in table.evaluate(ROWS)}

    def answer_after(self, words):
        """The answer named by the first pointer that follows `words`."""
        label = re.search(r"see answer (A\d+)", self.text[self.text.index(words) :])[1]
        return re.search(rf"\b{label}\. (.*?)(?= A\d+\. |$)", self.answers)[1]


@pytest.fixture
def paper(open_page):
    return lambda name: Paper(open_page(f"notebooks/{name}", width=660))


def numbers(cells):
    return [float(n.replace("−", "-")) for n in re.findall(r"[−-]?\d+\.\d+", " ".join(cells))]


@pytest.mark.browser
def test_the_opening_keeps_its_questions_and_sets_their_answers_apart(paper):
    opening = paper("opening")
    for question, answer in {
        "Which feature will cost the most": "with nothing erased. Each loss",
        "Your guess:": "No other feature costs as much",
        "(b) Faithful, but not plausible": "(b) Right. It names what determined the output",
        "A way to cheat": "everything = np.ones(8, bool)",
        "test of comprehensiveness (to within": "test of comprehensiveness: 0.24",
    }.items():
        assert answer in opening.answer_after(question)
    for spoiler in ("Right.", "Not quite.", "No other feature", "convincing and false", "np.ones"):
        assert spoiler not in opening.text and spoiler in opening.answers
    for dead in ("Click to erase", "The result appears here", "Restore all", "Your work stays"):
        assert dead not in opening.text + opening.answers

    model, masks = faithlab.run_lab().erasable(), np.eye(8, dtype=bool)
    singles, erased, kept = (opening.rows("#exercises", n) for n in range(3))
    for name, mask in zip(FEATURES, masks, strict=True):
        whole, without, only = model([7] * 3, [np.ones(8, bool), ~mask, mask]).round(3)
        expected = [without, whole - without, only, whole - only]
        assert numbers(singles[name]) == pytest.approx(expected)
    pair = masks[1] | masks[6]  # The exercise needs this pair.
    found = numbers([grid["(2) advises_out"][5] for grid in (erased, kept)])
    assert found == pytest.approx(model([7, 7], [~pair, pair]), abs=6e-4)


@pytest.mark.browser
def test_a_mechanism_shows_its_presets_except_in_an_exercise(paper):
    table = paper("table")
    figure = table.page.locator(".switches-example:has(.mechanism)").first
    lost = figure.locator("svg .lost").text_content()
    assert lost.startswith("lost 0.17") and lost.capitalize() in figure.inner_text()
    assert "(Erase both)" in table.text and "(Erase occlusion's pair)" not in table.text
    assert "def my_floor" in table.text and "check_floor" not in table.text


@pytest.mark.browser
def test_a_diagram_has_each_head_under_each_operator(paper):
    rows = paper("circuits").rows(".faithlab-switches:has(.heads)")
    for head, mask in zip(toy.HEADS, np.eye(8, dtype=bool), strict=True):
        keep = np.array([~mask, mask])
        expected = [toy.Erased(name)(np.zeros(2, int), keep) for name in toy.OPERATORS]
        assert numbers(rows[head])[::2] == pytest.approx(np.ravel(expected), abs=0.006)


@pytest.mark.browser
def test_the_explorer_has_every_preset_with_its_own_scores(paper):
    explorer = paper("explorer")
    cases = explorer.page.locator(".paper-preset").all_inner_texts()
    for case, (preset, (question, answer)) in zip(cases, QUESTIONS.items(), strict=True):
        score = faithlab.run_lab(**PRESETS[preset]).report["attention"].comprehensiveness.mean
        assert question in case and f"attention {score:.4f}" in " ".join(case.split())
        assert answer in explorer.answer_after(question) and answer not in explorer.text


@pytest.mark.browser
def test_the_challenge_can_be_played_from_its_table(paper):
    challenge, cases = paper("challenge"), Challenge().cases[:5]
    rows = challenge.rows(".faithlab-challenge")
    del rows["parts erased"]
    assert len(rows) == WHOLE
    for letters, cells in rows.items():
        kept = WHOLE - sum(1 << "ABCDE".index(letter) for letter in letters.split())
        assert cells == [f"{sigmoid(case.model.logits[kept]):.2f}" for case in cases]
    for n, case in enumerate(cases, start=1):
        answer = challenge.answer_after(f"Case {n} {case.story}")
        assert f"{'ABC'[case.model.unfaithful[0]]} is the unfaithful one" in answer
        assert "prove it With" in answer
    assert "the unfaithful one." not in challenge.text and "Click the parts" not in challenge.text


@pytest.mark.browser
def test_the_rubber_shows_which_network_each_preset_turns(paper):
    stamp = paper("stamp")
    whole, no_stamp, no_digit = stamp.rows(".paper-answers")["an 8"]
    assert "now says" not in whole + stamp.text
    assert "now says" in no_stamp.split("Network B")[1] and "now says" in no_digit.split("B")[0]


@pytest.mark.browser
def test_claims_and_passages_have_their_evidence(paper):
    sources = paper("sources")
    assert sources.answer_after("guess which").count("Finding: ") == 5
    assert "Finding: " in sources.text and "Click a claim to see" not in sources.text
    assert "[2] The lighthouse on Skarvoy is kept by Ilse Tarnow." in sources.text
    assert numbers(sources.rows("#exercises")["[2]"])[1] == 0.33  # as the solution says


@pytest.mark.browser
def test_a_picker_shows_each_value_of_a_short_slider(paper):
    views = paper("retraining").page.locator(".paper-ruled").all_inner_texts()
    titles, bodies = zip(*(view.split("\n", 1) for view in views), strict=True)
    assert list(titles) == [f"k: {k}" for k in range(9)] and len(set(bodies)) == 9


@pytest.mark.browser
def test_each_stub_is_printed_and_its_function_is_apart(paper):
    build = paper("build")
    assert "def erase(x, keep, baseline): return ..." in build.text
    assert "erased[t] = baseline" in build.answer_after("def erase(")
    assert not re.search(r"erased\[t\] = baseline|check_step\(|# Stuck", build.text)


@pytest.mark.browser
def test_a_control_with_no_paper_form_stops_the_printing(open_page):
    page = open_page("book/running")
    page.evaluate("document.querySelector('article').append(document.createElement('select'))")
    with pytest.raises(Exception, match="Nothing in book/publishing/paper prints <select"):
        pdf.ready_for_paper(page)


@pytest.mark.parametrize(
    ("variable", "program"),
    [
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("LOCALAPPDATA", "Google/Chrome/Application/chrome.exe"),
        ("PROGRAMFILES", "Google/Chrome/Application/chrome.exe"),
    ],
)
def test_chrome_is_found_where_macos_and_windows_put_it(monkeypatch, tmp_path, variable, program):
    monkeypatch.setattr(chromium, "_APPLICATIONS", chromium._APPLICATIONS[1:])
    for name in ("PATH", "FAITHLAB_CHROMIUM", *chromium._WINDOWS_FOLDERS):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("HOME", str(tmp_path / "empty"))
    assert chromium.find() is None

    (tmp_path / program).parent.mkdir(parents=True)
    (tmp_path / program).touch(0o755)
    monkeypatch.setenv(variable, str(tmp_path))
    assert chromium.find() == str(tmp_path / program)
    monkeypatch.setenv("FAITHLAB_CHROMIUM", "mine")
    assert chromium.find() == "mine"
