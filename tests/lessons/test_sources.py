"""The sources page's helpers, its records, and the XQuAD measurement without a model."""

import json

import answering
import measure_xquad
import numpy as np
import pytest
import record_claims
import record_sources
from public_data import DataError
from xquad_data import XQUAD, Paragraph, read_xquad

import faithlab
from faithlab.lessons.records import load
from faithlab.lessons.sources import (
    RecordedJudge,
    contains,
    every_prompt,
    recorded_log,
    recorded_score,
    word_overlap,
)

ROW = {"context": "One. Two.", "question": "Which?", "answer": "Two", "answer_start": 5}


def write(folder, *rows):
    lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
    (folder / XQUAD).write_text("\n".join(lines), encoding="utf-8")
    return folder


def test_bit_t_of_a_prompts_number_keeps_passage_t():
    prompts = every_prompt("{passages}|{question}", "q", ["a", "{b}"])
    assert prompts == ["|q", "a|q", "{b}|q", "a\n{b}|q"]


def test_a_recorded_score_looks_up_and_refuses_new_text():
    example = {"question": "q", "passages": ["a", "b"], "answer": "x", "log p": [-4, -3, -2, -1]}
    score = recorded_score("{passages}|{question}", [example])
    assert score(["b|q", "|q"], ["x", "x"]) == [-2, -4]
    with pytest.raises(ValueError, match=r"no score for 'y'.*needs a real model"):
        score(["b|q"], ["y"])


def test_a_recorded_judge_looks_up_and_refuses_new_text():
    judge = RecordedJudge({"verdicts": [["q", "a", "b", 0.7, None], ["q", "a", "c", 0.0, False]]})
    assert judge.verdicts([("q", "a", "c"), ("q", "a", "b")]) == [False, None]
    with pytest.raises(ValueError, match=r"no verdict on 'a' in 'd'.*needs a real judge"):
        judge("a", "d", "q")


def test_the_log_holds_exactly_the_replies_and_verdicts_that_its_audit_asks_for():
    saved, prompts, cases = load("records/claims.json"), set(), []
    log, generate, _ = recorded_log(saved)

    class Judge(RecordedJudge):
        def verdicts(self, asked):
            cases.extend(map(list, asked))
            return super().verdicts(asked)

    def ask(asked):
        prompts.update(asked)
        return generate(asked)

    faithlab.audit_claims(**log, generate=ask, recurs=Judge(saved))
    assert cases == [row[:3] for row in saved["verdicts"]]
    assert len(saved["replies"].keys() - prompts) <= len(saved["answers"])  # with every passage
    assert saved["passages"] == [each["passages"] for each in record_claims.examples()]
    assert {row[2]: row[5] for row in saved["tricky"]} == record_claims.TRICKY


def test_overlap_counts_distinct_words_of_question_and_answer():
    example = {"question": "Who rows?", "answer": "Ada.", "passages": ["ADA rows, rows", "Adam"]}
    assert word_overlap(example) == [2, 0]


@pytest.mark.parametrize(
    ("answer", "expected", "found"),
    [
        ("It is Red Sea.", "the red sea", True),
        ("In 1946", "46", False),
        ("sea, red", "red sea", False),
        ("The", "", False),
    ],
)
def test_an_answer_contains_whole_words_in_order(answer, expected, found):
    assert contains(answer, expected) is found


def test_sentences_end_at_stops_but_not_at_initials_or_abbreviations(tmp_path):
    sentences = ['Dr. J. Orde said "Go."', "Was it 3.5 m, e.g. St. Orla's?", "1904 was wet."]
    text = " ".join(sentences)
    rows = [
        ROW | {"context": text, "answer": a, "answer_start": text.index(a)} for a in ("Go", "1904")
    ]
    found = read_xquad(write(tmp_path, rows[0], "", rows[1]))
    assert found == [("Which?", sentences, "Go", 0), ("Which?", sentences, "1904", 2)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{", "line 2: not a line of JSON"),
        ("[1]", "line 2: context must be"),
        (ROW | {"question": " "}, "line 2: question must be"),
        (ROW | {"answer_start": "5"}, "line 2: answer_start must be"),
        (ROW | {"answer_start": 4}, "line 2: the answer is not at character 4"),
        (ROW | {"answer_start": -4}, "line 2: the answer is not at character -4"),
    ],
)
def test_a_malformed_paragraph_is_refused(tmp_path, row, message):
    with pytest.raises(DataError, match=message):
        read_xquad(write(tmp_path, ROW, row))


