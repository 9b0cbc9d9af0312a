"""Did a model of a table depend on the features that an explanation cites?"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any

from faithlab.adapters.table import erasable_table
from faithlab.auditing.audit import audit_erasable, passes_options
from faithlab.auditing.report import Report


@passes_options
def audit(
    predict: Callable[[Any], Any],
    X: Any,
    explanations: Mapping[str, Any] | None = None,
    k: int | float | None = None,
    *,
    target: Any = "predicted",
    baseline: Any = None,
    ceiling: bool = False,
    background: Any = None,
    samples: int = 16,
    groups: Any = None,
    feature_names: Sequence[Any] | None = None,
    seed: int = 0,
    batch_size: int | None = None,
    check_repeatable: bool = True,
    cache: str | PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Measure how faithful explanations are to a model of a table.

    Args:
        predict: Maps rows like those of `X` to class probabilities, or to what `target` names.
            One column is read as the probability of class 1.
        X: Held-out examples: an array or a tensor (further axes, as in images, are fine), a pandas
            or polars DataFrame, or a sparse matrix. The model gets the same kind. The parts of a
            sparse row are its stored entries, and erasing removes the entry.
        explanations: A dict from a name to one of: scores of shape (examples, features), where
            higher means more support for the target; scores with a last axis over
            classes; one global score per feature; a `shap.Explanation`; a list of LIME's
            explanations, or of their pairs; a booster's contributions; a DataFrame or Series,
            matched by name; a boolean mask, which is the rationale itself whatever `k` is; or
            `faithlab.occlusion`, the default.
        k: The rationale size. An int counts parts; a float is a fraction, rounded up. The default
            is 2.
        target: What is measured: "predicted", a column of probabilities (or one for each
            example), "score", "regression" or "label". `Erasable` defines them.
        baseline: What an erased cell becomes: one value, one per column, or a dict by column.
            The default is each column's mean over `X`, ignoring missing cells. Categories get
            their most frequent value, and a DataFrame's integer columns the value nearest
            their mean.
        ceiling: Also find the best rationales, and the normalised AOPC.
        background: Rows to fill erased cells from, instead of a baseline. Probabilities are
            averaged over the rows drawn.
        samples: How many background rows each example draws. If there are no more than this,
            all are used.
        groups: Columns that are erased as one part: a dict from a name to its columns, or an
            array of labels that broadcasts to one example. Other columns stay parts of their
            own. Scores per column are summed within a group. Scores per part follow the groups'
            order (sorted, for labels) if the groups cover every column, and otherwise the order
            of each part's first column.
        feature_names: Names for the columns of an array.
        seed: Seeds the sampled floor, the lot for ties and the background draws.
        batch_size: The most rows in one call of `predict`. The default is 2 million cells.
        check_repeatable: Ask again about three examples, and warn if the answers differ.
        cache: A file that keeps the model's answers, as in `audit_erasable`.
        **options: Any other setting of `audit_erasable`, such as `stop_early` or `max_rows`.

    >>> def predict(rows):
    ...     return 0.5 + 0.4 * rows[:, 0]
    >>> report = audit(predict, [[1.0, 1.0]], {"first": [[1, 0]]}, k=1, baseline=0)
    >>> round(report["first"].comprehensiveness.mean, 4), report["first"].sufficiency.mean
    (0.4, 0.0)
    """
    model = erasable_table(
        predict,
        X,
        baseline=baseline,
        background=background,
        samples=samples,
        groups=groups,
        seed=seed,
        target=target,
        feature_names=feature_names,
        batch_size=batch_size,
        check_repeatable=check_repeatable,
        cache=cache,
    )
    return audit_erasable(model, explanations, k, ceiling=ceiling, seed=seed, **options)
