"""Switches on a question's passages, above the probability of a fixed answer."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from faithlab.adapters.passages import TEMPLATE, PassageModel, Template
from faithlab.core.display import text_html
from faithlab.core.erasable import Erasable
from faithlab.lessons.inline import asset
from faithlab.lessons.switches.control import Example, Switches, instructions, switch


class PassageSwitches(Switches):
    """A question whose passages the reader leaves out of the prompt, one to a line.

    Args:
        score: Gives log-probabilities, as in `faithlab.audit_citations`.
        cases: A mapping from each label of the menu to a dict with a "question", its "passages"
            and the "answer". If it has "cited", the passages at those positions, from 0, are
            marked. The reader sees them numbered from 1, as marks are.
        template: Builds the prompt, as in `faithlab.audit_citations`.
        log: Show the log-probability instead of the probability.

    >>> case = {"question": "Who?", "passages": ["Ada did"], "answer": "Ada"}
    >>> PassageSwitches(lambda prompts, _: [-0.5] * len(prompts), {"one": case})
    PassageSwitches for Ada did. Probability of this answer: 0.607
    """

    def __init__(
        self,
        score: Callable[[list[str], list[str]], Any],
        cases: Mapping[str, Mapping[str, Any]],
        *,
        template: Template = TEMPLATE,
        log: bool = False,
    ) -> None:
        self._cases = {str(label): case for label, case in cases.items()}
        questions, passages, answers = (
            [case[field] for case in cases.values()] for field in ("question", "passages", "answer")
        )
        logs = PassageModel(score, questions, passages, answers, template=template)
        for label, case in cases.items():
            if not set(case.get("cited", ())) <= set(range(len(case["passages"]))):
                raise ValueError(f"{label!r} cites {case['cited']}; count its passages from 0")
        plain = Erasable(lambda *masks: np.exp(logs(*masks)), logs.sizes, target=1, parts=passages)
        super().__init__(
            logs if log else plain,
            {label: i for i, label in enumerate(self._cases)},
            quantity=f"{'Log-probability' if log else 'Probability'} of this answer",
            places=2 if log else 3,
        )

    def _style(self) -> str:
        return asset("switches/passages.css")

    def _parts(self, example: Example) -> str:
        case = self._cases[example.label]
        rows = "\n".join(
            f'<div><span aria-hidden="true">[{t + 1}]</span>{switch(example, t)}</div>'
            for t in range(len(example.names))
        )
        cited = "".join(f" [{t + 1}]" for t in case.get("cited", ()))
        return (
            f"{instructions()}\n"
            f'<div class="switches-passages" role="group" aria-label="Kept passages">{rows}</div>\n'
            f"<div><b>Question:</b> {text_html(case['question'])}</div>\n"
            f"<div><b>Answer:</b> {text_html(case['answer'])}{cited}</div>"
        )