def test_the_draw_takes_four_or_five_sentences_and_a_larger_one_extends_it(tmp_path):
    write(tmp_path, *(ROW | {"context": "One. " + "Two. " * n} for n in (2, 3, 3, 4, 4, 5)))
    drawn, fitting = measure_xquad.draw(tmp_path, 4)
    assert (sorted(len(each.sentences) for each in drawn), fitting) == ([4, 4, 5, 5], 4)
    assert measure_xquad.draw(tmp_path, 2)[0] == drawn[:2]
    with pytest.raises(DataError, match=r"has 4 paragraphs.*cannot draw 5"):
        measure_xquad.draw(tmp_path, 5)


def test_aggregates_of_an_additive_model_are_those_worked_out_by_hand():
    """Erasing the sentences costs 8, 4, 0 and 0 nats. The last two of eight answers are wrong."""
    erased = 1 - (np.arange(16)[:, None] >> np.arange(4) & 1)
    sentences = ["Ada rows.", "Bo sings.", "Cy naps.", "Who is it?"]
    examples = [
        {
            "question": f"Who is it, {i}?",
            "passages": sentences,
            "answer": "Ada",
            "unaided": "Ada" if i == 0 else "Di",
            "log p": -1 - erased @ [8, 4, 0, 0],
            "similarity": [0.2, 0.9, 0.1, 0.0],
        }
        for i in range(8)
    ]
    golds = [("Ada", 0)] * 6 + [("Cy", 2)] * 2
    paragraphs = [Paragraph("", sentences, *gold) for gold in golds]
    found = measure_xquad.aggregate(examples, paragraphs)

    def means(k, metric):
        return {name: row[metric]["drop"]["mean"] for name, row in found["k"][k].items()}

    assert means("1", "comprehensiveness") == {
        "gold sentence": 6,
        "embedding similarity": 4,
        "word overlap": 0,
        "leave one out": 8,
        "surrogate": 8,
        "floor": 3,
        "ceiling": 8,
    }
    assert list(means("2", "sufficiency").values()) == [0, 4, 0, 0, 6, 0]
    overlap = found["k"]["1"]["word overlap"]["sufficiency"]
    assert (overlap["minus leave one out"]["mean"], overlap["against leave one out"]) == (
        8,
        "worse",
    )
    right, other = found["answers"].values()
    assert (right["n"], right["right unaided"], right["cites gold"]["leave one out"]) == (6, 1, 6)
    assert (other["gold comprehensiveness"]["mean"], other["cites gold"]["surrogate"]) == (0, 0)
    assert other["findings"] == {"uncited source": 2}
    assert found["without passages"]["mean"] == 12


def test_the_record_holds_the_commands_own_examples():
    saved = load("records/sources.json")
    assert [
        (c["question"], c["passages"], c["cited"]) for c in saved["cases"]
    ] == record_sources.CASES
    for given, each in zip(record_sources.planted(), saved["planted"], strict=True):
        assert each.items() >= given.items()


def test_a_planted_name_is_in_one_passage_and_not_in_the_question():
    for each in record_sources.planted():
        for t, name in enumerate(each["names"]):
            texts = [*each["passages"], each["question"]]
            holders = [u for u, text in enumerate(texts) if contains(text, name)]
            assert holders == ([] if each["roles"][t] == "decoy" else [t])


@pytest.mark.parametrize("name", ["sources", "xquad"])
def test_the_records_were_made_with_the_present_settings(name):
    saved = load(f"records/{name}.json")
    assert saved["settings"].items() >= answering.SETTINGS.items()
    assert list(saved["models"]) == [answering.MODEL, answering.EMBEDDER]
