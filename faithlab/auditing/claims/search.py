"""Given the replies so far, what can be said of a claim, and which erasures to try next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from faithlab.auditing.claims.findings import (
    IN_DOUBT,
    NOISY,
    NOT_REPEATED,
    UNCONFIRMED,
    Passages,
    Trial,
)
from faithlab.auditing.findings import finding

#: The most times that one prompt is asked.
_MOST_DRAWS = 9
# Wald's sequential test of "about one reply in 25 is wrong" against "a coin decides". In units of
# ln(0.96 / 0.5), a reply that fits the finding counts 1, and one that does not ln(0.04 / 0.5).
_MISFIT, _ACCEPT, _REJECT = -4, 5, -12
# Chance has many uncited passages to blame, so blaming one takes this much more.
_UNCITED = 4
_NOTHING: Passages = frozenset()


class Step(NamedTuple):
    """A finding; or, while `wanted` has erasures to ask about, none yet."""

    finding: str = "unsure"
    needed: Passages = _NOTHING
    reason: str = ""
    wanted: Sequence[Passages] = ()


def next_step(passages: int, cited: Passages, trials: Sequence[Trial]) -> Step:
    """Erase each cited passage, then all the others, then all. Look further only if that fails.

    An erasure's lead is the replies that make the claim, less those that do not.
    """
    everything = frozenset(range(passages))
    uncited, singles = everything - cited, [frozenset([t]) for t in sorted(cited)]
    if not trials:
        return Step(wanted=[*singles, uncited, everything])
    asked, lead, doubts = Counter[Passages](), Counter[Passages](), Counter[Passages]()
    for erased, held, _ in trials:
        asked[erased] += 1
        doubts[erased] += held is None
        lead[erased] += 0 if held is None else 1 if held else -1

    def asking(wanted: Sequence[Passages]) -> Step:
        if any(doubts[erased] >= 2 + abs(lead[erased]) for erased in wanted):
            return Step(reason=IN_DOUBT)
        left = [erased for erased in wanted if asked[erased] < _MOST_DRAWS]
        return Step(wanted=left) if left else Step(reason=NOISY)

    # A model that does not sample gives the judge the same words again. Other prompts do not.
    for erased in (*singles, everything):
        if doubts[erased] < 2 or lead[erased]:
            continue
        if erased != everything and lead[uncited] < 0:
            lead[erased] = 2  # The finding stands either way, and this passage is not blamed.
        elif others := _like(erased, uncited, everything):
            if unasked := [each for each in others if not asked[each]]:
                return Step(wanted=unasked)
            least, most = sorted(lead[each] for each in others)
            lead[erased] = -2 * (most < 0 or (erased == everything and least < 0 and most == 0))

    if max(lead.values()) <= 0 or lead[_NOTHING] < 0:  # Does the model make this claim at all?
        return Step(reason=NOT_REPEATED) if lead[_NOTHING] <= -2 else asking([_NOTHING])

    known, enough = lead[everything] > 0, lead[uncited] >= 0
    leaves = singles if known or enough else [*singles, *_split(uncited, lead)]
    needed = _NOTHING.union(*(erased for erased in leaves if lead[erased] < 0))
    tests = list(dict.fromkeys([everything, *leaves, *[uncited] * (not known)]))

    def is_settled(erased: Passages) -> bool:
        """The less a result is to be expected, the longer the lead that it needs."""
        if lead[erased] < 0:
            follows = len(erased) > 1 and erased & needed
            expected = not known and (erased <= cited or erased == everything)
            return -lead[erased] >= (1 if follows else 2 if expected else 3)
        expected = erased != everything and (known or bool(needed and not erased & cited))
        return lead[erased] >= (1 if expected else 2)

    def foretold(erased: Passages) -> bool | None:
        """What the finding says of an erasure that was asked for another claim's sake."""
        if known or erased & needed:
            return None if known else False
        return True if not erased or (enough and erased <= uncited) else None

    # A model that does not sample repeats itself, so another claim's erasure counts only once.
    borrowed = {(erased, held) for erased, held, _ in trials if erased not in tests}
    checks: list[tuple[bool | None, bool | None]]
    checks = [(held, lead[erased] > 0) for erased, held, _ in trials if erased in tests]
    checks += [(held, foretold(erased)) for erased, held in borrowed]
    weight = sum(1 if a == b else _MISFIT for a, b in checks if None not in (a, b))
    if weight <= _REJECT:
        return Step(reason=NOISY)
    if unsettled := [erased for erased in tests if not is_settled(erased)]:
        return asking(unsettled)
    if weight < _ACCEPT + _UNCITED * len(needed - cited):
        return asking([min(tests, key=asked.__getitem__)])
    # A reply that the judge misread counts again each time that it is repeated.
    if _repeats_itself([trial for trial in trials if trial.erased in tests]):
        for others, sign, least in _confirmations(cited, uncited, needed, lead):
            missing = least - sum(sign * lead[each] > 0 for each in others)
            left = [each for each in others if -2 < sign * lead[each] <= 0 and doubts[each] < 2]
            if missing > 0:
                return asking(left[:missing]) if len(left) >= missing else Step(reason=UNCONFIRMED)
    return Step(finding(cited, needed, known=known, enough=enough), needed)


def _repeats_itself(trials: Sequence[Trial]) -> bool:
    """Whether asking again brought the same reply at least half of the time."""
    again = len(trials) - len({trial.erased for trial in trials})
    same = len(trials) - len({(trial.erased, trial.seen) for trial in trials})
    return 2 * same >= again


def _confirmations(
    cited: Passages, uncited: Passages, needed: Passages, lead: Counter[Passages]
) -> Iterator[tuple[list[Passages], int, int]]:
    """What a surprising finding foretells of other prompts.

    Yields:
        Some erasures; 1 if the claim should hold, or -1 if it should fall; and under how many.
    """
    everything = cited | uncited
    if len(uncited) < 2:
        return
    if lead[everything] > 0:  # It is known, so it holds beside any passage but a distracting one.
        alone = [everything - {t} for t in sorted(uncited)[:4]]
        yield alone, 1, len(alone) - 1
    elif lead[uncited] >= 0:
        for spare in sorted(cited - needed):  # What covers for it is cited, or is in one half.
            yield _like(frozenset([spare]), uncited, everything), 1, 1
        if not needed:  # Only one prompt shows that the citations were enough.
            yield _halves(uncited), 1, 2
    elif needed <= cited and len(uncited) > 2:  # Several uncited passages would do, but not all.
        beside = [uncited - {t} for t in sorted(uncited)]
        yield beside, 1, 2
        yield beside, -1, 1


def _like(erased: Passages, uncited: Passages, everything: Passages) -> list[Passages]:
    """Two other erasures. If a claim holds under this one, it should under one of those too."""
    if len(uncited) < 2:
        return []
    if erased == everything:
        return [everything - {min(uncited)}, everything - {max(uncited)}]
    return [erased | half for half in _halves(uncited)]


def _halves(group: Passages) -> list[Passages]:
    members, half = sorted(group), len(group) // 2
    return [frozenset(members[:half]), frozenset(members[half:])]


def _split(group: Passages, lead: Counter[Passages]) -> list[Passages]:
    """Halve a group for as long as the claim falls without it."""
    if len(group) <= 1 or lead[group] >= 0:
        return [group]
    return [part for half in _halves(group) for part in _split(half, lead)]
