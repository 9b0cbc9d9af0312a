"""Let a model from another library take the audit's inputs, and give plain outputs."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from threading import get_ident
from typing import Any

import numpy as np

from faithlab.adapters.libraries import is_module, is_tensor
from faithlab.core.caller import Conversions


def for_torch(predict: Any, X: Any = None) -> Conversions:
    """Tensors for a PyTorch module or a tensor `X`, and evaluation mode for any module."""
    own = [each for each in (predict, getattr(predict, "__self__", None)) if is_module(each)]
    around = partial(_evaluating, own, no_gradients=is_module(predict))
    if X is None or not (is_tensor(X) or is_module(predict)):
        return Conversions(around=around)
    torch = sys.modules["torch"]
    like = X if is_tensor(X) else next(predict.parameters(), torch.zeros(0))
    floats = like.dtype if like.is_floating_point() else torch.get_default_dtype()

    def as_tensor(rows: Any) -> Any:
        tensor = torch.tensor(np.asarray(rows), device=like.device)
        return tensor.to(floats) if tensor.is_floating_point() else tensor

    return Conversions(as_tensor, around=around)


@contextmanager
def _evaluating(known: list[Any], *, no_gradients: bool) -> Iterator[None]:
    """In training mode a call would change the model, and mix the rows of its batch.

    Args:
        known: The model's modules. While there are none, those that the call runs are added.
        no_gradients: False for a plain function, which may need gradients of its own.
    """
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    thread, seen, training = get_ident(), set(), []

    def switch(module: Any) -> None:
        for each in module.modules():
            seen.add(id(each))
            if each.training:
                training.append(each)
                each.training = False

    def notice(module: Any, _: Any) -> None:
        if not torch.compiler.is_compiling() and get_ident() == thread and id(module) not in seen:
            known.append(module)
            switch(module)

    watch = torch.nn.modules.module.register_module_forward_pre_hook
    try:
        for module in known:
            switch(module)
        with (
            nullcontext() if known else watch(notice),
            torch.no_grad() if no_gradients else nullcontext(),
        ):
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
