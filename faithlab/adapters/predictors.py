"""Let a model from another library take the audit's inputs, and give plain outputs."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from inspect import getclosurevars, isfunction
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_module, is_tensor
from faithlab.core.caller import Conversions


def for_torch(predict: Any, X: Any = None) -> Conversions:
    """Tensors for a PyTorch module or a tensor `X`, and evaluation mode for any module."""
    modules = _modules_in(predict, set()) if "torch" in sys.modules else []
    around = partial(_evaluating, modules, is_module(predict)) if modules else nullcontext
    if X is None or not (is_tensor(X) or is_module(predict)):
        return Conversions(around=around)
    torch = sys.modules["torch"]
    like = X if is_tensor(X) else next(predict.parameters(), torch.zeros(0))
    floats = like.dtype if like.is_floating_point() else torch.get_default_dtype()

    def as_tensor(rows: Any) -> Any:
        tensor = torch.tensor(np.asarray(rows), device=like.device)
        return tensor.to(floats) if tensor.is_floating_point() else tensor

    return Conversions(as_tensor, around=around)


def _modules_in(value: Any, seen: set[int]) -> list[Any]:
    """The PyTorch modules that a model is, or whose method it is, or that its code names."""
    if id(value) in seen or not callable(value):
        return []
    seen.add(id(value))
    if is_module(value):
        return [value]
    named = [getattr(value, "__self__", None), getattr(value, "model", None)]
    if isinstance(value, partial):
        named = [value.func, *value.args, *value.keywords.values()]
    elif isfunction(value):
        found = getclosurevars(value)
        named = [*found.nonlocals.values(), *found.globals.values(), *(value.__defaults__ or ())]
    return [module for each in named for module in _modules_in(each, seen)]


@contextmanager
def _evaluating(modules: list[Any], no_gradients: bool) -> Iterator[None]:
    """In training mode a call would change the model, and mix the rows of its batch."""
    training = [each for module in modules for each in module.modules() if each.training]
    try:
        for each in training:
            each.training = False
        # A plain function may need gradients of its own.
        with sys.modules["torch"].no_grad() if no_gradients else nullcontext():
            yield
    finally:
        for each in training:
            each.training = True


class LabelledOutput:
    """Turns a transformers pipeline's dicts into columns.

    Attributes:
        declared: The labels of the pipeline's model, in its order, if `predict` has a model.
        labels: The columns' labels, once such an output has been seen: those, or else sorted.
    """

    def __init__(self, predict: Callable[[list[str]], Any]) -> None:
        config = getattr(getattr(predict, "model", None), "config", None)
        by_position = getattr(config, "id2label", None) or {}
        self.declared = [label for _, label in sorted(by_position.items())]
        self.labels: list[str] = []

    def __call__(self, output: Any, count: int) -> Any:
        first = output[0] if isinstance(output, list) and output else None
        if isinstance(first, Mapping) and "score" in first:
            raise ValueError(
                "predict gives only each text's top label, and erasing may change which that is. "
                'Ask for all of them: pipeline("text-classification", model=..., top_k=None). '
                'Or pass target="label"'
            )
        if not (isinstance(first, list) and first and isinstance(first[0], Mapping)):
            return output
        rows = [{each["label"]: each["score"] for each in row} for row in output]
        self.labels = self.labels or self.declared or sorted(rows[0])
        if any(row.keys() != set(self.labels) for row in rows):
            raise ValueError("predict leaves out some labels; give the pipeline top_k=None")
        return [[row[label] for label in self.labels] for row in rows]
