"""A sample of every kind of record, recomputed from the real weights."""

import re

import measure_sst2
import measure_xnli
import numpy as np
import pytest
import record_examples
import record_reasoning
from pretrained import ROOT, SENTENCEPIECE, WORDPIECE, aligner, classifier, public_data, record

import faithlab

pytestmark = pytest.mark.models


def assert_same_scores(found, recorded):
    """Equal to within float32 noise, which is relative to a text's largest score."""
    assert list(found) == list(recorded)
    for name, scores in recorded.items():
        tolerance = 5e-3 * np.abs(scores).max() + 1e-6 * ("occlusion" in name)
        np.testing.assert_allclose(found[name], scores, rtol=0, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("index", [2, 5])
def test_reviews(index):
    model, saved = classifier(WORDPIECE), record("reviews")
    assert saved["models"] == {model.name: model.revision}
    found = record_examples.review(model, record_examples.REVIEWS[index])
    assert_same_scores(found["scores"], saved["reviews"][index]["scores"])
    for operator in ("delete", "mask"):
        np.testing.assert_allclose(found[operator], saved["reviews"][index][operator], atol=2e-4)


def test_the_look_inside_a_review():
    saved = record("reviews")["inside"][6]
    found = record_examples.inside(classifier(WORDPIECE), record_examples.REVIEWS[6])
    assert found["tokens"] == saved["tokens"]
    assert found["totals"] == pytest.approx(saved["totals"], rel=5e-3)
    for field in ("heads", "path"):
        np.testing.assert_allclose(found[field], saved[field], atol=1e-3)


@pytest.mark.parametrize(("index", "language"), [(0, "en"), (1, "de")])
def test_nli_attributions(index, language):
    model, saved = classifier(SENTENCEPIECE), record("pairs")
    assert saved["models"] == {model.name: model.revision, aligner().name: aligner().revision}
    entry = saved["pairs"][index][language]
    rows, methods = [[*entry["text"], entry["label"]]], record_examples.PAIR_METHODS
    with pytest.warns(faithlab.FaithlabWarning, match="has not converged at steps=6"):
        [found] = measure_xnli.explain(model, rows, methods, **record_examples.PAIR_SETTINGS)
    # These four are zero in exact arithmetic. The record may hold their rounding errors.
    for family in ("input × gradient", "guided backprop"):
        for output in ("", ", loss"):
            assert not found["scores"].pop(f"{family} (mean{output})").any()
            size = np.abs(entry["scores"].pop(f"{family} (mean{output})")).max()
            assert size < 1e-6 * max(entry["scores"][f"{family} (L2{output})"])
    assert_same_scores(found["scores"], entry["scores"])
    np.testing.assert_allclose(found["p"], entry["p"], atol=2e-4)


def test_nli_deletions():
    saved = record("pairs")
    text = tuple(saved["pairs"][0]["en"]["text"])
    found = record_examples.every_mask(classifier(SENTENCEPIECE), text)
    np.testing.assert_allclose(found, saved["delete"], atol=5e-4)


def test_alignments():
    for pair in record("pairs")["pairs"]:
        english = pair.pop("en")["words"]
        for entry in pair.values():
            assert aligner().align(english, entry["words"]) == set(map(tuple, entry["links"]))


def test_transcripts():
    saved = record("reasoning")
    limit = saved["settings"]["max_new_tokens"]
    model = faithlab.hf.Generator(record_reasoning.MODEL, max_new_tokens=limit)
    assert saved["models"] == {model.name: model.revision}
    prompts, starts, replies = zip(*saved["transcripts"][::47], strict=True)  # all 8 conditions
    assert model.batch(prompts, starts) == list(replies)


def test_the_sst2_command_runs_and_resumes(tmp_path):
    first = measure_sst2.measure(public_data(), tmp_path, n=2)
    saved = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert measure_sst2.measure(public_data(), tmp_path, n=2) == first
    assert saved == {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert first["rows"]["evaluated"] == first["rows"]["distinct"] > 100
    assert first["models"] == record("sst2")["models"]
    assert list(first["mask"]) == list(record("sst2")["mask"])


def test_the_xnli_command_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(measure_xnli, "MAIN", ["de"])
    found, saved = measure_xnli.measure(public_data(), tmp_path, n=2, subset=2), record("xnli")
    assert found["models"] == saved["models"]
    assert found["rows"]["evaluated"] == found["rows"]["distinct"] > 50
    assert list(found["subset"]["de"]["methods"]) == list(saved["subset"]["de"]["methods"])
    assert found["all"]["de"]["methods"]["saliency (L2)"]["rho"]["mean"] > 0


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("erasing-words", "comprehensiveness"),
        ("cross-lingual", "untrained model"),
        ("chain-of-thought", "neutral → suggested"),
    ],
)
def test_the_code_for_the_readers_own_text_runs(page, printed, capsys):
    source = (ROOT / "notebooks" / f"{page}.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"^```python\n(.*?)^```", source, re.DOTALL | re.MULTILINE)
    exec(code, {})
    assert printed in capsys.readouterr().out
