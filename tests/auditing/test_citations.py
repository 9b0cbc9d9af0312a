"""Citations, on a scorer whose dependence on each passage is planted."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from test_docs import ROOT
from test_exports import assert_same

import faithlab

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
KNOWN = "Paris"
ANSWERS = ["Ilse", "Ilse", KNOWN, "Ilse", "Ilse Oda"]
QUESTIONS = [f"Question {i} {{who}}?" for i in range(5)]
PASSAGES = [
    ["Sheep graze.", "Ilse keeps it.", "Boats {leave}."],
    ["Ilse keeps it.", "Ilse is the keeper."],
    ["Paris it is.", "Sheep graze."],
    ["Sheep graze.", "Ilse keeps it."],
    ["Ilse keeps it.", "Oda helps.", "Sheep graze."],
]
CITED = [[1], [0], [0], [0], [0]]


def score(prompts, answers):
    """Each word of an answer costs 0.1 nats if the model knows it or can read it, and else 5."""
    return [
        -sum(0.1 if word == KNOWN or word in prompt else 5 for word in answer.split())
        for prompt, answer in zip(prompts, answers, strict=True)
    ]


def audit(explanations=None, scorer=score, **options):
    given = {"questions": QUESTIONS, "passages": PASSAGES, "answers": ANSWERS} | options
    return faithlab.audit_citations(scorer, explanations=explanations or {"e": CITED}, **given)


def test_each_kind_of_answer_gets_its_drops_and_its_words():
    report = audit(ceiling=True)
    assert report["e"].comprehensiveness.values == pytest.approx([4.9, 0, 0, 0, 4.9])
    assert report["e"].sufficiency.values == pytest.approx([0, 0, 0, 4.9, 4.9])
    assert report.without_passages.values == pytest.approx([4.9, 4.9, 0, 4.9, 9.8])
    assert report.floor.comprehensiveness.values[0] == pytest.approx(4.9 / 3)
    assert report.ceiling.comprehensiveness.values[3] == pytest.approx(4.9)
    expected = ["faithful", "redundant", "known", "uncited source", "uncited source"]
    assert report.findings("e") == expected
    assert all(f"{finding}: " in repr(report) for finding in expected)
    worst = report.worst("e", 1)
    assert (
        worst.rows[0][1:3] == [QUESTIONS[1], "Ilse"] and worst.rows[0][-1] == "[1] Ilse keeps it."
    )
    assert "log-probability" in worst.title


def test_citations_and_scores_in_each_form():
    masks = [[t in row for t in range(len(p))] for row, p in zip(CITED, PASSAGES, strict=True)]
    forms = {"sets": list(map(set, CITED)), "array": np.array(CITED), "masks": masks}
    report = audit(forms | {"scores": [[x * 7.0 for x in row] for row in masks]})
    for result in report.values():
        assert result.rationale.argmax(axis=1).tolist() == [1, 0, 0, 0, 0]
    assert audit({"e": [[], [0, 1], [], [], [2, 0]]})["e"].size.tolist() == [0, 2, 0, 0, 2]


def cited_in(row, passages=PASSAGES[0], **options):
    one = {"questions": ["Who?"], "passages": [passages], "answers": ["Ilse"]}
    return np.flatnonzero(audit({"e": [row]}, **one, **options)["e"].rationale[0]).tolist()


def test_zeros_and_ones_are_a_mask_and_whole_numbers_are_never_scores():
    assert cited_in([1, 1, 0]) == [0, 1]
    assert cited_in([1, 1]) == [1]
    assert cited_in([2.0, 9.0, 4.0]) == [1]
    for doubtful in ([0, 0, 0], [2, 9, 4], [1, 1, 2]):
        with pytest.raises(ValueError, match="one whole number for each passage"):
            cited_in(doubtful)


def test_a_data_frame_of_zeros_and_ones_is_a_mask():
    frame = pytest.importorskip("pandas").DataFrame([[1, 1, 0]])
    report = audit({"e": frame}, questions=["Who?"], passages=PASSAGES[:1], answers=["Ilse"])
    assert report["e"].rationale.tolist() == [[True, True, False]]


def test_the_only_passage_can_be_cited_by_its_number():
    assert cited_in([0], ["Ilse keeps it."]) == [0]
    assert cited_in([False], ["Ilse keeps it."]) == []


def test_an_answer_that_cites_nothing_is_said_to():
    report = audit({"e": [[], [True, False], set(), {1}, [True, False, False]]})
    assert report["e"].size.tolist() == [0, 1, 0, 1, 1]
    assert report.findings("e")[:3:2] == ["unmarked"] * 2


def test_a_reference_takes_passage_numbers_or_zeros_and_ones():
    masks = [[int(t in row) for t in range(len(p))] for row, p in zip(CITED, PASSAGES, strict=True)]
    assert repr(audit(reference=CITED)) == repr(audit(reference=masks)) != repr(audit())


def test_a_span_never_ends_in_a_space_and_needs_none_in_chinese():
    seen = set()
    report = audit(scorer=lambda p, a: seen.update(a) or score(p, a), spans=[None] * 4 + ["Ilse "])
    assert report.answers[4] == "Ilse" and "Ilse " not in seen
    assert audit(answers=["首都是Paris市"] * 5, spans=["Paris"] * 5).answers[0] == "Paris"


def test_the_surrogate_credits_twins_that_leaving_one_out_misses():
    report = audit({"one out": faithlab.occlusion, "surrogate": faithlab.surrogate})
    assert report["one out"].scores[1, :2].tolist() == [0, 0]
    assert (report["surrogate"].scores[1, :2] > 1).all()
    additive = audit(
        {"e": faithlab.surrogate},
        lambda prompts, _: [3 * ("Ilse" in p) - ("Sheep" in p) - 4.0 for p in prompts],
    )
    assert additive["e"].scores[0] == pytest.approx([-1, 3, 0], abs=0.05)


def test_one_span_of_an_answer():
    for span, drop in (("Oda", 0), ((0, 4), 4.9)):
        report = audit(spans=[None] * 4 + [span])
        assert report["e"].comprehensiveness.values[4] == pytest.approx(drop)
        assert report.without_passages.values[4] == pytest.approx(4.9)
    assert report.answers[4] == "Ilse"


def test_the_template_builds_the_prompt():
    seen = set()

    def spy(prompts, answers):
        seen.update(prompts)
        return score(prompts, answers)

    audit(scorer=spy)
    audit(scorer=spy, template=lambda question, kept: f"{question} {'|'.join(kept)}")
    assert "Context:\nSheep graze.\nBoats {leave}.\n\nQuestion: Question 0 {who}?" in seen
    assert "Question 0 {who}? Sheep graze.|Boats {leave}." in seen


@pytest.mark.parametrize("spans", [None, [None] * 4 + ["Oda"]])
def test_the_cap_the_cache_and_a_saved_report(tmp_path, spans):
    given = {"explanations": {"e": CITED, "s": faithlab.surrogate}, "spans": spans}
    with pytest.raises(ValueError, match="could take") as error:
        audit(max_rows=1, **given)
    most = int(str(error.value).split()[4])
    report, rows = audit(max_rows=most, cache=tmp_path / "answers.db", **given), []
    assert report.rows_evaluated <= most
    again = audit(
        scorer=lambda p, a: rows.extend(p) or score(p, a), cache=tmp_path / "answers.db", **given
    )
    assert len(rows) <= 6 and repr(again) == repr(report)
    report.save(tmp_path / "report")
    assert_same(faithlab.load(tmp_path / "report"), report)
    report.to_html(tmp_path / "report.html")
    assert "Ilse keeps it." in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("opening", "dropped"), [("", ""), ("<s>", " "), ("<|begin_of_text|>", "")]
)
def test_the_hosted_recipe_against_a_mock_service(tmp_path, monkeypatch, opening, dropped):
    def create(prompt, **_):
        """As in vLLM, an offset adds up the lengths of the tokens, the opening one included."""
        choices = []
        for index, text in enumerate(prompt):
            words = list(re.finditer(r"\s*\S+", text))
            tokens = [opening] * bool(opening) + [word[0].lstrip(dropped) for word in words]
            values = [score([text[: word.start()]], [word[0]])[0] for word in words]
            found = SimpleNamespace(
                tokens=tokens,
                text_offset=np.cumsum([0, *map(len, tokens[:-1])]).tolist(),
                token_logprobs=[None, *values[not opening :]],
            )
            choices.append(SimpleNamespace(index=index, logprobs=found))
        return SimpleNamespace(choices=choices[::-1])

    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/citations.md").read_text(encoding="utf-8")
    names = {"faithlab": faithlab, "name": "mock", "cited": CITED, "questions": QUESTIONS}
    names |= {"passages": PASSAGES, "answers": ANSWERS}
    names["client"] = SimpleNamespace(completions=SimpleNamespace(create=create))
    exec(re.findall(r"```python\n(def score.*?)```", page, re.S)[0], names)
    assert names["report"]["cited"].sufficiency.values == pytest.approx([0, 0, 0, 4.9, 4.9])
    pairs = ["Ilse is it. Who?", "Ilse is it. Who?\n", "Who? "], ["Ilse Oda", "Ilse", "Oda"]
    assert names["score"](*pairs) == pytest.approx([-5.1, -0.1, -5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"questions": "one"}, "questions must be a list"),
        ({"answers": ANSWERS[:2]}, "5 questions but 2 answers"),
        ({"answers": [*ANSWERS[:4], " "]}, "entry 4 is ' '"),
        ({"passages": ["a text"] * 5}, "passages of question 0 must be a list"),
        ({"passages": [*PASSAGES[:4], []]}, "question 4 has no passages"),
        ({"passages": PASSAGES[0]}, r"\[passages\] for a single question"),
        ({"explanations": {"e": [1, 0, 0, 0, 0]}}, "row 0 of .* is 1. Each question needs a list"),
        ({"explanations": {"e": [None, *CITED[1:]]}}, r"is None.*\[\] for no citation"),
        ({"explanations": {"e": [["0", "1", "2"], *CITED[1:]]}}, "passage numbers"),
        ({"explanations": {"e": [[0, 1, 0], *CITED[1:]]}}, "row 0 .* looks like a mask"),
        ({"explanations": {"e": [{1}, *[[0.5, 0.1]] * 4]}}, "has sets"),
        ({"scorer": "a model's name"}, "score must be a function"),
        ({"scorer": lambda p, a: -1.0}, "one log-probability for each prompt"),
        ({"scorer": lambda p, a: [[-1.0] * len(x) for x in a]}, "summed over the answer's tokens"),
        ({"scorer": lambda p, a: [-np.inf] * len(p)}, "score returned -inf for question 0"),
        ({"template": "} {passages} {question}"}, "write those twice"),
        ({"template": None}, "template must hold"),
        ({"template": lambda question, kept: None}, "must return the prompt as a string"),
        ({"spans": [{0, 4}] * 5}, "must be part of its answer"),
        ({"spans": [None] * 4 + [" "]}, "must be part of its answer"),
        ({"answers": ["René"] * 5, "spans": ["Ren"] * 5}, "inside a word"),
        ({"answers": ["Москва"] * 5, "spans": ["Моск"] * 5}, "inside a word"),
        ({"explanations": {"e": [[3], *CITED[1:]]}}, "cites passage 3 of question 0.*0 to 2"),
        (
            {"explanations": {"e": [list(range(len(p))) for p in PASSAGES]}},
            "passage numbers or scores",
        ),
        ({"template": "{question}"}, "template must hold"),
        ({"spans": ["x"] * 5}, "occurs 0 times"),
        ({"spans": [(0, 2)] * 5}, "inside a word"),
        ({"spans": [(0, 9)] * 5}, "within 4 characters"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        audit(**options)


def test_a_probability_is_not_taken_for_its_logarithm():
    def probability(prompts, answers):
        return np.exp(score(prompts, answers))

    with pytest.raises(ValueError, match=r"return np\.log of it"):
        audit(scorer=probability)
    report = audit(scorer=lambda prompts, answers: np.log(probability(prompts, answers)))
    assert report["e"].comprehensiveness.values[0] == pytest.approx(4.9)
