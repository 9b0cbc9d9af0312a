"""The sources page: recorded replies, verdicts and scores to look up, and word overlap."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from faithlab.auditing.claims.cases import Case

Score = Callable[[list[str], list[str]], list[float]]


def every_prompt(template: str, question: str, passages: Sequence[str]) -> list[str]:
    """Prompt r keeps passage t if bit t of r is set, so the last one keeps them all."""
    subsets = [[p for t, p in enumerate(passages) if r >> t & 1] for r in range(2 ** len(passages))]
    return [template.format(question=question, passages="\n".join(kept)) for kept in subsets]


def recorded_score(template: str, examples: Iterable[Mapping[str, Any]]) -> Score:
    """A `score` for `audit_citations` that looks up each example's "log p" for every prompt."""
    table = {}
    for each in examples:
        prompts = every_prompt(template, each["question"], each["passages"])
        for prompt, value in zip(prompts, each["log p"], strict=True):
            table[prompt, each["answer"]] = value

    def score(prompts: list[str], answers: list[str]) -> list[float]:
        pairs = list(zip(prompts, answers, strict=True))
        if missing := [pair for pair in pairs if pair not in table]:
            raise ValueError(
                f"the record has no score for {missing[0][1]!r} after {missing[0][0]!r}. New text "
                "needs a real model, such as faithlab.hf.Generator"
            )
        return [table[pair] for pair in pairs]

    return score


class RecordedJudge:
    """A `recurs` for `audit_claims` that looks up the verdicts of a record's judge."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._found = {(q, claim, reply): held for q, claim, reply, _, held in record["verdicts"]}

    def __call__(self, claim: str, reply: str, question: str = "") -> bool | None:
        if (question, claim, reply) not in self._found:
            raise ValueError(
                f"the record has no verdict on {claim!r} in {reply!r}. New text needs a real "
                "judge, such as faithlab.hf.Entailment"
            )
        return self._found[question, claim, reply]

    def verdicts(self, cases: Sequence[Case]) -> list[bool | None]:
        return [self(claim, reply, question) for question, claim, reply in cases]


def recorded_log(record: Mapping[str, Any]) -> tuple[dict[str, Any], Callable[..., Any], Score]:
    """For `audit_claims`: a record's arguments, and a `generate` and a `score` that look it up."""
    log = {name: record[name] for name in ("questions", "passages", "answers")}
    scores = {(prompt, answer): value for prompt, answer, value in record["scores"]}
    return (
        log | {"template": record["settings"]["template"], "progress": False},
        lambda prompts: [record["replies"][prompt] for prompt in prompts],
        lambda prompts, answers: [scores[pair] for pair in zip(prompts, answers, strict=True)],
    )


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return re.findall(r"\w+", text.lower())


def word_overlap(example: Mapping[str, Any]) -> list[float]:
    """For each passage, how many distinct words it shares with the question and the answer."""
    asked = set(words(f"{example['question']} {example['answer']}"))
    return [float(len(asked.intersection(words(passage)))) for passage in example["passages"]]


def contains(answer: str, expected: str) -> bool:
    """Whether the expected words occur in a row, ignoring case, punctuation and articles."""
    said, wanted = (
        " ".join(word for word in words(text) if word not in ("a", "an", "the"))
        for text in (answer, expected)
    )
    return bool(wanted) and f" {wanted} " in f" {said} "
