"""A Hugging Face sequence classifier, with words as the parts to explain and erase."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from faithlab.adapters.labels import in_order, row_labels
from faithlab.auditing.audit import audit_erasable, passes_options
from faithlab.auditing.report import Report
from faithlab.core.checks import whole_number
from faithlab.core.erasable import Erasable
from faithlab.hf.batching import batches
from faithlab.hf.heads import MULTI, REGRESSION, Head, MostProbableLabel
from faithlab.hf.internals import token_scores
from faithlab.hf.loading import adopt, is_name, load, revision
from faithlab.hf.methods import PERTURBATION, Method, parse
from faithlab.hf.network import Network
from faithlab.hf.sampling import sampled_scores
from faithlab.hf.texts import Texts
from faithlab.hf.words import Example, Text, read, words_of, write
from faithlab.measure.occlusion import occlusion


class Classifier:
    """A sequence classifier, loaded in float32 by its name on the hub or from a folder.

    Methods take a list of texts. A text is a string or a list of words, and a sentence pair is
    a tuple of two. A string is split on white space; in a script without spaces each character
    is a word. Special tokens are never erased, and a text too long for the model is refused.

    By default, `target` is the predicted class; for a multi-label head, each text's most probable
    label; for a regression head, its output. It may also be a label's position or name, or one of
    those for each text; or "score", to follow a one-output head's value with its sign.

    Args:
        name: The model's name or folder; or a pipeline or a loaded model, which is copied.
        tokenizer: A loaded model's tokenizer.
        device: A PyTorch device, such as "cuda". By default a loaded model stays where it is.
        batch_size: The most rows in one pass. Only equally long rows share one.
        problem_type: What the head is, in place of the model's own setting of that name. Without
            either, a single output needs the `target` "score" or "regression". For a single logit
            that needs the sigmoid, pass "multi_label_classification".

    Attributes:
        labels: The name of each class.
        revision: The hub commit that was loaded; None for a folder.
    """

    def __init__(
        self,
        name: Any,
        tokenizer: Any = None,
        *,
        device: str = "cpu",
        batch_size: int = 32,
        problem_type: str | None = None,
    ) -> None:
        batch_size = whole_number("batch_size", batch_size, 1)
        if is_name(name, tokenizer):
            model, tokenizer, missing = load(
                AutoModelForSequenceClassification, name, device, attn_implementation="eager"
            )
            if missing:
                raise ValueError(
                    f"{str(name)!r} is not a trained sequence classifier: it has no weights for "
                    f"{min(missing)}. Name a fine-tuned model."
                )
            self.name, self.revision = str(name), revision(name)
        else:
            model, tokenizer = adopt(name, tokenizer)
            if not any(c.__name__.endswith("ForSequenceClassification") for c in type(model).mro()):
                raise ValueError(f"A {type(model).__name__} is not a sequence classifier.")
            model = copy.deepcopy(model).float().eval().requires_grad_(False)
            model.set_attn_implementation("eager")
            model = model if device == "cpu" else model.to(device)
            self.name, self.revision = model.name_or_path or type(model).__name__, None
        self._head = Head(model.config, problem_type)
        self.labels = self._head.labels
        self._network = Network(model, tokenizer, self._head, batch_size)

    @property
    def model(self) -> Any:
        """The PyTorch module. Answers are remembered, so do not change its weights."""
        return self._network.model

    @property
    def rows_evaluated(self) -> int:
        """How many rows have gone through the model."""
        return self._network.rows_evaluated

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        """Probabilities, or a regression's values: one row a text and one column a label."""
        examples = read(texts, allow_empty=True)  # `audit_text` may delete every word
        return self._network.outputs([write(example, None, None) for example in examples])

    def words(self, texts: Sequence[Text]) -> list[list[str]]:
        """Each text's words, in the order in which scores are given."""
        return [words_of(example) for example in read(texts)]

    def subword_counts(self, texts: Sequence[Text]) -> list[np.ndarray]:
        """How many of the model's tokens each word has."""
        return [self._network.shares(example).sum(axis=1) for example in read(texts)]

    def erasable(
        self, texts: Sequence[Text], *, mask: bool = False, target: Any = "predicted"
    ) -> Erasable:
        """The texts as an `Erasable`. A word is deleted, or replaced by one mask token."""
        examples, token = read(texts), self._mask_token(mask)
        chosen = self._head.columns(_matched(target, texts, "target"), len(examples))
        columns = [column or 0 for column in chosen]  # None awaits the model's answer
        for example in examples:  # A text that is too long is refused before any is run.
            self._network.encode(write(example, None, None))

        follows = columns if self._head.kind == REGRESSION else None
        model = Texts(self._network, examples, token, self._head.target(target, columns), follows)
        if self._head.kind == MULTI and None in chosen:
            model.target = MostProbableLabel(columns)
        model.index, model.labels = row_labels(texts), self.labels
        return model

    def explain(
        self,
        texts: Sequence[Text],
        methods: Iterable[str],
        *,
        mask: bool = False,
        target: Any = "predicted",
        labels: Sequence[int | str] | None = None,
        steps: int | None = None,
        lime_samples: int = 256,
        shapley_samples: int = 16,
        seed: int = 0,
    ) -> dict[str, list[np.ndarray]]:
        """For each method, one score a word of each text. A word's subword scores are summed.

        Args:
            texts: The texts or pairs.
            methods: Names from `METHODS`. Gradient methods and "activation" reduce the embedding
                axis by "L2" (the default) or "mean". Gradient methods explain the target's
                logit, "prediction" (the default), or minus the cross-entropy, "loss". Options go
                in brackets: "input × gradient (mean, loss)". "activation" and "input × gradient"
                are taken at the "table" of token embeddings (the default), or at the output of
                the embeddings "block". A mean that layer normalisation cancels is exactly 0.
            mask: Whether occlusion, LIME and Shapley mask words instead of deleting them.
            target: What to explain, as the class describes. Give `audit` the same.
            labels: The true classes, by position or name, for "loss". The default is the target.
            steps: Points on the path of integrated gradients, which starts at the mask token.
                By default each text gets 32, doubled until its terms sum to within 5% of the
                output's change; a text that 512 do not settle is refused. A number is used as it
                is, with a warning if the terms miss.
            lime_samples: Random masks a text.
            shapley_samples: Random orderings a text.
            seed: Seeds LIME and Shapley.
        """
        wanted = {
            name: parse(name) for name in ([methods] if isinstance(methods, str) else methods)
        }
        examples = read(texts)
        truth = self._classes(_matched(labels, texts, "labels"), len(examples))
        columns = self._head.columns(_matched(target, texts, "target"), len(examples))
        if self._head.kind == REGRESSION and any(m.output == "loss" for m in wanted.values()):
            raise ValueError('A regression has no cross-entropy to explain; leave out "loss".')
        samples = {
            "LIME": whole_number("lime_samples", lime_samples, 2),
            "Shapley": whole_number("shapley_samples", shapley_samples, 1),
        }
        self._mask_token(mask)
        inside = {method for method in wanted.values() if method.family not in PERTURBATION}
        asked = list(zip(examples, truth, columns, strict=True))
        steps = None if steps is None else whole_number("steps", steps, 2)
        scores = self._look_inside(asked, inside, steps)
        for method in dict.fromkeys(m for m in wanted.values() if m not in inside):
            model = self.erasable(texts, mask=mask, target=target)
            if method.family == "occlusion":
                rows = zip(occlusion(model), model.sizes, strict=True)
                scores[method] = [row[:size] for row, size in rows]
            else:
                scores[method] = sampled_scores(model, method.family, samples[method.family], seed)
        return {name: scores[method] for name, method in wanted.items()}

    @passes_options
    def audit(
        self,
        texts: Sequence[Text],
        explanations: Mapping[str, Any] | None = None,
        k: int | float | None = None,
        *,
        mask: bool = False,
        target: Any = "predicted",
        **options: Any,
    ) -> Report:
        """Measure explanations, such as those from `explain`. `options` go to `audit_erasable`."""
        model = self.erasable(texts, mask=mask, target=target)
        return audit_erasable(model, explanations, k, **options)

    def randomised(self, seed: int = 0) -> Classifier:
        """The same architecture and tokenizer with freshly initialised weights: a control."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            model = AutoModelForSequenceClassification.from_config(
                self.model.config, dtype=torch.float32, attn_implementation="eager"
            )
        model.to(self.model.device).eval().requires_grad_(False)
        twin = copy.copy(self)
        twin.name = f"{self.name}, randomly initialised"
        twin._network = Network(
            model, self._network.tokenizer, self._head, self._network.batch_size
        )
        return twin

    def _mask_token(self, mask: bool) -> str | None:
        if not isinstance(mask, bool | None):
            raise TypeError(f"mask is True (use the model's mask token) or False; got {mask!r}.")
        if mask and not self._network.tokenizer.mask_token:
            raise ValueError(f"{self.name} has no mask token; delete words with mask=False.")
        return self._network.tokenizer.mask_token if mask else None

    def _classes(self, labels: Sequence[int | str] | None, count: int) -> list[int | None]:
        if labels is None:
            return [None] * count
        if len(labels) != count:
            raise ValueError(f"There are {count} texts but {len(labels)} labels.")
        return [self._head.column(label) for label in labels]

    def _look_inside(
        self,
        asked: list[tuple[Example, int | None, int | None]],
        methods: set[Method],
        steps: int | None,
    ) -> dict[Method, list[np.ndarray]]:
        """Each of `asked` is a text, its true class and the column to explain."""
        if not methods:
            return {}
        network, distinct = self._network, list(dict.fromkeys(asked))
        rows = [network.encode(write(example, None, None)) for example, *_ in distinct]
        found = {}
        for batch in batches([len(row["input_ids"]) for row in rows], network.batch_size):
            shares = [network.shares(distinct[i][0]) for i in batch]
            _, labels, columns = zip(*(distinct[i] for i in batch), strict=True)
            tokens = token_scores(
                network, [rows[i] for i in batch], shares, labels, columns, methods, steps
            )
            for j, i in enumerate(batch):
                found[distinct[i]] = {method: shares[j] @ tokens[method][j] for method in methods}
        return {method: [found[each][method] for each in asked] for method in methods}


def _matched(given: Any, texts: Any, what: str) -> Any:
    """An argument with one entry a text, put in the texts' order if both have labels."""
    return in_order(given, row_labels(texts), what)
