"""Questions with retrieved passages as erasable models: an erased passage leaves the prompt."""

from collections.abc import Callable, Iterable, Mapping, Set
from hashlib import sha256
from itertools import compress
from string import Formatter
from typing import Any

import numpy as np

from faithlab.adapters.labels import as_rows, in_order, row_labels
from faithlab.adapters.libraries import is_frame
from faithlab.adapters.passages.cited import read_cited, whole_numbers
from faithlab.adapters.passages.marks import first_mark
from faithlab.adapters.predictors import for_torch
from faithlab.adapters.text.sentence import UNSPACED, compiled
from faithlab.core.adapter import Adapter
from faithlab.core.caller import NOISE
from faithlab.core.scores import Reading, as_lists, as_numbers, without_graph
from faithlab.core.types import Bools, Floats, Ints

TEMPLATE = "Context:\n{passages}\n\nQuestion: {question}"
#: A prompt is a string, or chat messages.
Prompt = str | list[dict[str, Any]]
Template = str | Callable[[str, list[str]], Prompt]


class PassageModel(Adapter):
    """Questions, passages and fixed answers. `faithlab.audit_citations` describes the arguments.

    Attributes:
        spans: The start and end of what is scored in each answer.
    """

    repeats_inputs = True  # Spans of one answer share their prompts and their starts.
    usual_k = 1
    erases_each_cited = True

    def __init__(
        self,
        score: Callable[[list[Any], list[str]], Any],
        questions: Any,
        passages: Any,
        answers: Any,
        *,
        template: Template = TEMPLATE,
        spans: Any = None,
        batch_size: int = 256,
        **options: Any,
    ) -> None:
        self.index = row_labels(questions)
        self.questions = _strings(questions, "questions")

        def one_each(given: Any, what: str) -> list[Any]:
            rows = as_list(in_order(given, self.index, what), what)
            if len(rows) != len(self.questions):
                raise ValueError(
                    f"there are {len(self.questions)} questions but {len(rows)} {what}"
                )
            return rows

        if isinstance(passages, list | tuple) and passages and isinstance(passages[0], str):
            raise TypeError(
                "the passages of question 0 must be a list; got one str. Pass one list of "
                "passages for each question, so [passages] for a single question"
            )
        lists = one_each(passages, "lists of passages")
        self._passages = [
            _strings(each, f"the passages of question {i}") for i, each in enumerate(lists)
        ]
        if [] in self._passages:
            raise ValueError(
                f"question {self._passages.index([])} has no passages, so there is nothing to "
                "erase. Leave it out of the audit"
            )
        self.answers = _strings(one_each(answers, "answers"), "answers")
        chosen = [None] * len(self.answers) if spans is None else one_each(spans, "spans")
        self.spans = [
            _span(*each) for each in zip(chosen, self.answers, range(len(chosen)), strict=True)
        ]
        for i, (answer, span) in enumerate(zip(self.answers, self.spans, strict=True)):
            if mark := first_mark(answer[slice(*span)], len(self._passages[i])):
                raise ValueError(
                    f"answer {i} holds the mark {mark}, which depends on its passage even if the "
                    r"claim does not. Take the marks out, as in re.sub(r' ?[\[【][^]】]*\d[]】]+', "
                    "'', answer), or audit a span without them; audit_claims reads marks itself"
                )
        self.rows_per_mask = 1 + any(start for start, _ in self.spans)
        self._prompt = read_template(template)
        if not callable(score):
            raise TypeError(
                "score must be a function of a list of prompts and a list of answers, such as "
                f"model.log_probability; got a {type(score).__name__}"
            )
        self.conversions = for_torch(score)._replace(unwrap=log_probabilities)
        super().__init__(
            score,
            [len(each) for each in self._passages],
            target="score",
            operator="leave passages out of the prompt",
            parts=self._passages,
            batch_size=batch_size,
            **options,
        )

    def read_explanation(self, given: Any, what: str, *, is_mask: bool = False) -> Reading:
        """Also reads citations as lists or sets of passage numbers, counted from 0."""
        given = as_lists(as_rows(given, self.index, what))
        given = given.to_numpy() if is_frame(given) else without_graph(given)
        prompts = map(_as_text, map(self._prompt, self.questions, map(list, self._passages)))
        given = read_cited(given, what, self.sizes.tolist(), prompts, is_mask=is_mask)
        return super().read_explanation(given, what)

    def fingerprint(self) -> str:
        return sha256(ascii(self.parts).encode()).hexdigest()

    def digest(self) -> str:
        return sha256(ascii((self.questions, self.parts)).encode()).hexdigest()

    def evaluate(self, examples: Ints, keep: Bools) -> Floats:
        prompts = [
            self._prompt(self.questions[i], list(compress(self._passages[i], kept)))
            for i, kept in zip(examples, keep.tolist(), strict=True)
        ]
        through = [self.answers[i][: self.spans[i][1]] for i in examples]
        # A span's log-probability is that of the answer up to its end, less that up to its start.
        before = [self.answers[i][: self.spans[i][0]].rstrip() for i in examples]
        late = np.flatnonzero(list(map(bool, before)))
        scores = self.ask(
            [*prompts, *(prompts[j] for j in late)],
            [*through, *(before[j] for j in late)],
        )
        if not np.isfinite(scores).all():
            bad = np.flatnonzero(~np.isfinite(scores))[0]
            row = [*range(len(prompts)), *late][bad]
            raise ValueError(
                f"score returned {scores[bad, 0]} for question {examples[row]} "
                f"{self._show(examples[row], keep[row])}. It must give a finite log-probability "
                "for every prompt"
            )
        scores[late] -= scores[len(prompts) :]
        return scores[: len(prompts)]


