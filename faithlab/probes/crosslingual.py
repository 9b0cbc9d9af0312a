"""Do a text and its translation get the same explanation? (Zaman and Belinkov, 2022.)"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata, spearmanr

from faithlab.core.display import Document, Printed, Table
from faithlab.core.stats import Estimate
from faithlab.core.types import Floats

Links = Iterable[Sequence[int]]
#: By name, a control's (source values, target values), each shaped like that side's scores.
Controls = Mapping[str, tuple[Sequence[ArrayLike], Sequence[ArrayLike]]]

# Ranks are of order 1, so a residual this small is the rounding error of an exact fit.
_EXPLAINED = 1e-8


def _scores(given: ArrayLike, what: str) -> Floats:
    if np.ma.is_masked(given):
        raise ValueError(f"{what} have masked entries; every word needs a value")
    try:
        scores = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} are not numbers: {error}") from error
    if scores.ndim != 1 or not scores.size:
        raise ValueError(
            f"{what} have shape {scores.shape}; give a list with one list of word scores a pair"
        )
    if not np.isfinite(scores).all():
        raise ValueError(f"{what} are NaN or infinite at word {np.isfinite(scores).argmin()}")
    return scores


def _links(given: Any, source: int, target: int, pair: int) -> list[tuple[int, int]]:
    if not np.iterable(given):
        raise TypeError(f"pair {pair}: the links are a list of (i, j), or []; got {given!r}")
    links = set()
    for link in given:
        if isinstance(link, Set | Mapping):
            raise ValueError(
                f"pair {pair}: the link {link!r} has no order; write it as (source, target)"
            )
        ends = tuple(link) if np.iterable(link) else ()
        # True and False are cells of an alignment matrix, not positions.
        whole = all(isinstance(end, Integral) and not isinstance(end, bool) for end in ends)
        if len(ends) != 2 or not whole:
            raise ValueError(f"pair {pair}: a link is two whole numbers (i, j); got {link!r}")
        if not (0 <= ends[0] < source and 0 <= ends[1] < target):
            raise ValueError(
                f"pair {pair}: the link {link} lies outside {source} source and {target} target "
                "words. Links are (source, target), counted from 0"
            )
        links.add((int(ends[0]), int(ends[1])))
    return sorted(links)


def _check_controls(controls: Any, pairs: int) -> None:
    if not isinstance(controls, Mapping):
        raise TypeError(
            'controls is a dict, such as {"length": (source_values, target_values)}; '
            f"got a {type(controls).__name__}"
        )
    for name, sides in controls.items():
        try:
            counts = [len(side) for side in sides]
        except TypeError:
            counts = []
        if counts != [pairs, pairs]:
            raise ValueError(
                f"control {name!r} must be (source values, target values), each with one list of "
                f"word values for each of the {pairs} pairs"
                + (f"; got {counts[0]} and {counts[1]} lists" if len(counts) == 2 else "")
            )


def _control(given: ArrayLike, words: int, what: str) -> Floats:
    values = _scores(given, what)
    if len(values) != words:
        raise ValueError(f"{what} number {len(values)}, but there are scores for {words} words")
    return values


def _carry(values: Floats, links: list[tuple[int, int]], words: int) -> Floats:
    carried = np.zeros(words)
    for i, j in links:
        carried[i] += values[j]
    return carried


def _partial(source: Floats, carried: Floats, regressors: list[Floats]) -> float:
    """The correlation of what a least-squares fit on the regressors' ranks leaves of the ranks."""
    # With one word fewer, the residuals lie on one line, and correlate at ±1 whatever the scores.
    if len(source) < len(regressors) + 3:
        return np.nan
    design = np.column_stack([np.ones(len(source)), *map(rankdata, regressors)])
    ranks = np.column_stack([rankdata(source), rankdata(carried)])
    left = ranks - design @ np.linalg.lstsq(design, ranks, rcond=1e-10)[0]
    return float(np.corrcoef(left.T)[0, 1]) if left.std(axis=0).min() > _EXPLAINED else np.nan


def crosslingual_agreement(
    source_scores: Sequence[ArrayLike],
    target_scores: Sequence[ArrayLike],
    alignments: Sequence[Links],
    *,
    controls: Controls | None = None,
) -> Estimate:
    """Spearman's ρ between each source's word scores and those carried over from its translation.

    A source word receives the sum of the scores of the target words linked to it, or 0 if there
    is none. Ties get average ranks. Where either vector is constant, ρ is undefined: that pair's
    value is NaN, the mean leaves it out, and `.undefined` counts it.

    With `controls`, the result is the agreement *beyond* them. Each control gives two regressors:
    the ranks of its source values, and of its target values carried over the links. Both rankings
    of the scores are fitted to all the regressors and an intercept, and the residuals are
    correlated. A pair is undefined if it has fewer source words than regressors plus three, or if
    the controls explain either ranking entirely. Only the confounds that are named are removed.

    Args:
        source_scores: For each pair, one score a source word.
        target_scores: For each pair, one score a target word.
        alignments: For each pair, links (source position, target position), counted from 0.
        controls: By name, (source values, target values): a property of the words, such as their
            length, in the same form as the scores.

    >>> crosslingual_agreement([[3, 1, 2]], [[0.1, 0.9]], [{(0, 1), (2, 0)}]).mean
    1.0
    >>> a, b, links = [[1, 2, 4, 3, 5]], [[2, 1, 3, 4, 5]], [[(t, t) for t in range(5)]]
    >>> place = [[1, 2, 3, 4, 5]]
    >>> for controls in (None, {"position": (place, place)}):
    ...     print(crosslingual_agreement(a, b, links, controls=controls))
    0.8000 [no interval]
    -0.0526 [no interval]
    """
    counts = len(source_scores), len(target_scores), len(alignments)
    if len(set(counts)) > 1 or not counts[0]:
        raise ValueError(
            "need one or more pairs, each with source scores, target scores and links; got "
            f"{counts[0]}, {counts[1]} and {counts[2]}"
        )
    controls = {} if controls is None else controls
    _check_controls(controls, counts[0])
    # Lists, so that a pair is found by position even in a labelled column.
    sides = {name: (list(own), list(other)) for name, (own, other) in controls.items()}
    values = []
    for pair, given in enumerate(zip(source_scores, target_scores, alignments, strict=True)):
        source = _scores(given[0], f"pair {pair}: the source scores")
        target = _scores(given[1], f"pair {pair}: the target scores")
        links = _links(given[2], len(source), len(target), pair)
        carried, regressors = _carry(target, links, len(source)), []
        for name, (own, other) in sides.items():
            what = f"pair {pair}: control {name!r}: the"
            regressors.append(_control(own[pair], len(source), f"{what} source values"))
            theirs = _control(other[pair], len(target), f"{what} target values")
            regressors.append(_carry(theirs, links, len(source)))
        if regressors:
            values.append(_partial(source, carried, regressors))
        else:
            defined = np.ptp(source) > 0 and np.ptp(carried) > 0
            values.append(spearmanr(source, carried).statistic if defined else np.nan)
    return Estimate(values)


