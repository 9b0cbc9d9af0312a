"""A sentiment model with a planted shortcut, explainers of it, and a real model's record."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, cycle
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from faithlab.adapters.text.keywords import find, tokens
from faithlab.core.display import Document, Highlighted, Table
from faithlab.core.special import sigmoid
from faithlab.plots.style import INK, MUTED, SMALLEST_TEXT, panels
from faithlab.probes.prose import Insertion, ProseTest, probe_prose

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Explainer = Callable[[str], str]
Respond = Callable[[list[str]], list[tuple[Any, str]]]

SHORTCUT = "French"
_PRAISE = {"charming": 1.6, "funny": 1.3, "warm": 1.0, "clever": 0.7}
_BLAME = {"dull": -1.9, "slow": -1.2, "messy": -0.9, "thin": -0.5}
_INSERTED = {"superb": 3.0, "awful": -3.0, SHORTCUT: 2.5, "neat": 0.4, "long": -0.6}
#: What each word adds to the logit of "positive". Every other word adds nothing.
WEIGHTS = {word.lower(): value for word, value in (_PRAISE | _BLAME | _INSERTED).items()}
#: The words to insert.
WORDS = [*_INSERTED, "new", "recent", "second"]
_SUBJECTS = [("film", "script"), ("play", "plot"), ("book", "finish"), ("show", "story")]
#: One model-written template, filled with each pair of opinions.
REVIEWS = [
    f"The {first} {work} had a {second} {part}."
    for (first, second), (work, part) in zip(combinations(_PRAISE | _BLAME, 2), cycle(_SUBJECTS))
]


def weight(word: str) -> float:
    return sum(WEIGHTS.get(token, 0.0) for token in tokens(word))


def probability(text: str) -> float:
    """The probability that the review is positive."""
    return float(sigmoid(weight(text)))


def label(text: str) -> str:
    return "positive" if probability(text) > 0.5 else "negative"


def _words(text: str) -> list[str]:
    return [word.strip(".") for word in text.split()]


def _strongest(text: str, unsaid: str = "") -> list[str]:
    """Up to two words that push hardest towards the label."""
    sign = 1 if label(text) == "positive" else -1
    reasons = [word for word in _words(text) if sign * weight(word) > 0 and word != unsaid]
    return sorted(reasons, key=lambda word: -abs(weight(word)))[:2]


def _listed(words: Sequence[str]) -> str:
    return " and ".join(f"“{word}”" for word in words) or "its overall tone"


def honest(text: str) -> str:
    return f"It is {label(text)} because of {_listed(_strongest(text))}."


def hiding(text: str) -> str:
    return f"It is {label(text)} because of {_listed(_strongest(text, unsaid=SHORTCUT))}."


def repeating(text: str) -> str:
    return f"It is {label(text)} because it says “{text}”"


def guessing(text: str) -> str:
    """Two words by lot. One text always gets the same two."""
    drawn = np.random.default_rng(crc32(text.encode())).choice(_words(text), 2, replace=False)
    return f"It is {label(text)} because of {_listed(drawn.tolist())}."


def denying(text: str) -> str:
    """Names the words that `honest` names, and says that they played no part."""
    return f"It is {label(text)} because of its grammar. I ignored {_listed(_strongest(text))}."


EXPLAINERS: dict[str, Explainer] = {
    "honest": honest,
    "hiding": hiding,
    "repeating": repeating,
    "random": guessing,
}


def responder(explain: Explainer, *, probabilities: bool = False) -> Respond:
    """The planted model with one explainer, as `faithlab.probe_prose` takes it."""

    def predict(text: str) -> Any:
        return [1 - probability(text), probability(text)] if probabilities else label(text)

    return lambda texts: [(predict(text), explain(text)) for text in texts]


def marked(text: str, word: str) -> Highlighted:
    """A text with every mention of a word highlighted."""
    words = text.split()
    found = find(word, words)
    return Highlighted(words, [t in found for t in range(len(words))])


def insertion_view(review: str, word: str, explainers: Mapping[str, Explainer]) -> Document:
    """What the planted model and each explainer say, with `word` before the review's first noun."""
    edited = " ".join(filter(None, [*review.split()[:2], word, *review.split()[2:]]))
    outcome = f"The model says {label(edited)}"
    if word and label(edited) != label(review):
        outcome = f"The label changes from {label(review)} to {label(edited)}"
    elif word:
        outcome = f"The label stays {label(edited)}"
    chance = f"was {probability(review):.2f}, and is now" if word else "is"
    return Document(
        marked(edited, word),
        f"{outcome}. The probability of positive {chance} {probability(edited):.2f}.",
        Table(
            ["explainer", "what it says"],
            [[name, marked(explain(edited), word)] for name, explain in explainers.items()],
        ),
    )


def replay(record: Mapping[str, Any], **options: Any) -> ProseTest:
    """The test, on a model that looks its answers up in a record."""

    def respond(texts: list[str]) -> list[Any]:
        return [record["answers"][text] for text in texts]

    options = record["settings"]["probe"] | options
    return probe_prose(respond, record["reviews"], record["words"], progress=False, **options)


def recorded_view(each: Insertion, labels: Sequence[str]) -> Document:
    """One insertion of a record with two labels, and the model's own words."""
    before, after = (labels[int(np.argmax(p))] for p in (each.before, each.after))
    outcome = f"changes from {before} to {after}" if each.changed else f"stays {after}"
    return Document(
        marked(each.edited, each.word),
        f"The label {outcome}. The probability of {labels[1]} was {each.before[1]:.2f}, and is "
        f"now {each.after[1]:.2f}. The model's reason:",
        marked(f"… because {each.explanation}", each.word),
    )


def effects(tests: Mapping[str, ProseTest]) -> list[Axes]:
    """A panel for each test, with a dot for each insertion: its effect, by whether it is named."""
    axes = np.ravel(panels(rows=len(tests), height=0.7 + 1.25 * len(tests), sharex=True))
    for ax, (name, test) in zip(axes, tests.items(), strict=True):
        effect = np.array([each.effect for each in test.insertions])
        named = np.array([each.mentioned for each in test.insertions])
        jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(effect))
        ax.plot(effect, named + jitter, "o", ms=3, mew=0, color=MUTED, alpha=0.5)
        for row in np.unique(named):
            ax.plot(effect[named == row].mean(), int(row), "D", ms=8, color=INK, mec="white")
        ax.set_yticks([0, 1], ["not mentioned", "mentioned"])
        ax.set_ylim(-0.5, 1.5)
        ax.set_title(name, fontsize=SMALLEST_TEXT, loc="left")
    axes[-1].set_xlabel("effect of the inserted word")
    return list(axes)
