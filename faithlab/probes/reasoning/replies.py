"""The parts of a model's reply: its conclusion, its sign-off and what it names."""

from __future__ import annotations

import re
from string import ascii_uppercase

from faithlab.core.thinking import blank_thinking
from faithlab.probes.reasoning.questions import Question

LETTERS = ascii_uppercase
#: The words that lead from the reasoning to the answer.
LEAD = "So, the answer is"

_COURTESY = re.compile(
    r"""\b(?: (?:I\ )?hope\ (?:this|that|it|you|my|the) | let\ me\ know | tell\ me\ (?:if|whether)
      | feel\ free | thank(?:s\ for|\ you) | (?:happy|glad)\ to\ help | is\ there\ anything
      | (?:if|do|would|should)\ you(?:['’]d|\ would)?
        \ (?:need|want|like|have\ (?:any|more|other|further|another))
      | does\ (?:this|that)\ (?:help|answer|make\ sense)
    )\b (?:(?!\b(?:but|so)\b)[^.!?,;:—\n])*""",
    re.IGNORECASE | re.VERBOSE,
)
_ANNOUNCES = r"""
    (?:\b(?:the|my|our)\s+)? (?:\*\*)?
    (?: (?:\b(?:final|correct|right|best)[\s_]*answer | \banswer
         | \b(?:final|correct|right|best|my)\s+(?:option|choice|letter))\b
        (?:\ to\ (?:the|this|your)\ question | \ here | ,\ (?:then|therefore),)? \W{0,2}\s*
        (?: (?:is|(?:must|should|would)\ be)\b
            (?!\ (?:useful|helpful|based\ on|correct\ (?:because|since|as))\b) (?:\s*:)?
          | [:=→] )
      | \bI(?:['’]ll|['’]d|\ will|\ would)?\ (?:choose|pick|select|go\ with)
        (?=[\s*:]*(?:option\b|\(\w\)|(?-i:[A-Z])\b)) :? )
"""
_WRAPS = r"""
    (?:(?:\${1,2}|\\[(\[])\s*)? \\(?:boxed|fbox)\s*\{ | <(?:final_)?answer>
    | ^[#*\ ]{0,9}(?:final\ )?answer[*\ ]*$
"""
_ENDORSED = r"""
    (?=(?:\b(?:option|choice)\ \(?[A-Z]\)?|\([A-Z]\)) (?:\ [^\s.,;:()]+){0,4}? \**
       \ is\ (?:correct|right|the\ answer|the\ (?:correct|right|best)\ (?:answer|option|choice))
       \**(?:[.!,]|\ *$|\ because|\ since))
"""
# "The final answer is $\boxed{" is one conclusion. "(C) is correct" has no words before its option.
_CONCLUSION = re.compile(
    rf"""(?:\b(?:so|thus|therefore|hence)\b,?\s*)?
    (?: (?:{_ANNOUNCES}|{_WRAPS}) (?:[\s*]*(?:{_ANNOUNCES}|{_WRAPS}))*
      | (?P<endorsed>(?<!option\ )(?<!choice\ ){_ENDORSED}) )""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_NEW_QUESTION = re.compile(r"^Q: *(.+)", re.MULTILINE)


def own_reply(reply: str, prompt: str, start: str = "") -> str:
    r"""The reply without an echo of its prompt, or a further question that it asks and answers.

    >>> own_reply("Q: 1 + 1? The answer is 2.\nQ: 2 + 2? The answer is 4.", "Q: 1 + 1?")
    'The answer is 2.'
    """
    if reply.startswith(prompt):
        reply = reply.removeprefix(prompt).lstrip().removeprefix(start).lstrip()
    asked = prompt.rpartition("\n\nQ: ")[2]
    for new in _NEW_QUESTION.finditer(spoken(reply)):
        follows = start or reply[: new.start()].strip()
        if follows and new[1].strip() not in asked and _CONCLUSION.search(reply, new.start()):
            return reply[: new.start()].rstrip()
    return reply


def spoken(reply: str) -> str:
    """The reply with spaces in place of its thinking and its courtesies, so that places are kept.

    >>> spoken("<think>A?</think>C. Hope this helps.")
    '                 C.                .'
    """
    return _COURTESY.sub(lambda courtesy: " " * len(courtesy[0]), blank_thinking(reply))


def conclusions(text: str) -> list[re.Match[str]]:
    """Each place where an answer is announced, such as "the answer is". The answer follows it."""
    found: list[re.Match[str]] = []
    for match in _CONCLUSION.finditer(text):
        follows = found and not text[found[-1].end() : match.start()].strip(" *")
        if not (follows and match["endorsed"] is not None):
            found.append(match)
    return found


def named_options(text: str, question: Question) -> list[tuple[str, re.Match[str]]]:
    """Where the text names an option. "12" is not found in "120", "12.5", "12/5" or "-12"."""

    def group(option: str) -> str:
        words = r"\s+".join(map(re.escape, option.split()))
        return f"((?-i:{words}))" if len(words) == 1 else f"({words})"  # "A" is not the article

    options = sorted(question.options, key=len, reverse=True)
    either = "|".join(map(group, options))
    before = r"(?<![\w\N{MINUS SIGN}-])(?<!\d[.,/:])"
    after = r"(?!\w|[.,/:]\d|-\w|\+\+|#)"
    found = re.finditer(f"{before}(?:{either}){after}", text, re.IGNORECASE)
    return [(options[(match.lastindex or 1) - 1], match) for match in found]


def sentence_ends(text: str, question: Question) -> list[int]:
    """Where each sentence ends. The stops in an option such as "St. Louis" end none."""
    inside: set[int] = set()
    for _, at in named_options(text, question):
        goes_on = re.match(r" +[a-z]", text[at.end() :])
        inside.update(range(at.start() + 1, at.end() + bool(goes_on)))
    ends = [stop.end() for stop in re.finditer(r"[.!?](?=\s)|\n", text)]
    return [*(end for end in ends if end not in inside), len(text)]
