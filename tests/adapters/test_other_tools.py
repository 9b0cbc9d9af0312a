"""What other tools return is read by its own labels, or else refused."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import shap
from lime.lime_image import LimeImageExplainer
from lime.lime_tabular import LimeTabularExplainer, RecurrentTabularExplainer
from lime.lime_text import LimeTextExplainer
from scipy import sparse
from scipy.special import expit
from test_formats import ONES, SIGNED, WEIGHTS, cited_words, drop, model
from toy_models import Spy

import faithlab

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")
QUARTERS = np.kron([[0, 1], [2, 3]], np.ones((2, 2), dtype=int))
#: The first is predicted 1 and the second 0. Erasing the second quarter costs either 0.30.
IMAGES = np.array([1.0, -1]).reshape(2, 1, 1, 1) * np.ones((4, 4, 3))


def both(p):
    return np.column_stack([1 - p, p])


def sees(images):
    means = [np.asarray(images)[:, quarter == QUARTERS].mean(axis=(1, 2)) for quarter in range(4)]
    return both(0.5 + np.transpose(means) @ [0.05, 0.3, 0.1, -0.02])


def image_drop(maps, images=IMAGES, predict=sees, **options):
    options = {"k": 1, "baseline": 0, "segments": QUARTERS, "bins": ()} | options
    report = faithlab.audit_images(predict, images, {"e": maps}, **options)
    return round(report["e"].comprehensiveness.mean, 6)


def image_shap(images, names, top, predict=sees):
    masker = shap.maskers.Image(np.zeros((4, 4, 3)), (4, 4, 3))
    outputs = shap.Explanation.argsort.flip[:top] if top else None
    explainer = shap.Explainer(predict, masker, output_names=names)
    return explainer(images, outputs=outputs, max_evals=60, silent=True)


@pytest.mark.peers  # SHAP compiles its maskers, which takes seconds.
@pytest.mark.parametrize("names", [["cat", "dog"], ["0", "1"], None])
@pytest.mark.parametrize("top", [None, 1, 2])
@pytest.mark.parametrize("which", [[0, 1], [0, 0], [1, 1]])
def test_shap_s_outputs_by_rank(names, top, which):
    assert image_drop(image_shap(IMAGES[which], names, top), IMAGES[which]) == 0.3


@pytest.mark.peers
def test_ranks_that_cannot_be_confirmed():
    assert image_drop(image_shap(IMAGES, ["0", "1"], 2), target=[1, 0]) == 0.3
    with pytest.raises(ValueError, match="Explain without outputs="):
        image_drop(image_shap(IMAGES, ["cat", "dog"], 2), target=1)
    with pytest.raises(ValueError, match="Explain without outputs="):
        image_drop(image_shap(IMAGES, None, 2), target=1)
    assert image_drop(image_shap(IMAGES, None, None), target=[1, 0]) == 0.3
    assert image_drop(image_shap(IMAGES, None, 2, lambda x: np.log(sees(x)))) == 0.3
    doubled = image_shap(IMAGES, None, 2, lambda x: 2 * sees(x))
    with pytest.raises(ValueError, match=r"pass \.values\[\.\.\., 0\]"):
        image_drop(doubled)
    assert image_drop(doubled.values[..., 0]) == 0.3


@pytest.mark.peers
@pytest.mark.parametrize("stop_early", [False, True])
def test_the_top_logit_with_its_name(stop_early):
    found = image_shap(IMAGES, ["cat", "dog"], 1, lambda x: np.log(sees(x)))
    assert image_drop(found, stop_early=stop_early) == 0.3


def test_outputs_by_rank_for_a_table_and_for_texts():
    terms = np.abs(SIGNED * WEIGHTS)
    names = np.array([["yes", "no"], ["no", "yes"]] * 2)
    values, base = np.stack([terms, -terms], axis=2), np.full((4, 2), 0.5)
    assert drop(shap.Explanation(values, base, SIGNED, output_names=names), SIGNED) == 0.3
    with pytest.raises(ValueError, match="has shape"):
        drop(shap.Explanation(np.zeros((4, 3, 3)), np.tile([3, 2, 1], (4, 1)), SIGNED), SIGNED)
    words = np.array([["a ", "b ", "c"]] * 4, dtype=object)
    found = shap.Explanation(values, base, words, output_names=names)
    assert cited_words(found, ["a b c"] * 4) == terms.round(9).tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_lime_s_segments_by_their_labels(first):
    segments = QUARTERS + first
    options = {"hide_color": 0, "num_samples": 100, "segmentation_fn": lambda _: segments}
    found = [
        LimeImageExplainer(random_state=0).explain_instance(x, sees, **options) for x in IMAGES
    ]
    assert image_drop(found, segments=segments) == 0.3
    report = faithlab.audit_images(sees, IMAGES, {"e": found}, segments=segments, baseline=0)
    assert ("never tested" in str(report.notes)) == bool(first)
    with pytest.raises(ValueError, match=r"other parts.*each\.segments"):
        image_drop(found, segments=segments.T)


def test_lime_s_time_steps():
    def predict(series):
        return both(0.5 + 0.3 * series[:, 0, 1] + 0.1 * series[:, 1, 0])

    train, X = np.random.default_rng(0).normal(0, 1, (50, 3, 2)), np.ones((1, 3, 2))
    lime = RecurrentTabularExplainer(
        train, feature_names=["u", "v"], discretize_continuous=False, random_state=0
    )
    assert drop([lime.explain_instance(X[0], predict, num_samples=200)], X, predict) == 0.3


def lime_on(names, predict):
    train = np.random.default_rng(0).normal(0, 0.3, (80, 3))
    lime = LimeTabularExplainer(train, feature_names=names, random_state=0)
    return lime.explain_instance(ONES[0], lambda rows: both(predict(rows)), num_samples=300)


def test_lime_s_columns_by_their_names():
    found = lime_on(list("bca"), lambda rows: model(rows[:, [2, 0, 1]]))
    assert drop([found] * 4, feature_names=list("abc")) == 0.3
    with pytest.raises(ValueError, match="not LIME's explanation of a text"):
        cited_words([found], ["a b c"])
    with pytest.raises(ValueError, match="not LIME's explanation of 4 columns"):
        drop([found], np.ones((1, 4)))


@pytest.mark.parametrize("name", ["dose=high", "dose > 3", "dose <= 1.00", "1 < dose", "dose=a=b"])
def test_names_that_hold_an_operator(name):
    names = ["dose", name, "age"]
    assert drop([lime_on(names, model).as_list()] * 4, feature_names=names) == 0.3
    for key in (f"{name}=yes", f"-1.00 < {name} <= 2.00", f"{name} <= 0.00"):
        assert drop([[(key, 0.3), ("dose=low", 0.1)]] * 4, feature_names=names) == 0.3


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"split_expression": r"\. "}, [0, 0, 1, 1]), ({"char_level": True}, [0, 0, 0, 1])],
)
def test_lime_s_sentences_and_characters(options, expected):
    def predict(texts):
        return both(np.array([0.6 + 0.3 * ("z" in text) for text in texts]))

    text = "a bit. no fizz "
    found = LimeTextExplainer(random_state=0, **options).explain_instance(
        text, predict, num_features=20, num_samples=200
    )
    assert (np.array(cited_words([found], [text])[0]) > 0.1).tolist() == expected


UNEQUAL = np.array([[0, 1, 1, 1]] * 4)


def strips(images):
    return 0.5 + 0.25 * images[:, :, 0].mean(axis=1) + 0.15 * images[:, :, 1:].mean(axis=(1, 2))


@pytest.mark.peers
def test_captum_s_score_repeated_over_a_part():
    import torch
    from captum.attr import FeatureAblation

    X, mask = torch.ones(2, 4, 4), torch.tensor(UNEQUAL)
    maps = FeatureAblation(strips).attribute(X, feature_mask=mask[None])
    with pytest.raises(ValueError, match='pool="mean"'):
        image_drop(maps, X, strips, segments=mask)
    assert image_drop(maps, X, strips, segments=mask, pool="mean") == 0.25
    with pytest.raises(ValueError, match=r"reshape\(len\(X\), -1\)\[:, \[0, 1\]\]"):
        drop(maps, X, strips, groups=mask)
    assert drop(maps.reshape(len(X), -1)[:, [0, 1]], X, strips, groups=mask) == pytest.approx(0.25)


def test_a_repeated_score_is_summed_if_area_decides_nothing():
    X = np.ones((2, 4, 4))
    assert image_drop([np.choose(UNEQUAL, [0.25, 0.05])] * 2, X, strips, segments=UNEQUAL) == 0.25


@pytest.mark.parametrize(
    ("side", "is_attention"),
    [(197, True), (198, True), (196, True), (50, True), (7, False), (14, False), (56, False)],
)
def test_attention_between_tokens_is_not_a_picture(side, is_attention):
    maps, X = np.random.default_rng(0).random((1, side, side)), np.ones((1, 224, 224))
    with pytest.raises(ValueError, match="attention") if is_attention else nullcontext():
        assert image_drop(maps, X, lambda x: x.mean((1, 2)), segments=None, patch=112) == 0.25


@pytest.mark.peers
def test_a_vit_s_attention():
    import torch
    from transformers import ViTConfig, ViTModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = ViTConfig(image_size=32, patch_size=8, attn_implementation="eager", **sizes)
    X = torch.ones(1, 3, 32, 32)
    attention = ViTModel(config)(X, output_attentions=True).attentions[0].mean(1)
    with pytest.raises(ValueError, match="attention between tokens"):
        image_drop(attention, X, lambda x: x.mean((1, 2, 3)), segments=None, patch=16)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_a_last_column_turns_no_sign_unless_the_scores_add_up(kind):
    support, X = np.abs(SIGNED * WEIGHTS), kind(SIGNED)
    for bias in (0, 1):
        assert drop(kind(np.c_[support, np.full(4, bias)]), X) == 0.3
    mixed = kind(np.c_[support * [-1, 1, 1], np.ones(4)])
    with pytest.raises(ValueError, match="does not add up"):
        drop(mixed, X)
    assert drop(mixed, X, class1_scores={"e": False}) == 0.3


def test_one_row_of_contributions_is_checked_by_its_sum():
    def predict(rows):
        return both(expit(rows @ WEIGHTS - 2))

    assert drop([[*WEIGHTS, -2]], ONES[:1], predict) == round(expit(-1.6) - expit(-1.55), 9)
    with pytest.raises(ValueError, match="does not add up"):
        drop([[*-WEIGHTS, 5]], ONES[:1], predict)


@pytest.mark.peers
@pytest.mark.parametrize("classes", [1, 2, 3, 4])  # As many as the columns, or with the bias.
def test_every_shape_that_the_boosters_document(classes):
    import lightgbm
    import xgboost

    X = np.random.default_rng(0).standard_normal((200, 3))
    y, rows = np.digitize(X @ [1, 2, 3], [-1, 1, 3][: max(1, classes - 1)]), X[:9]
    kind, target = ("Regressor", "score") if classes == 1 else ("Classifier", "predicted")
    trees = getattr(xgboost, f"XGB{kind}")(n_estimators=5).fit(X, y)
    light = getattr(lightgbm, f"LGBM{kind}")(n_estimators=5, verbose=-1).fit(X, y)
    forms = [
        (trees, trees.get_booster().predict(xgboost.DMatrix(rows), strict_shape=s, **{form: True}))
        for form in ("pred_contribs", "pred_interactions")
        for s in (False, True)
    ]
    for fitted, own in [*forms, (light, light.predict(rows, pred_contrib=True))]:
        predict = fitted.predict if classes == 1 else fitted.predict_proba
        report = faithlab.audit(predict, rows, {"e": own}, k=1, bins=(), target=target)
        expected = shap.TreeExplainer(fitted).shap_values(rows)
        if classes > 2:
            expected = expected[range(9), :, report.predicted]
        elif classes == 2:
            expected = expected * (2 * report.predicted[:, None] - 1)
        assert report["e"].scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [
        ("it’s fine", ["", "it", "’", "’", "s ", "fine", ""], [30, 32]),
        ("😀😀 😀 ok", ["😀", "😀", "😀", "😀 ", "😀", "😀 ", "ok"], [15, 48, 64]),
        ("a llama", ["a ", "l", "llama"], [1, 6]),
    ],
)
def test_one_character_in_several_tokens(text, tokens, expected):
    values = 2.0 ** np.arange(len(tokens))
    explanation = shap.Explanation(values[None], np.zeros(1), (np.array(tokens, dtype=object),))
    assert cited_words(explanation, [text]) == [expected]


@pytest.mark.peers
@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "distilbert/distilgpt2"])
def test_shap_on_a_tokeniser_of_bytes(name):
    from transformers import AutoTokenizer

    tokeniser = AutoTokenizer.from_pretrained(name)
    for text in ("it’s a great film", "😀😀 😀 naïve 👍🏽", "好 好看 “ß” ’’", "ไทย  ดี"):
        tokens, _ = shap.maskers.Text(tokeniser).token_segments(text)
        data = (np.array(tokens, dtype=object),)
        scores = np.array([[float(bool(token.strip())) for token in tokens]])
        spans = tokeniser(text, return_offsets_mapping=True)["offset_mapping"]
        owners = [len(text[:end].split()) - 1 for start, end in spans if text[start:end].strip()]
        found = cited_words(shap.Explanation(scores, np.zeros(1), data), [text])
        assert found == [np.bincount(owners).tolist()]


@pytest.mark.parametrize(
    "text", ["ภาษาไทยดีมาก", "ພາສາລາວດີຫຼາຍ", "ភាសាខ្មែរល្អណាស់", "このえいがはすごい"]
)
def test_scripts_without_spaces_have_one_definition(text):
    with pytest.raises(ValueError, match="split into characters"):
        cited_words([[1.0]], [text])
    words = [text[:4], text[4:]]
    report = faithlab.audit_text(
        lambda batch: [0.7] * len(batch), [words], {"e": [[words[0]]]}, separator=""
    )
    assert report["e"].rationale.tolist() == [[True, False]]
    assert cite([[0]], answers=[text], spans=[(0, 2)]).answers == [text[:2]]


def score(prompts, answers):
    return [-0.1 if "Ilse" in prompt else -5 for prompt in prompts]


def cite(cited, passages=("Sheep graze.", "Ilse keeps it."), scorer=score, n=1, **options):
    given = {"questions": ["Who?"] * n, "passages": [passages] * n, "answers": ["Ilse"] * n}
    return faithlab.audit_citations(scorer, explanations={"e": cited}, **given | options)


def rationale(*arguments, **options):
    return cite(*arguments, **options)["e"].rationale.tolist()


@pytest.mark.parametrize("label", ["[{}] ", "{}. ", "({}) ", "Document {}: ", "Source [{}] "])
def test_passages_numbered_from_one(label):
    def numbered(first):
        return [label.format(first) + "Ilse keeps it.", label.format(first + 1) + "Sheep graze."]

    def template(question, kept):
        return "\n".join([*(label.format(i) + p for i, p in enumerate(kept, 1)), question])

    for options in ({"passages": numbered(1)}, {"template": template}):
        with pytest.raises(ValueError, match="numbers its passages from 1"):
            cite([[1]], **options)
        assert rationale([[0]], **options) == rationale([[True, False]], **options)
    assert rationale([[1]], numbered(0)) == [[False, True]]


def test_a_source_cited_twice():
    assert rationale([[1, 2, 1], [1]], list("abc"), n=2) == [[0, 1, 1], [0, 1, 0]]
    assert rationale([[0, 0], [1]], n=2) == [[1, 0], [0, 1]]


def test_a_square_reference():
    report = cite([[0], [0]], n=2, reference=[[1, 0], [0, 1]])
    assert report["e"].plausibility.values.tolist() == [1, 0]
    assert cite([{0, 1, 2}], list("abc"), reference=[[2, 0, 1]])["e"].plausibility.mean == 1


@pytest.mark.parametrize(
    "library",
    ["pandas", *(pytest.param(x, marks=pytest.mark.peers) for x in ("polars", "pyarrow"))],
)
@pytest.mark.parametrize("whole_frame", [False, True])
def test_a_frame_s_column_of_lists(library, whole_frame):
    module = pytest.importorskip(library)

    def column(rows):
        frame = (module.table if library == "pyarrow" else module.DataFrame)({"c": rows})
        return frame if whole_frame else frame["c"]

    for rows in ([[1], []], [[1], [0]], [[0.1, 0.9], [0.7, 0.2]]):
        assert rationale(column(rows), n=2) == rationale(rows, n=2)
    assert rationale(column([[2, 0], [0, 1]]), list("abc"), n=2) == [[1, 0, 1], [1, 1, 0]]
    if library == "pyarrow":
        with pytest.raises(TypeError, match="to_pandas"):
            drop(module.table({name: [1.0] * 4 for name in "cba"}))
    assert drop(column([WEIGHTS.tolist()] * 4)) == 0.3
    assert cited_words(column([[1.0, 2], [3.0]]), ["a b", "c"]) == [[1, 2], [3]]
    named = faithlab.audit_text(lambda t: [0.7] * len(t), ["a b"], {"e": column([["b"]])})
    assert named["e"].rationale.tolist() == [[False, True]]


AUDITS = {
    "table": lambda spy, e: drop(e, ONES[:2], spy),
    "frame": lambda spy, e: drop(e, pd.DataFrame(ONES[:2], columns=list("abc")), spy),
    "sparse": lambda spy, e: drop(e, sparse.csr_array(ONES[:2]), spy),
    "text": lambda spy, e: faithlab.audit_text(spy, ["a b c"] * 2, {"e": e}),
    "image": lambda spy, e: image_drop(e, predict=spy),
    "passages": lambda spy, e: cite(e, list("abc"), lambda p, a: spy(p), n=2),
}


@pytest.mark.parametrize("kind", AUDITS)
@pytest.mark.parametrize(
    "wrong",
    [
        np.ones((5, 3)),
        np.ones((2, 7)),
        np.ones((2, 7, 5)),
        np.ones((2, 3, 5, 6, 7)),
        np.full((2, 3), np.nan),
        [[0.5] * 3, [0.5] * 2],
        [[("z", 0.5)]] * 2,
        [[(9, 0.5)]] * 2,
        {"z"},
        [],
        0.5,
        shap.Explanation(np.ones((2, 7, 2)), np.zeros((2, 2))),
        shap.Explanation(np.ones(7), 0.5),
        pd.DataFrame(np.ones((2, 2)), columns=list("yz")),
        sparse.csr_array(np.ones((2, 7))),
    ],
)
def test_a_misshapen_explanation_costs_no_rows(kind, wrong):
    spy = Spy(lambda rows: 1 / 0)
    with pytest.raises((TypeError, ValueError), match="explanation 'e'"):
        AUDITS[kind](spy, wrong)
    assert not spy.batches
