"""Price and ask, for a model that scores: each claim is a span of its answer."""

from itertools import accumulate
from typing import Any

import numpy as np

from faithlab.adapters.passages import PassageModel
from faithlab.auditing.claims.findings import NOT_REACHED, Claim, Trial
from faithlab.auditing.claims.log import Entry
from faithlab.auditing.findings import finding, survives


def price(entry: Entry) -> int:
    """The answer up to each claim's end, with every passage, without each, and with none; and up
    to its start and its end with only its citations."""
    return len(entry.claims) * (len(entry.passages) + 4)


def model_of(score: Any, entries: list[Entry], **options: Any) -> PassageModel:
    """One example for each claim, which is scored given the claims before it."""
    rows = []
    for entry in entries:
        texts = [claim.text for claim in entry.claims]
        for text, after in zip(texts, accumulate(len(text) + 1 for text in texts), strict=True):
            span = after - 1 - len(text), after - 1
            rows.append((entry.question, entry.passages, " ".join(texts), span))
    questions, passages, answers, spans = zip(*rows, strict=True)
    return PassageModel(
        score, questions, passages, answers, spans=spans, check_repeatable=False, **options
    )


def ask(model: PassageModel, entries: list[Entry], rows: float) -> list[Claim]:
    """Audit whole answers, in order, for as long as they fit in `rows`."""
    owned = [(entry, claim) for entry in entries for claim in entry.claims]
    fit = np.count_nonzero(np.cumsum(list(map(price, entries))) <= rows)
    reached = np.arange(sum(len(entry.claims) for entry in entries[:fit]))
    erasures = []
    for (_, claim), size in zip(owned, model.sizes[reached].tolist(), strict=False):
        everything = frozenset(range(size))
        erasures.append(
            [*(frozenset([t]) for t in range(size)), everything - claim.cited, everything]
        )
    claims: list[Claim] = []
    if fit:
        model.visit(reached)
        keep = [[t not in gone for t in range(model.width)] for each in erasures for gone in each]
        drops = iter(model.drop(reached.repeat(list(map(len, erasures))), keep).tolist())
    for (entry, (text, cited)), tried in zip(owned, erasures, strict=False):
        found = [next(drops) for _ in tried]
        trials = tuple(
            Trial(e, survives(d, found[-1]), d) for e, d in zip(tried, found, strict=True)
        )
        *alone, enough, known = (bool(trial.held) for trial in trials)
        needed = frozenset(t for t, held in enumerate(alone) if not held)
        needed = needed & cited if enough or known else needed
        name = finding(cited, needed, known=known, enough=enough)
        claims.append(
            Claim(entry.position, text, name, cited, needed, trials=tuple(dict.fromkeys(trials)))
        )
    return claims + [
        Claim(
            entry.position, text, "unsure" if cited else "unmarked", cited, frozenset(), NOT_REACHED
        )
        for entry, (text, cited) in owned[len(claims) :]
    ]
