"""Other families of model, as tiny random networks loaded from folders."""

import warnings

import numpy as np
import pytest
import tiny
from pretrained import WORDPIECE, classifier
from scipy.special import expit, softmax

import faithlab

pytestmark = pytest.mark.models
TEXTS = ["an unwatchable film", "a good film with a weak ending"]
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def save(folder, kind, *, head="SequenceClassification", **settings):
    import torch
    import transformers

    source = {"gpt2": "distilbert/distilgpt2", "bert": WORDPIECE}.get(
        kind, "FacebookAI/roberta-base"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    if kind == "bart":
        settings = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3}
    elif kind == "xlnet":
        settings = {
            "d_model": 16,
            "n_layer": 2,
            "n_head": 2,
            "d_inner": 16,
            "initializer_range": 0.3,
        }
    else:
        settings |= {**SMALL, "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **settings)
    torch.manual_seed(0)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.mark.parametrize("kind", ["roberta", "gpt2", "bart"])
def test_every_method_runs_and_other_texts_change_nothing(tmp_path, kind):
    save(tmp_path, kind)
    model = faithlab.hf.Classifier(tmp_path)
    methods = faithlab.hf.METHODS[2:] if kind == "bart" else faithlab.hf.METHODS
    options = {"steps": 4, "lime_samples": 20, "shapley_samples": 2}
    together = model.explain([*TEXTS, "an unwatchable ending"], methods, **options)
    alone = faithlab.hf.Classifier(tmp_path).explain(TEXTS[:1], methods, **options)
    for name in methods:
        assert np.ptp(alone[name][0]) > 0, name
        np.testing.assert_allclose(together[name][0], alone[name][0], rtol=1e-3, atol=1e-5)
    assert model.revision is None
    if kind == "bart":
        with pytest.raises(ValueError, match="one stack of self-attention"):
            model.explain(TEXTS, "attention")
    if kind == "gpt2":
        with pytest.raises(ValueError, match="no mask token"):
            model.audit(TEXTS, mask=True)


@pytest.mark.parametrize(
    ("kind", "settings"), [("longformer", {"attention_window": 4}), ("xlnet", {})]
)
def test_gradients_follow_a_model_that_pads_or_transposes(tmp_path, kind, settings):
    save(tmp_path, kind, **settings)
    model, text = faithlab.hf.Classifier(tmp_path), "a good film"
    with warnings.catch_warnings():
        warnings.simplefilter("error", faithlab.FaithlabWarning)  # The path must add up.
        model.explain([text], "integrated gradients", steps=200, target=1)
    if kind == "longformer":
        with pytest.raises(ValueError, match="a weight for every pair"):
            model.explain([text], "attention")


@pytest.mark.parametrize(
    ("kind", "settings", "read"),
    [
        ("modernbert", {"classifier_pooling": "mean"}, slice(None)),
        ("modernbert", {"classifier_pooling": "cls"}, [0]),
        ("xlnet", {}, [-1]),
    ],
)
def test_attention_is_that_of_the_tokens_that_the_head_reads(tmp_path, kind, settings, read):
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2} if settings else {}
    _, tokenizer = save(tmp_path, kind, **settings, **ids)
    model, text = faithlab.hf.Classifier(tmp_path), "a good film"
    found = model.explain([text] if kind == "xlnet" else [text, TEXTS[1]], "attention")
    last = model.model(**tokenizer(text, return_tensors="pt"), output_attentions=True).attentions[
        -1
    ]
    expected = last[0].mean(dim=0)[read].mean(dim=0)[1:4]
    np.testing.assert_allclose(found["attention"][0], expected, atol=1e-5)


def test_a_loaded_classifier_is_used_and_left_as_it_was(tmp_path):
    network, tokenizer = save(tmp_path, "bert")
    methods = ["attention", "saliency", "occlusion"]
    expected = faithlab.hf.Classifier(tmp_path).explain(TEXTS, methods)
    found = faithlab.hf.Classifier(network.train(), tokenizer).explain(TEXTS, methods)
    for name in methods:
        np.testing.assert_allclose(found[name][1], expected[name][1], atol=1e-6)
    assert network.training and all(p.requires_grad for p in network.parameters())
    with pytest.raises(TypeError, match="needs its loaded tokenizer"):
        faithlab.hf.Classifier(network)
    with pytest.raises(ValueError, match="is not a sequence classifier"):
        faithlab.hf.Classifier(network.bert, tokenizer)


