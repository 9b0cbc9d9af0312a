"""An answer whose claims the reader clicks, to see what each one needed."""

from collections.abc import Mapping
from dataclasses import replace

from faithlab.auditing.claims.findings import Claim
from faithlab.auditing.claims.page import evidence, marks
from faithlab.auditing.claims.report import ClaimReport
from faithlab.core.display import text_html
from faithlab.lessons.inline import asset, box
from faithlab.lessons.switches.control import UNSEEN, instructions, menu


def _in_brief(claim: Claim, passages: int) -> Claim:
    """Without the erasures that only narrowed the search, or were made for other claims."""
    if claim.reason:
        return claim
    everything = frozenset(range(passages))
    singles = (frozenset([t]) for t in claim.cited | claim.needed)
    shown = {*singles, everything - claim.cited, everything}
    return replace(claim, trials=tuple(each for each in claim.trials if each.erased in shown))


class ClickableClaims:
    """The answers of an `audit_claims` report. A click on a claim shows its finding and evidence.

    The evidence is that of the three tests, and of each passage that was needed. A claim that could
    not be settled shows every erasure.

    Args:
        report: What the audit found.
        answers: A mapping from each label of the menu to an answer's position in the log. The
            default is every answer, under its question.
    """

    def __init__(self, report: ClaimReport, answers: Mapping[str, int] | None = None) -> None:
        self._report = report
        everyone = [(entry.question, i) for i, entry in report._entries.items()]
        self._answers = everyone if answers is None else list(answers.items())
        if not self._answers or not all(i in report._entries for _, i in self._answers):
            raise ValueError(f"choose among the answers that were read: {list(report._entries)}")

    def __repr__(self) -> str:
        first = [c for c in self._report.claims if c.answer == self._answers[0][1]]
        return "\n".join(f"{c.text} {marks(c.cited)}: {c.finding}" for c in first)

    def _repr_html_(self) -> str:
        panels = "\n".join(
            f'<div class="switches-example"{UNSEEN * (n > 0)}>\n{self._panel(position)}</div>'
            for n, (_, position) in enumerate(self._answers)
        )
        choice = menu("question", [label for label, _ in self._answers])
        return box(asset("switches/claims.css"), choice + panels, asset("switches/claims.js"))

    def _panel(self, position: int) -> str:
        entry = self._report._entries[position]
        claims = [claim for claim in self._report.claims if claim.answer == position]
        buttons = " ".join(
            '<button type="button" aria-pressed="false" disabled>'
            f"{text_html(claim.text)} {marks(claim.cited) if claim.cited else ''}</button>"
            for claim in claims
        )
        passages = "".join(f"<div>{text_html(passage)}</div>" for passage in entry.passages)
        views = "\n".join(
            f"<div{UNSEEN}><b>Finding: {claim.finding}</b>"
            f"{evidence(entry, _in_brief(claim, len(entry.passages)))._repr_html_()}</div>"
            for claim in claims
        )
        return (
            f"<div><b>Question:</b> {text_html(entry.question)}</div>\n"
            '<div class="claims-answer" role="group" aria-label="Claims">'
            f"<b>Answer:</b> {buttons}</div>\n"
            f"{instructions('Click a claim to see what it needed. Click again to close it.')}\n"
            f'<div class="claims-views" aria-live="polite"><div><b>Passages:</b>{passages}</div>\n'
            f"{views}</div>"
        )
