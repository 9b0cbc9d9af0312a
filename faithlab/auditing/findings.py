"""What an answer, or one claim of it, is found to rest on."""

import numpy as np

#: Each finding, and what it means.
FINDINGS = {
    "faithful": "needed what it cites, and no other passage",
    "padded": "needed some of the passages that it cites, but not all",
    "uncited source": "needed a passage that it does not cite",
    "redundant": "needed the passages, but not the cited ones: another covers for them",
    "known": "is made even with no passages",
    "unsure": "could not be settled",
}


def survives(drop: float, without_passages: float) -> bool:
    """Whether a text keeps half of its probability, or loses under a tenth of what it can."""
    return bool(drop < max(np.log(2), without_passages / 10))
