"""Find, from what they add up to, the class that scores support. Refuse them if it is in doubt."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, softmax, stdtr

from faithlab.adapters.libraries import is_shap
from faithlab.adapters.outputs import is_ranked, names_vary
from faithlab.auditing.explanations import Given
from faithlab.core.erasable import Erasable
from faithlab.core.scores import ANY_CLASS
from faithlab.core.types import Floats, Ints

# How far a probability may lie from what additive scores come to.
_CLOSE = 0.01
# Bare scores track an output if their sums correlate so well, and chance would so seldom do that.
_TRACKS, _EXACT, _CHANCE = 0.5, 0.99, 1e-6


def turned(model: Erasable, explanation: Given, examples: Ints) -> Given:
    """The explanation, knowing the class that it `follows`, given these visited examples."""
    if not model.target.is_probability or explanation.is_mask or explanation.named is not None:
        return explanation
    name, full = explanation.name, model.whole.outputs[examples]
    explained = model.whole.explained[examples]
    totals = None if explanation.totals is None else explanation.totals[examples]
    if explanation.by_class:
        if totals is not None and is_shap(explanation.given) and is_ranked(explanation.given):
            _require_ranks(explanation, totals, full)
        return explanation
    if totals is not None:
        fits = [c for c in range(full.shape[1]) if _adds_up(totals[:, 0], full[:, c])]
        if fits and full.shape[1] == 2:
            return replace(explanation, follows=fits[-1])
        if _adds_up(totals[:, 0], model.whole.confidence[examples]):
            return explanation
        if fits:
            raise ValueError(
                f"explanation {name!r} adds up to the probability of class {fits[0]}, and the "
                f"audit follows others too. Pass all of its outputs, or target={fits[0]}"
            )
    if full.shape[1] != 2:
        return explanation
    if totals is None and not is_shap(explanation.given):
        values = explanation.values
        sums = np.add.reduceat(values.flat, values.starts, dtype=float)[examples]
        _require_support(name, sums, full[:, 1], explained)
    elif not explained.all():
        # A margin, as from a support vector machine, is positive where class 1 is predicted.
        if totals is None or ((totals[:, 0] > 0) != full.argmax(axis=1)).any():
            raise ValueError(
                f"explanation {name!r} has one output, which does not add up to either of the "
                f"model's two classes. {_choice(name)}"
            )
        return replace(explanation, follows=1)
    return explanation


def _adds_up(totals: Floats, p: Floats) -> bool:
    """Whether totals are a probability, or its logit."""
    return np.allclose(totals, p, atol=_CLOSE) or np.allclose(expit(totals), p, atol=_CLOSE)


def _require_ranks(explanation: Given, totals: Floats, full: Floats) -> None:
    """SHAP's outputs fall in every example, so they may be ranks and not classes."""
    if totals.shape[1] == full.shape[1] and not full.argmax(axis=1).any():
        return  # The two readings agree.
    if explanation.classes is None:
        raise ValueError(
            f"the outputs of explanation {explanation.name!r} fall in every example, as ranks do, "
            "and the audit needs classes. Explain without outputs=; or, if they are classes, pass "
            "its .values"
        )
    is_top = any(_adds_up(each[:, 0], full.max(axis=1)) for each in (totals, softmax(totals, 1)))
    if ANY_CLASS in explanation.classes and not (is_top or names_vary(explanation.given)):
        raise ValueError(
            f"the outputs of explanation {explanation.name!r} fall in every example, as ranks do, "
            "but the first is not the prediction's probability. If it explains the prediction, "
            "pass .values[..., 0]; if they are classes, pass .values"
        )


def _require_support(name: str, sums: Floats, p: Floats, explained: Ints) -> None:
    """Refuse bare scores whose sums show that they argue for one class on every example.

    Additive scores for class 1 sum to something that rises with its probability `p`. Scores for
    the class explained do so only once their sign is flipped where that class is 0.
    """
    as_given, as_turned = (_correlation(each, p) for each in (sums, sums * (2 * explained - 1)))
    strength, follows = abs(as_given), int(as_given > 0)
    others = sums[explained != follows]
    if len(sums) < 3 or not len(others) or strength < max(_TRACKS, as_turned):
        return
    t = strength * np.sqrt((len(sums) - 2) / max(1 - strength**2, 1e-16))
    if stdtr(len(sums) - 2, -t) < _CHANCE and (strength > _EXACT or others.mean() < 0):
        raise ValueError(
            f"the scores of {name!r} add up to something that rises with class {follows}, also "
            f"where class {1 - follows} is explained. {_choice(name)}"
        )


def _choice(name: str) -> str:
    return (
        f"If the scores support class 1, pass class1_scores=[{name!r}]; if class 0, negate them "
        f"first. If they support the class explained, pass class1_scores={{{name!r}: False}}"
    )


def _correlation(sums: Floats, probability: Floats) -> float:
    """The correlation with a probability or with its logit, whichever is stronger."""
    p = probability.clip(1e-12, 1 - 1e-12)
    if np.ptp(sums) <= 1e-9 * np.abs(sums).max() or np.ptp(p) <= 1e-9:
        return 0.0
    return float(max(np.corrcoef([sums, p, logit(p)])[0, 1:], key=abs))
