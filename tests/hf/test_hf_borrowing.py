"""A loaded model and its tokenizer are left as they were, and their mode changes no result."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny

import faithlab

pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")]
TEXTS = [tiny.text(9, 8, 7), tiny.text(*range(9, 70))]
SPARSE = {"attention_type": "block_sparse", "block_size": 4, "num_random_blocks": 1}


def state(network, tokenizer):
    """Everything of the caller's that a run could change."""
    return {
        "modules": [
            (name, id(m), m.training, len(m._forward_hooks), len(m._forward_pre_hooks))
            for name, m in network.named_modules()
        ],
        "weights": [
            (p.tolist(), p.dtype, p.requires_grad, p.grad is None) for p in network.parameters()
        ],
        "buffers": [each.tolist() for each in network.buffers()],
        "config": (network.config.to_dict(), network.config._attn_implementation),
        "generation": network.can_generate() and network.generation_config.to_dict(),
        "tokenizer": (tokenizer.backend_tokenizer.to_str(), tokenizer.padding_side),
    }


def classify(*given):
    model = faithlab.hf.Classifier(*given)
    scores = model.explain(TEXTS[:1], ["attention", "guided backprop", "occlusion"])
    model.randomised()
    return [each.tolist() for (each,) in scores.values()]


def write(*given):
    return faithlab.hf.Generator(*given, max_new_tokens=5).batch(TEXTS)


def score(*given):
    return faithlab.hf.Generator(*given).log_probability(TEXTS, ["w20 w21"] * 2).tolist()


def erase_heads(*given):
    heads = faithlab.hf.AttentionHeads(*given)
    model = heads.erasable(["w9 w8"], [" w7"], [" w6"], corrupted=["w5 w8"])
    return faithlab.occlusion(model).tolist()


@pytest.mark.parametrize(
    ("use", "kind", "head", "settings"),
    [
        (classify, "bert", "SequenceClassification", {"hidden_act": "relu"}),
        (erase_heads, "gpt2", "CausalLM", {}),
        *(
            (use, *model)
            for use in (write, score)
            for model in [
                ("gpt2", "CausalLM", {}),
                ("bart", "Seq2SeqLM", {}),
                ("rwkv", "CausalLM", {"rescale_every": 1}),
                ("bigbird_pegasus", "Seq2SeqLM", SPARSE),
            ]
        ),
    ],
)
def test_a_model_in_training_is_left_as_it_was(use, kind, head, settings):
    network, tokenizer = tiny.network(kind, head, **settings), tiny.tokenizer("<s> $A")
    network.get_input_embeddings().requires_grad_(False)
    expected = use(copy.deepcopy(network), tokenizer)
    network.train().get_input_embeddings().eval()
    tokenizer.backend_tokenizer.enable_padding(length=70)
    before = state(network, tokenizer)
    assert use(network, tokenizer) == expected
    assert state(network, tokenizer) == before


@pytest.mark.parametrize("use", [write, score, erase_heads])
def test_a_call_that_fails_leaves_it_too(use):
    def interrupt(*_):
        raise KeyboardInterrupt

    given = tiny.network("gpt2", "CausalLM").train(), tiny.tokenizer("$A")
    given[0].lm_head.register_forward_hook(interrupt)
    before = state(*given)
    with pytest.raises(KeyboardInterrupt):
        use(*given)
    assert state(*given) == before


def test_training_between_calls_and_other_threads_change_no_result():
    network = tiny.network("gpt2", "CausalLM")
    model = faithlab.hf.Generator(network, tiny.tokenizer("$A"), max_new_tokens=12)
    expected = model(TEXTS[0])
    network.train()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(model, TEXTS[:1] * 12)) == {expected}
    assert all(module.training for module in network.modules())


def test_a_short_text_does_not_change_what_bigbird_says_of_a_long_one():
    network, tokenizer = (
        tiny.network("big_bird", "SequenceClassification", **SPARSE),
        tiny.tokenizer(),
    )
    model = faithlab.hf.Classifier(network, tokenizer)
    short, long = (tokenizer(text, return_tensors="pt") for text in TEXTS)
    sparse, _, full = (network(**row).logits.softmax(1)[0].detach() for row in (long, short, long))
    assert abs(sparse - full).max() > 1e-4
    np.testing.assert_allclose(model(TEXTS)[1], sparse, atol=1e-6)
