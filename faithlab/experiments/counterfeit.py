"""With the weights fixed, the attention farthest from a model's own that keeps its output."""

import numpy as np
from scipy.special import expit, logit

from faithlab.core.checks import real_number
from faithlab.core.types import Floats

_ROUNDING = 1e-12


def distance(first: Floats, second: Floats) -> Floats:
    """Total variation: the share of attention that must move to turn one row into the other.

    >>> distance(np.array([0.5, 0.5, 0.0]), np.array([0.25, 0.25, 0.5])).item()
    0.5
    """
    return 1 - np.minimum(first, second).sum(axis=-1)


def farthest_attention(alpha: Floats, votes: Floats, epsilon: float) -> Floats:
    """For each row, the exact farthest attention whose probability is within `epsilon`.

    The logit is `(alpha * votes).sum(axis=1)`, so the allowed attention is a polytope. The
    distance is convex, so it peaks at a corner, and a corner attends to at most two parts.

    Args:
        alpha: The model's own attention, shape (examples, parts).
        votes: The logit that each part would give with all the attention, bias included.
        epsilon: How far the probability may move; 0 to 1.
    """
    epsilon = real_number("epsilon", epsilon, 0, 1)
    if alpha.ndim != 2 or alpha.shape != votes.shape:
        raise ValueError(
            f"alpha and votes must both be (examples, parts); got {alpha.shape} and {votes.shape}"
        )
    if not np.isfinite(votes).all():
        raise ValueError("votes must be finite")
    if (alpha < 0).any() or not np.allclose(alpha.sum(axis=1), 1):
        raise ValueError("each row of alpha must be non-negative and sum to 1")
    low = high = z = (alpha * votes).sum(axis=1, keepdims=True)
    if epsilon > _ROUNDING:  # A saturated sigmoid cannot be inverted to give z back.
        low, high = (logit(np.clip(expit(z) + step, 0, 1)) for step in (-epsilon, epsilon))

    alone = np.eye(alpha.shape[1])
    s, t = np.triu_indices(alpha.shape[1], 1)
    corners = [np.broadcast_to(alone, (len(alpha), *alone.shape))]
    allowed = [(low - _ROUNDING <= votes) & (votes <= high + _ROUNDING)]
    for limit in (low, high):
        with np.errstate(divide="ignore", invalid="ignore"):
            share = (limit - votes[:, t]) / (votes[:, s] - votes[:, t])
        allowed.append((share >= 0) & (share <= 1))
        share = np.where(allowed[-1], share, 0)[..., None]
        corners.append(share * alone[s] + (1 - share) * alone[t])
    candidates = np.concatenate(corners, axis=1)
    reach = np.where(np.hstack(allowed), distance(candidates, alpha[:, None]), -1)
    return candidates[np.arange(len(alpha)), reach.argmax(axis=1)]