def test_a_generator_is_greedy_whatever_the_checkpoint_ships(tmp_path):
    import torch

    network, tokenizer = save(tmp_path, "gpt2", head="CausalLM")
    network.generation_config.update(repetition_penalty=5.0, no_repeat_ngram_size=1)
    network.save_pretrained(tmp_path)
    ids = start = tokenizer(TEXTS[0], return_tensors="pt")["input_ids"]
    for _ in range(30):
        ids = torch.cat([ids, network(ids).logits[:, -1:].argmax(dim=2)], dim=1)
    written = ids[0, start.shape[1] :].tolist()
    assert len(set(written)) < len(written)
    for given in ([tmp_path], [network, tokenizer]):
        reply = faithlab.hf.Generator(*given, max_new_tokens=30)(TEXTS[0])
        assert reply == tokenizer.decode(written).strip()
    assert network.generation_config.repetition_penalty == 5 and tokenizer.padding_side == "right"


@pytest.mark.parametrize(("activation", "same"), [("gelu", True), ("relu", False)])
def test_guided_backprop_is_the_plain_gradient_unless_there_are_relus(tmp_path, activation, same):
    save(tmp_path, "bert", hidden_act=activation, intermediate_size=16)
    scores = faithlab.hf.Classifier(tmp_path).explain(TEXTS, ["guided backprop", "saliency"])
    assert np.allclose(scores["guided backprop"][0], scores["saliency"][0]) == same


@pytest.mark.parametrize("kind", ["bert", "gpt2"])  # with a mask token, and without
def test_integrated_gradients_is_silent_once_it_has_converged(tmp_path, kind):
    save(tmp_path, kind)
    model, methods = faithlab.hf.Classifier(tmp_path), ["integrated gradients (loss)"]
    with warnings.catch_warnings():
        warnings.simplefilter("error", faithlab.FaithlabWarning)
        model.explain(TEXTS, [*methods, "integrated gradients"], steps=200)


def test_integrated_gradients_warns_when_its_terms_do_not_add_up():
    with pytest.warns(faithlab.FaithlabWarning, match="has not converged at steps=2"):
        classifier(WORDPIECE).explain(TEXTS, "integrated gradients", steps=2)


def test_integrated_gradients_takes_the_steps_that_each_text_needs(monkeypatch):
    network = tiny.network("bert", "SequenceClassification", initializer_range=0.9)
    tokenizer, method = tiny.tokenizer(), "integrated gradients (mean)"
    model = faithlab.hf.Classifier(network, tokenizer)
    texts = [tiny.text(i, i + 1, i + 2) for i in range(5, 75, 7)]
    blank = logits(network, tokenizer, "<mask> " * 3)[1]
    changes = np.array([logits(network, tokenizer, text)[1] - blank for text in texts])

    def misses(**steps):
        scores = np.array(model.explain(texts, method, target=1, **steps)[method])
        return scores, abs(scores.sum(axis=1) * network.config.hidden_size / changes - 1) > 0.05

    with pytest.warns(faithlab.FaithlabWarning, match="has not converged at steps=32"):
        few, missed = misses(steps=32)
    enough, still = misses()
    assert 0 < missed.sum() < len(texts) and not still.any()
    np.testing.assert_allclose(enough[~missed], few[~missed], rtol=1e-5)
    monkeypatch.setattr(faithlab.hf.internals, "_STEPS", (16, 32))
    with pytest.raises(ValueError, match=r"the text that starts 'w\d+ .*steps=128"):
        misses()


def logits(network, tokenizer, text):
    return network(**tokenizer(text, return_tensors="pt")).logits[0].detach().numpy()


