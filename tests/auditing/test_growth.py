"""Large examples: bounded memory, early refusals, and no padding for short neighbours."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import expit
from toy_models import Spy

import faithlab
from faithlab.auditing import engine
from faithlab.measure import metrics


def mean_model(rows):
    return expit(1 + rows.reshape(len(rows), -1).mean(axis=1))


@pytest.mark.parametrize(
    ("shape", "options", "advice"),
    [
        ((2, 224, 224, 3), {}, "Pass scores in place of occlusion.*groups="),
        ((2, 20_000), {"ceiling": True}, "Pass ceiling=False"),
        ((2, 20_000), {"bins": "all"}, "Pass fewer bins"),
    ],
)
def test_work_that_would_take_minutes_is_refused_before_any_erasing(shape, options, advice):
    spy, X = Spy(mean_model), np.random.default_rng(0).random(shape)
    with pytest.raises(ValueError, match=advice):
        faithlab.audit(spy, X, check_repeatable=False, **options)
    assert not spy.batches


def test_occlusion_of_a_wide_example_keeps_neither_its_masks_nor_their_bits():
    weights = np.linspace(0, 1, 30_000, dtype=np.float32)
    model = faithlab.Erasable(
        lambda e, keep: -weights[keep.argmin(axis=1)], [30_000], target="score"
    )
    tracemalloc.start()
    scores = faithlab.occlusion(model)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores[0] == pytest.approx(weights)
    assert peak < 100e6  # Even as bits, the masks take 112 MB.


def test_short_texts_are_not_padded_to_a_long_one(monkeypatch):
    cells = []
    drop = faithlab.Erasable.drop

    def counted(model, examples, keep):
        cells.append(np.size(keep))
        return drop(model, examples, keep)

    def cost(texts):
        cells.clear()
        faithlab.audit_text(lambda batch: [0.5 + 0.4 / (1 + len(t)) for t in batch], texts)
        return sum(cells)

    monkeypatch.setattr(faithlab.Erasable, "drop", counted)
    short, long = ["a bb ccc dddd"] * 20, [" ".join("w" * (1 + i % 7) for i in range(300))]
    assert cost(short[:9] + long + short[9:]) == cost(short) + cost(long)


def test_bands_blocks_and_chunks_change_no_value(monkeypatch):
    rng, sizes = np.random.default_rng(0), [4, 150, 9, 70, 20]
    weights = rng.standard_normal((5, 150)) / 3
    scores = {"e": [rng.random(n) for n in sizes], "occlusion": faithlab.occlusion}

    def frame():
        model = faithlab.Erasable(lambda e, keep: expit((weights[e] * keep).sum(axis=1)), sizes)
        report = faithlab.audit_erasable(model, scores, k=3, bins=[0.1], ceiling=True)
        return report.to_frame(per_example=True).to_numpy()

    banded = frame()
    monkeypatch.setattr(faithlab.core.erasable, "_FIRST_BAND", 1000)
    np.testing.assert_allclose(frame(), banded, atol=1e-12)
    monkeypatch.setattr(engine, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(metrics, "_BYTES_AT_ONCE", 20_000)
    np.testing.assert_allclose(frame(), banded, atol=1e-12)


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
def test_memory_follows_the_number_of_parts_and_not_the_longest_example(tmp_path):
    sizes = [4] * 2000 + [20_000]
    scores = {"e": [np.arange(n) for n in sizes], "mask": [np.arange(n) < 2 for n in sizes]}
    model = faithlab.Erasable(lambda e, keep: 0.6 + 0.3 * keep[:, 0], sizes, batch_size=256)
    tracemalloc.start()
    with pytest.raises(ValueError, match="Pass fewer bins"):
        faithlab.audit_erasable(model, scores, bins="all")
    refusal = tracemalloc.get_traced_memory()[1]
    report = faithlab.audit_erasable(model, scores, reference=scores["mask"])
    report.save(tmp_path / "report.zip")
    assert repr(report.worst("e"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert refusal < 10e6 and peak < 80e6  # One padded array of scores takes 320 MB.
    assert report["mask"].rationale.shape == (2001, 20_000)
