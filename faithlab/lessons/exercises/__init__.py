"""Checks for the coding exercises. Each runs a reader's function, and says what is wrong."""

from faithlab.lessons.exercises.floor import check_floor
from faithlab.lessons.exercises.metrics import check_comprehensiveness, check_sufficiency
from faithlab.lessons.exercises.steps import Instrument, check_step

__all__ = [
    "Instrument",
    "check_comprehensiveness",
    "check_floor",
    "check_step",
    "check_sufficiency",
]
