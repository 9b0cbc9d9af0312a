"""Did a model of texts depend on the words that an explanation cites?"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any

from faithlab.adapters.text import TextModel
from faithlab.auditing.audit import audit_erasable, passes_options
from faithlab.auditing.report import Report


@passes_options
def audit_text(
    predict: Callable[[list[str]], Any],
    texts: Iterable[str | Sequence[str]],
    explanations: Mapping[str, Any] | None = None,
    k: int | float | None = None,
    *,
    target: Any = "predicted",
    mask: str | None = None,
    ceiling: bool = False,
    separator: str | None = None,
    batch_size: int = 256,
    check_repeatable: bool = True,
    cache: str | PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Measure how faithful explanations are to a model of texts. The parts are whole words.

    Args:
        predict: Maps a list of strings to class probabilities, or to what `target` names. When
            every word is deleted it gets the empty string. It must refuse a text that is too
            long for it: a model that truncates silently would let later words slide in as
            earlier ones are deleted.
        texts: Each is a string, split on white space, or a list of words. Where a script is
            written without spaces, each of its characters counts as a word.
        explanations: A dict from a name to one list per text, of scores or of booleans, with an
            entry for each word; to one list per text of the words or phrases that are cited,
            found whatever their case and punctuation; to a `shap.Explanation` or a list of LIME's
            explanations, whose tokens are matched to the words; or to `faithlab.occlusion`, the
            default.
        k: The rationale size. An int counts words, and takes all of a shorter text; a float is a
            fraction, rounded up. The default is 2.
        target: What is measured, as in `audit`.
        mask: The string that replaces each erased word. None deletes the word.
        ceiling: Also find the best rationales, and the normalised AOPC.
        separator: Joins a text given as a list of words. The default is a space; use `""` for a
            script without spaces.
        batch_size: The most texts in one call of `predict`.
        check_repeatable: Ask again about three texts, and warn if the answers differ.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        **options: Any other setting of `audit_erasable`, such as `stop_early` or `max_rows`.
    """
    model = TextModel(
        predict,
        texts,
        target=target,
        mask=mask,
        separator=separator,
        batch_size=batch_size,
        check_repeatable=check_repeatable,
        cache=cache,
    )
    return audit_erasable(model, explanations, k, ceiling=ceiling, **options)
