"""An answer's log-probability against transformers' own loss, on tiny random networks."""

from itertools import compress, product

import numpy as np
import pytest
from test_docs import examples
from test_hf_architectures import save

import faithlab

pytestmark = pytest.mark.models
SENTENCES = ["Sheep graze on the hill.", "Ilse keeps the light.", "Boats leave at noon."]
PROMPTS = [" ".join([*compress(SENTENCES, keep), "Who?"]) for keep in product([0, 1], repeat=3)] * 2
ANSWERS = ["Ilse Tarnow does"] * 7 + ["Ilse"] * 9


def by_loss(network, tokenizer, prompt, answer):
    import torch

    ids = tokenizer(prompt).input_ids
    said = tokenizer(f" {answer}", add_special_tokens=False).input_ids
    ids, labels = ids + said, [-100] * len(ids) + said
    return -network(torch.tensor([ids]), labels=torch.tensor([labels])).loss.item() * len(said)


SMALL = {"intermediate_size": 16, "num_key_value_heads": 1}


@pytest.mark.parametrize(
    ("kind", "settings", "shares"),
    [
        ("gpt2", {}, True),
        ("llama", SMALL, True),
        ("mistral", SMALL | {"sliding_window": 6}, False),
        ("bloom", {}, False),
    ],
)
def test_it_equals_the_model_s_own_loss(tmp_path, monkeypatch, kind, settings, shares):
    network, tokenizer = save(tmp_path, kind, head="CausalLM", **settings)
    generator = faithlab.hf.Generator(tmp_path)
    monkeypatch.setattr(faithlab.hf.prefixes, "BLOCK", 7)
    expected = [by_loss(network, tokenizer, *pair) for pair in zip(PROMPTS, ANSWERS, strict=True)]
    np.testing.assert_allclose(generator.log_probability(PROMPTS, ANSWERS), expected, atol=1e-3)
    widths = []
    with generator.model.get_input_embeddings().register_forward_hook(
        lambda *call: widths.append(call[-1].shape[1])
    ):
        generator.log_probability(PROMPTS, ANSWERS)
    assert (max(widths) <= 7) == shares


def tokens_computed(generator, prompts):
    """The answers' log-probabilities, and how many tokens went through the model for them."""
    widths = []
    with generator.model.get_input_embeddings().register_forward_hook(
        lambda *call: widths.append(call[-1].shape[1])
    ):
        return generator.log_probability(prompts, ["Ilse"] * len(prompts)), sum(widths)


@pytest.mark.parametrize("share", [0, 0.002, 0.02, 100])
def test_later_calls_are_right_however_much_is_kept(tmp_path, monkeypatch, share):
    network, tokenizer = save(tmp_path, "llama", head="CausalLM", **SMALL)
    generator, rng = faithlab.hf.Generator(tmp_path), np.random.default_rng(0)
    monkeypatch.setattr(faithlab.hf.prefixes, "BLOCK", 5)
    monkeypatch.setattr(faithlab.hf.prefixes, "KEPT_SHARE", share)
    expected = np.array([by_loss(network, tokenizer, prompt, "Ilse") for prompt in PROMPTS])
    for chosen in rng.integers(len(PROMPTS), size=(12, 3)):
        found, _ = tokens_computed(generator, [PROMPTS[i] for i in chosen])
        np.testing.assert_allclose(found, expected[chosen], atol=1e-5)


def test_a_prefix_is_kept_until_the_model_changes(tmp_path, monkeypatch):
    network, tokenizer = save(tmp_path, "llama", head="CausalLM", **SMALL)
    generator, prompt = faithlab.hf.Generator(network, tokenizer), PROMPTS[7]
    monkeypatch.setattr(faithlab.hf.prefixes, "KEPT_SHARE", 100)
    before, _ = tokens_computed(generator, [prompt])
    _, again = tokens_computed(generator, [prompt])
    network.model.layers[0].self_attn.v_proj.weight.data *= -30
    after, anew = tokens_computed(generator, [prompt])
    assert anew - again == len(tokenizer(prompt).input_ids) - 1
    assert after == pytest.approx(by_loss(network, tokenizer, prompt, "Ilse"), abs=1e-5)
    assert after != pytest.approx(before, abs=1e-3)


def test_long_prompts_hold_one_path_and_longer_ones_are_refused(tmp_path):
    network, tokenizer = save(
        tmp_path, "llama", head="CausalLM", max_position_embeddings=2048, **SMALL
    )
    tokenizer.model_max_length = 2048
    generator, keys = faithlab.hf.Generator(network, tokenizer), []
    prompts = [f"{'a ' * cut}b{' c' * (2000 - cut)}" for cut in (0, 700, 1900)]
    with generator.model.register_forward_pre_hook(
        lambda _, __, given: keys.append(given.get("attention_mask", np.zeros(0)).shape[-1]),
        with_kwargs=True,
    ):
        found = generator.log_probability(prompts, ["yes"] * 3)
    np.testing.assert_allclose(
        found, [by_loss(network, tokenizer, p, "yes") for p in prompts], atol=1e-3
    )
    assert 2000 < max(keys) <= 2048 + faithlab.hf.prefixes.BLOCK
    with pytest.raises(ValueError, match="has room for 2047"):
        faithlab.audit_citations(generator.log_probability, ["q"], [["a " * 1100] * 2], ["yes"])


def test_the_example_in_the_docs_finds_the_passage(capsys):
    (example,) = [each for each in examples("docs/citations.md") if "Generator" in each]
    exec(example, {})
    assert "faithful" in capsys.readouterr().out
