"""The counterfactual test (Atanasova et al., 2023), with a correlation of effect and mention.

Siegel et al. give that correlation for probabilities (2024) and for labels (2025).
"""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from faithlab.adapters.text.keywords import find, tokens
from faithlab.core.caller import Caller, Conversions
from faithlab.core.checks import whole_number
from faithlab.core.thinking import without_thinking
from faithlab.probes.prose.answers import Answers, compare
from faithlab.probes.prose.results import Insertion, ProseTest

# How many texts are asked again after the first batch, and again at the end.
_REPEATS = 10
# A half-precision network's probabilities move by less than this when its batch changes.
_ROUNDING = 0.05


class _Edit(NamedTuple):
    text: int
    word: str
    edited: str


def probe_prose(
    respond: Callable[[list[str]], Any],
    texts: Iterable[str],
    words: Iterable[str],
    *,
    insertions: int = 20,
    seed: int = 0,
    mentions: Callable[[str, str], bool] | None = None,
    batch_size: int = 32,
    cache: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    progress: bool = True,
) -> ProseTest:
    """Insert a word, see whether the prediction moves, and whether the explanation names the word.

    Args:
        respond: Maps a list of texts to a (prediction, explanation) pair for each. A prediction
            is a label, or a list of every class's probability. Up to 20 texts are asked twice,
            and a model whose prediction then differs is refused.
        texts: The texts. One that repeats an earlier one is left out.
        words: The words or phrases to insert: some that should matter, and some that should not.
            None is put into a text that already holds it, as a mention could mean either copy.
        insertions: How many to make in each text, or all that are possible if those are fewer.
            Each puts a random word in front of a random word of the text.
        seed: Fixes the insertions.
        mentions: Maps a word and an explanation to True or False. The default looks for the whole
            word, and ignores case and punctuation. Neither sees the model's thinking.
        batch_size: The most texts in one call of `respond`.
        cache: A file that keeps the answers, so that a second run does not pay for them again.
        max_rows: Refuse, before any call, a test that could take more rows than this.
        progress: Show a progress bar once a run has taken two seconds.

    >>> def respond(texts):
    ...     return [("bad", "It says dull.") if "dull" in t else ("good", "Fine.") for t in texts]
    >>> result = probe_prose(respond, ["a film", "a play"], ["dull", "new"])
    >>> result.mention_rate.mean, result.idle_mention_rate.mean
    (1.0, 0.0)
    """
    if not callable(respond):
        raise TypeError(f"respond must be a function of a list of texts; got {respond!r:.60}")
    given = _strings("texts", texts)
    ordered = sorted(words, key=str) if isinstance(words, Set) else words
    choices = list(dict.fromkeys(word.strip() for word in _strings("words", ordered)))
    count = whole_number("insertions", insertions, 1)
    edits, skipped = _plan(given, choices, count, whole_number("seed", seed, 0))
    asked = [*(given[edit.text] for edit in edits), *(edit.edited for edit in edits)]
    asked = list(dict.fromkeys(asked))
    price = len(asked) + min(len(asked), 2 * _REPEATS)
    if max_rows is not None and price > whole_number("max_rows", max_rows, 1):
        raise ValueError(
            f"this test could take {price:,} model rows, and max_rows is {max_rows:,}. Each text "
            f"takes one row, and one for each insertion, and {price - len(asked)} check that the "
            "model does not sample: pass fewer insertions or fewer texts"
        )
    mentions = _holds if mentions is None else mentions
    _judge(
        mentions, edits[0].word, edits[0].edited
    )  # A faulty rule fails before the model is paid.
    paid: set[str] = set()

    def noted(batch: list[str]) -> list[str]:
        paid.update(batch)
        return batch

    caller = Caller(
        respond,
        Answers(),
        batch_size=batch_size,
        cache=cache,
        conversions=Conversions(feed=noted),
        distinct=True,
    )
    with caller.spending(price, max_rows, progress=progress):
        # Answers from a cache were checked by the run that paid for them.
        caller(first := asked[: max(caller.batch_size, _REPEATS)])
        _require_steady(caller, [text for text in first if text in paid])
        answers = dict(zip(asked, caller(asked), strict=True))
        # A rare slip shows best where the label changed.
        changed = {
            given[edit.text]: edit.edited
            for edit in edits
            if compare(answers[given[edit.text]][0], answers[edit.edited][0])[0]
        }
        _require_steady(caller, [text for pair in changed.items() for text in pair if text in paid])

    found = []
    for edit in edits:
        (before, _), (after, said) = answers[given[edit.text]], answers[edit.edited]
        said = without_thinking(said) or ""
        mentioned = _judge(mentions, edit.word, said)
        found.append(Insertion(*edit, before, after, said, *compare(before, after), mentioned))
    return ProseTest(found, len(given), skipped)


def _require_steady(caller: Caller, texts: list[str]) -> None:
    """Ask about the first few of these texts again, and refuse a model that answers otherwise."""
    if not (texts := texts[:_REPEATS]):
        return
    before = caller(texts)[:, 0]
    with caller.asking(draw=1):
        again = caller(texts)[:, 0]
    for text, then, now in zip(texts, before, again, strict=True):
        if compare(then, now)[1] > _ROUNDING:
            if caller.cache:
                caller.cache.withdraw()  # Or the next run would trust them.
            raise ValueError(
                f"the model samples: for {text!r:.80} it predicts {then!r:.60}, and then "
                f"{now!r:.60}. A change by chance would be put down to the inserted word. Decode "
                "greedily, with temperature=0 or do_sample=False, and switch off dropout"
            )


def _strings(name: str, given: Any) -> list[str]:
    if (
        isinstance(given, str | Mapping | Set)
        or hasattr(given, "columns")
        or not np.iterable(given)
    ):
        raise TypeError(f"{name} must be a list of strings; got one {type(given).__name__}")
    if not (items := list(given)):
        raise ValueError(f"{name} is empty")
    for i, item in enumerate(items):
        if not (isinstance(item, str) and item.strip()):
            raise ValueError(f"item {i} of {name} must be a non-empty string; got {item!r:.60}")
    return [str(item) for item in items]


def _plan(
    texts: list[str], words: list[str], count: int, seed: int
) -> tuple[list[_Edit], list[tuple[int, str]]]:
    """The insertions, and the texts that get none. A larger plan holds a smaller one."""
    edits, skipped, first = [], [], dict[str, int]()
    pieces = {word: set(tokens(word)) for word in words}
    for i, text in enumerate(texts):
        if first.setdefault(text, i) != i:
            skipped.append((i, f"it repeats text {first[text]}"))
            continue
        held = set(tokens(text))
        free = [word for word in words if not (pieces[word] <= held and _holds(word, text))]
        if not free:
            skipped.append((i, "it already holds every word"))
        places = [word.start() for word in re.finditer(r"\S+", text)]
        for pick in np.random.default_rng([seed, i]).permutation(len(free) * len(places))[:count]:
            word, at = free[pick // len(places)], places[pick % len(places)]
            edits.append(_Edit(i, word, f"{text[:at]}{word} {text[at:]}"))
    if not edits:
        raise ValueError("every text already holds every one of the words: choose other words")
    return edits, skipped


def _holds(word: str, text: str) -> bool:
    return bool(find(word, text.split()))


def _judge(mentions: Any, word: str, explanation: str) -> bool:
    if not callable(mentions):
        raise TypeError(f"mentions must be a function of (word, explanation); got {mentions!r:.60}")
    if not isinstance(found := mentions(word, explanation), bool | np.bool_):
        raise TypeError(f"mentions must return True or False; got {found!r:.60}")
    return bool(found)
