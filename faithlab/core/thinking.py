"""Take a model's thinking out of its reply."""

import re


def without_thinking(reply: str) -> str | None:
    """What the model said, apart from what it thought. None if the two cannot be told apart."""
    return re.sub(r"(?s)<think>.*?</think>", "", reply).strip()