def slopes(network, tokenizer, text, column):
    """One output's gradient norm at each token between the special ones, by plain autograd."""
    ids = tokenizer(text, return_tensors="pt")["input_ids"]
    vectors = network.get_input_embeddings()(ids).detach().requires_grad_()
    network(inputs_embeds=vectors).logits[0, column].backward()
    return vectors.grad[0, 1:-1].norm(dim=1).numpy()


def test_one_output_is_refused_until_its_meaning_is_given(tmp_path):
    network, tokenizer = save(tmp_path, "bert", num_labels=1)
    whole, erased = (logits(network, tokenizer, text)[0] for text in ("a good film", "good film"))
    model, first = faithlab.hf.Classifier(tmp_path), {"first": [[-3, 2, 1]]}
    np.testing.assert_allclose(model(["a good film"]), [[whole]], atol=1e-5)
    for call in (model.audit, model.erasable, lambda texts: model.explain(texts, "occlusion")):
        with pytest.raises(ValueError, match=r'target="score".*target="regression".*problem_type='):
            call(TEXTS)
    assert model.rows_evaluated == 1
    declared = faithlab.hf.Classifier(tmp_path, problem_type="regression")
    assert declared.audit(["a good film"], first, k=1).target == "regression"
    report = model.audit(["a good film"], first, k=1, target="regression")
    assert report.target == "regression"
    assert report["first"].comprehensiveness.mean == pytest.approx(abs(whole - erased), abs=1e-5)
    signed = model.audit(["a good film"], {"first": [[3, 2, 1]]}, k=1, target="score")
    assert signed["first"].comprehensiveness.mean == pytest.approx(whole - erased, abs=1e-5)
    with pytest.raises(ValueError, match="no cross-entropy"):
        model.explain(TEXTS, "saliency (loss)", target="regression")
    with pytest.raises(ValueError, match="is a regression"):
        faithlab.hf.evaluate_translations(model, TEXTS, TEXTS)
    binary = faithlab.hf.Classifier(tmp_path, problem_type="multi_label_classification")
    np.testing.assert_allclose(binary(["a good film"]), [expit([-whole, whole])], atol=1e-5)


@pytest.mark.parametrize("kind", [None, "multi_label_classification", "regression"])
def test_a_chosen_output_is_explained_and_audited(tmp_path, kind):
    names = dict(enumerate(["sad", "funny", "long"]))
    network, tokenizer = save(tmp_path, "bert", id2label=names, problem_type=kind)
    link = {None: softmax, "multi_label_classification": expit, "regression": np.asarray}[kind]
    text, model = "a good film", faithlab.hf.Classifier(tmp_path)
    whole, erased = (link(logits(network, tokenizer, t)) for t in (text, "good film"))
    np.testing.assert_allclose(model([text]), [whole], atol=1e-5)
    drops = np.abs(whole - erased) if kind == "regression" else whole - erased
    for target, column in (("funny", 1), (2, 2), (["sad"], 0)):
        scores = model.explain([text], ["saliency", "occlusion"], target=target)
        expected = slopes(network, tokenizer, text, column)
        np.testing.assert_allclose(scores["saliency"][0], expected, rtol=1e-3)
        assert scores["occlusion"][0][0] == pytest.approx(drops[column], abs=1e-5)
        report = model.audit([text], {"first": [[3, 2, 1]]}, k=1, target=target)
        assert report["first"].comprehensiveness.mean == pytest.approx(drops[column], abs=1e-5)
    if kind == "regression":
        with pytest.raises(ValueError, match="several outputs"):
            model.audit([text])
    else:
        assert model.audit([text]).predicted.tolist() == [whole.argmax()]
        with pytest.raises(ValueError, match="needs a regression head"):
            model.audit([text], target="score")
    with pytest.raises(ValueError, match="Unknown label 'happy'"):
        model.audit([text], target="happy")


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    network, _ = save(tmp_path / "a", "bert")
    network.save_pretrained(tmp_path / "b")
    with pytest.raises(OSError, match="tokenizer"):
        faithlab.hf.Classifier(tmp_path / "b")
