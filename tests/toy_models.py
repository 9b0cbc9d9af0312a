"""Small models whose right answers can be worked out by hand."""

import numpy as np
from scipy.special import expit

ROWS = np.array([[2.0, 1.0, -1.0], [-1.0, 0.5, 3.0], [0.5, -2.0, 1.0], [-3.0, 1.0, 0.2]])
WEIGHTS = np.array([1.0, 0.5, 0.25])
VALENCE = {"great": 2.0, "good": 1.0, "not": -1.5, "dull": -2.0, "film": 0.1}


def linear(rows):
    return expit(np.asarray(rows, dtype=float) @ WEIGHTS)


def sentiment(texts):
    return expit(
        np.array([sum(VALENCE.get(w, 0.0) for w in text.split()) for text in texts], float)
    )


class Spy:
    """Wraps a model and keeps every batch that it is given."""

    def __init__(self, predict):
        self.predict, self.batches = predict, []

    def __call__(self, batch):
        self.batches.append(batch.copy())
        return self.predict(batch)

    @property
    def seen(self):
        return [row if isinstance(row, str) else tuple(row) for b in self.batches for row in b]
