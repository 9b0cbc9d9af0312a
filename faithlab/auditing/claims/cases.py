"""What a judge of meaning is asked: whether a reply entails a claim."""

import re

#: A question, a claim and a reply.
Case = tuple[str, str, str]

# No reply entails "According to the leaflet, X" by saying X. The claim is X.
_ATTRIBUTION = re.compile(
    r"(?:(?:according to|based on|as stated in) the [^,]{1,40},"
    r"|the \w+(?: \w+)? (?:says?|states?|indicates?|mentions?) that)\s+(?=\S)",
    re.IGNORECASE,
)
# A claim of a few words, such as "No." or "In 1931.", means something only after its question.
_FRAGMENT = 3


def framed(question: str, claim: str) -> tuple[str, str]:
    """What to put before both the reply and the claim; and the claim itself.

    >>> framed("Is it red?", "No.")
    ('Is it red? ', 'No.')
    >>> framed("Is it red?", "According to the guide, the mill is red.")
    ('', 'the mill is red.')
    """
    claim = claim[opening.end() :] if (opening := _ATTRIBUTION.match(claim)) else claim
    return f"{question} " if question and len(claim.split()) <= _FRAGMENT else "", claim
