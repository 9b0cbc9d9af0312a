"""Other families of model, as tiny random networks loaded from folders."""

import numpy as np
import pytest
from pretrained import WORDPIECE

import faithlab

pytestmark = pytest.mark.models
TEXTS = ["an unwatchable film", "a good film with a weak ending"]
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def save(folder, kind, *, head="SequenceClassification", template=None, **settings):
    import torch
    import transformers

    source = {"gpt2": "distilbert/distilgpt2", "bert": WORDPIECE}.get(
        kind, "FacebookAI/roberta-base"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    tokenizer.chat_template = template
    if kind == "bart":
        settings = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.3}
    else:
        settings |= {**SMALL, "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **settings)
    torch.manual_seed(0)
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.mark.parametrize("kind", ["roberta", "gpt2", "bart"])
def test_every_method_runs_and_padding_changes_nothing(tmp_path, kind):
    network, tokenizer = save(tmp_path, kind)
    model = faithlab.hf.Classifier(tmp_path)
    methods = faithlab.hf.METHODS[2:] if kind == "bart" else faithlab.hf.METHODS
    options = {"steps": 4, "lime_samples": 20, "shapley_samples": 2}
    together = model.explain(TEXTS, methods, **options)
    alone = faithlab.hf.Classifier(tmp_path).explain(TEXTS[:1], methods, **options)
    for name in methods:
        assert np.ptp(alone[name][0]) > 0, name
        np.testing.assert_allclose(together[name][0], alone[name][0], rtol=1e-3, atol=1e-5)
    logits = network(**tokenizer(TEXTS[0], return_tensors="pt")).logits.detach()
    np.testing.assert_allclose(model(TEXTS)[:1], logits.softmax(1), atol=1e-5)
    assert model.revision is None
    if kind == "bart":
        with pytest.raises(ValueError, match="one stack of self-attention"):
            model.explain(TEXTS, "attention")
    if kind == "gpt2":
        with pytest.raises(ValueError, match="no mask token"):
            model.audit(TEXTS, mask=True)


@pytest.mark.parametrize(("activation", "same"), [("gelu", True), ("relu", False)])
def test_guided_backprop_is_the_plain_gradient_unless_there_are_relus(tmp_path, activation, same):
    save(tmp_path, "bert", hidden_act=activation, intermediate_size=16)
    scores = faithlab.hf.Classifier(tmp_path).explain(TEXTS, ["guided backprop", "saliency"])
    assert np.allclose(scores["guided backprop"][0], scores["saliency"][0]) == same


def test_one_logit_is_read_through_the_sigmoid(tmp_path):
    network, tokenizer = save(tmp_path, "bert", num_labels=1)
    p = network(**tokenizer(TEXTS[0], return_tensors="pt")).logits.sigmoid().item()
    np.testing.assert_allclose(faithlab.hf.Classifier(tmp_path)(TEXTS[:1]), [[1 - p, p]], atol=1e-5)


def test_unsuitable_folders_are_refused(tmp_path):
    network, _ = save(tmp_path / "a", "bert", problem_type="multi_label_classification")
    with pytest.raises(ValueError, match="no distribution over classes"):
        faithlab.hf.Classifier(tmp_path / "a")
    network.save_pretrained(tmp_path / "b")
    with pytest.raises(OSError, match="tokenizer"):
        faithlab.hf.Classifier(tmp_path / "b")


@pytest.mark.parametrize("template", [None, "User: {{ messages[0].content }} Reply:"])
def test_a_decoder_only_generator_returns_just_the_continuation(tmp_path, template):
    network, tokenizer = save(tmp_path, "gpt2", head="CausalLM", template=template)
    seen = f"User: {TEXTS[0]} Reply:So" if template else f"{TEXTS[0]} So"
    ids = tokenizer(seen, return_tensors="pt")["input_ids"]
    expected = network.generate(ids, max_new_tokens=5, do_sample=False)[0, ids.shape[1] :]
    generator = faithlab.hf.Generator(tmp_path, max_new_tokens=5)
    assert generator.batch(TEXTS, ["So", ""])[0] == tokenizer.decode(expected).strip()
    with pytest.raises(ValueError, match="has room for 1019"):
        generator("word " * 1100)
