"""Opens a student's case. This file is handed out with the notebook, and needs only numpy."""

import hashlib
import os
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).absolute().parent
CASES, SALT = "cases.npz", "salt"
MEDICAL = ("temperature", "breathing_rate", "days_of_cough")
CLERICAL = ("hour_of_scan", "scanner_age", "bed_number", "image_brightness", "form_length")
FEATURES = MEDICAL + CLERICAL
LETTERS = ("A", "B", "C")


@dataclass(frozen=True)
class Case:
    """A network with one hidden layer, some patients, and three explanations.

    `X` is patients by features, `y` their true labels, and `cited` is explanations by patients by
    features.
    """

    hidden: np.ndarray
    offset: np.ndarray
    output: np.ndarray
    X: np.ndarray
    y: np.ndarray
    cited: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The probabilities of class 0 and class 1, for one patient or for a row each."""
        z = np.tanh(x @ self.hidden + self.offset) @ self.output
        return 1 / (1 + np.exp(np.multiply.outer(z, (1, -1))))

    @property
    def explanations(self) -> dict[str, np.ndarray]:
        return dict(zip(LETTERS, self.cited, strict=True))


@cache
def code(student: str, salt: bytes) -> str:
    """What a student's case is filed under. It is slow on purpose, to make guessing ids slow."""
    text = plain(student).encode()
    return hashlib.scrypt(text, salt=salt, n=2**16, r=8, p=1, maxmem=2**27, dklen=16).hex()


def fold(text: str) -> str:
    """One spelling for capitals, and for accents, which a Mac keeps apart from their letters."""
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


def plain(student: str) -> str:
    """One spelling for the ways in which an id may be typed."""
    return fold(student).strip().removeprefix("#")


def students(folder: Path = FOLDER) -> list[str]:
    """The code of each student who has a case."""
    if not (folder / CASES).exists():
        raise FileNotFoundError(f"{CASES} is missing from {folder}. Keep it beside the notebook.")
    with np.load(folder / CASES) as stored:
        return sorted({key.split("/")[0] for key in stored if "/" in key})


def salt(folder: Path = FOLDER) -> bytes:
    """Random bytes that give an id another code in every course."""
    with np.load(folder / CASES) as stored:
        return stored[SALT].tobytes()


def read(student: str, folder: Path = FOLDER) -> Case:
    """The case of an id, whatever its capitals, or of a code."""
    codes = students(folder)
    name = student if student in codes else code(student, salt(folder))
    if name not in codes:
        raise ValueError(
            f"There is no case for {student!r}. Set STUDENT to the id that your teacher gave you, "
            "in quotes, and check its spelling. If you joined late, ask for the newest folder."
        )
    with np.load(folder / CASES) as stored:
        found = {key.split("/")[1]: stored[key] for key in stored if key.startswith(name + "/")}
    return Case(**{k: v.astype(float) if v.dtype.kind == "f" else v for k, v in found.items()})


def load(student: object) -> Case:
    """The case of `student`. During grading, it is the case of whoever handed the notebook in."""
    if os.environ.get("NBGRADER_EXECUTION") != "autograde":
        return read(str(student))
    owner = FOLDER.parent.name  # nbgrader runs a notebook in autograded/STUDENT/ASSIGNMENT
    if plain(str(student)) != plain(owner):
        print(f"The notebook sets STUDENT to {student!r}, but is graded on the case of {owner!r}.")
    return read(owner)
