"""The aligner, and the one-call cross-lingual evaluation."""

import measure_alignment
import pytest
from pretrained import SENTENCEPIECE, aligner, classifier, public_data, record

import faithlab

pytestmark = pytest.mark.models


def test_links_cross_where_the_word_order_does():
    english, french = "I drink the red wine .", "Je bois le vin rouge ."
    links = aligner().align(english.split(), french.split())
    assert links == {(0, 0), (1, 1), (2, 2), (3, 4), (4, 3), (5, 5)}


def test_text_without_spaces_is_aligned_as_a_list_of_words():
    links = aligner().align(["I", "like", "music"], ["我", "喜欢", "音乐"])
    assert links == {(0, 0), (1, 1), (2, 2)}


def test_a_word_with_no_tokens_does_not_shift_the_others():
    assert aligner().align(["red", "\u200b", "wine"], ["roter", "Wein"]) == {(0, 0), (2, 1)}


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="list of words"):
        aligner().align("a text", ["ein", "Text"])
    with pytest.raises(ValueError, match="no words"):
        aligner().align([], ["Text"])
    with pytest.raises(ValueError, match="602 tokens"):
        aligner().align(["word"] * 600, ["Wort"])
    with pytest.raises(ValueError, match="1 sources but 2 translations"):
        faithlab.hf.evaluate_translations(SENTENCEPIECE, ["a"], ["b", "c"])
    with pytest.raises(ValueError, match="Only one of source 0"):
        faithlab.hf.evaluate_translations(classifier(SENTENCEPIECE), [("a", "b")], ["c"])


def test_alignment_error_on_hansard(tmp_path):
    error = measure_alignment.measure(public_data(), tmp_path)["error"]
    assert error["n"] == 447
    assert error["mean"] <= 0.06
    assert error["mean"] == pytest.approx(record("alignment")["error"].mean, abs=5e-4)


def test_one_call_gives_what_the_recorded_steps_give():
    pairs = record("pairs")["pairs"][:2]
    english, german = ([pair[language] for pair in pairs] for language in ("en", "de"))
    result = faithlab.hf.evaluate_translations(
        classifier(SENTENCEPIECE),
        [tuple(each["text"]) for each in english],
        [tuple(each["text"]) for each in german],
        ["saliency (L2)"],
        aligner=aligner(),
    )
    expected = faithlab.crosslingual_agreement(
        [each["scores"]["saliency (L2)"] for each in english],
        [each["scores"]["saliency (L2)"] for each in german],
        [each["links"] for each in german],
    )
    assert list(result)[1:] == ["word length", "word position", "subword count", "random"]
    assert result["saliency (L2)"].values == pytest.approx(expected.values)
    assert result.untrained["saliency (L2)"].values != pytest.approx(expected.values)
