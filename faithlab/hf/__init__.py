"""Hugging Face models as things to explain and audit. Needs the extra `faithlab[models]`."""

try:
    from faithlab.hf.aligner import WordAligner
    from faithlab.hf.circuits import AttentionHeads
    from faithlab.hf.classifier import Classifier
    from faithlab.hf.entailment import Entailment
    from faithlab.hf.generator import Generator
    from faithlab.hf.methods import METHODS
    from faithlab.hf.translations import evaluate_translations
except ImportError as error:
    raise ImportError(
        f"faithlab.hf needs the extra faithlab[models] ({error}). "
        "In a checkout of the project, run: pip install '.[models]'"
    ) from error

__all__ = [
    "METHODS",
    "AttentionHeads",
    "Classifier",
    "Entailment",
    "Generator",
    "WordAligner",
    "evaluate_translations",
]
