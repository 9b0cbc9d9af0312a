"""A fictional knowledge base of five scholars, and their profiles counted from its edges."""

import numpy as np
from scipy.special import softmax

from faithlab.core.types import Floats
from faithlab.experiments.lab import FEATURES, LabRun, base_salience

ROLES = {
    "alice": "Professor",
    "bob": "Professor",
    "carol": "Student",
    "dave": "Student",
    "erin": "Student",
}
EDGES = {
    "advises": [("alice", "bob"), ("bob", "carol"), ("bob", "dave"), ("carol", "erin")],
    "authored": [("alice", "p1"), ("bob", "p1"), ("carol", "p2"), ("dave", "p3")],
    "cites": [("p2", "p1"), ("p3", "p2")],
    "affiliated": [(person, "university") for person in ROLES],
    "about": [(paper, "topic") for paper in ("p1", "p2", "p3")],
}


def counts() -> Floats:
    """Each scholar's edges of each kind. A scholar's citations are those of their papers."""
    advises = EDGES["advises"]
    edges = EDGES | {"grandAdvisor": [(x, z) for x, y in advises for via, z in advises if via == y]}

    def count(person: str, feature: str) -> int:
        relation, direction = feature.split("_")
        papers = {paper for author, paper in edges["authored"] if author == person}
        nodes = papers if relation == "cites" else {person}
        return sum(edge[direction == "in"] in nodes for edge in edges[relation])

    return np.array([[count(person, feature) for feature in FEATURES] for person in ROLES], float)


def profiles() -> Floats:
    """The counts, each column z-scored over the five. A constant column becomes 0."""
    raw = counts()
    spread = raw.std(axis=0)
    return (raw - raw.mean(axis=0)) / np.where(spread > 0, spread, 1)


def attention(run: LabRun) -> Floats:
    """The run's attention weights without jitter."""
    return softmax(base_salience(run.salience, run.second_salience))


def professor_probabilities(run: LabRun) -> dict[str, float]:
    return dict(zip(ROLES, run.predict(profiles(), attention(run)).tolist(), strict=True))
