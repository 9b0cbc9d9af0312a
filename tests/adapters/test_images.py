"""Image audits against plain loops, hand values and a dense solve."""

import io
import tracemalloc
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import softmax

import faithlab
from faithlab.adapters.image import ImageEraser
from faithlab.plots.figure import smallest_text_on_phone

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
RNG = np.random.default_rng(0)
#: Four colour images, channels first. Patches of 4 leave smaller ones at two edges.
IMAGES = RNG.random((4, 3, 10, 7))
MAPS = RNG.standard_normal(IMAGES.shape)
WEIGHTS = RNG.standard_normal((IMAGES[0].size, 5)) / 5
PATCHES = [np.s_[..., r : r + 4, c : c + 4] for r in (0, 4, 8) for c in (0, 4)]
ONES = np.ones((2, 8, 8))


def linear(images):
    return softmax(np.reshape(images, (len(images), -1)) @ WEIGHTS, axis=1)


def corner(images):
    """Reads the top right quarter of a grey 8 by 8 image."""
    return 0.5 + 0.4 * np.asarray(images)[:, :4, 4:].mean(axis=(1, 2))


def audit(predict=linear, images=IMAGES, maps=MAPS, **options):
    options = {"k": 2, "baseline": 0, "bins": (), "progress": False} | options
    if "segments" not in options:
        options.setdefault("patch", 4)
    return faithlab.audit_images(predict, images, {"map": maps}, **options)


def metrics(report):
    return np.array([report["map"].comprehensiveness.values, report["map"].sufficiency.values])


def by_hand(regions, fills, k=2):
    """Both metrics, given each image's list of pixel masks and what erased pixels become."""
    found = []
    for image, saliency, parts, fill in zip(IMAGES, MAPS, regions, fills, strict=True):
        cited = np.any(sorted(parts, key=lambda part: -saliency[:, part].sum())[:k], axis=0)
        full, *erased = linear([image, np.where(cited, fill, image), np.where(cited, image, fill)])
        found.append([full.max() - each[full.argmax()] for each in erased])
    return np.transpose(found)


def patch_masks():
    masks = np.zeros((len(PATCHES), 10, 7), dtype=bool)
    for mask, patch in zip(masks, PATCHES, strict=True):
        mask[patch] = True
    return [masks] * len(IMAGES)


def blurred(images, sigma):
    """A Gaussian window over the mirrored image, cut off at four deviations."""
    reach = round(4 * sigma)
    padded = np.pad(images, [(0, 0), (0, 0), (reach, reach), (reach, reach)], mode="symmetric")
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (len(bell),) * 2, axis=(2, 3))
    return windows @ bell @ bell / bell.sum() ** 2


def dense_road(image, erased):
    """A kept pixel keeps its value, and an erased one is the mean of its neighbours."""
    pixels = list(np.ndindex(erased.shape))
    system = np.eye(len(pixels))
    for p, (r, c) in enumerate(pixels):
        near = [{1: 1 / 6, 2: 1 / 12}.get((r - a) ** 2 + (c - b) ** 2, 0) for a, b in pixels]
        system[p] -= erased[r, c] * np.divide(near, sum(near))
    known = (image * ~erased).reshape(len(image), -1)
    return np.linalg.solve(system, known.T).T.reshape(image.shape)


OTHERS = RNG.random(IMAGES.shape)
FILLS = {
    "a number": ({"baseline": 0.25}, [0.25] * 4),
    "a colour": ({"baseline": (0.1, 0.5, 0.9)}, [np.reshape([0.1, 0.5, 0.9], (3, 1, 1))] * 4),
    "mean": ({"baseline": "mean"}, IMAGES.mean(axis=(2, 3), keepdims=True)),
    "blur": ({"baseline": "blur"}, blurred(IMAGES, 1)),
    "wider blur": ({"baseline": "blur", "sigma": 1.5}, blurred(IMAGES, 1.5)),
    "an image": ({"baseline": OTHERS[0]}, [OTHERS[0]] * 4),
    "a batch of one": ({"baseline": OTHERS[:1]}, [OTHERS[0]] * 4),
    "one for each": ({"baseline": OTHERS}, OTHERS),
    "a list": ({"baseline": list(OTHERS)}, OTHERS),
}


