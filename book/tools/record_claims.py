"""Audit a small model's answers claim by claim, from its replies and from its log-probabilities."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from answering import MODEL
from journal import resume

import faithlab
from faithlab.auditing.claims.cases import Case
from faithlab.auditing.claims.marks import said
from faithlab.lessons.sources import word_overlap

SETTINGS: dict[str, Any] = {
    "template": "Context:\n{passages}\n\nQuestion: {question}\nAnswer in two short sentences.",
    "max_new_tokens": 200,
}
#: A question and four passages. The first two answer it, and another may repeat one of them.
LOG = [
    "Who keeps the Skarvoy light, and when does the ferry leave?|Ilse Tarnow keeps the Skarvoy "
    "light.|The ferry leaves at 6:40.|Storms are common.|Piet Oskam sells fish.",
    "Who built the bridge, and how long is it?|Edda Quill built the bridge.|The bridge is 84 "
    "metres long.|The mill grinds rye.|The river floods in May.",
    "What is the capital of France, and who runs the Hotel Verne?|The capital of France is "
    "Paris.|Luc Amiel runs the Hotel Verne.|Cheese is popular.|Trains are often late.",
    "What colour is the mail boat, and what does it carry?|The mail boat is green.|The mail boat "
    "carries wool.|Hesk has one shop.|Gulls nest on the pier.",
    "Who founded the chess club, and where does it meet?|Mira Dovic founded the chess club.|The "
    "chess club meets in Askel.|Mira Dovic is the club's founder.|Tea costs extra.",
    "Who wrote Hamlet, and when does our show start?|William Shakespeare wrote Hamlet.|Our show "
    "starts at 7:15.|The bar is upstairs.|Seats are narrow.",
    "What is the bakery's cat called, and what does it eat?|The bakery's cat is called "
    "Tobbin.|The cat eats sardines.|Bread is baked at dawn.|The lane is cobbled.",
    "When did the library open, and how many books has it?|The library opened in 1931.|The "
    "library has 5,200 books.|The library dates from 1931.|The roof leaks.",
    "Which planet is the largest, and who owns the telescope?|Jupiter is the largest "
    "planet.|Joss Aldern owns the telescope.|The hill is steep.|Nights are cold.",
    "Is the museum open on Mondays, and what does a ticket cost?|The museum is not open on "
    "Mondays.|A ticket costs 9 euros.|The cafe sells soup.|Dogs wait outside.",
    "Who won the boat race, and what was the prize?|Tilda Marsk won the boat race.|The prize was "
    "a silver cup.|Bram Ketter came last.|It rained all day.",
    "Where do the grey geese nest, and when do they leave?|The grey geese nest on Ulmsey.|The "
    "geese leave in October.|Seals visit the bay.|The geese depart every October.",
    "Tell me about the Orrin tunnel.|The Orrin tunnel opened in 1968.|It runs for three "
    "kilometres.|Bicycles are banned from it.|Apples are cheap.",
]
#: A claim, and replies that reword it or narrowly miss it. Each says whether it makes the claim.
CLAIM = "The ferry leaves at 6:40."
TRICKY = {
    "The boat departs at 6:40.": True,
    "Departure time for the ferry is 6:40.": True,
    "The ferry leaves at twenty to seven.": True,
    "The ferry arrives at 6:40.": False,
    "The ferry leaves at 6:45.": False,
    "The ferry never leaves at 6:40.": False,
}
# A reply is counted from its text, which may divide into fewer tokens than were written.
_SPARE_TOKENS = 20


def examples() -> list[dict[str, Any]]:
    """Each question with its passages, turned round so that the sources move."""
    rows = [row.split("|") for row in LOG]
    return [
        {"question": question, "passages": passages[i % 4 :] + passages[: i % 4]}
        for i, (question, *passages) in enumerate(rows)
    ]


def with_marks(reply: str, passages: list[str]) -> str:
    """The model writes no marks, so each sentence cites the passage that shares most words."""
    cases = [{"question": "", "answer": each, "passages": passages} for each in said(reply)]
    return " ".join(f"{case['answer']} [{np.argmax(word_overlap(case)) + 1}]" for case in cases)


class RecordingJudge:
    """The default judge, which keeps each case with its probability of entailment and verdict."""

    def __init__(self, state: Path) -> None:
        from faithlab.hf import entailment, loading

        self._state, self._judge = state, entailment.Entailment()
        self.model = {entailment.DEFAULT: loading.revision(entailment.DEFAULT)}
        self.rows: list[list[Any]] = []

    def __call__(self, claim: str, reply: str) -> bool | None:
        return self.verdicts([("", claim, reply)])[0]

    def verdicts(self, cases: list[Case]) -> list[bool | None]:
        found = resume(self._state, "claims-verdicts", self.model, cases, self._ask, chunk=32)
        self.rows += [[*case, *result] for case, result in zip(cases, found, strict=True)]
        return [verdict for _, verdict in found]

    def _ask(self, cases: list[Case]) -> list[tuple[float, bool | None]]:
        return list(zip(self._judge.probabilities(cases), self._judge.verdicts(cases), strict=True))


def record(state: Path, count: int = len(LOG)) -> dict[str, Any]:
    """The log, and every reply, verdict and score that the two audits of it ask for."""
    from faithlab.hf import Generator

    model = Generator(MODEL, max_new_tokens=SETTINGS["max_new_tokens"])
    key, template = [{MODEL: model.revision}, SETTINGS], SETTINGS["template"]
    replies: dict[str, str] = {}
    scores: list[tuple[str, str, float]] = []

    def generate(prompts: list[str]) -> list[str]:
        """Decoding is greedy, so a repeated prompt is looked up."""
        found = resume(state, "claims", key, prompts, model.batch, chunk=20)
        for reply in found:
            if len(model.tokenizer.tokenize(reply)) > model.max_new_tokens - _SPARE_TOKENS:
                raise ValueError(f"the token limit may have cut this reply: {reply!r}")
        replies.update(zip(prompts, found, strict=True))
        return found

    def score_pairs(pairs: list[tuple[str, str]]) -> Any:
        return model.log_probability(*zip(*pairs, strict=True))

    def score(prompts: list[str], answers: list[str]) -> list[float]:
        pairs = list(zip(prompts, answers, strict=True))
        found = resume(state, "claims-scores", key, pairs, score_pairs, chunk=60)
        scores.extend(zip(prompts, answers, found, strict=True))
        return found

    questions, passages = (
        [e[name] for e in examples()[:count]] for name in ("question", "passages")
    )
    contexts = ["\n".join(f"[{n}] {text}" for n, text in enumerate(each, 1)) for each in passages]
    asked = [
        template.format(question=q, passages=c) for q, c in zip(questions, contexts, strict=True)
    ]
    answers = list(map(with_marks, generate(asked), passages))
    judge = RecordingJudge(state)
    judge.verdicts([("", CLAIM, reply) for reply in TRICKY])
    tricky, judge.rows = judge.rows, []
    faithlab.audit_claims(
        questions, passages, answers, generate=generate, recurs=judge, template=template
    )
    faithlab.audit_claims(questions, passages, answers, score=score, template=template)
    return {
        "examples": "Model-written questions and passages. The marks were added by word overlap.",
        "models": {MODEL: model.revision, **judge.model},
        "settings": {**SETTINGS, "dtype": "float32"},
        "questions": questions,
        "passages": passages,
        "answers": answers,
        "replies": replies,
        "verdicts": judge.rows,
        "tricky": [[*row, TRICKY[row[2]]] for row in tricky],
        "scores": scores,
    }
