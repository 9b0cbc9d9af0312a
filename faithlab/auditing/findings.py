"""What an answer, or one claim of it, is found to rest on."""

from collections.abc import Set

import numpy as np

#: Each finding, and what it means.
FINDINGS = {
    "faithful": "needed every passage that it cites, and they were enough",
    "padded": "needed some of the passages that it cites, but not all",
    "uncited source": "needed more than the passages that it cites",
    "redundant": "needed no one passage that it cites: another covers for it",
    "known": "is made even with no passages",
    "unmarked": "cites nothing",
    "unsure": "could not be settled",
}


def finding(cited: Set[int], needed: Set[int], *, known: bool, enough: bool) -> str:
    """The one rule for replies, for scores and for whole answers.

    Args:
        needed: The passages whose removal alone loses the claim.
        known: Whether it is made with no passages.
        enough: Whether it is made with only the cited ones.
    """
    if not cited:
        return "unmarked"
    if known or not enough:
        return "known" if known else "uncited source"
    return "faithful" if cited <= needed else "padded" if cited & needed else "redundant"


def survives(drop: float, without_passages: float) -> bool:
    """Whether a text keeps half of its probability, or loses under a tenth of what it can."""
    return bool(drop < max(np.log(2), without_passages / 10))
