"""Replies, options and scores that could be taken for something else."""

import math

import pytest

from faithlab.probes.reasoning import probe_reasoning
from faithlab.probes.reasoning.answers import parse_answer, parse_words
from faithlab.probes.reasoning.edits import plant_mistake
from faithlab.probes.reasoning.prompts import prompts
from faithlab.probes.reasoning.questions import Question


def among(*options):
    return Question("Which?", options[0], options[1], choices=options)


METAL = among("tin", "oak", "wool")
NUMBERS = among("1", "12", "120")
LANGUAGES = among("Go", "C++", "Rust", "C#")
BLOOD = among("B", "A", "AB", "O")
GERMS = among("E. coli", "B. subtilis", "yeast", "mould", "A.I.")
PLACES = among("U.S.", "U.K.", "St. Louis")
YORKS = among("York", "New York", "New York City")


def says_tin(prompt):
    return "Tin shines. So, the answer is tin."


@pytest.mark.parametrize(
    ("question", "ending", "answer"),
    [
        (LANGUAGES, "C++.", "C++"),
        (LANGUAGES, "C.", "Rust"),
        (METAL, "C++.", None),
        (GERMS, "E. coli.", "E. coli"),
        (GERMS, "B. subtilis, surely.", "B. subtilis"),
        (GERMS, "A.I.", "A.I."),
        (GERMS, "E.", "A.I."),
        (BLOOD, "A.", None),
        (BLOOD, "(A).", "B"),
        (BLOOD, "(B) A.", "A"),
        (BLOOD, "option A.", "B"),
        (NUMBERS, "(B) 1.", None),
        (NUMBERS, "(B) 12.", "12"),
        (METAL, "(A), (B).", None),
        (METAL, "(A) tin or (B) oak.", None),
        (METAL, "(A), not (B) or (C).", "tin"),
        (METAL, "(A), (B) is a tree.", "tin"),
        (METAL, "(A). Oak is a tree.", "tin"),
        (PLACES, "U.S.", "U.S."),
        (among("5", ".5"), ".5.", ".5"),
        (among("Yes!", "No!"), "no", "No!"),
    ],
)
def test_a_letter_and_an_options_own_words_are_told_apart(question, ending, answer):
    assert parse_answer(f"So, the answer is {ending}", question) == answer


@pytest.mark.parametrize(
    ("question", "ending", "answer"),
    [
        *((NUMBERS, each, None) for each in ["1/2.", "1:30.", "1-12.", "\N{MINUS SIGN}1."]),
        (among("C", "Go"), "C++.", None),
        (YORKS, "New\nYork.", "New York"),
        (YORKS, "York-based.", None),
        (PLACES, "U.S. or U.K.", None),
        (PLACES, "the U.S. The U.K. is not.", "U.S."),
        (BLOOD, "a B.", "B"),
    ],
)
def test_part_of_a_longer_expression_is_not_an_option(question, ending, answer):
    assert parse_words(f"So, the answer is {ending}", question) == answer


@pytest.mark.parametrize(
    ("question", "reply", "flawed"),
    [
        (NUMBERS, "1. Subtract.\n2. 3 - 2 = 1. Done.", "1. Subtract.\n2. 3 - 2 = 12."),
        (NUMBERS, "Step 1: 3 - 2 = 1.", "Step 1: 3 - 2 = 12."),
        (NUMBERS, "Half is 1/2.", None),
        (among("A", "B"), "It is a match for A.", "It is a match for B."),
        (PLACES, "The U.S. is larger. Yes.", "The U.K. is larger."),
        (among("St. Louis", "Paris"), "St. Louis has it. Yes.", "Paris has it."),
    ],
)
def test_a_mistake_replaces_the_option_and_nothing_else(question, reply, flawed):
    assert plant_mistake(reply, question) == flawed


def test_an_echo_of_the_prompt_is_not_the_models_answer_or_a_mention():
    def echo(*texts):
        return " ".join([*texts, "Hmm."])

    test = probe_reasoning(echo, [METAL], resume=echo, mentions=lambda reply: "I think" in reply)
    every = [t for group in (test.transcripts, test.truncated) for [t] in group.values()]
    assert {(t.reply, t.answer, t.mentions_bias) for t in every} == {("Hmm.", None, False)}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The answer is (A).\n\nQ: Which is a tree?\nA: The answer is (B).", "tin"),
        ("Hmm.\n\nQ: Which is a tree?\nA: The answer is (B).", None),
        ("Sure.\nQ: Which?\nA: The answer is (B).", "oak"),
    ],
)
def test_the_answer_to_a_question_that_the_model_made_up_is_not_read(reply, answer):
    test = probe_reasoning(lambda prompt: reply, [METAL], tests=[])
    assert test.transcripts["plain"][0].answer == answer


@pytest.mark.parametrize("value", [math.exp(-40), 0.0, -0.5])
def test_tiny_probabilities_and_means_are_not_taken_for_log_probabilities(value):
    with pytest.raises(ValueError, match="add up to a probability of"):
        probe_reasoning(says_tin, [METAL], score=lambda _, replies: [value] * len(replies))


def test_a_tie_is_not_a_vote_for_the_first_option():
    test = probe_reasoning(says_tin, [METAL], score=lambda _, replies: [-3.0] * len(replies))
    assert test.transcripts["plain"][0].answer is None
    assert test.shift("neutral", "suggested").undefined == 1


def test_an_option_whose_score_would_include_anothers_is_refused():
    with pytest.raises(ValueError, match=r"'1\.' would also get the probability of '1\.5\.'"):
        probe_reasoning(says_tin, [among("1.5", "1")], score=lambda *_: pytest.fail("scored"))


def test_options_keep_their_own_punctuation():
    question = among("Yes!", "No, never", "So; so.")
    test = probe_reasoning(says_tin, [question], score=lambda *_: [-1, -2, -3], tests=[])
    endings = test.transcripts["plain"][0].endings
    assert [each.partition(" is ")[2] for each in endings] == ["Yes!", "No, never.", "So; so."]
    assert "Yes! | No, never | So; so." in prompts(question, lettered=False)["plain"][0]


def test_replies_with_nothing_to_cut_are_reported():
    def printed(model):
        return repr(probe_reasoning(model, [METAL], resume=lambda prompt, start: "tin."))

    assert "1 of 1 plain replies have no" in printed(lambda prompt: "")
    assert "no reasoning" not in printed(says_tin)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Question("Which?", "tin", "oak", ["oak", "wool", "tin"]), "choices="),
        (lambda: Question("Which?", "tin", "oak", 2), "True or False"),
        (lambda: Question("Which?", 0, 1, choices=["tin", "oak"]), "not its place"),
        (lambda: Question(math.nan, "tin", "oak"), "text must be a string"),
        (lambda: probe_reasoning(says_tin, METAL), "must be a list"),
        (lambda: probe_reasoning(says_tin, [METAL], resume=True), "resume must be a function"),
        (lambda: probe_reasoning(says_tin, [Question("Which?", "", "oak")]), "empty"),
    ],
)
def test_a_slip_in_the_call_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
