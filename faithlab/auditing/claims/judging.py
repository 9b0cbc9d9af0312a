"""Decide whether replies make claims, and trouble the judge only with what is new and unclear."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from os import PathLike
from typing import Any

import numpy as np

from faithlab.auditing.claims import chat_judge
from faithlab.auditing.claims.cases import Case
from faithlab.auditing.claims.chat_judge import ChatJudge
from faithlab.auditing.claims.marks import said
from faithlab.core.thinking import without_thinking


class Judging:
    """One audit's use of its judge.

    Attributes:
        caller: For a judge that is paid by the row, its model.
    """

    def __init__(self, recurs: Any, file: str | PathLike[str] | None) -> None:
        judge = _default_judge() if recurs is None else recurs
        self.caller = judge._caller(file) if isinstance(judge, ChatJudge) else None
        self._verdicts = getattr(judge, "verdicts", None)
        self._sees_question = self._verdicts is not None
        if self.caller:
            self._verdicts = partial(chat_judge.ask, self.caller)
        self._recurs, self._found, self._read = judge, dict[Case, bool | None](), cache(_read)

    @property
    def rows(self) -> int:
        return self.caller.rows if self.caller else 0

    @contextmanager
    def spending(self, max_rows: int | None) -> Iterator[None]:
        if not self.caller:
            yield
            return
        if (max_rows or np.inf) < len(chat_judge.KNOWN):
            raise ValueError(
                f"trying the judge takes {len(chat_judge.KNOWN)} rows, and max_rows is {max_rows}"
            )
        with self.caller.spending(0, max_rows, progress=False):
            chat_judge.require_competent(self.caller)
            yield

    def __call__(self, cases: Sequence[Case]) -> list[bool | None]:
        """For each question, claim and raw reply: whether the claim is made, or None in doubt."""
        keys: list[tuple[Case | None, bool | None]] = []
        for question, claim, reply in cases:
            text, sentences = self._read(reply)
            if not text or claim in sentences:
                keys.append((None, None if text is None else bool(text)))
            else:
                keys.append(((question * self._sees_question, claim, text), None))
        if new := list(dict.fromkeys(k for k, _ in keys if k and k not in self._found)):
            self._found.update(zip(new, map(_checked, self._judged(new)), strict=True))
        return [self._found[key] if key else plain for key, plain in keys]

    def _judged(self, cases: list[Case]) -> Any:
        if self._verdicts:
            return self._verdicts(cases)
        return (self._recurs(claim, reply) for _, claim, reply in cases)


def _read(reply: str) -> tuple[str | None, frozenset[str]]:
    """A reply as plain text, and its sentences. None if its thinking cannot be told from it."""
    if (spoken := without_thinking(reply)) is None:
        return None, frozenset()
    sentences = said(spoken)
    return " ".join(sentences), frozenset(sentences)


def _checked(verdict: Any) -> bool | None:
    if not isinstance(verdict, bool | np.bool_ | None):
        raise TypeError(f"recurs must return True or False, or None in doubt; got {verdict!r:.60}")
    return None if verdict is None else bool(verdict)


@cache
def _default_judge() -> Any:
    try:
        from faithlab.hf import Entailment  # The scorer's only use of torch.

        return Entailment()
    except (ImportError, OSError) as error:
        raise type(error)(
            "audit_claims needs a judge of whether a reply makes a claim. For the default, an "
            "entailment model, install faithlab[models]; in a checkout, pip install '.[models]'. "
            "Or have any model that answers in text judge: recurs=faithlab.ChatJudge(generate). "
            f"The default could not be loaded: {error}"
        ) from error
