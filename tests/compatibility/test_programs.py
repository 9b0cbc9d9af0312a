"""A release's programs give the same values today, and what they stored opens whole."""

import json
import pickle
import shutil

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


def assert_as_released(report, release, program):
    name = program.__name__
    stored = pickle.loads((HERE / release / "values.pickle").read_bytes())
    then = {key: each for key, each in stored.items() if key.startswith(f"{name}: ")}
    now = {f"{name}: {key}": each for key, each in values(report).items()}
    assert then.keys() == now.keys()
    for key, each in then.items():
        np.testing.assert_allclose(now[key], each, rtol=1e-6, atol=1e-7, err_msg=key)


def said(release, program):
    return json.loads((HERE / release / "words.json").read_text())[program.__name__]


@pytest.mark.parametrize(("release", "program"), CASES)
def test_a_program_gives_the_same_values(release, program):
    report = program(lambda predict: predict)
    assert_as_released(report, release, program)
    assert words(report)["table"] == said(release, program)["table"]
    if release != "0.1.0":  # Its verdicts had no randomisation test, and could be false.
        assert words(report) == said(release, program)


@pytest.mark.parametrize(("release", "program"), CASES)
def test_a_pickle_opens_whole_and_can_be_saved(release, program, tmp_path):
    report = pickle.loads((HERE / release / "programs.pickle").read_bytes())[program.__name__]
    report.save(tmp_path / "again.zip")
    for each in (report, faithlab.load(tmp_path / "again.zip")):
        assert_as_released(each, release, program)
        assert words(each) == said(release, program)


@pytest.mark.parametrize("program", PROGRAMS["0.2.0"])
def test_a_saved_report_opens_whole(program):
    report = faithlab.load(HERE / "0.2.0" / f"{program.__name__}.zip")
    assert_as_released(report, "0.2.0", program)
    assert words(report) == said("0.2.0", program)


@pytest.mark.parametrize("program", CACHED["0.2.0"])
def test_a_cache_still_answers_all_but_its_six_checks(program, tmp_path):
    path = shutil.copy(HERE / "0.2.0" / f"{program.__name__}.db", tmp_path)
    for _ in range(2):
        rows = []

        def counted(predict, rows=rows):
            return lambda *batch: (rows.append(np.shape(batch[0])[0]), predict(*batch))[1]

        assert_as_released(program(counted, cache=path), "0.2.0", program)
        assert 0 < sum(rows) <= 6