def word_lengths(sentences: Sequence[Sequence[str]]) -> list[list[int]]:
    """A control that never sees a model: each word's number of characters."""
    return [[len(word) for word in words] for words in sentences]


def word_positions(sentences: Sequence[Sequence[str]]) -> list[list[int]]:
    """Another: each word's place in its text, counted from 1."""
    return [list(range(1, len(words) + 1)) for words in sentences]


def usual_controls(
    source: Mapping[str, Sequence[Any]], target: Mapping[str, Sequence[Any]]
) -> Controls:
    """The scores named "word length", "word position" and "subword count", and number of links."""
    names = "word length", "word position", "subword count"
    # A 1 for every word, once carried over, counts each source word's links.
    own, other = ([np.ones(len(each)) for each in side[names[0]]] for side in (source, target))
    return {**{n: (source[n], target[n]) for n in names}, "number of links": (own, other)}


class Agreement(Printed, Mapping[str, Estimate]):
    """Cross-lingual ρ for several explanations of the same pairs, by name.

    Attributes:
        same_prediction: 1 for each pair whose two texts get the same class, else 0.
        where_same: ρ on those pairs only, of which alone the metric's assumption speaks.
        shuffled: ρ after each link's target is moved by one random permutation of the words.
        untrained: ρ on a randomly initialised classifier, where that was measured.
        beyond: Agreement beyond the `controls`; empty without them.
        untrained_beyond: The same on the randomly initialised classifier.
    """

    beyond: Mapping[str, Estimate] = {}
    untrained_beyond: Mapping[str, Estimate] = {}

    def __init__(
        self,
        source: Mapping[str, Sequence[ArrayLike]],
        target: Mapping[str, Sequence[ArrayLike]],
        alignments: Sequence[Links],
        same_prediction: ArrayLike,
        *,
        untrained: Mapping[str, Estimate] | None = None,
        seed: int = 0,
        controls: Controls | None = None,
        untrained_beyond: Mapping[str, Estimate] | None = None,
    ) -> None:
        links = [list(each) for each in alignments]
        self._rho = {n: crosslingual_agreement(source[n], target[n], links) for n in source}
        self.same_prediction = Estimate(same_prediction)
        self.untrained = dict(untrained or {})
        same = self.same_prediction.values.astype(bool)
        self.where_same = {name: Estimate(rho.values[same]) for name, rho in self._rho.items()}
        rng = np.random.default_rng(seed)
        orders = [rng.permutation(np.size(scores)) for scores in target[next(iter(source))]]
        moved = [[(i, to[j]) for i, j in each] for each, to in zip(links, orders, strict=True)]
        self.shuffled = {n: crosslingual_agreement(source[n], target[n], moved) for n in source}
        if controls:
            self._controls = list(controls)
            self.beyond = {
                n: crosslingual_agreement(source[n], target[n], links, controls=controls)
                for n in source
            }
            self.untrained_beyond = dict(untrained_beyond or {})

    def __getitem__(self, name: str) -> Estimate:
        return self._rho[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rho)

    def __len__(self) -> int:
        return len(self._rho)

    def _document(self) -> Document:
        header = ["scores", "ρ", "undefined", "same prediction", "shuffled links"]
        rows = [[n, r, r.undefined, self.where_same[n], self.shuffled[n]] for n, r in self.items()]
        if self.untrained:
            header.append("untrained model")
            rows = [[*row, self.untrained.get(n, "")] for n, row in zip(self, rows, strict=True)]
        same = self.same_prediction.values
        return Document(
            f"{len(same)} pairs, {same.sum():.0f} with the same prediction. "
            "Means with 95% intervals.",
            Table(header, rows),
            *(self._beyond() if self.beyond else []),
        )

    def _beyond(self) -> tuple[str, Table]:
        header = ["scores", "ρ", "undefined"]
        rows = [[name, rho, rho.undefined] for name, rho in self.beyond.items()]
        if self.untrained_beyond:
            header.append("untrained model")
            rows = [[*row, self.untrained_beyond.get(str(row[0]), "")] for row in rows]
        return (
            f"Beyond the controls: {', '.join(map(str, self._controls))}. A pair is undefined if "
            f"it has fewer than {2 * len(self._controls) + 3} source words, or if the controls "
            "explain its ranks entirely.",
            Table(header, rows),
        )
