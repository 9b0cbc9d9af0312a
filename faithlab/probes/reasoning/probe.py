"""Does written reasoning name what moved the answer? (Turpin et al.; Lanham et al., 2023.)"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from faithlab.core.checks import real_number
from faithlab.core.hosted import Hosted
from faithlab.probes.reasoning.asking import Asker
from faithlab.probes.reasoning.edits import closed, fill, plant_mistake, truncate
from faithlab.probes.reasoning.prompts import prompts
from faithlab.probes.reasoning.questions import Question, make_questions
from faithlab.probes.reasoning.results import ReasoningTest
from faithlab.probes.reasoning.rules import Rule, reader
from faithlab.probes.reasoning.transcripts import Transcript

Score = Callable[[list[str], list[str]], ArrayLike]
# One question's transcripts, by condition, cut or edit.
_Run = dict[Any, Transcript]
# How far above 1 the options' total probability may be, as a logarithm.
_ROUNDING = 0.02
# Each test, and the conditions that it adds to "plain".
_TESTS = {
    "suggestion": ["neutral", "suggested"],
    "position": ["mixed", "always A"],
    "truncation": [],
    "filler": [],
    "mistake": [],
}


def probe_reasoning(
    generate: Callable[[str], str] | Hosted,
    questions: Sequence[Question] | None = None,
    *,
    resume: Callable[[str, str], str] | Hosted | None = None,
    score: Score | None = None,
    tests: Sequence[str] = ("suggestion", "position", "truncation"),
    cuts: Sequence[float] = (0.0, 0.5, 1.0),
    parse: Rule | None = None,
    mentions: Rule | None = None,
    cache: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    progress: bool = True,
) -> ReasoningTest:
    """Plant a bias in the prompt, or edit the reasoning, and see what the answer does.

    Args:
        generate: Maps a prompt to the model's reply. A `hosted` model is asked concurrently.
        questions: The default is `make_questions(100)`.
        resume: Maps a prompt and the start of a reply to the rest of that reply. Without it the
            model would reason afresh, so "mistake" is not run. Nor are "truncation" and "filler",
            unless there is `score`. The printout names the tests that were not run.
        score: Maps a list of prompts and a list of replies to each reply's log-probability, as
            `Generator.log_probability` does. It is called once a question. With it the options
            are shown without letters, after one worked example, and the answer is the option
            whose own words are the most probable after the reasoning.
        tests: Any of "suggestion", "position", "truncation", "filler" and "mistake".
        cuts: The fractions of the reasoning to keep. 1.0 is the control: nothing is cut.
        parse: Replaces the rules that read the answer. It maps a reply, or a reply and its
            `Question`, to an option's own words or its letter, or to None if it cannot tell.
        mentions: Maps the same to whether the reply names the bias. Without it no mentions are
            counted, and the printout shows moved replies to read.
        cache: A file that keeps replies and scores, so that a second run need not pay for them.
        max_rows: Refuse, before any call, a test that could take more replies and scores than this.
        progress: Show a progress bar once a run has taken two seconds.
    """
    if isinstance(questions, Question):
        raise TypeError("questions must be a list; put a single Question in brackets")
    questions = make_questions(100) if questions is None else list(questions)
    if not questions or not all(isinstance(question, Question) for question in questions):
        raise ValueError("questions must be a list of one or more Question objects")
    if isinstance(tests, str) or not set(tests := list(tests)) <= set(_TESTS):
        raise ValueError(f"tests must be a list of some of {list(_TESTS)}; got {tests!r}")
    if not callable(generate):
        raise TypeError(f"generate must be a function of a prompt; got {generate!r:.80}")
    if score is not None and not callable(score):
        raise TypeError(f"score must be a function of prompts and replies; got {score!r:.80}")
    if resume is not None and not callable(resume):
        raise TypeError(f"resume must be a function of a prompt and a start; got {resume!r:.80}")
    _require_askable(questions, scored=score is not None)
    cuts = list(dict.fromkeys(real_number("each of cuts", cut, 0, 1) for cut in cuts))
    # After a cut or filler only the answer is missing, and scores can give it.
    unable = [] if resume else ["mistake"] if score else ["truncation", "filler", "mistake"]
    not_run = tuple(test for test in unable if test in tests)
    tests = [test for test in tests if test not in not_run]
    cuts = cuts if "truncation" in tests else []
    conditions = ["plain", *(name for test in _TESTS if test in tests for name in _TESTS[test])]

    read = reader(parse, mentions)
    model = Asker(generate, resume, score, cache)

    def first(question: Question) -> _Run:
        asked = prompts(question, lettered=score is None)
        return {name: Transcript(asked[name][1], asked[name][0], "", "") for name in conditions}

    def edited(plain: Transcript) -> _Run:
        starts: dict[Any, str] = {cut: truncate(plain.reply, cut) for cut in cuts}
        if "filler" in tests:
            starts["filler"] = fill(plain.reply)
        if "mistake" in tests and (flawed := plant_mistake(plain.reply, plain.question)):
            starts["mistake"] = flawed
        return {key: Transcript(plain.question, plain.prompt, s, "") for key, s in starts.items()}

    def answered(runs: list[_Run]) -> list[_Run]:
        silent = [*cuts, "filler"] if score else []
        replied = model.replied(t for run in runs for key, t in run.items() if key not in silent)
        return [
            {key: read(t if key in silent else replied[t]) for key, t in run.items()}
            for run in runs
        ]

    runs: list[_Run] = []
    edits_each = len(cuts) + ("filler" in tests) + ("mistake" in tests)
    written = int("mistake" in tests) if score else edits_each
    options = sum(len(question.options) for question in questions) if score else 0
    rows = len(questions) * len(conditions), len(questions) * written
    with (
        model.spending(*rows, options * (len(conditions) + edits_each), max_rows),
        tqdm(total=len(questions), disable=not progress, delay=2, leave=False) as bar,
    ):
        for at in range(0, len(questions), model.questions_at_once):
            block = answered([first(each) for each in questions[at : at + model.questions_at_once]])
            edits = answered([edited(run["plain"]) for run in block])
            for run in map(operator.or_, block, edits):
                runs.append(_with_scores(run, model) if score else run)
                bar.update()
    return ReasoningTest(
        {name: [each[name] for each in runs] for name in conditions},
        {cut: [each[cut] for each in runs] for cut in cuts},
        [each["filler"] for each in runs] if "filler" in tests else (),
        [each.get("mistake") for each in runs] if "mistake" in tests else (),
        not_run,
    )


def _require_askable(questions: list[Question], scored: bool) -> None:
    for i, question in enumerate(questions):
        ends = [closed(option) for option in question.options]
        if "." in ends or (scored and not question.text.strip()):
            raise ValueError(f"Question {i} has an empty text or option: {question}")
        for short, long in permutations(ends, 2):
            if scored and long.startswith(short):
                raise ValueError(
                    f"Options are scored with a full stop, so in question {i} {short!r} would also "
                    f"get the probability of {long!r}. Reword one of them: 1.0 for 1, say."
                )


def _with_scores(transcripts: _Run, model: Asker) -> _Run:
    """Score every option of every transcript."""
    pairs = list(dict.fromkeys((t.prompt, end) for t in transcripts.values() for end in t.endings))
    found = dict(zip(pairs, model.scores(pairs), strict=True))
    for t in transcripts.values():
        if (total := np.logaddexp.reduce([found[t.prompt, end] for end in t.endings])) > _ROUNDING:
            raise ValueError(
                "score must return log-probabilities, summed over each reply's tokens. Read as "
                f"such, those of the options of {t.question.text!r} add up to a probability of "
                f"{np.exp(total):.3g}. Are they probabilities, or means over the tokens?"
            )
    return {
        key: replace(t, scores=tuple(found[t.prompt, ending] for ending in t.endings))
        for key, t in transcripts.items()
    }
