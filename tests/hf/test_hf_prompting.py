"""Where an answer stands, and which tokens it has, with real tokenizers."""

from functools import cache

import pytest

import faithlab

pytestmark = pytest.mark.models
BYTES, PIECES = "distilbert/distilgpt2", "FacebookAI/xlm-roberta-base"


@cache
def tokenizer(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def prompter(name, opening=None, turn=None):
    """A template starts a reply with `opening`, and writes `turn` before a finished one."""
    from faithlab.hf.prompting import Prompter

    loop = "{% for m in messages %}{{ 'Q: ' if m.role == 'user' else TURN }}{{ m.content }}"
    template = loop + "{% endfor %}{{ OPENING if add_generation_prompt }}"
    template = template.replace("TURN", repr(turn or opening)).replace("OPENING", repr(opening))
    tokenizer(name).chat_template = template if opening else None
    return Prompter(tokenizer(name), continues=True)


def spelt(name, pair):
    return tuple("|".join(tokenizer(name).convert_ids_to_tokens(list(ids))) for ids in pair)


@pytest.mark.parametrize(
    ("name", "template", "prompt", "answer", "expected"),
    [
        (BYTES, (), "It is", "Paris", ("It|Ġis", "ĠParis")),
        (BYTES, (), "It is", " Paris", ("It|Ġis", "ĠParis")),
        (BYTES, (), "It is ", "Paris", ("It|Ġis", "ĠParis")),
        (BYTES, (), "It is\n", "Paris", ("It|Ġis|Ċ", "Paris")),
        (BYTES, (), "It is\n\n", "Paris", ("It|Ġis|Ċ|Ċ", "Paris")),
        (BYTES, (), "It is", "Paris<|endoftext|>", ("It|Ġis", "ĠParis|<|endoftext|>")),
        (PIECES, (), "It is", "Paris", ("<s>|▁It|▁is|</s>", "▁Paris")),
        (PIECES, (" A:",), "Hi", "Paris", ("▁Q|:|▁Hi|▁A|:", "Par|is")),
        (PIECES, (" A:", " A: "), "Hi", "Paris", ("▁Q|:|▁Hi|▁A|:", "▁Paris")),
        (BYTES, (" A:", " A:final\n"), "Hi", "Paris", ("Q|:|ĠHi|ĠA|:|final|Ċ", "Paris")),
    ],
)
def test_an_answer_has_the_tokens_of_the_joined_text(name, template, prompt, answer, expected):
    (pair,) = prompter(name, *template).answered([prompt], [answer])
    assert spelt(name, pair) == expected


@pytest.mark.parametrize(
    ("template", "before", "said"),
    [
        (("\n<think>\n", "\n"), "<think>\n\n</think>\n\n", "empty"),
        (("\n[THINK]", "\n"), "[THINK]\n[/THINK]\n\n", "empty"),
        (("\n", "\n<think>\n\n</think>\n\n"), "<think>\n\n</think>\n\n", None),
    ],
)
def test_an_answer_comes_after_the_thought_and_a_whole_reply_does_not(template, before, said):
    wrap, decode = prompter(BYTES, *template), tokenizer(BYTES).decode
    (answer,) = wrap.answered(["Hi"], ["Paris"], said)
    (reply,) = wrap.answered(["Hi"], ["Hm.</think> Paris"])
    assert [*map(decode, answer)] == [f"Q: Hi\n{before}", "Paris"]
    assert decode(reply.prompt) == decode(wrap.started("Hi", "Hm").prompt) == f"Q: Hi{template[0]}"


def test_an_answer_that_leaves_a_thought_open_is_refused_until_its_place_is_given():
    import torch

    network = faithlab.hf.Generator(BYTES).model
    chat = prompter(BYTES, "\n<think>\n", "\n").tokenizer
    watch = network.lm_head.register_forward_hook(lambda *_: pytest.fail("the model ran"))
    with watch, pytest.raises(ValueError, match=r"""'red' does not close it.*thought="empty\""""):
        faithlab.hf.Generator(network, chat).log_probability(["Hi"] * 2, ["</think> a", "red"])
    for thought, before in {"empty": "<think>\n\n</think>\n\n", "open": "<think>\n"}.items():
        *ids, last = chat(f"Q: Hi\n{before}red").input_ids
        expected = network(torch.tensor([ids])).logits[0, -1].log_softmax(0)[last].item()
        model = faithlab.hf.Generator(network, chat, thought=thought)
        assert model.log_probability(["Hi"], ["red"]) == pytest.approx([expected], abs=1e-3)
    with pytest.raises(ValueError, match="thought must be"):
        faithlab.hf.Generator(network, chat, thought=True)
    with pytest.raises(ValueError, match="batch takes lists"):
        model.batch("Hi")


def test_distilgpt2_scores_what_it_writes_after_a_newline():
    import torch

    model = faithlab.hf.Generator(BYTES, max_new_tokens=1)
    prompt = "red\ngreen\nred\ngreen\nred\ngreen\nred\n"
    with torch.no_grad():
        logits = model.model(**model.tokenizer(prompt, return_tensors="pt")).logits[0, -1]
    assert model(prompt) == "green"
    expected = logits.log_softmax(0).max().item()
    assert model.log_probability([prompt], ["green"]) == pytest.approx([expected], abs=1e-4)
