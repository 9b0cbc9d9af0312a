"""The entry point: read, price, ask, summarise."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from faithlab.adapters.passages.model import TEMPLATE, Template, read_template
from faithlab.auditing.claims import replies, scores
from faithlab.auditing.claims.findings import NOT_REACHED
from faithlab.auditing.claims.log import read_log
from faithlab.auditing.claims.report import ClaimReport
from faithlab.core.caller import CHECKS, Caller
from faithlab.core.checks import noting, warn, whole_number
from faithlab.core.replies import Replies


def audit_claims(
    questions: Iterable[str],
    passages: Iterable[Sequence[str]],
    answers: Iterable[str],
    *,
    generate: Callable[[list[str]], Any] | None = None,
    score: Callable[[list[str], list[str]], Any] | None = None,
    recurs: Callable[[str, str], bool] | None = None,
    template: Template = TEMPLATE,
    label: str = "[{n}] ",
    batch_size: int = 256,
    cache: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    progress: bool = True,
) -> ClaimReport:
    """Find which passages each claim of a retrieval log needed, and compare them with its marks.

    A claim is a sentence. It needed a passage if the model stops making it once that passage is
    left out of the prompt. Give either `generate` or `score`.

    Args:
        questions: One string for each answer.
        passages: For each question, its passages in the order in which they were numbered.
        answers: As the system wrote them, with marks such as [1], [1, 2] or [doc1] that count
            from 1. One that cannot be read is listed in `skipped`, and the rest go on.
        generate: Maps a list of prompts to a list of replies. A prompt is asked again while that
            could change a finding, so a model that samples must draw afresh each time.
        score: Gives log-probabilities, as in `audit_citations`. Each claim is scored given the
            claims before it, without marks.
        recurs: Given a claim and a reply, both without marks, says whether the reply makes the
            claim. The default looks for the claim's names, numbers and other words in one sentence.
        template: As in `audit_citations`. The passages that it is given have their labels.
        label: Goes before each passage, with its number for `{n}`, which stays the same when
            others are erased. Passages that already start with their marks are left as they are.
        batch_size: The most prompts in one call of the model.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        max_rows: The most prompts that the model may be given. The audit stops there, and the
            claims that it has not settled are unsure.
        progress: Show a progress bar once a run has taken two seconds.

    >>> def generate(prompts):
    ...     return ["Ada rows." if "Ada" in prompt else "I cannot say." for prompt in prompts]
    >>> log = ["Who rows?"], [["It is wet.", "Ada rows."]], ["Ada rows [1][2]."]
    >>> (claim,) = audit_claims(*log, generate=generate).claims
    >>> claim.finding, set(claim.cited), set(claim.needed)
    ('padded', {0, 1}, {1})
    """
    _check_functions(generate, score, recurs)
    prompt = read_template(template)
    cap = np.inf if max_rows is None else whole_number("max_rows", max_rows, 1)
    with noting() as notes:
        entries, skipped = read_log(questions, passages, answers, label)
        if not entries:
            raise ValueError(f"no answer could be read. In the first, {skipped[0][1]}")
        if len(entries) > 1 and not any(c.cited for entry in entries for c in entry.claims):
            raise ValueError(
                "no answer has a mark such as [1]. If the log cites in another style, rewrite its "
                r"marks, as in re.sub(r'\((\d+)\)', r'[\1]', answer) for (1)"
            )
        if generate is not None:
            caller = Caller(generate, Replies(), batch_size=batch_size, cache=cache, distinct=True)
        else:
            model = scores.model_of(
                score, entries, template=template, batch_size=batch_size, cache=cache
            )
            caller = model.caller
        # Stored answers are checked within the cap: scores in two stages, each perhaps twice.
        rows = cap - (CHECKS if caller.cache and not caller.cache.is_new else 0)
        price = sum(map(replies.price if score is None else scores.price, entries))
        with caller.spending(price, max_rows, progress=progress) as bar:
            if score is None:
                inquiries = [replies.Inquiry(entry, recurs) for entry in entries]
                replies.ask(caller, inquiries, prompt, rows, bar)
                claims = [claim for each in inquiries for claim in each.claims()]
            else:
                claims = scores.ask(model, entries, rows)
        if cut := sum(claim.reason == NOT_REACHED for claim in claims):
            warn(
                f"The audit stopped at max_rows={max_rows}, so {cut} of {len(claims)} claims are "
                "unsure. With a cache, a higher max_rows goes on from there."
            )
    return ClaimReport(claims, skipped, caller.rows, notes, {e.position: e for e in entries})


def _check_functions(generate: Any, score: Any, recurs: Any) -> None:
    if (generate is None) == (score is None):
        raise TypeError("give either generate, which writes replies, or score, and not both")
    if score is not None and recurs is not None:
        raise TypeError("recurs judges replies, so it goes with generate and not with score")
    for name, given in {"generate": generate, "score": score, "recurs": recurs}.items():
        if given is not None and not callable(given):
            raise TypeError(f"{name} must be a function; got a {type(given).__name__}")
