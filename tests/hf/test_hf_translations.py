"""The aligner, the paper's layer, and the one-call cross-lingual evaluation."""

import measure_alignment
import numpy as np
import pytest
import tiny
from pretrained import SENTENCEPIECE, WORDPIECE, aligner, classifier, public_data, record
from test_hf_architectures import save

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
    assert not result.beyond and not result.untrained_beyond


def test_one_call_gives_agreement_beyond_the_controls(tmp_path):
    save(tmp_path, "bert")
    model = faithlab.hf.Classifier(tmp_path)
    english = ["Yesterday the old man bought three red apples and a newspaper in town", "Go home"]
    german = ["Gestern kaufte der alte Mann in der Stadt drei rote Äpfel und eine Zeitung", "Geh"]
    own, other = model.words(english), model.words(german)
    links = aligner().align_all(own, other)

    def of(measure):
        return tuple(
            [[measure(t, w) for t, w in enumerate(each)] for each in s] for s in (own, other)
        )

    mine = {"length": of(lambda _, word: len(word))}
    usual = {
        **mine,
        "position": of(lambda t, _: t),
        "subwords": (model.subword_counts(english), model.subword_counts(german)),
        "links": of(lambda *_: 1),
    }
    for asked, controls in ((True, usual), (mine, mine)):
        result = faithlab.hf.evaluate_translations(
            model, english, german, "saliency", aligner=aligner(), controls=asked
        )
        for each, found in ((model, result.beyond), (model.randomised(0), result.untrained_beyond)):
            a, b = (each.explain(texts, "saliency")["saliency"] for texts in (english, german))
            expected = faithlab.crosslingual_agreement(a, b, links, controls=controls)
            assert found["saliency"].mean == pytest.approx(expected.mean)
            assert found["saliency"].undefined == 1
        assert result.beyond["word length"].undefined == 2

    before = model.rows_evaluated
    with pytest.raises(TypeError, match="controls is a dict"):
        faithlab.hf.evaluate_translations(model, ["a"], ["b"], aligner=aligner(), controls=["a"])
    assert model.rows_evaluated == before


@pytest.mark.parametrize("name", [WORDPIECE, SENTENCEPIECE])
def test_scores_at_the_block_are_those_of_captums_layer_methods(name):
    from captum.attr import LayerActivation, LayerGradientXActivation

    model, text = classifier(name), "the film is good"  # one token a word
    ids = model._network.tokenizer(text, return_tensors="pt")["input_ids"]
    block = model.model.base_model.embeddings

    def logit(ids):
        return model.model(ids).logits[:, 1]

    states = LayerActivation(logit, block).attribute(ids)[0, 1:-1]
    with block.register_forward_hook(lambda *call: call[-1].requires_grad_()):
        products = LayerGradientXActivation(logit, block).attribute(ids)[0, 1:-1].detach()
    expected = {
        "activation (block)": states.norm(dim=1),
        "input × gradient (block)": products.norm(dim=1),
        "input × gradient (mean, block)": products.mean(dim=1),
        "activation (table)": model.model.get_input_embeddings()(ids)[0, 1:-1].norm(dim=1),
    }
    found = model.explain(["a longer text that pads the other one", text], expected, target=1)
    for method, values in expected.items():
        np.testing.assert_allclose(found[method][1], values, rtol=5e-3, atol=1e-7, err_msg=method)


@pytest.mark.parametrize(
    ("kind", "settings"), [("gpt2", {}), ("longformer", {"attention_window": 4})]
)
def test_the_block_is_refused_where_it_has_no_meaning(tmp_path, kind, settings):
    save(tmp_path, kind, **settings)
    model = faithlab.hf.Classifier(tmp_path)
    with pytest.raises(ValueError, match="no embeddings block"):
        model.explain(["a good film"], "activation (block)")
    for name in ("saliency (block)", "activation (table, block)"):
        with pytest.raises(ValueError, match="Cannot read"):
            model.explain(["a good film"], name)


def test_a_mean_that_cancels_has_no_agreement():
    model = faithlab.hf.Classifier(tiny.network("bert", "SequenceClassification"), tiny.tokenizer())
    texts, methods = [tiny.text(*range(9, 15))], ["guided backprop (mean)", "saliency"]
    result = faithlab.hf.evaluate_translations(model, texts, texts, methods, aligner=aligner())
    assert [result[name].undefined for name in methods] == [1, 0]
    assert "undefined" in str(result)
