"""Find, from what they add up to, the class that scores support. Refuse them if it is in doubt."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faithlab.adapters.libraries import is_shap
from faithlab.adapters.outputs import is_ranked, names_vary
from faithlab.auditing.explanations import Given
from faithlab.core.erasable import Erasable
from faithlab.core.scores import ANY_CLASS
from faithlab.core.special import logit, sigmoid, softmax, student_cutoff
from faithlab.core.types import Floats, Ints

# How far a probability may lie from what additive scores come to.
_CLOSE = 0.01
# Calibration may move a model's boundary across examples whose probability is below this.
_SURE = 0.75
# Bare scores track an output if their sums correlate so well, by so little chance, on so many rows.
_TRACKS, _CHANCE, _FEWEST = 0.5, 1e-6, 10


def turned(model: Erasable, explanation: Given, examples: Ints) -> Given:
    """The explanation, knowing the class that it `follows`, given these visited examples."""
    target, given = model.target, explanation.given
    if explanation.is_mask or explanation.named is not None:
        return explanation
    if target.is_label:
        _require_own_labels(explanation, model.whole.labels[examples], examples)
    if not target.is_probability:
        return explanation
    name, full = explanation.name, model.whole.outputs[examples]
    explained = model.whole.explained[examples]
    totals = None if explanation.totals is None else explanation.totals[examples]
    if explanation.by_class:
        if totals is not None and is_shap(given) and is_ranked(given):
            _require_ranks(explanation, totals, full)
        return explanation
    is_binary, by_default = full.shape[1] == 2, isinstance(target.given, str)
    if by_default and is_shap(given) and names_vary(given):  # Each example's top output.
        return explanation
    if totals is not None:
        fits = [c for c in range(full.shape[1]) if _adds_up(totals[:, 0], full[:, c])]
        if fits and is_binary:
            return replace(explanation, follows=fits[-1])
        if _adds_up(totals[:, 0], model.whole.confidence[examples]):
            return explanation
        if fits:
            raise ValueError(
                f"explanation {name!r} adds up to the probability of class {fits[0]}, and the "
                f"audit follows others too. Pass all of its outputs, or target={fits[0]}"
            )
        if is_binary and _is_margin(totals[:, 0], full):
            return replace(explanation, follows=1)
    follows = _tracked(explanation, examples, full[:, 1], explained) if is_binary else None
    if follows is not None and totals is not None:
        return replace(explanation, follows=follows)
    if follows is not None:
        raise ValueError(
            f"the scores of {name!r} add up to something that rises with class {follows}, also "
            f"where class {1 - follows} is explained. {_choice(name)}"
        )
    if not _has_one_direction(explanation):
        return explanation
    if is_binary and (totals is not None or not explained.all()):
        raise ValueError(
            f"explanation {name!r} has one output, which does not add up to either of the "
            f"model's two classes. {_choice(name)}"
        )
    # SHAP keeps an axis of length 1 for its top output, and none for one class that was picked.
    if by_default and totals is not None and np.shape(given.values[0])[-1] > 1:
        raise ValueError(
            f"explanation {name!r} has one output, and the model has {full.shape[1]} classes. "
            f"Pass all of its outputs, or its class as target=. {_vouch(name)}"
        )
    return explanation


def _has_one_direction(explanation: Given) -> bool:
    """Whether SHAP or a booster made the scores for one output, and they are not magnitudes."""
    is_made = is_shap(explanation.given) or explanation.totals is not None
    return is_made and bool((explanation.values.flat < 0).any())


def _is_margin(totals: Floats, full: Floats) -> bool:
    """Whether totals are above 0, or above a half, where class 1 is predicted."""
    unsure = full.max(axis=1) < _SURE
    agreements = ((totals > middle) == full.argmax(axis=1) for middle in (0, 0.5))
    return any((agrees | unsure).all() and agrees.mean() > 0.5 for agrees in agreements)


def _adds_up(totals: Floats, p: Floats) -> bool:
    """Whether totals are a probability, or its logit."""
    return np.allclose(totals, p, atol=_CLOSE) or np.allclose(sigmoid(totals), p, atol=_CLOSE)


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


def _require_own_labels(explanation: Given, labels: NDArray[Any], examples: Ints) -> None:
    distinct, codes = np.unique(labels, return_inverse=True)
    follows = _tracked(explanation, examples, codes * 1.0, codes) if len(distinct) == 2 else None
    if follows is not None or _has_one_direction(explanation):
        raise ValueError(
            f'explanation {explanation.name!r} supports one class, and with target="label" nothing '
            "says which. Audit the model's probabilities, or negate the rows of the other label. "
            + _vouch(explanation.name)
        )


def _tracked(explanation: Given, examples: Ints, p: Floats, explained: Ints) -> int | None:
    """The class that the scores' sums show them to argue for on every example, if any.

    Additive scores for class 1 sum to something that rises with its probability `p`. Scores for
    the class explained do so only once their sign is flipped where that class is 0.
    """
    values = explanation.values
    sums: Floats = np.add.reduceat(values.flat, values.starts, dtype=float)[examples]
    as_given, as_turned = (_correlation(each, p) for each in (sums, sums * (2 * explained - 1)))
    strength, follows = abs(as_given), int(as_given > 0)
    others = sums[explained != follows]
    if not len(others) or strength < max(_TRACKS, as_turned):
        return None
    if len(np.unique(p.round(3))) > 2:  # Then sums that match exactly are no accident.
        for output in (p, logit(p.clip(1e-12, 1 - 1e-12))):
            if np.ptp(sums - np.sign(as_given) * output) < 1e-3 * np.ptp(output):
                return follows
    # Magnitudes, such as saliency, also follow the output, but never argue against a class.
    if len(sums) < _FEWEST or others.mean() >= 0:
        return None
    t = strength * np.sqrt((len(sums) - 2) / max(1 - strength**2, 1e-16))
    return follows if t > student_cutoff(len(sums) - 2, _CHANCE) else None


def _choice(name: str) -> str:
    return (
        f"If the scores support class 1, pass class1_scores=[{name!r}]; if class 0, negate them "
        f"first. {_vouch(name)}"
    )


def _vouch(name: str) -> str:
    return f"If they support the class explained, pass class1_scores={{{name!r}: False}}"


def _correlation(sums: Floats, probability: Floats) -> float:
    """The correlation with a probability or with its logit, whichever is stronger."""
    p = probability.clip(1e-12, 1 - 1e-12)
    if np.ptp(sums) <= 1e-9 * np.abs(sums).max() or np.ptp(p) <= 1e-9:
        return 0.0
    return float(max(np.corrcoef([sums, p, logit(p)])[0, 1:], key=abs))
