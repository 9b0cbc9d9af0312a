"""Measure whether a model's explanation is faithful.

Erase what it cites and the prediction must move (comprehensiveness); keep only that and the
prediction must survive (sufficiency).
"""

from importlib import import_module
from typing import Any

from faithlab.auditing.audit import audit, audit_erasable, audit_text
from faithlab.auditing.report import Report
from faithlab.core.checks import FaithlabWarning
from faithlab.core.erasable import Erasable
from faithlab.core.stats import Estimate
from faithlab.experiments.lab import run_lab
from faithlab.measure.explainers import occlusion

__all__ = [
    "Erasable",
    "Estimate",
    "FaithlabWarning",
    "Report",
    "audit",
    "audit_erasable",
    "audit_text",
    "crosslingual_agreement",
    "explorer",
    "occlusion",
    "run_lab",
]

# Loaded on first use: they bring in matplotlib, ipywidgets, scipy.stats or torch.
_LAZY_MODULES = ("hf", "plots")
_LAZY_NAMES = {
    "crosslingual_agreement": "faithlab.experiments.crosslingual",
    "explorer": "faithlab.ui.explorer",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f"faithlab.{name}")
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name]), name)
    raise AttributeError(f"module 'faithlab' has no attribute {name!r}")
