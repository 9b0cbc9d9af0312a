"""A judge of meaning that asks any model which answers in text."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any

from faithlab.auditing.claims.cases import Case, framed
from faithlab.core.caller import Caller, Conversions
from faithlab.core.checks import whole_number
from faithlab.core.replies import Replies
from faithlab.core.thinking import without_thinking

_PROMPT = """Premise: {}

Hypothesis: {}

Does the premise entail the hypothesis? Answer with one word, yes or no."""
_VERDICT = re.compile(r"\W*(?:answer\W+)?(yes|no)\b[*_\"'` ]*(?:$|[.,!:;\n—–-])", re.IGNORECASE)
#: Model-written cases, and whether the reply makes the claim.
KNOWN = {
    ("Who built it?", "Edda Quill built the bridge.", "The bridge was built by Edda Quill."): True,
    ("When is it open?", "The shop opens at nine.", "It rains. The shop opens at 9 o'clock."): True,
    ("How were sales?", "Sales rose in March.", "Sales went up in March."): True,
    ("Who built it?", "Edda Quill built the bridge.", "Piet Oskam built the bridge."): False,
    ("How were sales?", "Sales rose in March.", "Sales fell in March."): False,
    ("What colour is it?", "The mill is red.", "I cannot find that in the documents."): False,
}


class ChatJudge:
    """Has a model judge whether a reply makes a claim, for `faithlab.audit_claims(..., recurs=)`.

    The model is first tried on six known cases, and is refused if it fails one. An answer that is
    neither yes nor no leaves the judge in doubt. In an audit, its rows count towards `max_rows`.

    Args:
        generate: Maps a list of prompts to a list of replies. For one prompt at a time, or for
            concurrent calls, pass `faithlab.hosted(ask)`.
        batch_size: The most prompts in one call.
        cache: A file for its verdicts. The default is the audit's own.
    """

    def __init__(
        self,
        generate: Callable[[list[str]], Any],
        *,
        batch_size: int = 256,
        cache: str | PathLike[str] | None = None,
    ) -> None:
        if not callable(generate):
            raise TypeError(
                f"generate must be a function of a list of prompts; got {generate!r:.60}"
            )
        self._generate, self._cache = generate, cache
        self._batch_size = whole_number("batch_size", batch_size, 1)

    def __call__(self, claim: str, reply: str, question: str = "") -> bool | None:
        """True if the reply makes the claim, False if it does not, and None if in doubt."""
        return self.verdicts([(question, claim, reply)])[0]

    def verdicts(self, cases: Sequence[Case]) -> list[bool | None]:
        """The same for many cases, each a question, a claim and a reply."""
        return ask(self._own, cases)

    def _caller(self, cache: str | PathLike[str] | None) -> Caller:
        return Caller(
            self._generate,
            _Verdicts(),
            batch_size=self._batch_size,
            cache=self._cache or cache,
            conversions=Conversions(unwrap=_read),
            distinct=True,
        )

    @cached_property
    def _own(self) -> Caller:
        require_competent(caller := self._caller(None))
        return caller


def ask(caller: Caller, cases: Sequence[Case]) -> list[bool | None]:
    prompts = []
    for question, claim, reply in cases:
        lead, bare = framed(question, claim)
        # Each text stays on its own line, so none can pass for a part of the prompt.
        prompts.append(_PROMPT.format(*(" ".join((lead + t).split()) for t in (reply, bare))))
    return [{"yes": True, "no": False}.get(each) for each in caller(prompts).flat]


def require_competent(caller: Caller) -> None:
    for (_, claim, reply), right, found in zip(
        KNOWN, KNOWN.values(), ask(caller, list(KNOWN)), strict=True
    ):
        if found != right:
            if caller.cache:
                caller.cache.withdraw()
            said = {True: "yes", False: "no", None: "neither yes nor no"}[found]
            raise ValueError(
                f"this model cannot serve as a ChatJudge: asked whether {reply!r} says that "
                f"{claim!r}, it answered {said}. Use a stronger model, and leave it room to finish "
                "any thinking; or leave out recurs="
            )


class _Verdicts(Replies):
    filed_as = "verdict"


def _read(output: Any, rows: int) -> list[str]:
    said = (without_thinking(reply) or "" for reply in Replies().read(output, rows).flat)
    return [found[1].lower() if (found := _VERDICT.match(each)) else "doubt" for each in said]
