"""Answers: the reader types an exercise's numbers, and each typical mistake gets its own hint."""

import math
import re
from collections.abc import Mapping
from itertools import combinations

from faithlab.core.checks import real_number, whole_number
from faithlab.core.display import text_html
from faithlab.core.stats import decimals
from faithlab.lessons.answers.frame import button, footer, remembering

#: Decimals stored in the page: enough for any tolerance, and the same on every machine.
_STORED = 6


class Blank:
    """One number that an exercise asks for.

    Args:
        label: What to enter.
        value: The right answer.
        mistakes: A mapping from each hint to the value that its mistake gives.
        hint: What to say to any other wrong answer.
        within: How far from a value an answer may be. The page states it. It is at most a quarter
            of a right answer that is not 0, and it is 0 for a count.
    """

    def __init__(
        self,
        label: str,
        value: float,
        mistakes: Mapping[str, float],
        *,
        hint: str,
        within: float = 0.01,
    ) -> None:
        self.label, self.hint = label, hint
        self.within = real_number("within", within, 0, math.inf)
        self.value = _stored(label, value)
        self.mistakes = {words: _stored(words, wrong) for words, wrong in mistakes.items()}
        if abs(self.value) >= 1000:
            raise ValueError(f"{label!r}: 1,000 would be read as 1, so ask for less than that.")
        # An answer below a tenth of the tolerance is 0 to the decimals that the page shows.
        if self.within / 10 < abs(self.value) < 4 * self.within:
            raise ValueError(
                f"{label!r}: within {self.within:g} of {self.value:g}, an answer that is over a "
                "quarter too large or too small would be marked right. Lower the tolerance."
            )
        values = [("the right answer", self.value), *self.mistakes.items()]
        for (first, a), (second, b) in combinations(values, 2):
            if abs(a - b) <= 2 * self.within:
                raise ValueError(
                    f"{label!r}: within {within:g}, one answer could match both {first!r} ({a:g}) "
                    f"and {second!r} ({b:g}). Lower the tolerance, or drop a mistake."
                )

    def html(self, identifier: str) -> str:
        tolerance = f"to within {self.within:g}" if self.within else "exactly"
        return (
            '<div class="answers-blank">'
            f'<label for="{identifier}">{text_html(self.label)} '
            f'<small class="answers-within">({tolerance})</small></label>\n'
            f'<div class="answers-entry"><input id="{identifier}" type="text" autocomplete="off" '
            f'spellcheck="false" disabled> {button("check", "Check", "main")}</div>\n'
            '<div class="answers-reply" role="status"></div></div>'
        )

    def data(self) -> dict[str, object]:
        """For the script. In the markup, an untrusted notebook or a search could show a hint."""
        places = max(0, 1 - math.floor(math.log10(self.within))) if self.within else _STORED
        return {
            "value": self.value,
            "answer": float(decimals(self.value, places)),
            "within": self.within,
            "mistakes": list(self.mistakes.items()),
            "hint": self.hint,
        }


class Answers:
    """The blanks of one exercise. The browser keeps its work under the page's name and its number.

    >>> swapped = {"That is the sufficiency.": 0.9 - 0.8}
    >>> Answers("metrics", 1, Blank("Comprehensiveness", 0.9 - 0.2, swapped, hint="Subtract."))
    Exercise 1 asks for: Comprehensiveness
    """

    def __init__(self, page: str, number: int, *blanks: Blank) -> None:
        if not re.fullmatch(r"[\w-]+", page):
            raise ValueError(f"page must be the file's name without folder or suffix; got {page!r}")
        if not blanks or not all(isinstance(blank, Blank) for blank in blanks):
            raise TypeError("give one Blank for each number that the exercise asks for")
        self._page, self._number, self._blanks = page, whole_number("number", number, 1), blanks

    def __repr__(self) -> str:
        return f"Exercise {self._number} asks for: {'; '.join(b.label for b in self._blanks)}"

    def _repr_html_(self) -> str:
        rows = [
            blank.html(f"answer-{self._page}-{self._number}-{i}")
            for i, blank in enumerate(self._blanks, start=1)
        ]
        foot = footer(button("clear", "Clear"))
        blanks = [blank.data() for blank in self._blanks]
        data = {"page": self._page, "number": self._number, "blanks": blanks}
        return remembering("answers", "\n".join([*rows, foot]), data)


def _stored(name: str, value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{name!r} needs a finite number; got {value}")
    # Adding zero turns −0.0 into 0.0, whose text does not depend on a rounding error's sign.
    return round(float(value), _STORED) + 0.0
