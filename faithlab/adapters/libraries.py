"""Recognise other libraries' objects. They are optional, so none is imported here."""

import sys
from typing import Any


def is_pandas(value: Any, kind: str = "DataFrame") -> bool:
    return _is_instance(value, "pandas", kind)


def is_polars(value: Any) -> bool:
    return _is_instance(value, "polars", "DataFrame")


def is_frame(value: Any) -> bool:
    return is_pandas(value) or is_polars(value)


def is_sparse(value: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_tensor(value: Any) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_module(value: Any) -> bool:
    return _is_instance(value, "torch.nn", "Module")


def is_pillow(value: Any) -> bool:
    return _is_instance(value, "PIL.Image", "Image")


def is_shap(value: Any) -> bool:
    return hasattr(value, "base_values") and hasattr(value, "values")


def is_lime(value: Any) -> bool:
    """Whether `value` is a list of LIME's Explanation objects."""
    is_list = isinstance(value, list | tuple) and len(value) > 0
    return is_list and all(hasattr(each, "local_exp") for each in value)


def _is_instance(value: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))
