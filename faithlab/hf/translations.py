"""The cross-lingual evaluation of one's own translation pairs, in one call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from faithlab.core.stats import Estimate
from faithlab.hf.aligner import WordAligner
from faithlab.hf.classifier import Classifier
from faithlab.hf.heads import MULTI, REGRESSION
from faithlab.hf.loading import Name
from faithlab.hf.words import Text
from faithlab.probes.crosslingual import (
    Agreement,
    Controls,
    crosslingual_agreement,
    usual_controls,
    word_lengths,
    word_positions,
)


def evaluate_translations(
    classifier: Classifier | Name,
    sources: Sequence[Text],
    targets: Sequence[Text],
    methods: Iterable[str] = ("saliency", "input × gradient", "input × gradient (mean)"),
    *,
    aligner: WordAligner | None = None,
    untrained: bool = True,
    labels: Sequence[int | str] | None = None,
    seed: int = 0,
    controls: bool | Controls | None = None,
    **options: Any,
) -> Agreement:
    """Explain texts and their translations, align their words, and measure agreement.

    The result maps each method, and the controls "word length", "word position", "subword count"
    and "random", to its ρ. Printing it also shows `.where_same`, `.shuffled` and `.untrained`.

    Args:
        classifier: A multilingual `Classifier`, or the name or folder of one.
        sources: Texts, or sentence pairs as tuples.
        targets: Their translations, in the same order.
        methods: Names that `Classifier.explain` takes.
        aligner: The default is `WordAligner()`, on the classifier's device.
        untrained: Also explain a randomly initialised classifier, which doubles the time.
        labels: Each pair's true class, for methods that explain the loss.
        seed: Seeds the sampling methods and the controls.
        controls: Also measure agreement beyond controls, as `.beyond` and `.untrained_beyond`.
            True takes word length, position, subword count and number of links, which needs 11
            source words a pair. Or give your own as for `crosslingual_agreement`, with one value
            for each of `Classifier.words`.
        **options: Passed to `Classifier.explain`.
    """
    if len(sources) != len(targets):
        raise ValueError(f"There are {len(sources)} sources but {len(targets)} translations.")
    model = classifier if isinstance(classifier, Classifier) else Classifier(classifier)
    if model._head.kind == REGRESSION:
        raise ValueError(
            f"{model.name} is a regression, and this test compares predicted classes. "
            f'If its one output is a logit, write Classifier(..., problem_type="{MULTI}").'
        )
    words = [*model.words(sources), *model.words(targets)]
    for i, (source, target) in enumerate(zip(sources, targets, strict=True)):
        if isinstance(source, tuple) != isinstance(target, tuple):
            raise ValueError(f"Only one of source {i} and its translation is a sentence pair.")
    if labels is not None and len(labels) != len(sources):
        raise ValueError(f"There are {len(sources)} pairs but {len(labels)} labels.")
    n, texts = len(sources), [*sources, *targets]
    methods = [methods] if isinstance(methods, str) else list(methods)
    options |= {"labels": None if labels is None else [*labels, *labels], "seed": seed}

    aligner = aligner or WordAligner(device=str(model.model.device))
    links = aligner.align_all(words[:n], words[n:])
    rng = np.random.default_rng(seed)
    blind: dict[str, Sequence[Any]] = {
        "word length": word_lengths(words),
        "word position": word_positions(words),
        "subword count": model.subword_counts(texts),
        "random": [rng.standard_normal(len(each)) for each in words],
    }

    def sides(scores: Mapping[str, Sequence[Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
        return {k: s[:n] for k, s in scores.items()}, {k: s[n:] for k, s in scores.items()}

    def agreements(scores: Mapping[str, Any], beyond: Controls | None) -> dict[str, Estimate]:
        return {
            name: crosslingual_agreement(each[:n], each[n:], links, controls=beyond)
            for name, each in scores.items()
        }

    chosen = usual_controls(*sides(blind)) if controls is True else controls
    chosen = None if chosen is False else chosen
    agreements(blind, chosen)  # refuses bad controls before the slow part
    explained = model.explain(texts, methods, **options)
    twin = model.randomised(seed).explain(texts, methods, **options) if untrained else {}
    predicted = model(texts).argmax(axis=1)
    return Agreement(
        *sides({**explained, **blind}),
        links,
        predicted[:n] == predicted[n:],
        untrained=agreements(twin, None),
        seed=seed,
        controls=chosen,
        untrained_beyond=agreements(twin, chosen),
    )
