"""Step 4, summarise: the claims of a log, counted with the answer as the unit."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from faithlab.auditing.claims.findings import Claim
from faithlab.auditing.claims.log import Entry
from faithlab.auditing.claims.page import marks, page
from faithlab.auditing.exports.files import replacing
from faithlab.auditing.exports.frames import pandas
from faithlab.auditing.findings import FINDINGS
from faithlab.core.display import Document, Printed, Table
from faithlab.core.stats import Estimate, ratio_of_means

#: How many claims, and how many skipped answers, are printed.
_SHOWN = 10
_COLUMNS = ("answer", "text", "finding", "cited", "needed", "padding", "reason")


@dataclass(frozen=True, repr=False, eq=False)
class ClaimReport(Printed):
    """What `audit_claims` found.

    Attributes:
        claims: Every claim of the answers that could be read, in order.
        skipped: (position, reason) for each answer that could not.
        rows_evaluated: How many prompts were answered, by the model or from the cache.
        notes: The warnings of the run.
        judge_rows: How many prompts a `ChatJudge` took.
    """

    claims: list[Claim]
    skipped: list[tuple[int, str]]
    rows_evaluated: int
    notes: list[str]
    _entries: dict[int, Entry]
    judge_rows: int = 0

    def share(self, finding: str) -> Estimate:
        """The share of the marked claims that have this finding. It is undefined for "unmarked".

        Claims of one answer share their replies, so the interval counts answers, not claims.
        """
        if finding not in FINDINGS:
            raise ValueError(f"finding must be one of {list(FINDINGS)}; got {finding!r}")
        found = Counter(claim.answer for claim in self.claims if claim.finding == finding)
        marked = Counter(claim.answer for claim in self.claims if claim.finding != "unmarked")
        if finding == "unmarked" or not marked:
            return Estimate([])
        return ratio_of_means(*np.array([(found[i], n) for i, n in marked.items()], float).T)

    def to_frame(self) -> Any:
        """A pandas DataFrame with one row for each claim. Passages count from 0."""
        rows = ([getattr(claim, name) for name in _COLUMNS] for claim in self.claims)
        listed = [[sorted(c) if isinstance(c, frozenset) else c for c in row] for row in rows]
        return pandas().DataFrame(listed, columns=_COLUMNS)

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write one page that works offline: each answer's claims, marked, with the evidence."""
        summary = Document(self._shares(), *self._doubts(None))
        with replacing(path) as file:
            html = page(summary, self._entries, self.claims)
            file.write(html.encode("utf-8", errors="backslashreplace"))

    def _document(self) -> Document:
        rows = [
            [
                c.answer,
                c.finding,
                marks(c.cited),
                "?" if c.reason else marks(c.needed),
                _cut(c.text),
            ]
            for c in self.claims
            if c.finding != "faithful" and (c.finding != "unmarked" or c.needed)
        ]
        title = (
            f"Claims to look at{_first(rows, _SHOWN)}. Answers count from 0, and passages from 1, "
            "as their marks do."
        )
        others = Table(["answer", "finding", "cites", "needed", "claim"], rows[:_SHOWN], title)
        return Document(self._shares(), *[others] * bool(rows), *self._doubts(_SHOWN))

    def _shares(self) -> Table:
        counts = Counter(claim.finding for claim in self.claims)
        rows = [
            [name, counts[name], _percent(self.share(name)), meaning]
            for name, meaning in FINDINGS.items()
            if counts[name]
        ]
        judge = f", and {self.judge_rows:,} for the judge" if self.judge_rows else ""
        title = (
            f"Claims: {len(self.claims):,}. Answers: {len(self._entries):,}. Model rows: "
            f"{self.rows_evaluated:,}{judge}. "
            "Shares are of the claims with marks. Brackets are 95% intervals over answers."
        )
        return Table(["finding", "claims", "share", "the claim"], rows, title)

    def _doubts(self, most: int | None) -> list[Table | str]:
        reasons = Counter(claim.reason for claim in self.claims if claim.finding == "unsure")
        unsure = [f"Unsure of {count}: {reason}." for reason, count in reasons.items()]
        title = f"Answers that could not be read{_first(self.skipped, most)}."
        skipped = Table(["answer", "reason"], self.skipped[:most], title)
        return [*unsure, *[skipped] * bool(self.skipped), *self.notes]


def _cut(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:59]}…"


def _first(rows: list[Any], most: int | None) -> str:
    return f" (the first {most} of {len(rows):,})" if most and len(rows) > most else ""


def _percent(share: Estimate) -> str:
    """Answers that are all alike give no measure of their spread, and so no interval."""
    if np.isnan(share.mean):
        return ""
    if not share.high - share.low > 1e-9:
        return f"{share.mean:.0%}"
    return f"{share.mean:.0%} [{max(share.low, 0):.0%}, {min(share.high, 1):.0%}]"
