"""Thinking is never the reply. The replies are model-written."""

import pytest

from faithlab.core.thinking import blank_tags, blank_thinking, without_thinking

ANALYSIS = "<|channel|>analysis<|message|>Oda?<|end|>"
FINAL = "<|start|>assistant<|channel|>final<|message|>"
CALL = "<|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>Oda"


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Perhaps Oda Brenn?</think> I cannot say.",
        "<THINKING>\nOda?\n</THINKING>\n\nI cannot say.",
        "<seed:think>Oda?</seed:think>I cannot say.",
        "[THINK]Oda?[/THINK]I cannot say.",
        "◁think▷Oda?◁/think▷I cannot say.",
        "Perhaps Oda?\n</think>\n\nI cannot say.",
        "<think><think>Oda?</think>I cannot say.",
        "<think>Hm.</think>Oda?</think>I cannot say.",
        "<think>In <reasoning>this</reasoning>, Oda?</think>I cannot say.",
        "I cannot<think>Oda?</think>say.<think>Oda!</think>",
        f"{ANALYSIS}{FINAL}I cannot say.<|return|>",
        f"<|start|>assistant{ANALYSIS}{CALL}<|call|>{FINAL}I cannot say.",
        f"{FINAL}I cannot say.<|end|>",
        "analysisPerhaps Oda?assistantfinalI cannot say.",
        "analysis\nOda?assistantcommentary to=functions.f json{}assistantfinal I cannot say.",
        "Oda?assistantfinalI cannot say.",
        "finalI cannot say.",
    ],
)
def test_only_what_was_said_is_left_and_it_keeps_its_place(reply):
    assert without_thinking(reply) == "I cannot say."
    blanked = blank_thinking(reply)
    assert blanked.split() == ["I", "cannot", "say."]
    assert all(kept in (" ", was) for kept, was in zip(blanked, reply, strict=True))


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Perhaps Oda",
        "It is Bo. <think>Or Oda",
        "<think>In <reasoning>this</reasoning>, Oda",
        ANALYSIS,
        f"{ANALYSIS}{CALL}<|call|>",
        "analysisThe user asks. Perhaps Oda",
        'analysis"Oda", perhaps',
        "Oda?assistantcommentary to=functions.f",
    ],
)
def test_a_thought_that_never_ends_leaves_no_reply(reply):
    assert without_thinking(reply) is None
    assert blank_thinking(reply) == " " * len(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "analysis",
        "analysis of the mill shows rust.",
        "Analysis: the final count is 3.",
        "finally, the assistant final exam",
        "Qwen writes `<think>` first.",
        "Close it with `</think>`, then answer.",
    ],
)
def test_a_reply_without_thinking_is_unchanged(reply):
    assert without_thinking(reply) == blank_thinking(reply) == reply


def test_a_thought_alone_says_nothing():
    assert without_thinking("<think>Oda?</think>") == ""


@pytest.mark.parametrize("reply", ["analysisOda?assistantfinalNo.", f"{ANALYSIS}{FINAL}No."])
def test_the_tags_alone_can_be_taken_out(reply):
    assert blank_tags(reply).split() == ["Oda?", "No."] and len(blank_tags(reply)) == len(reply)