@pytest.mark.parametrize(("options", "fills"), FILLS.values(), ids=FILLS)
def test_each_operator_matches_a_plain_loop_in_both_layouts(options, fills):
    expected = by_hand(patch_masks(), fills)
    assert metrics(audit(**options)) == pytest.approx(expected)

    def last(values):
        return np.moveaxis(values, -3, -1) if np.ndim(values) > 2 else values

    turned = options | {"baseline": last(options["baseline"])}
    report = audit(lambda x: linear(np.moveaxis(x, -1, 1)), last(IMAGES), last(MAPS), **turned)
    assert metrics(report) == pytest.approx(expected)


def test_label_maps_may_have_gaps_and_differing_counts():
    labels = [[-1, 5, 900], [0, 1, 2, 3], [7, 8, 40, 41, 42], [3]]
    segments = np.array([RNG.choice(each, (10, 7)) for each in labels])
    regions = [[s == label for label in each] for s, each in zip(segments, labels, strict=True)]
    report = audit(segments=segments, bins="all")
    assert metrics(report) == pytest.approx(by_hand(regions, [0] * 4))
    assert report["map"].size.tolist() == [2, 2, 2, 1]
    assert "segment 3" in repr(report.worst("map"))
    padded = audit(maps=report["map"].scores, segments=list(segments.astype(float)))
    assert metrics(padded) == pytest.approx(metrics(report))
    shared = audit(segments=segments[0])
    assert metrics(shared) == pytest.approx(by_hand([regions[0]] * 4, [0] * 4))


def test_a_label_map_of_more_than_256_segments_does_not_wrap():
    labels = np.arange(400).reshape(1, 20, 20)
    erased = ImageEraser(np.ones((1, 20, 20)), segments=labels, baseline=0)(
        [0], [labels.flat != 300]
    )
    assert np.flatnonzero(erased == 0).tolist() == [300]


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("shape", [(3, 6, 9), (1, 9, 5), (1, 1, 30), (1, 30, 1)])
def test_road_matches_a_dense_solve(shape, share):
    rng = np.random.default_rng(1)
    image, erased = rng.random(shape), rng.random(shape[1:]) < share
    erased.flat[[0, -1]] = False, True
    eraser = ImageEraser([image], patch=1, baseline="road", noise=0, channels="first")
    assert eraser([0], [~erased.ravel()])[0] == pytest.approx(dense_road(image, erased))


def test_road_adds_noise_that_depends_only_on_image_and_seed():
    images = 200 * np.random.default_rng(2).random((2, 3, 32, 32))
    half, none = [True, False, True, False], [False] * 4

    def road(images, example, keep, **options):
        return ImageEraser(images, patch=16, baseline="road", **options)([example], [keep])[0]

    noise = road(images, 1, half) - road(images, 1, half, noise=0)
    assert not noise[..., :16].any() and noise[..., 16:].std() == pytest.approx(2, rel=0.1)
    assert np.array_equal(road(images, 1, half), road(images[1:], 0, half))
    assert not np.array_equal(road(images, 1, half), road(images, 1, half, seed=1))
    flat = road(images, 1, none, noise=0)
    assert np.allclose(flat, images[1].mean(axis=(1, 2), keepdims=True))
    assert (road(images, 1, none) - flat)[..., 16:] == pytest.approx(noise[..., 16:])
    small, large = (audit(baseline="road", batch_size=size) for size in (1, 64))
    assert metrics(small) == pytest.approx(metrics(large))


def test_integers_are_rounded_and_never_wrap():
    image = np.array([[[250, 255], [255, 255]]], dtype=np.uint8)
    assert ImageEraser(image, patch=1)([0], [[False] + [True] * 3])[0, 0, 0] == 254
    assert ImageEraser(image, patch=2, baseline=127.6)([0], [[False]]).tolist() == [[[128] * 2] * 2]
    for value in (0, 255):
        flat = np.full((1, 8, 8), value, dtype=np.uint8)
        noisy = ImageEraser(flat, patch=8, baseline="road", noise=5)([0], [[False]])
        assert noisy.dtype == np.uint8 and 0 < np.abs(noisy.astype(int) - value).max() < 30


