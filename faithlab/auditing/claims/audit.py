"""The entry point: read, price, ask, summarise."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from faithlab.adapters.passages.model import TEMPLATE, Template, read_template
from faithlab.auditing.claims import replies, scores
from faithlab.auditing.claims.findings import NOT_REACHED
from faithlab.auditing.claims.judging import Judging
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
    generate: Callable[[list[Any]], Any] | None = None,
    score: Callable[[list[Any], list[str]], Any] | None = None,
    recurs: Callable[[str, str], bool | None] | None = None,
    template: Template = TEMPLATE,
    label: str = "[{n}] ",
    batch_size: int = 256,
    cache: str | PathLike[str] | None = None,
    max_rows: int | None = None,
    progress: bool = True,
) -> ClaimReport:
    """Find which passages each claim of a retrieval log needed, and compare them with its marks.

    A claim is a sentence. It is faithful if the model stops making it without any one passage that
    it cites, still makes it with only those, and does not make it with none. Give either
    `generate` or `score`.

    Args:
        questions: One string for each answer.
        passages: For each question, its passages in the order in which they were numbered.
        answers: As the system wrote them, with marks such as [1], [1, 2] or [doc1] that count
            from 1. One that cannot be read is listed in `skipped`, and the rest go on.
        generate: Maps a list of prompts to a list of replies. A prompt is asked again while that
            could change a finding, so a model that samples must draw afresh each time.
        score: Gives log-probabilities, as in `audit_citations`. Each claim is scored given the
            claims before it, without marks.
        recurs: The judge of whether a reply makes a claim. The default is
            `faithlab.hf.Entailment()`, which reads English. `faithlab.ChatJudge` asks a model of
            your own. A function of a claim and a reply, both as plain text, returns True, False,
            or None in doubt.
        template: As in `audit_citations`. The passages that it is given have their labels.
        label: Goes before each passage, with its number for `{n}`, which stays the same when
            others are erased. Passages that already start with their marks are left as they are.
        batch_size: The most prompts in one call of the model.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        max_rows: The most prompts for the model and a `ChatJudge` together. The audit stops there,
            and the claims that it has not settled are unsure.
        progress: Show a progress bar once a run has taken two seconds.

    >>> def generate(prompts):
    ...     return ["Ada rows." if "Ada" in prompt else "I cannot say." for prompt in prompts]
    >>> log = ["Who rows?"], [["It is wet.", "Ada rows."]], ["Ada rows [1][2]."]
    >>> (claim,) = audit_claims(*log, generate=generate, recurs=str.__eq__).claims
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
        judging = None
        if generate is not None:
            caller = Caller(generate, Replies(), batch_size=batch_size, cache=cache, distinct=True)
            judging = Judging(recurs, cache)
        else:
            model = scores.model_of(
                score, entries, template=template, batch_size=batch_size, cache=cache
            )
            caller = model.caller
        # Stored answers are checked within the cap: scores in two stages, each perhaps twice.
        paid = [each for each in (caller, judging and judging.caller) if each]
        rows = cap - sum(CHECKS for each in paid if each.cache and not each.cache.is_new)
        price = sum(map(replies.price if judging else scores.price, entries))
        with caller.spending(price, max_rows, progress=progress) as bar:
            if judging:
                with judging.spending(max_rows):
                    claims = replies.ask(caller, judging, entries, prompt, rows, bar)
            else:
                claims = scores.ask(model, entries, rows)
        if cut := sum(claim.reason == NOT_REACHED for claim in claims):
            warn(
                f"The audit stopped at max_rows={max_rows}, so {cut} of {len(claims)} claims are "
                "not settled. With a cache, a higher max_rows goes on from there."
            )
    read = {entry.position: entry for entry in entries}
    return ClaimReport(claims, skipped, caller.rows, notes, read, judging.rows if judging else 0)


def _check_functions(generate: Any, score: Any, recurs: Any) -> None:
    if (generate is None) == (score is None):
        raise TypeError("give either generate, which writes replies, or score, and not both")
    if score is not None and recurs is not None:
        raise TypeError("recurs judges replies, so it goes with generate and not with score")
    for name, given in {"generate": generate, "score": score, "recurs": recurs}.items():
        if given is not None and not callable(given):
            raise TypeError(f"{name} must be a function; got a {type(given).__name__}")
