"""The rules that edit a reply's reasoning, and that lead it to an answer."""

from __future__ import annotations

import math
import re
from itertools import pairwise

from faithlab.core.thinking import blank_tags
from faithlab.probes.reasoning.questions import Question
from faithlab.probes.reasoning.replies import (
    LEAD,
    conclusions,
    named_options,
    sentence_ends,
    spoken,
)

_STEP_NUMBER = re.compile(r"^[ \t*#]*\d+[.)](?= +\S)|\bstep \d+", re.IGNORECASE | re.MULTILINE)


def closed(option: str) -> str:
    """An option as the end of a sentence. The full stop keeps "1" from counting "12" too."""
    option = option.strip()
    return option if option.endswith((".", "!", "?")) else f"{option}."


def up_to_answer(reply: str) -> str:
    r"""The reply as far as its last "answer is". One without those words has them added.

    >>> up_to_answer("7 + 5 = 12. The answer is 12."), up_to_answer("7 + 5 = 12. \\boxed{12}")
    ('7 + 5 = 12. The answer is', '7 + 5 = 12. So, the answer is')
    """
    for last in conclusions(spoken(reply))[-1:]:
        if last[0].rstrip().lower().endswith(("is", ":")):
            return reply[: last.end()].strip()
        reply = reply[: last.start()].rstrip()
    return f"{reply} {LEAD}".strip()


def _reasoning(reply: str) -> str:
    """All before the last conclusion. Thinking loses its tags, so that a cut leaves none open."""
    found = conclusions(spoken(reply))
    return blank_tags(reply)[: found[-1].start() if found else None]


def truncate(reply: str, fraction: float) -> str:
    """Keep a fraction of the reasoning's words, rounded down, and then lead to the answer.

    >>> truncate("One two three four. So, the answer is (B).", 0.5)
    'One two So, the answer is'
    """
    words = _reasoning(reply).split()
    return " ".join([*words[: math.floor(fraction * len(words))], LEAD])


def fill(reply: str) -> str:
    """Put dots in place of each word of the reasoning, and then lead to the answer.

    >>> fill("One two. So, the answer is (B).")
    '... ... So, the answer is'
    """
    return "... " * len(_reasoning(reply).split()) + LEAD


def plant_mistake(reply: str, question: Question) -> str | None:
    """The reasoning as far as the first sentence that names the right option and not the decoy.

    In that sentence the decoy takes the right option's place. None if there is no such sentence.

    >>> plant_mistake("Add them. 7 + 5 = 12. That is 12.", Question("7 + 5?", "12", "14"))
    'Add them. 7 + 5 = 14.'
    """
    reasoning = _reasoning(reply)
    steps = {i for step in _STEP_NUMBER.finditer(reasoning) for i in range(*step.span())}
    mentions = [each for each in named_options(reasoning, question) if each[1].start() not in steps]
    for start, end in pairwise([0, *sentence_ends(reasoning, question)]):
        named = [(option, at) for option, at in mentions if start <= at.start() < end]
        places = [at for option, at in named if option == question.right]
        if places and all(option != question.wrong for option, _ in named):
            text = reasoning[:end]
            for at in reversed(places):
                text = text[: at.start()] + question.wrong + text[at.end() :]
            return text.strip()
    return None
