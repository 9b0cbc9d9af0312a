"""A release's programs give the same values today, and what they stored opens whole."""

import json
import pickle
import shutil
from unittest.mock import ANY

import numpy as np
import pytest
from programs import CACHED, HERE, PROGRAMS, values, words

import faithlab

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
CASES = [
    pytest.param(release, program, id=f"{release}-{program.__name__}")
    for release, programs in PROGRAMS.items()
    for program in programs
]


#: Programs whose values CHANGELOG.md says have changed: ties, the bet and rivals' shapes.
CHANGED = {"tied", "early", "keywords", "shared"}
FINDINGS = {
    "needed the cited passages, and they were enough": "faithful",
    "rested on an uncited passage, and not on the cited ones": "uncited source",
    "needed the passages, and cited none": "unmarked",
}


def assert_as_released(report, release, program):
    name = program.__name__
    stored = pickle.loads((HERE / release / "values.pickle").read_bytes())
    then = {key: each for key, each in stored.items() if key.startswith(f"{name}: ")}
    now = {f"{name}: {key}": each for key, each in values(report).items()}
    assert then.keys() == now.keys()
    for key, each in then.items():
        np.testing.assert_allclose(now[key], each, rtol=1e-6, atol=1e-7, err_msg=key)


def said(release, program):
    then = json.loads((HERE / release / "words.json").read_text())[program.__name__]
    if then["findings"]:
        then["findings"] = [FINDINGS[each] for each in then["findings"]]
        then["worst"] = ANY  # It shows the findings, which go by today's names.
    return then


@pytest.mark.parametrize(
    ("release", "program"), [c for c in CASES if c.values[1].__name__ not in CHANGED]
)
def test_a_program_gives_the_same_values(release, program):
    report = program(lambda predict: predict)
    assert_as_released(report, release, program)
    if release != "0.1.0":  # Its verdicts had no randomisation test, and could be false.
        assert words(report)["outcomes"] == said(release, program)["outcomes"]


@pytest.mark.parametrize(("release", "program"), CASES)
def test_a_pickle_opens_whole_and_can_be_saved(release, program, tmp_path):
    report = pickle.loads((HERE / release / "programs.pickle").read_bytes())[program.__name__]
    report.save(tmp_path / "again.zip")
    for each in (report, faithlab.load(tmp_path / "again.zip")):
        assert_as_released(each, release, program)
        assert words(each) == said(release, program)


@pytest.mark.parametrize(("release", "program"), [c for c in CASES if c.values[0] in CACHED])
def test_a_saved_report_opens_whole(release, program):
    report = faithlab.load(HERE / release / f"{program.__name__}.zip")
    assert_as_released(report, release, program)
    assert words(report) == said(release, program)
    assert ("misses a shortcut" in " ".join(repr(report).split())) == (program.__name__ == "early")


def test_other_pickled_results_print_as_they_did():
    for name, (result, printed) in pickle.loads(
        (HERE / "0.3.0/others.pickle").read_bytes()
    ).items():
        if name == "claims":
            assert [(c.finding, c.needed) for c in result.claims] == [("faithful", {0})] * 7
            assert "faithful" in repr(result)
        elif name == "reasoning":  # Its counts by a word list are no longer shown.
            assert repr(result).endswith(printed[printed.index("reasoning kept") :])
        else:
            assert repr(result) == printed


@pytest.mark.parametrize(("release", "program"), [(r, p) for r in CACHED for p in CACHED[r]])
def test_a_cache_still_answers_all_but_its_six_checks(release, program, tmp_path):
    path = shutil.copy(HERE / release / f"{program.__name__}.db", tmp_path)
    for _ in range(2):
        rows = []

        def counted(predict, rows=rows):
            return lambda *batch: (rows.append(np.shape(batch[0])[0]), predict(*batch))[1]

        result = program(counted, cache=path)
        assert 0 < sum(rows) <= 6
        if program in PROGRAMS[release] and program.__name__ not in CHANGED:
            assert_as_released(result, release, program)
