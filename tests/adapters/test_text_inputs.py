"""Each kind of input that a text audit meets, with its right result."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from toy_models import Spy, sentiment

import faithlab


def seen(texts, scores, **options):
    spy = Spy(sentiment)
    faithlab.audit_text(spy, texts, {"e": scores}, **{"k": 1} | options)
    return spy.seen


def test_the_mask_is_not_inverted():
    report = faithlab.audit_text(sentiment, ["great film"], {"e": [[1, 0]]}, k=1, mask="[MASK]")
    assert report["e"].comprehensiveness.mean == pytest.approx(expit(2.1) - expit(0.1))
    assert report["e"].sufficiency.mean == pytest.approx(expit(2.1) - expit(2))
    assert set(seen(["great film"], [[1, 0]], mask="[MASK]")) == {
        "great film",
        "[MASK] film",
        "great [MASK]",
    }


@pytest.mark.parametrize(
    ("k", "words"), [(0.1, 1), (5, 3), (0.34, 2), (1.0, 3), (np.float32(0.1), 1)]
)
def test_k_counts_words_or_rounds_a_fraction_up(k, words):
    report = faithlab.audit_text(sentiment, ["good not good"], {"e": [[3, 2, 1]]}, k=k)
    assert report["e"].rationale.sum() == words


def test_a_fraction_is_not_rounded_up_by_floating_point():
    report = faithlab.audit_text(sentiment, ["a " * 100], {"e": [range(100)]}, k=0.07, bins=())
    assert report["e"].size.tolist() == [7]


def test_repeated_words_are_separate_parts():
    assert {"not good", "good good", "good not"} <= set(seen(["good not good"], [[3, 2, 1]]))


def test_words_are_erased_whole():
    assert set(seen(["unwatchable GPU"], [[1, 0]])) == {"unwatchable GPU", "unwatchable", "GPU"}


def test_kept_text_reaches_the_model_unchanged():
    text = " Café\u0301\n\n👩‍🔬\tΩμέγα\n"
    assert {text, " 👩‍🔬\tΩμέγα\n", " Café\u0301\n\n👩‍🔬\n"} <= set(seen([text], [[3, 2, 1]]))


def test_a_script_without_spaces_is_given_as_words():
    words = [["我", "喜欢", "电影"]]
    assert {"我喜欢电影", "我电影", "喜欢"} <= set(seen(words, [[1, 3, 2]], separator=""))
    assert "我 喜欢 电影" in seen(words, [[1, 3, 2]])
    assert "我 电影" in seen(["我 喜欢 电影"], [[1, 3, 2]])


@pytest.mark.parametrize(
    ("text", "parts", "without_second"),
    [
        ("电影好看。", 5, "电好看。"),
        (" iPhoneと15で 見た映画です\n", 10, " iPhone 15で 見た映画です\n"),
        ("หนังดี", 4, "หงดี"),
    ],
)
def test_a_string_without_spaces_is_split_into_characters(text, parts, without_second):
    assert {text, without_second} <= set(seen([text], [np.eye(parts)[1]]))


def test_a_model_that_refuses_a_long_text_is_asked_before_any_erasing():
    def limited(texts):
        if max(len(text.split()) for text in texts) > 512:
            raise ValueError("too long")
        return sentiment(texts)

    spy = Spy(limited)
    with pytest.raises(ValueError, match="too long"):
        faithlab.audit_text(spy, ["good " * 583])
    assert spy.seen == ["good " * 583]


def test_no_string_is_evaluated_twice_and_batches_span_texts():
    spy = Spy(sentiment)
    texts = ["good good good film", "good film", "good film", "dull"]
    scores = [[4, 3, 2, 1], [2, 1], [1, 2], [1]]
    report = faithlab.audit_text(spy, texts, {"e": scores}, ceiling=True, check_repeatable=False)
    assert len(spy.seen) == len(set(spy.seen)) == report.rows_evaluated
    assert spy.batches[0] == ["good good good film", "good film", "dull"]


def test_scores_may_have_an_axis_of_classes_or_come_from_an_earlier_report():
    texts = pd.Series(["great film", "a dull film"], index=[5, 2])
    per_class = [np.array([[0, 1], [1, 0]]), np.array([[0, 1], [2, 0], [1, 0]])]
    first = faithlab.audit_text(sentiment, texts, {"e": per_class}, k=1)["e"]
    assert first.rationale.tolist() == [[True, False, False], [False, True, False]]
    again = faithlab.audit_text(sentiment, texts, {"e": first.scores, "m": first.rationale}, k=1)
    assert again["e"].sufficiency.mean == again["m"].sufficiency.mean == first.sufficiency.mean


@pytest.mark.parametrize(
    ("texts", "scores", "options", "message"),
    [
        (["a b", "  "], [[1, 0], []], {}, "text 1 is empty"),
        (["a b", []], [[1, 0], []], {}, "text 1 is empty"),
        (["a b", None], [[1, 0], []], {}, "text 1 must be a string"),
        (["a b", float("nan")], [[1, 0], []], {}, "text 1 must be a string"),
        ([], [], {}, "no examples"),
        ("a b", [[1, 0]], {}, "list of texts"),
        (["a b", "c"], [[1, 0]], {}, "1 rows for 2 examples"),
        (["a b", "c d e"], [[1, 0], [1, 0]], {}, "2 scores for the 3 parts of example 1"),
        (["a b", "c d e"], [[1, 0, 0], [1, 0, 0]], {}, "3 scores for the 2 parts of example 0"),
        (["a b"], [[1, np.nan]], {}, "'e' has NaN in row 0"),
        (["a b", "c"], [[True, False], [0.3]], {}, "mixes boolean masks with scores"),
        (["a b"], [[("a", 0.3), ("c", 0.1)]], {}, "'c', which is not a word"),
        (["a b"], [[1, 0]], {"k": 0}, "k must be"),
        (["a b"], [[1, 0]], {"mask": True}, "mask must be"),
    ],
)
def test_bad_input_names_the_cause(texts, scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        seen(texts, scores, **options)