BYTES = (255 * IMAGES).astype(np.uint8).transpose(0, 2, 3, 1)
KINDS = {
    "uint8": BYTES,
    "float16": IMAGES.astype(np.float16),
    "grey": BYTES[..., 0],
    "grey first": IMAGES[:, :1].astype(np.float32),
    "grey last": BYTES[..., :1],
    "list": list(BYTES),
    "Pillow": list(map(Image.fromarray, BYTES)),
    "grey Pillow": list(map(Image.fromarray, BYTES[..., 0])),
}


@pytest.mark.parametrize(("kind", "baseline"), list(product(KINDS, [0, "mean", "blur", "road"])))
def test_the_model_gets_what_the_user_gave(kind, baseline):
    images, seen = KINDS[kind], []
    before = np.array(images)

    def predict(batch):
        assert type(batch) is type(images) and type(batch[0]) is type(images[0])
        seen.append(np.array(batch))
        if isinstance(batch, np.ndarray):
            batch[:] = 0
        return seen[-1].reshape(len(batch), -1).mean(axis=1, dtype=float)

    audit(predict, images, MAPS[:, 0], k=1, baseline=baseline, target="score")
    assert {(each.dtype, each.shape[1:]) for each in seen} == {(before.dtype, before.shape[1:])}
    assert np.array_equal(seen[0], before) and np.array_equal(images, before)


