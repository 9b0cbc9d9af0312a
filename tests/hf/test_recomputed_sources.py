"""A sample of the sources page's record, recomputed from the real weights, and its example."""

import re

import answering
import numpy as np
import pytest
import record_claims
from pretrained import ROOT, record

pytestmark = pytest.mark.models


def test_a_planted_example(tmp_path):
    saved = record("sources")
    example = saved["planted"][13]
    header, [found] = answering.ask_all(
        tmp_path, "one", [(example["question"], example["passages"])]
    )
    # The embedder's commit may differ from the record's, as long as its outputs agree.
    assert (list(header["models"]), header["settings"]) == ([*saved["models"]], saved["settings"])
    assert header["models"][answering.MODEL] == saved["models"][answering.MODEL]
    assert (found["answer"], found["unaided"]) == (example["answer"], example["unaided"])
    for field in ("log p", "similarity"):
        np.testing.assert_allclose(found[field], example[field], atol=2e-3)


def test_a_reader_audits_their_own_citation_in_under_ten_lines(capsys):
    source = (ROOT / "notebooks/sources.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"^```python\n(.*?)^```", source, re.DOTALL | re.MULTILINE)
    assert len(code.splitlines()) < 10
    exec(code, names := {})
    printed = " ".join(capsys.readouterr().out.split())
    (claim,) = names["report"].claims
    assert (claim.finding, claim.needed) == ("faithful", {1}) and "faithful 1 100%" in printed


def test_the_first_answer_of_the_log(tmp_path):
    saved, found = record("claims"), record_claims.record(tmp_path, count=1)
    assert (found["models"], found["answers"]) == (saved["models"], saved["answers"][:1])
    assert found["replies"].items() <= saved["replies"].items()
    verdicts = {tuple(row[:3]): row[3:5] for row in saved["verdicts"] + saved["tricky"]}
    for row in found["verdicts"] + found["tricky"]:
        probability, verdict = verdicts[tuple(row[:3])]
        assert row[3] == pytest.approx(probability, abs=0.03)  # some processors use bfloat16
        assert row[4] is verdict
    scores = {(prompt, answer): value for prompt, answer, value in saved["scores"]}
    for prompt, answer, value in found["scores"]:
        assert value == pytest.approx(scores[prompt, answer], abs=2e-3)
