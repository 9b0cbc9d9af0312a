"""Pickles of releases 0.1.0 and 0.2.0 name these classes by this path."""

from faithlab.results.scores import Comparison, Result, Scores

__all__ = ["Comparison", "Result", "Scores"]
