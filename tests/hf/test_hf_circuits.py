"""Erased heads against hooks written by hand, and the record of GPT-2 against its weights."""

import re
from functools import cache

import numpy as np
import pytest
import record_circuits
from pretrained import ROOT, record

import faithlab
from faithlab.lessons.circuits import recorded

pytestmark = pytest.mark.models
# Two lengths, interleaved.
PROMPTS = [
    "Mary met John and",
    "Then Tom saw Anna, and",
    "Paul met Kate and",
    "So Jane saw Mark, and",
]
CORRUPTED = [
    "Adam met Lisa and",
    "Then Amy saw Jack, and",
    "John met Tom and",
    "So Paul saw Mary, and",
]
ANSWERS, RIVALS = [" Mary", " Tom", " Paul", " Jane"], [" John", " Anna", " Kate", " Mark"]
TASK = {"prompts": PROMPTS, "answers": ANSWERS, "rivals": RIVALS, "corrupted": CORRUPTED}
LAYERS, HEADS = 3, 4


@cache
def tiny(kind, head="ForCausalLM"):
    """Outside GPT-2, heads share keys and values, and together are wider than the stream."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(record_circuits.MODEL)
    sizes = {"hidden_size": 16, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    if kind != "gpt2":
        sizes |= {"num_key_value_heads": 2, "head_dim": 6, "intermediate_size": 24}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    return getattr(transformers, f"AutoModel{head}").from_config(config).eval(), tokenizer


def by_hand(network, tokenizer, i, keep, sources):
    """One prompt, one head at a time: correct what the layer adds to the stream.

    The package replaces the projection's input instead.
    """
    import torch

    if network.config.model_type == "gpt2":
        modules = [block.attn.c_proj for block in network.transformer.h]
        weights = [module.weight for module in modules]
    else:
        modules = [block.self_attn.o_proj for block in network.model.layers]
        weights = [module.weight.T for module in modules]
    width = len(weights[0]) // HEADS
    seen = {module: [] for module in modules}

    def run(text, hook):
        handles = [module.register_forward_hook(hook) for module in modules]
        with torch.no_grad():
            logits = network(**tokenizer(text, return_tensors="pt")).logits[0, -1]
        for handle in handles:
            handle.remove()
        return logits

    def correct(module, inputs, output):
        layer = modules.index(module)
        new = sum(seen[module]) / len(sources) if sources else 0 * inputs[0]
        for head in range(HEADS):
            if not keep[layer * HEADS + head]:
                own = slice(head * width, (head + 1) * width)
                output = output + (new - inputs[0])[..., own] @ weights[layer][own]
        return output

    for source in sources:
        run(source, lambda module, inputs, _: seen[module].append(inputs[0]))
    logits = run(PROMPTS[i], correct)
    right, wrong = tokenizer.encode(ANSWERS[i] + RIVALS[i])
    return float(logits[right] - logits[wrong])


@pytest.mark.parametrize("kind", ["gpt2", "llama", "mistral", "qwen2", "qwen3"])
@pytest.mark.parametrize(
    ("options", "sources"),
    [
        ({"operator": "zero", "corrupted": None}, lambda i: []),
        ({}, lambda i: [CORRUPTED[i]]),
        ({"operator": "mean"}, lambda i: CORRUPTED[i % 2 :: 2]),
        ({"operator": "mean", "corrupted": None}, lambda i: PROMPTS[i % 2 :: 2]),
    ],
    ids=["zero", "resample", "mean", "own mean"],
)
def test_erased_heads_agree_with_hooks_written_by_hand(kind, options, sources):
    network, tokenizer = tiny(kind)
    model = faithlab.hf.AttentionHeads(network, tokenizer, batch_size=3).erasable(**TASK | options)
    examples = [2, 1, 0, 3, 2, 0, 1, 2]
    keep = np.random.default_rng(0).random((8, LAYERS * HEADS)) < 0.6
    keep[0], keep[1] = True, False
    expected = [
        by_hand(network, tokenizer, i, mask, sources(i))
        for i, mask in zip(examples, keep, strict=True)
    ]
    np.testing.assert_allclose(model(examples, keep), expected, atol=2e-5)
    assert np.abs(model.drop(examples, keep)[1:]).min() > 1e-3
    assert model.parts[0][HEADS + 2] == "1.2"
    assert not any(module._forward_pre_hooks for module in network.modules())


def test_a_mean_over_several_batches_is_the_same():
    keep = np.zeros((4, LAYERS * HEADS), dtype=bool)
    one, many = (
        faithlab.hf.AttentionHeads(*tiny("llama"), batch_size=size).erasable(
            **TASK, operator="mean"
        )
        for size in (1, 32)
    )
    np.testing.assert_allclose(one(range(4), keep), many(range(4), keep), atol=2e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"operator": "noise"}, "one of zero, mean, resample; got 'noise'"),
        ({"corrupted": None}, "Resampling needs corrupted="),
        ({"prompts": PROMPTS[0]}, "prompts must be a list of strings"),
        ({"prompts": []}, "prompts must be a list of strings"),
        ({"answers": [1, 2, 3, 4]}, "answers must be a list of strings"),
        ({"rivals": RIVALS[:3]}, "4 prompts, but rivals holds 3"),
        ({"answers": [" Skarvoy"] * 4}, r"answers\[0\] is ' Skarvoy', which does not add exactly"),
        ({"prompts": [f"{p} " for p in PROMPTS], "answers": ["Mary"] * 4}, "space at its start"),
        ({"answers": ["Mary"] * 4}, r"answers\[0\].* write ' Mary'.*within_word=True"),
        ({"rivals": [*RIVALS[:3], "é"]}, r"rivals\[3\] is 'é', which continues the last word"),
        ({"rivals": [" John", " Tom", " Kate", " Mark"]}, "Prompt 1 has the same token"),
        ({"corrupted": CORRUPTED[::-1]}, "Prompt 0 has 4 tokens and its corrupted prompt has 6"),
        ({"corrupted": PROMPTS}, "Prompt 0 equals its corrupted prompt"),
        ({"operator": "mean", "corrupted": None, "prompts": PROMPTS[:2] * 2}, "nothing to average"),
        ({"prompts": ["a" + " a" * 1024] * 4}, "Prompt 0 has 1025 tokens; the model takes 1024"),
    ],
)
def test_bad_input_is_named_before_the_model_runs(change, message):
    heads = faithlab.hf.AttentionHeads(*tiny("gpt2"))
    watch = heads.model.register_forward_pre_hook(lambda *_: pytest.fail("the model ran"))
    with watch, pytest.raises(ValueError, match=message):
        heads.erasable(**TASK | change)


def test_the_mean_over_one_corrupted_prompt_is_resampling():
    heads = faithlab.hf.AttentionHeads(*tiny("gpt2"))
    task, keep = TASK | {"corrupted": CORRUPTED[:2] * 2}, np.eye(4, len(heads.names), dtype=bool)
    mean, resample = (
        heads.erasable(**task | {"operator": name})(range(4), keep) for name in ("mean", "resample")
    )
    np.testing.assert_allclose(mean, resample, atol=1e-5)


@pytest.mark.parametrize(
    ("prompt", "answer", "rival", "options"),
    [("She met Tarn", "ow", "ov", {"within_word": True}), ("これ", "は", "が", {})],
)
def test_an_answer_needs_no_space_where_none_is_meant(prompt, answer, rival, options):
    network, tokenizer = tiny("gpt2")
    model = faithlab.hf.AttentionHeads(network, tokenizer).erasable(
        [prompt], [answer], [rival], operator="zero", **options
    )
    logits = network(**tokenizer(prompt, return_tensors="pt")).logits[0, -1]
    (right,), (wrong,) = tokenizer([answer, rival]).input_ids
    assert model.confidence == pytest.approx([(logits[right] - logits[wrong]).item()], abs=1e-5)


def test_other_models_are_refused():
    with pytest.raises(ValueError, match="is of type opt"):
        faithlab.hf.AttentionHeads(*tiny("opt"))
    with pytest.raises(ValueError, match="not trained to predict the next token"):
        faithlab.hf.AttentionHeads(*tiny("gpt2", ""))


def test_a_sample_of_the_record():
    saved, heads = record("circuits"), faithlab.hf.AttentionHeads(record_circuits.MODEL)
    assert saved["models"] == {heads.name: heads.revision} and heads.names == recorded.HEADS
    keep = np.array([recorded.unpacked(mask) for mask in saved["masks"][1][::5]])
    for operator in recorded.OPERATORS:
        prompts = saved["prompts"] if operator == "mean" else saved["prompts"][:2]
        found = record_circuits.erasable(heads, prompts, operator)([1] * len(keep), keep)
        np.testing.assert_allclose(found, saved["differences"][operator][1][::5], atol=1e-3)
    choosing = record_circuits.examples()[: record_circuits.CHOOSING]
    np.testing.assert_allclose(record_circuits.attention(choosing), saved["attention"], atol=1e-4)
    model = record_circuits.erasable(heads, choosing, "resample")
    lost = model.drop(range(len(choosing)), np.tile(~recorded.mask(["8.6"]), (len(choosing), 1)))
    assert lost.mean() == pytest.approx(saved["patching"][8 * 12 + 6], abs=1e-3)


def test_a_circuit_is_audited_in_six_lines(capsys):
    page, manual = (
        re.findall(r"^```python\n(.*?)^```", (ROOT / name).read_text("utf-8"), re.S | re.M)[:2]
        for name in ("notebooks/circuits.md", "docs/circuits.md")
    )
    task, audit = page
    assert manual[0] == f"{task}\n{audit}" and len(audit.splitlines()) <= 6
    names = {}
    exec(task + audit, names)
    assert "against floor: on both metrics, better" in capsys.readouterr().out
    assert 0 < names["report"]["mine"].recovered.mean < 0.25
