"""The laboratory's tables of features and of scholars."""

from faithlab.auditing.display import Table
from faithlab.experiments.lab import FEATURES, LabRun
from faithlab.experiments.scholars import ROLES, professor_probabilities


def feature_table(run: LabRun) -> Table:
    columns = FEATURES, run.probe.alpha.mean(axis=0), run.weights, run.importance.mean(axis=0)
    return Table(["feature", "mean attention", "weight", "occlusion"], zip(*columns, strict=True))


def scholar_table(run: LabRun) -> Table:
    rows = [[name, ROLES[name], p] for name, p in professor_probabilities(run).items()]
    return Table(["scholar", "asserted type", "p(professor)"], rows)
