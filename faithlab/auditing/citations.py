"""Did an answer depend on the passages that it cites?"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from textwrap import shorten
from typing import Any

import numpy as np

from faithlab.adapters.passages import TEMPLATE, PassageModel, Template
from faithlab.auditing.audit import audit_erasable, passes_options
from faithlab.auditing.findings import FINDINGS, finding, survives
from faithlab.auditing.report import Report
from faithlab.core.display import Document, Table
from faithlab.core.stats import Estimate
from faithlab.measure.metrics import METRICS
from faithlab.measure.occlusion import occlusion


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class CitationReport(Report):
    """A `Report` on citations. Its drops are in the answer's log-probability.

    Attributes:
        questions: Each question.
        answers: Each answer, or the span of it that was audited.
        without_passages: The drop when the prompt has no passage at all.
    """

    questions: list[str]
    answers: list[str]
    without_passages: Estimate

    def findings(self, name: str) -> list[str]:
        """What each answer rested on, by the rule and in the words of `audit_claims`.

        An answer survives an erasure if it keeps half of its probability, or loses less than a
        tenth of what it loses with no passages.
        """
        result, found = self[name], []
        assert result._rationale is not None
        for i, nothing in enumerate(self.without_passages.values):
            (erased, only), cited = result._values[i], np.flatnonzero(result._rationale[i]).tolist()
            # An earlier release erased the cited passages only together.
            alone = result._alone[i] if result._alone else np.full(self._sizes[i], erased)
            needed = {t for t in cited if not survives(alone[t], nothing)}
            known, enough = survives(nothing, nothing), survives(only, nothing)
            found.append(finding(set(cited), needed, known=known, enough=enough))
        return found

    def worst(self, name: str, n: int = 5, *, metric: str = "comprehensiveness") -> Table:
        """The `n` answers on which the citations do worst, with the passages that they cite."""
        result, findings, rows = self[name], self.findings(name), []
        assert result._rationale is not None and self._parts is not None
        for i in self._worst(name, n, metric):
            positions = np.flatnonzero(result._rationale[i]).tolist()
            cited = (f"[{t + 1}] {self._parts[i][t]}" for t in positions)
            drops = [getattr(result, m).values[i] for m in METRICS]
            about = [
                self.examples[i],
                self.questions[i],
                self.answers[i],
                *drops,
                self.without_passages.values[i],
            ]
            rows.append([*about, findings[i], " ".join(cited)])
        header = ["example", "question", "answer", *METRICS, "no passages", "finding", "cited"]
        title = f"The worst examples for {name}, by {metric}. Passages count from 1, as marks do."
        return Table(header, rows, f"{title} {self._units()}")

    def _units(self) -> str:
        return "Both metrics are drops in the answer's log-probability, in nats."

    def _shares(self) -> list[Table]:
        """A share of a log-probability says little, so `recovered` is not printed."""
        return []

    def _document(self) -> Document:
        rows = []
        for name in self:
            findings = self.findings(name)
            for each, count in Counter(findings).most_common():
                which = ", ".join(map(str, sorted(self.examples[np.array(findings) == each])))
                rows.append(
                    [
                        name,
                        count,
                        shorten(which, 24, placeholder=" …"),
                        f"{each}: {FINDINGS[each]}",
                    ]
                )
        first, table, verdicts, *rest = super()._document().blocks
        title = f"With no passages the drop is {self.without_passages}."
        answers = Table(["explanation", "answers", "which", "each of them"], rows, title)
        return Document(first, table, verdicts, answers, *rest)


@passes_options
def audit_citations(
    score: Callable[[list[Any], list[str]], Any],
    questions: Iterable[str],
    passages: Iterable[Sequence[str]],
    answers: Iterable[str],
    explanations: Mapping[str, Any] | None = None,
    k: int | float | None = None,
    *,
    template: Template = TEMPLATE,
    spans: Iterable[str | tuple[int, int] | None] | None = None,
    bins: Iterable[int | float] | str = (),
    batch_size: int = 256,
    check_repeatable: bool = True,
    cache: str | PathLike[str] | None = None,
    **options: Any,
) -> CitationReport:
    """Measure whether answers depended on the passages that are cited for them.

    The question and the answer stay fixed while passages are left out of the prompt.

    Args:
        score: Maps a list of prompts and a list of answers to one log-probability for each pair.
            It must refuse a prompt that is too long, and never truncate it.
        questions: One string for each example.
        passages: For each question, its passages or sentences.
        answers: For each question, the answer that the model gave.
        explanations: A dict from a name to one row for each question: a system's citations, as
            booleans or as passage numbers counted from 0, with [] for none; or one score for each
            passage. It may also be `faithlab.occlusion`, which leaves one passage out at a time
            and is the default, or `faithlab.surrogate`.
        k: How many passages to take from scores, by default 1. Citations keep their own number.
        template: A string with `{passages}` and `{question}`, where the passages that are kept go
            one to a line; or a function from a question and those passages to a prompt, as a
            string or as a list of chat messages.
        spans: For each answer, the part of it to audit, as text or as (start, end); None is all
            of it. What comes before the span is given, and costs a second row for each prompt.
        bins: The sizes on the curves. By default there are none.
        batch_size: The most prompts in one call of `score`.
        check_repeatable: Ask again about three questions, and warn if the answers differ.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        **options: Any other setting of `audit_erasable`, such as `stop_early` or `max_rows`.
    """
    model = PassageModel(
        score,
        questions,
        passages,
        answers,
        template=template,
        spans=spans,
        batch_size=batch_size,
        check_repeatable=check_repeatable,
        cache=cache,
    )
    given = {"leave one out": occlusion} if explanations is None else explanations
    options["recovered"] = True  # That measures each answer with no passages.
    report = audit_erasable(model, given, k, bins=bins, **options)
    assert report._nothing is not None
    return CitationReport(
        **{each.name: getattr(report, each.name) for each in fields(report)},
        questions=[model.questions[i] for i in report.examples],
        answers=[model.answers[i][slice(*model.spans[i])] for i in report.examples],
        without_passages=Estimate(report._nothing),
    )
