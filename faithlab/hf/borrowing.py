"""Run a model that belongs to the caller, and hand it back as it was."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock
from typing import Any
from weakref import WeakKeyDictionary

# One thread must not turn dropout back on while another is running the model.
_LOCKS: WeakKeyDictionary[Any, RLock] = WeakKeyDictionary()


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Evaluation mode, for this block only. Each module then gets back the mode that it had."""
    with _LOCKS.setdefault(model.base_model, RLock()), ExitStack() as undo:
        modules = list(model.modules())
        for module in modules:
            if module.training:  # Not `eval()`, in which some adapters merge their weights.
                module.training = False
                undo.callback(setattr, module, "training", True)
        _stay_sparse(modules, undo)
        if not getattr(model, "is_quantized", False):  # Quantised weights cannot be scaled back.
            for module in modules:
                if getattr(module, "layers_are_rescaled", None) is False:
                    undo.callback(_scale_back, module)
        yield


def _stay_sparse(modules: list[Any], undo: ExitStack) -> None:
    """After one short row, BigBird would keep full attention for every later row."""
    sparse = [
        (module, dict(module.named_children()))
        for module in modules
        if getattr(module, "attention_type", None) == "block_sparse"
    ]

    def restore(*_: Any) -> None:
        for module, children in sparse:
            module.attention_type = "block_sparse"
            for name, child in children.items():
                setattr(module, name, child)

    if sparse:
        undo.enter_context(sparse[0][0].register_forward_hook(restore, always_call=True))


def _scale_back(module: Any) -> None:
    """RWKV divides its weights in place when it first runs in evaluation mode."""
    module.training = True
    module._rescale_layers()
    module.training = False