CAM = np.array([[0.1, 0.9], [0.3, 0.2]])
PIXELS = np.kron(CAM, np.ones((4, 4)))
FORMS = {
    "pixels": PIXELS,
    "pixels with an axis first": PIXELS[None],
    "pixels with an axis last": PIXELS[..., None],
    "the patches' grid": CAM,
    "Captum's layer": CAM[None],
    "a batch of one": CAM[None, None],
    "a finer grid": np.kron(CAM, np.ones((2, 2))),
    "a grid that does not divide": np.fliplr(np.diag([1, 0, 0])),
    "parts": CAM.ravel(),
    "parts by class": np.column_stack([-CAM.ravel(), CAM.ravel()]),
    "pixels by class": np.stack([-PIXELS, PIXELS], axis=-1),
    "a mask of pixels": PIXELS > 0.5,
    "a coarse mask": CAM > 0.5,
    "a mask of parts": CAM.ravel() > 0.5,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_map_finds_the_corner(form):
    report = audit(corner, ONES, np.array([form, form]), k=1)
    assert metrics(report) == pytest.approx(np.array([[0.4, 0.4], [0, 0]]))
    assert "[0:4, 4:8]" in repr(report.worst("map"))


def test_occlusion_and_the_defaults():
    report = faithlab.audit_images(corner, ONES, k=1, patch=4, baseline=0)
    assert report["occlusion"].scores[0] == pytest.approx([0, 0.4, 0, 0])
    assert report.floor.comprehensiveness.mean == pytest.approx(0.1)
    report = faithlab.audit_images(linear, IMAGES, {"map": MAPS})
    assert report.operator == "2 × 2 patches, replace with each image's mean colour"
    assert report["map"].size.tolist() == [2] * 4


def test_scores_are_summed_or_averaged_over_channels_and_pixels():
    sums = np.transpose([MAPS[patch].sum(axis=(1, 2, 3)) for patch in PATCHES])
    for maps in (MAPS, MAPS.sum(axis=1), MAPS.transpose(0, 2, 3, 1), list(MAPS)):
        assert audit(maps=maps)["map"].scores == pytest.approx(sums)
    assert audit(pool="mean")["map"].scores == pytest.approx(sums / [16, 12, 16, 12, 8, 6])


def test_a_coarse_map_is_stretched_as_pillow_stretches_it():
    cam = RNG.random((3, 3), dtype=np.float32)
    stretched = Image.fromarray(cam).resize((7, 10), Image.Resampling.NEAREST)
    assert audit(maps=[cam] * 4, patch=1)["map"].scores[0] == pytest.approx(np.ravel(stretched))


def test_a_reference_may_be_a_mask_of_pixels():
    report = audit(corner, ONES, [CAM] * 2, reference=[(PIXELS > 0.5).astype(np.uint8)] * 2)
    assert report["map"].plausibility.mean == pytest.approx(2 / 3)


@pytest.mark.parametrize("shape", [(2, 3, 8, 3), (2, 3, 3, 3), (2, 1, 8, 3), (2, 6, 8, 8)])
def test_an_ambiguous_layout_is_refused_until_it_is_named(shape):
    with pytest.raises(ValueError, match=r'channels="first".*channels="last"'):
        audit(images=np.ones(shape))
    for channels, depth in (("first", shape[1]), ("last", shape[3])):
        eraser = ImageEraser(np.ones(shape), patch=1, baseline=0, channels=channels)
        keep = np.arange(np.prod(shape[1:]) // depth) > 0
        assert (eraser([0], [keep]) == 0).sum() == depth


NAN = np.where(np.arange(4)[:, None, None, None] == 3, np.nan, MAPS)
REFUSED = [
    ({"images": np.ones((32, 32, 3))}, r'image\[None\].*channels="none"'),
    ({"images": np.ones((8, 8))}, r"shape \(8, 8\).*image\[None\]"),
    ({"images": IMAGES[0], "channels": "first"}, r"image\[None\]"),
    ({"images": []}, "no images"),
    ({"images": pd.Series(list(IMAGES))}, r"list\(images\)"),
    ({"images": ["cat.jpg"]}, "image 0 must hold floats or integers"),
    ({"images": [IMAGES[0], IMAGES[1, :, :9]]}, r"image 1 .* \(3, 9, 7\)"),
    ({"images": [Image.new("P", (8, 8))]}, "convert"),
    ({"channels": 1}, "channels must be"),
    ({"patch": 0}, "patch must be"),
    ({"k": 7}, "from 1 to 6"),
    ({"pool": "max"}, "pool must be"),
    ({"patch": 4, "segments": np.zeros((10, 7))}, "not both"),
    ({"segments": np.zeros((3, 10, 7))}, "3 label maps for 4 images"),
    ({"segments": np.zeros((4, 7, 10))}, r"label map 0 has shape \(7, 10\)"),
    ({"segments": MAPS[:, 0]}, "whole numbers"),
    ({"maps": MAPS[:3]}, "3 maps for 4 images"),
    ({"maps": np.ones((4, 7, 10))}, r"shape \(7, 10\), for an image of shape \(3, 10, 7\)"),
    ({"maps": np.ones((4, 64, 2, 2))}, "Sum over a layer's channels"),
    ({"maps": np.ones((4, 7))}, "7 scores for the 6 parts"),
    ({"maps": NAN}, "NaN in row 3"),
    ({"images": IMAGES.reshape(4, -1)}, "flatten them again"),
    ({"maps": MAPS.reshape(4, -1)}, "flat list of 210 pixels"),
    ({"maps": MAPS[:, 0].reshape(4, -1)}, "flat list of 70 pixels"),
    ({"maps": [{0: 0.5}] * 4}, "has type dict.*order of their labels"),
    ({"reference": MAPS}, "must be a mask"),
    ({"baseline": "black"}, '"mean", "blur", "road"'),
    ({"baseline": np.nan}, "finite"),
    ({"baseline": OTHERS[:3]}, r"baseline has shape \(3, 3, 10, 7\)"),
    ({"images": BYTES, "baseline": -1}, "uint8 images hold"),
    ({"images": BYTES, "baseline": (0, 0, 256)}, "uint8 images hold"),
    ({"sigma": 2}, 'baseline="blur"'),
    ({"baseline": "road", "noise": -1}, "noise must be"),
    ({"max_rows": 10}, "max_rows is 10"),
]


@pytest.mark.parametrize(("options", "message"), REFUSED, ids=[m for _, m in REFUSED])
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(**options)


def test_a_map_s_rivals_are_its_own_shifts_where_its_shape_could_decide():
    def is_shifted(*arguments, **options):
        return "shifted at random" in " ".join(repr(audit(*arguments, **options)).split())

    assert is_shifted() and is_shifted(corner, ONES, [CAM] * 2, patch=2)
    assert not is_shifted(corner, ONES, RNG.random((2, 8, 8)))
    assert not is_shifted(maps=RNG.random((4, 6)))


@pytest.mark.parametrize("kind", [list, np.array])
@pytest.mark.parametrize("kept", [2, 4])
def test_limes_pairs_are_not_taken_for_classes_or_for_a_grid(kind, kept):
    segments = np.kron([[0, 1], [2, 3]], np.ones((4, 4)))
    pairs = [(1, 0.9), (2, 0.3), (3, 0.2), (0, 0.1)]
    with pytest.raises(ValueError, match=r"\(segment, score\) pairs"):
        audit(corner, ONES, [kind(pairs[:kept])] * 2, segments=segments)
    advised = [score for _, score in sorted(pairs)]
    report = audit(corner, ONES, [advised] * 2, segments=segments, k=1)
    assert metrics(report)[0] == pytest.approx(0.4)


@pytest.mark.parametrize("baseline", ["mean", "blur", "road"])
def test_a_missing_pixel_does_not_spread_through_the_fill(baseline):
    holed = IMAGES.copy()
    holed[2, 0, 0, 0] = np.nan

    def tolerant(images):
        return linear(np.nan_to_num(images))

    with pytest.raises(ValueError, match="image 2 has NaN"):
        audit(tolerant, holed, baseline=baseline)
    expected = metrics(audit(images=np.nan_to_num(holed)))
    assert metrics(audit(tolerant, holed)) == pytest.approx(expected)


def test_what_only_resembles_a_mistake_goes_straight_in():
    three = list(np.ones((3, 16, 20)))
    assert metrics(audit(corner, three, [np.eye(1, 20, 1).reshape(4, 5)] * 3, k=1))[
        0
    ] == pytest.approx(0.1)
    grey = BYTES[..., [0, 0, 0]]
    assert audit(maps=grey)["map"].scores == pytest.approx(
        3 * audit(maps=grey[..., 0])["map"].scores
    )
    assert audit(maps=OTHERS)["map"].scores[0, 0] == pytest.approx(OTHERS[0, :, :4, :4].sum())
    wide = audit(corner, np.ones((2, 8, 16)), [np.eye(1, 32, 2).reshape(4, 8)] * 2, k=1)
    assert metrics(wide)[0] == pytest.approx(0.4 / 3)
    in_bytes = audit(lambda x: linear(x / 255), 255 * IMAGES, baseline=127.5)
    assert metrics(in_bytes) == pytest.approx(by_hand(patch_masks(), [0.5] * 4))


def test_a_chosen_class_is_followed():
    report = audit(target=[4, 3, 2, 1], k=6)
    drops = linear(IMAGES) - 0.2
    assert metrics(report)[0] == pytest.approx(drops[range(4), [4, 3, 2, 1]])


def test_the_cache_answers_a_second_audit(tmp_path):
    rows = []

    def predict(images):
        rows.append(len(images))
        return linear(images)

    first = audit(predict, list(IMAGES), baseline="road", cache=tmp_path / "answers.db")
    rows.clear()
    second = audit(predict, list(IMAGES), baseline="road", cache=tmp_path / "answers.db")
    assert np.array_equal(metrics(first), metrics(second))
    assert sum(rows) <= 6 < 100 < second.rows_evaluated


def test_reports_are_saved_exported_and_compared(tmp_path):
    reports = {name: audit(baseline=name, bins=(1, 3)) for name in ("mean", "road")}
    reports["road"].save(tmp_path / "report.zip")
    loaded = faithlab.load(tmp_path / "report.zip")
    assert repr(loaded) == repr(reports["road"])
    assert repr(loaded.worst("map")) == repr(reports["road"].worst("map"))
    loaded.to_html(tmp_path / "report.html")
    assert "baseline = road" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert faithlab.robustness(reports | {"loaded": loaded}).notes == ()
    with pytest.raises(ValueError, match="examples of '1' differ"):
        faithlab.robustness([loaded, audit(images=OTHERS)])


@pytest.mark.parametrize(
    ("settings", "arrays"),
    [
        ({"baseline": (0.1, 0.5, 0.9)}, {}),
        ({"baseline": "blur", "sigma": 2}, {}),
        ({"baseline": "road", "seed": 3, "noise": 0.001}, {}),
        ({}, {"baseline": OTHERS, "segments": RNG.integers(5, size=(4, 10, 7))}),
    ],
)
def test_the_plot_shows_what_the_model_saw_also_after_loading(settings, arrays, tmp_path):
    audit(**settings, **arrays).save(tmp_path / "report.zip")
    report = faithlab.load(tmp_path / "report.zip")
    axes = faithlab.plots.erasures(report, IMAGES, "map", 2, **arrays)
    shown = np.array([ax.images[0].get_array() for ax in axes[[0, 2, 3]]]).transpose(0, 3, 1, 2)
    confidences = linear(shown)[:, report.predicted[2]]
    assert confidences[0] - confidences[1:] == pytest.approx(metrics(report)[:, 2])
    assert [ax.get_xlabel() for ax in axes[[0, 2, 3]]] == [
        f"confidence\n{p:#.3g}" for p in confidences
    ]
    assert smallest_text_on_phone(axes[0].figure) > 9
    plt.close(axes[0].figure)


def test_the_plot_outlines_the_cited_parts_and_keeps_a_name_literal():
    name = "$5 & ^^ up$"
    report = faithlab.audit_images(corner, ONES, {name: [CAM > 0.5] * 2}, patch=4, baseline=0)
    figure, grid = plt.subplots(2, 2)
    faithlab.plots.erasures(report, ONES, name, ax=grid)
    figure.savefig(io.BytesIO())
    edges = np.array(grid[0, 1].collections[0].get_segments())
    assert len(edges) == 16
    assert [edges.min(axis=(0, 1)).tolist(), edges.max(axis=(0, 1)).tolist()] == [
        [3.5, -0.5],
        [7.5, 3.5],
    ]
    plt.close(figure)


def test_the_plot_refuses_what_was_not_audited():
    segments = np.arange(70).reshape(10, 7) % 3
    table = faithlab.audit(lambda x: x[:, 0], [[0.9]], {"map": [[1]]}, k=1, baseline=0)
    for report, images, more, message in [
        (audit(), OTHERS, {}, "not the images"),
        (audit(), IMAGES, {"baseline": 1}, "differs from the audit's"),
        (audit(), IMAGES, {"example": 4}, "from 0 to 3"),
        (audit(baseline=OTHERS), IMAGES, {}, "baseline= again"),
        (audit(segments=segments), IMAGES, {}, "segments= again"),
        (table, IMAGES, {}, "audit_images"),
    ]:
        with pytest.raises(ValueError, match=message):
            faithlab.plots.erasures(report, images, "map", **more)


@pytest.mark.parametrize("baseline", [0, "mean", "own"])
def test_memory_does_not_follow_the_images_or_the_maps(baseline):
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(100, 128, 128, 3), dtype=np.uint8)
    maps = rng.random((100, 128, 128), dtype=np.float32)
    baseline = images[::-1] if baseline == "own" else baseline
    options = {"patch": 32, "floor_draws": 1, "exact_limit": 0, "target": 1, "batch_size": 4}
    tracemalloc.start()
    audit(lambda batch: batch[:, 0, 0, 0] / 255, images, maps, baseline=baseline, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * images.nbytes


@pytest.mark.parametrize(("dtype", "most"), [("uint8", 13), ("float32", 13), ("float64", 6)])
def test_a_batch_holds_about_eight_megabytes(dtype, most):
    sizes = []

    def predict(batch):
        sizes.append(len(batch))
        return np.zeros(len(batch))

    audit(predict, np.ones((1, 3, 224, 224), dtype), [CAM], k=1, patch=56, target="score")
    assert max(sizes) == most