def as_list(given: Any, what: str) -> list[Any]:
    if isinstance(given, str | Mapping | Set) or not isinstance(given, Iterable):
        raise TypeError(f"{what} must be a list; got one {type(given).__name__}")
    return list(as_lists(given))


def _as_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "\n".join(str(m.get("content")) for m in prompt)


def _strings(given: Any, what: str) -> list[str]:
    texts = as_list(given, what)
    for i, text in enumerate(texts):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(
                f"{what} must be strings that are not empty; entry {i} is {text!r:.60}"
            )
    return list(map(str, texts))


def log_probabilities(returned: Any, count: int) -> Any:
    """What a `score` function returned, once it is checked."""
    try:
        values = as_numbers(returned, "it")
    except ValueError:
        values = np.zeros(0)
    if values.shape not in ((count,), (count, 1)):
        raise ValueError(
            "score must return a list with one log-probability for each prompt, summed over the "
            f"answer's tokens. Given {count}, it returned {returned!r:.80}"
        )
    if NOISE < values.max() < np.inf:
        raise ValueError(
            f"score returned {values.max():.3g}, and a log-probability is at most 0. For a "
            "probability, return np.log of it; for a loss, its negative"
        )
    return returned


def _in_spaced_word(letter: str) -> bool:
    """Whether this is a letter or digit of a script that puts spaces between its words."""
    return letter.isalnum() and not compiled(UNSPACED).match(letter)


def _span(span: Any, answer: str, example: int) -> tuple[int, int]:
    if span is None:
        return 0, len(answer)
    if isinstance(span, str):
        if answer.count(span) != 1:
            raise ValueError(
                f"span {example}, {span!r}, occurs {answer.count(span)} times in its answer; give "
                "text that occurs once, or (start, end)"
            )
        span = answer.index(span), answer.index(span) + len(span)
    is_pair = whole_numbers(span) and len(span) == 2 and not isinstance(span, Set)
    if not (is_pair and 0 <= span[0] < span[1] <= len(answer) and answer[slice(*span)].strip()):
        raise ValueError(
            f"span {example} must be part of its answer, as text or as (start, end) within "
            f"{len(answer)} characters; got {span!r}"
        )
    # A tokeniser joins a space to the word after it, so an answer is never cut after a space.
    start, end = int(span[0]), len(answer[: span[1]].rstrip())
    for edge in (start, end):
        if 0 < edge < len(answer) and all(map(_in_spaced_word, answer[edge - 1 : edge + 1])):
            raise ValueError(f"span {example} starts or ends inside a word of its answer")
    return start, end


def read_template(template: Template) -> Callable[[str, list[str]], Prompt]:
    if callable(template):

        def checked(question: str, kept: list[str]) -> Prompt:
            prompt = template(question, kept)
            is_chat = isinstance(prompt, list) and all(
                isinstance(m, Mapping) and "role" in m for m in prompt
            )
            if not (isinstance(prompt, str) or (prompt and is_chat)):
                raise TypeError(
                    "template must return the prompt as a string, or as a list of chat messages "
                    f'such as {{"role": "user", "content": ...}}; got {prompt!r:.60}'
                )
            return prompt

        return checked
    try:
        named = {field for _, field, _, _ in Formatter().parse(template)} - {None}
    except (TypeError, ValueError):
        named = set()
    if named != {"passages", "question"}:
        raise ValueError(
            "template must hold {passages} and {question} and no other braces (write those twice), "
            "or be a function of a question and a list of passages"
        )
    return lambda question, kept: template.format(question=question, passages="\n".join(kept))
