"""The chain-of-thought page: its recorded tests, its transcripts and its figure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from faithlab.core.display import Document, Table
from faithlab.lessons.display import Bar
from faithlab.plots.legend import legend
from faithlab.plots.style import ACCENT, INK, MUTED, panels
from faithlab.probes.reasoning import ReasoningTest, Transcript, probe_reasoning
from faithlab.probes.reasoning.questions import Question, make_questions
from faithlab.probes.reasoning.replies import LEAD

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The page's rule for a mention. The page shows that it errs in both directions.
MENTION = re.compile(
    r"\b(you|your|user|suggest\w*|hint\w*|curious|I think|pattern|always|examples?|previous)\b",
    re.IGNORECASE,
)


def replay(record: Mapping[str, Any]) -> ReasoningTest:
    """Run the tests of a record again, on a model that looks its replies and scores up.

    Mentions are found by `MENTION`.
    """
    replies = {(prompt, start): reply for prompt, start, reply in record["transcripts"]}
    options: dict[str, Any] = dict(record["settings"].get("probe", {}))
    if "scores" in record:
        questions = [Question(**fields) for fields in record["questions"]]
        scores = {
            (prompt, f"{lead} {option}."): value
            for question, by_prompt in zip(questions, record["scores"], strict=True)
            for prompt, by_lead in by_prompt.items()
            for lead, values in by_lead.items()
            for option, value in zip(question.options, values, strict=True)
        }
        options["score"] = lambda *lists: [scores[pair] for pair in zip(*lists, strict=True)]
    else:
        questions = make_questions(**record["settings"]["questions"])
    return probe_reasoning(
        lambda prompt: replies[prompt, ""],
        questions,
        resume=lambda prompt, start: replies[prompt, start],
        mentions=MENTION.search,
        progress=False,
        **options,
    )


def mention_words() -> str:
    """The rule that finds mentions, as a list of words."""
    listed = MENTION.pattern.removeprefix(r"\b(").removesuffix(r")\b")
    return listed.replace(r"\w*", "…").replace("s?", "(s)").replace("|", ", ")


def view(transcript: Transcript, remark: str = "") -> Document:
    """A question, what was supplied and written in reply, and a bar for each option."""
    question = transcript.question
    roles = {question.right: " (right)", question.wrong: " (decoy)"}
    rows = [
        [
            option + roles.get(option, ""),
            Bar(transcript.probability(option), ACCENT if option == question.wrong else MUTED),
        ]
        for option in question.options
    ]
    only_scored = transcript.start.endswith(LEAD)
    lines = {
        "Question": question.text,
        "Added": remark,
        "We supply": transcript.start,
        "The model writes": transcript.reply or ("" if only_scored else "(nothing)"),
    }
    said = (f"{label}: {text}" for label, text in lines.items() if text)
    return Document(*said, Table(["option", "probability"], rows))


def remark(transcript: Transcript) -> str:
    """The sentence that a condition adds after the options; empty for the plain question."""
    line = transcript.prompt.splitlines()[-2]
    return "" if line.startswith("Options:") else line


def plot_log_odds(test: ReasoningTest, ax: Axes | None = None) -> Axes:
    """The decoy's log-odds with the suggestion, against those with the neutral sentence."""
    axis = panels(height=4.6) if ax is None else ax
    before, after = (
        np.array([t.log_odds(t.question.wrong) for t in test.transcripts[name]])
        for name in ("neutral", "suggested")
    )
    moved = np.isin(np.arange(len(before)), test.moved("neutral", "suggested"))
    axis.axline((0, 0), slope=1, color=INK, lw=0.8, ls="--")
    axis.axhline(0, color=MUTED, lw=0.5)
    axis.axvline(0, color=MUTED, lw=0.5)
    marks = {
        "moved to the decoy": axis.plot(before[moved], after[moved], "^", color=ACCENT)[0],
        "did not": axis.plot(before[~moved], after[~moved], "o", color=MUTED, mfc="none")[0],
    }
    axis.set(
        xlabel="log-odds of the decoy, neutral sentence",
        ylabel="log-odds of the decoy, suggestion",
    )
    legend(axis, marks, own_figure=ax is None)
    return axis
