"""Take a model's thinking out of its reply. Every reader of replies uses this one."""

import re

_TO = r"(?: to=[\w.]+)?"
_CHANNEL = (
    rf"(?:<\|end\|>)?(?:<\|start\|>assistant{_TO})?<\|channel\|>(?:{{}})"
    r"[^<]{{0,80}}(?:<\|constrain\|>[^<]{{0,80}})?<\|message\|>"
)
#: What opens a thought, and what closes that one.
_PAIRS = [
    *(
        (rf"(?i:<(?:\w+:)?{name}>)", rf"(?i:</(?:\w+:)?{name}>)")
        for name in ("think", "thinking", "thoughts?", "reasoning", "scratchpad")
    ),
    (r"(?i:\[THINK\])", r"(?i:\[/THINK\])"),
    ("◁think▷", "◁/think▷"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    # gpt-oss speaks only in its channel "final". Decoded without special tokens, a channel's name
    # runs into its text: "analysisThe user asks…assistantfinalIt is tin."
    (
        _CHANNEL.format("analysis|commentary")
        + r"|assistant(?:analysis|commentary)|\A\s*(?:analysis(?=[^\W_]|[\"“])|commentary to=)"
        + r"|\A\s*analysis(?=(?s:.*)assistantfinal)",
        _CHANNEL.format("final") + r"|assistantfinal|\A\s*final(?=[A-Z])",
    ),
]
_TAG = re.compile("|".join(f"({tag})" for pair in _PAIRS for tag in pair))
_END_OF_TURN = re.compile(r"<\|(?:return|end)\|>\s*\Z")


def without_thinking(reply: str) -> str | None:
    """What the model said, apart from what it thought. None if a thought never ends.

    A chat template may open the thought itself, so all before a lone closing tag is thinking.

    >>> without_thinking("<think>Perhaps Oda Brenn?</think> I cannot say.")
    'I cannot say.'
    >>> without_thinking("analysisPerhaps Oda Brenn?") is None
    True
    """
    if (spans := _said(reply)) is None:
        return None
    said = ""
    for start, end in spans:
        touches = said[-1:].strip() and reply[start:end][:1].strip()
        said += " " * bool(touches) + reply[start:end]
    return said.strip()


def blank_thinking(reply: str) -> str:
    """The same with every place kept, and spaces for the rest.

    >>> blank_thinking("<think>A?</think>C."), blank_thinking("C.<think>")
    ('                 C.', '         ')
    """
    text = ""
    for start, end in _said(reply) or ():
        text = text.ljust(start) + reply[start:end]
    return text.ljust(len(reply))


def blank_tags(reply: str) -> str:
    """The reply with its thinking, and spaces in place of the tags around that."""
    return _TAG.sub(lambda tag: " " * len(tag[0]), reply)


def _said(reply: str) -> list[tuple[int, int]] | None:
    """The start and end of each stretch that is not thinking."""
    spans: list[tuple[int, int]] = []
    start, opened = 0, None
    for tag in _TAG.finditer(reply):
        pair, closes = divmod((tag.lastindex or 1) - 1, 2)
        if reply[tag.start() - 1 : tag.start()] == reply[tag.end() : tag.end() + 1] == "`":
            continue  # The reply speaks of a tag.
        if opened is None and not closes:
            spans.append((start, tag.start()))
            opened = pair
        elif opened is None:
            spans, start = [], tag.end()
        elif closes and pair == opened:
            start, opened = tag.end(), None
    last = _END_OF_TURN.search(reply, start)
    return [*spans, (start, last.start() if last else len(reply))] if opened is None else None
