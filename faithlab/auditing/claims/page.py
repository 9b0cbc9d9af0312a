"""A log as one HTML page, on which a reviewer opens a claim to see its evidence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from statistics import mode

from faithlab.auditing.claims.findings import Claim, Passages
from faithlab.auditing.claims.log import Entry
from faithlab.auditing.findings import FINDINGS
from faithlab.core.display import Document, Table, text_html

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Claims and their sources</title>
<style>
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }
main { max-width: 52rem; margin: 2rem auto; overflow-wrap: break-word; }
h2 { margin-top: 2rem; font-size: 1.1rem; }
table { margin: 0.5rem 0; border-collapse: collapse; font-size: 0.9rem; }
td, th { padding: 0.2rem 0.5rem; border-top: 1px solid #8886; vertical-align: top; }
details { margin: 0.4rem 0; padding: 0.3rem 0.6rem; border-left: 5px solid #d55e00; }
details.faithful { border-color: #009e73; }
details.redundant, details.unsure, details.unmarked { border-color: #999; }
summary { cursor: pointer; }
</style></head><body><main>
<h1>Claims and their sources</h1>
<p>A claim needed a passage if it is lost when that passage alone is left out of the prompt. Its
citations were enough if it is made with only those. Neither makes it true. Open a claim to see the
evidence. Answers count from 0, and passages from 1, as their marks do.</p>
"""


def marks(passages: Passages) -> str:
    return "".join(f"[{t + 1}]" for t in sorted(passages)) or "none"


def evidence(entry: Entry, claim: Claim) -> Document:
    """A claim's finding, each passage's part in it, and what each erasure did."""
    roles = {"cited": claim.cited, "needed": claim.needed, "padding": claim.padding}
    passages = [
        [passage, ", ".join(role for role, members in roles.items() if t in members)]
        for t, passage in enumerate(entry.passages)
    ]
    tried = []
    for erased in sorted({t.erased for t in claim.trials}, key=lambda e: (len(e), sorted(e))):
        trials = [trial for trial in claim.trials if trial.erased == erased]
        verdicts = Counter(trial.held for trial in trials)
        usual = mode(t.seen for t in trials if t.held == verdicts.most_common(1)[0][0])
        doubts = f", {verdicts[None]} in doubt" if verdicts[None] else ""
        tried.append(
            [
                "all" if len(erased) == len(entry.passages) else marks(erased),
                f"{verdicts[True]}\N{NO-BREAK SPACE}of\N{NO-BREAK SPACE}{len(trials)}{doubts}",
                usual if isinstance(usual, str) else f"a drop of {usual:z.1f} nats",
            ]
        )
    joint = "" if not claim.reason else ": " if claim.cited else ", and "
    return Document(
        f"This claim {FINDINGS[claim.finding]}{joint}{claim.reason}.",
        Table(["passage", "for this claim"], passages),
        *[Table(["erased", "claim held", "typical result"], tried)] * bool(tried),
    )


def page(summary: Document, entries: Mapping[int, Entry], claims: Sequence[Claim]) -> str:
    blocks = [summary._repr_html_()]
    for position, own in groupby(claims, lambda claim: claim.answer):
        entry = entries[position]
        blocks.append(f"<h2>Answer {position}: <bdi>{text_html(entry.question)}</bdi></h2>")
        blocks += [
            f'<details class="{claim.finding.split()[0]}"><summary>'
            f"<bdi>{text_html(claim.text)}</bdi> {marks(claim.cited) if claim.cited else ''} "
            f"<b>{claim.finding}</b></summary>\n{evidence(entry, claim)._repr_html_()}</details>"
            for claim in own
        ]
    return _HEAD + "\n".join(blocks) + "\n</main></body></html>\n"
