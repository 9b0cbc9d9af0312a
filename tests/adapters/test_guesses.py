"""Inputs that invite a guess. Each gives the right value, or a refusal whose line gives it."""

import re
from functools import partial
from threading import Thread

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
from lime.lime_text import LimeTextExplainer
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from test_formats import ONES, SIGNED, WEIGHTS, model
from test_other_tools import both

import faithlab

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")


class Case:
    """One model and its examples, under the audit `function`. It counts the rows that are paid."""

    def __init__(self, function, predict, *examples, **options):
        self.function, self.predict, self.examples = function, predict, examples
        self.options, self.rows = options, 0

    def ask(self, *batch):
        self.rows += np.shape(batch[0])[0]
        return self.predict(*batch)

    def report(self, given, **options):
        return self.function(self.ask, *self.examples, {"e": given}, **self.options | options)

    def drop(self, given, **options):
        return round(self.report(given, **options)["e"].comprehensiveness.mean, 6)

    def refuses(self, given, *lines, rows=0, **options):
        """Check that the error shows these lines, and comes after at most so many rows."""
        self.rows = 0
        with pytest.raises(ValueError) as error:
            self.report(given, **options)
        message = " ".join([str(error.value), *getattr(error.value, "__notes__", ())])
        assert all(line in message for line in lines), message
        assert self.rows <= rows
        return lines


@pytest.fixture(params=[False, True], ids=["in full", "early"])
def case(request):
    """With so few examples, a run that may stop early visits them all."""
    return partial(Case, stop_early=request.param)


@pytest.fixture
def table(case):
    return partial(case, faithlab.audit, k=1, baseline=0)


@pytest.fixture
def images(case):
    return partial(case, faithlab.audit_images, k=1, baseline=0)


def run(line, **names):
    return eval(line, {"np": np, "re": re, **names})


def keywords(line):
    return run(f"dict({line})")


def top_five_by_hand(predict, X, for_class_1):
    X, full = np.asarray(X), predict(X)
    classes = full.argmax(axis=1)
    ranks = (-for_class_1 * (2 * classes[:, None] - 1)).argsort(axis=1).argsort(axis=1)
    erased = predict(np.where(ranks < 5, X.mean(axis=0), X))
    return (full - erased)[range(len(X)), classes]


@pytest.mark.parametrize("stop_early", [False, True])
def test_shap_on_gradient_boosting(stop_early):
    X, y = load_breast_cancer(return_X_y=True)
    fitted, test = GradientBoostingClassifier(random_state=0).fit(X[::2], y[::2]), X[1::2]
    found = shap.Explainer(fitted)(test)
    expected = top_five_by_hand(fitted.predict_proba, test, found.values)
    assert expected.mean() == pytest.approx(0.370, abs=5e-4)
    options = {"stop_early": True} if stop_early else {"bins": (), "floor_draws": 1}
    report = faithlab.audit(fitted.predict_proba, test, {"e": found}, k=5, **options)
    assert report["e"].comprehensiveness.values == pytest.approx(expected[report.examples])


def test_a_logistic_model_s_bare_terms(table):
    X, y = load_breast_cancer(return_X_y=True)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    fitted, test = LogisticRegression().fit(X[::2], y[::2]), X[1::2]
    terms, audit = test * fitted.coef_, table(fitted.predict_proba, test, k=5, baseline=None)
    rows = 100 if audit.options["stop_early"] else len(test) + 3
    line, _ = audit.refuses(terms, "class1_scores=['e']", "class1_scores={'e': False}", rows=rows)
    report = audit.report(terms, **keywords(line))
    expected = top_five_by_hand(fitted.predict_proba, test, terms)[report.examples]
    assert report["e"].comprehensiveness.values == pytest.approx(expected)


def test_scores_for_class_0_and_scores_that_are_vouched_for():
    audit, terms = Case(faithlab.audit, model, SIGNED, k=1, baseline=0), SIGNED * WEIGHTS
    assert audit.drop(shap.Explanation(-terms, np.full(4, 0.5))) == 0.3
    for given in (-terms, shap.Explanation(-terms, data=SIGNED)):
        line, _ = audit.refuses(given, "class1_scores=['e']", "negate them", rows=7)
        assert audit.drop(given * -1, **keywords(line)) == 0.3
    assert audit.drop(-terms, class1_scores={"e": False}) == (0.05 + 0.3 + 0.04 + 0.3) / 4


def test_shap_s_magnitudes(table):
    found = shap.Explanation(SIGNED * WEIGHTS, np.full(4, 0.5), SIGNED)
    assert table(model, SIGNED).drop(found.abs) == 0.3
    assert table(model, SIGNED).drop(found.abs.mean(0)) == 0.3


def test_one_class_against_a_model_of_labels(table):
    X = np.array([[1.0, -0.5], [-1, 0.5]])
    audit = table(lambda rows: rows.sum(axis=1) > 0, X, target="label")
    lines = "negate the rows of the other label", "class1_scores={'e': False}"
    audit.refuses(shap.Explanation(X, np.zeros(2)), *lines, rows=5)
    assert audit.drop(shap.Explanation(X * [[1], [-1]], np.zeros(2)), **keywords(lines[1])) == 1
    many = np.tile(X, (20, 1))
    table(audit.predict, many, target="label").refuses(many, *lines, rows=43)


def test_one_logit_of_three(table):
    X = np.array([[2.0, -1, 0], [-1, 2, 0]])
    audit = table(lambda rows: softmax(rows, axis=1), X)
    found = shap.Explanation(X[:, :, None] * np.eye(3), np.full((2, 3), 3.0))
    audit.refuses(found[..., 1], "all of its outputs", "its class as target=", rows=5)
    assert audit.drop(found) == round(softmax([2, -1, 0])[0] - softmax([0, -1, 0])[0], 6)
    assert audit.report(found[..., 1], target=1)["e"].scores.sum() == 1


def test_one_column_below_a_half(table):
    audit = table(lambda rows: 0.15 + 0.25 * rows[:, 0], ONES)
    follow, other = audit.refuses([3, 2, 1], "target=1", "target=0", rows=4)
    assert audit.drop([3, 2, 1], **keywords(follow)) == 0.25
    assert audit.drop([3, 2, 1], **keywords(other)) == -0.25


def test_three_classes_and_three_features(table):
    def predict(rows):
        return [0.2, 0.3, 0.5] + rows[:, :1] * [-0.15, -0.25, 0.4]

    audit, last = table(predict, ONES), np.tile([[0, 0, 9], [0, 0, 1], [0, 5, 0]], (4, 1, 1))
    lines = audit.refuses(last, "values[i, ..., c]", "values[i, c]")
    names = {"i": np.arange(4), "c": predict(ONES).argmax(axis=1)}
    for line, values in zip(lines, (last, last.swapaxes(1, 2)), strict=True):
        assert audit.drop(run(line, values=values, **names)) == 0.4
    assert audit.drop(shap.Explanation(last, np.zeros((4, 3)))) == 0.4


def test_as_many_examples_as_classes_and_as_channels(table):
    values = np.stack([-SIGNED[1:3] * WEIGHTS, SIGNED[1:3] * WEIGHTS])
    audit = table(model, SIGNED[1:3])
    (line,) = audit.refuses(values, "values[c, i]")
    assert audit.drop(run(line, values=values, c=[0, 1], i=[0, 1])) == 0.3
    X, values = np.ones((3, 3, 2, 4)), np.eye(8)[[5, 2, 7]].reshape(3, 2, 4)
    pixels = np.arange(8).reshape(1, 2, 4)
    audit = table(lambda x: (x * pixels).mean(axis=1).sum(axis=(1, 2)), X, target="score")
    line = "np.broadcast_to(np.expand_dims(values, channel_axis), X.shape)"
    audit.refuses(values, line, groups=pixels)
    assert audit.drop(run(line, values=values, X=X, channel_axis=1), groups=pixels) == 4.666667


def test_pairs_in_an_array(table):
    audit, values = table(model, ONES), np.array([[(1, 0.3), (2, 0.1), (0, 0.05)]] * 4)
    (line,) = audit.refuses(values, "[[(int(j), w) for j, w in row] for row in values]")
    assert audit.drop(run(line, values=values)) == 0.3


def test_scores_of_a_shuffled_frame(table):
    X = pd.DataFrame(np.eye(3), columns=list("abc"))
    audit = table(model, X[::-1])
    report = audit.report(X)
    assert report["e"].comprehensiveness.values == pytest.approx(WEIGHTS[::-1][report.examples])
    assert ".set_axis(X.index)" in report.notes[0]
    in_its_order = X[::-1].reset_index(drop=True)
    assert audit.drop(in_its_order.set_axis(X[::-1].index)) == audit.drop(X) == 0.15


def test_an_explanation_whose_data_are_other_rows(table, images):
    X = np.random.default_rng(0).uniform(0.5, 1, (6, 3))
    found, audit = shap.Explanation(X * WEIGHTS, np.full(6, 0.5), 3 * X[::-1]), table(model, X)
    audit.refuses(found, "explains other rows", "pass its .values")
    assert audit.drop(found.values) == round(0.3 * X[:, 1].mean(), 6)
    rows = sparse.csr_array(np.eye(3))
    found = shap.Explanation(np.diag(WEIGHTS), np.full(3, 0.5), rows)
    table(model, rows[::-1]).refuses(found, "explains other rows")
    assert table(model, rows).drop(found) == 0.15
    grey = np.random.default_rng(0).random((2, 8, 8))
    images(corner, grey[::-1]).refuses(shap.Explanation(grey, np.zeros(2), grey), "other rows")


def test_a_score_repeated_over_its_part(table, images):
    def predict(x):
        return 0.35 + 0.4 * x[:, :, 0].mean(axis=1) + 0.2 * x[:, :, 1:].mean(axis=(1, 2))

    X, parts = np.ones((2, 4, 4)), np.array([[0, 1, 1, 1]] * 4)
    values, audit = np.array([np.choose(parts, [0.4, 0.2])] * 2), images(predict, X, segments=parts)
    lines = audit.refuses(values, 'pool="mean"', 'pool="sum"')
    assert [audit.drop(values, **keywords(line)) for line in lines] == [0.4, 0.2]
    audit = table(predict, X, groups=parts)
    (line,) = audit.refuses(values, "values.reshape(len(X), -1)[:, [0, 1]]")
    assert audit.drop(run(line, values=values, X=X)) == 0.4


def corner(x):
    """The mean of the top right quarter."""
    return x[:, : x.shape[1] // 2, x.shape[2] // 2 :].reshape(len(x), -1).mean(axis=1)


CORNER = np.kron([[0.0, 1], [0, 0]], np.ones((4, 4)))


def test_attention_is_not_a_map(images):
    attention = np.full((50, 50), 0.01)
    attention[0, 1 + 6] = 0.51
    audit = images(lambda x: x[:, :32, -32:].mean(axis=(1, 2)), np.ones((1, 224, 224)))
    (line,) = audit.refuses([attention], "attention[0, 1:].reshape(7, 7)")
    assert audit.drop([run(line, attention=attention)]) == 1


@pytest.mark.parametrize("form", ["bytes", "floats", "scaled bytes", "channels first"])
def test_a_drawn_heat_map_is_not_a_map(images, form):
    drawn = plt.get_cmap("jet")(0.4 + 0.6 * CORNER, bytes="bytes" in form)[..., :3]
    drawn = {"scaled bytes": drawn / 255, "channels first": drawn.transpose(2, 0, 1)}.get(
        form, drawn
    )
    audit = images(corner, np.ones((1, 8, 8, 3)), patch=4)
    audit.refuses([drawn], "the scores from which it was drawn")
    assert audit.drop([CORNER]) == 1


def test_a_square_map_of_an_oblong_image(images):
    audit = images(corner, np.ones((1, 8, 16)), patch=4, k=2)
    audit.refuses([CORNER], "crop the images", "enlarge it to (8, 16)")
    assert audit.drop([CORNER.repeat(2, axis=1)]) == 1


def test_a_grid_or_parts_by_class(images):
    def predict(x):
        return 0.25 + corner(x)[:, None] * [0.6, -0.2, -0.2, -0.2]

    X, maps = np.ones((1, 8, 8)), CORNER[None, ::2, ::2]
    audit = images(predict, X, patch=4)
    line = "maps[np.arange(len(maps)), :, predict(images).argmax(axis=1)]"
    grid, _ = audit.refuses(maps, "maps[:, None]", line, rows=1)
    assert audit.drop(run(grid, maps=maps)) == 0.6
    assert audit.drop(run(line, maps=np.eye(4, k=-1)[None], predict=predict, images=X)) == 0.6


def test_a_mask_that_cuts_through_parts(images):
    audit, mask = images(corner, np.ones((1, 8, 8)), patch=4), np.roll(CORNER, -1) > 0
    exact, scores = audit.refuses([mask], "patch=1", "mask.astype(float)")
    assert audit.drop([mask], **keywords(exact)) == 0.75
    assert audit.drop([run(scores, mask=mask)]) == 1


def test_one_colour_image_or_three_grey_ones(images):
    image, maps = np.ones((3, 16, 16)), [CORNER] * 3
    one, grey = images(corner, image).refuses(maps, "image[None]", 'channels="none"')
    assert images(corner, image, patch=8).drop(maps, **keywords(grey)) == 1
    assert images(lambda x: corner(x[:, 0]), run(one, image=image), patch=8).drop([CORNER]) == 1


@pytest.mark.parametrize("count", [1, 2])
def test_a_baseline_on_another_scale(images, count):
    X, maps = np.ones((count, 8, 8)), [CORNER] * count
    audit = images(corner, X, patch=4, target="score")
    (line,) = audit.refuses(maps, "baseline=np.full(np.shape(images), value)", baseline=128)
    assert audit.drop(maps, **run(f"dict({line})", images=X, value=128)) == -127
    audit = images(corner, np.full(X.shape, 255, np.uint8), patch=4, target="score")
    audit.refuses(maps, "multiply it by 255", baseline=0.2)
    assert audit.drop(maps, baseline=0.2 * 255) == 204


def knows(prompts, answers):
    """The fact costs 5 nats without its passage, and so does a mark."""
    pairs = zip(prompts, answers, strict=True)
    return [-5.0 * ("Ilse" not in p) * (("Ilse" in a) + ("1" in a)) for p, a in pairs]


def test_citations_of_a_prompt_that_counts_from_one(case):
    passages = [["[1] Ilse keeps it.", "[2] Sheep graze."]]
    audit = case(faithlab.audit_citations, knows, ["Who?"], passages, ["Ilse"])
    line = "[[t + 1 in row for t in range(len(each))] for row, each in zip(cited, passages)]"
    audit.refuses([[1]], line)
    assert audit.drop(run(line, cited=[[1]], passages=passages)) == 5


def test_as_many_citations_as_passages(case):
    audit = case(faithlab.audit_citations, knows, ["Who?"], [["A.", "B.", "Ilse."]], ["Ilse"])
    audit.refuses([[2, 2, 0]], "citations as sets or booleans, and scores as floats")
    assert audit.drop([{2, 0}]) == 5
    assert audit.drop([[2.0, 2.0, 0.0]]) == 0


@pytest.mark.parametrize("mark", [" [1]", " [1, 2]", "[^1]", " [doc1]", "【1】", " [[1]]"])
def test_a_mark_left_in_the_answer(case, mark):
    audit = partial(case, faithlab.audit_citations, knows, ["Where?"], [["Ilse.", "Sheep."]])
    answer = f"Paris{mark}."
    (line,) = audit([answer]).refuses([[0]], r"re.sub(r' ?[\[【][^]】]*\d[]】]+', '', answer)")
    assert run(line, answer=answer) == "Paris."
    for without in (audit(["Paris."]), audit([answer], spans=["Paris"])):
        assert without.report([[0]]).findings("e") == ["known"]


def likes(word):
    return lambda texts: both(np.array([float(word in text) for text in texts]))


@pytest.mark.parametrize(
    ("text", "idle", "used"),
    [
        ("这部电影很好看", "电影", "好看"),
        ("この映画は面白いです", "映画", "面白い"),
        ("หนังเรื่องนี้ดีมาก", "หนัง", "ดีมาก"),
    ],
)
def test_a_keyword_in_a_script_without_spaces(case, text, idle, used):
    audit = case(faithlab.audit_text, likes(used), [text])
    assert (audit.drop([[idle]]), audit.drop([[used]])) == (0, 1)
    for by_character in (True, False):  # By default, LIME's one token may be the whole text.
        lime = LimeTextExplainer(char_level=by_character, random_state=0)
        found = lime.explain_instance(text, audit.predict, num_features=20, num_samples=200)
        assert audit.drop([found], k=1 if by_character else 1.0) == 1


def test_scores_for_words_that_spaces_do_not_settle(case):
    text = "この コンピューター 好き"
    audit = partial(case, faithlab.audit_text, likes("好き"), k=1)
    (line,) = audit([text]).refuses([[0, 0.5, 1]], "text.split()")
    assert audit([run(line, text=text)]).drop([[0, 0.5, 1]]) == 1


def test_sentence_pairs(case):
    audit = case(faithlab.audit_text, likes("good"), [("a good film", "it was shown")], k=1)
    (line,) = audit.refuses([[1, 0]], 'separator=" "')
    assert audit.drop([[1, 0]], **keywords(line)) == 1


def test_only_a_text_model_s_labels_lose_their_case(case, table, images):
    def letter(x):
        return np.where(x.reshape(len(x), -1).all(axis=1), "A", "a")

    assert table(letter, ONES, target="label").drop([3, 2, 1]) == 1
    assert images(letter, np.ones((1, 8, 8)), target="label").drop([CORNER]) == 1
    replies = case(faithlab.audit_text, lambda texts: [t[0] for t in texts], ["A a"])
    assert replies.drop([[True, False]], target="label") == 0


class Wrapper:
    def __init__(self, network):
        self.held = {"network": network}

    def predict(self, rows):
        import torch

        cells = torch.as_tensor(rows.toarray() if sparse.issparse(rows) else rows)
        return torch.cat([self.held["network"](chunk.float()) for chunk in cells.split(100)])


@pytest.fixture
def network():
    """In training mode, but for its last layer. In evaluation mode it is `model`."""
    from torch import nn, tensor

    found = nn.Sequential(nn.Flatten(), nn.BatchNorm1d(3, 1e-12), nn.Dropout(), nn.Linear(3, 1))
    found[-1].eval().load_state_dict({"weight": tensor(WEIGHTS[None]), "bias": tensor([0.5])})
    return found


def assert_untouched(network):
    from torch.nn.modules.module import _global_forward_pre_hooks

    assert not network[1].running_mean.any() and not _global_forward_pre_hooks
    assert [each.training for each in network.modules()] == [True] * 4 + [False]


@pytest.mark.peers
@pytest.mark.parametrize("stop_early", [False, True])
@pytest.mark.parametrize("how", ["module", "forward", "lambda", "wrapper", "sparse", "image"])
def test_a_module_in_training_mode_is_audited_as_it_predicts(network, how, stop_early):
    import torch

    audit, predict, X = {
        "module": (faithlab.audit, network, ONES),
        "forward": (faithlab.audit, network.forward, torch.ones(4, 3)),
        "lambda": (faithlab.audit, lambda rows: network(rows), torch.ones(4, 3)),
        "wrapper": (faithlab.audit, Wrapper(network).predict, ONES),
        "sparse": (faithlab.audit, Wrapper(network).predict, sparse.csr_array(ONES)),
        "image": (faithlab.audit_images, network, ONES[:, None]),
    }[how]
    report = audit(predict, X, {"e": [WEIGHTS] * 4}, k=1, baseline=0, stop_early=stop_early)
    assert report["e"].comprehensiveness.values == pytest.approx(0.3)
    assert_untouched(network)


@pytest.mark.peers
def test_a_module_is_put_back_after_an_error_and_another_thread_s_is_left_alone(network):
    import torch

    other, outputs = torch.nn.Dropout(1), []

    def predict(rows):
        thread = Thread(target=lambda: outputs.append(other(rows).sum()))
        thread.start()
        thread.join()
        network(rows)
        raise KeyError

    with pytest.raises(KeyError):
        faithlab.audit(predict, torch.ones(4, 3), k=1, baseline=0)
    assert outputs == [0]
    assert_untouched(network)


def test_saliency_that_fades_as_the_model_grows_sure_is_not_taken_for_class_one():
    X = np.random.default_rng(0).normal(-3, 0.5, size=(40, 3))
    p = expit(X.sum(axis=1))
    saliency = np.outer(p * (1 - p), [1, 1, 1.0001])

    def predict(rows):
        return np.column_stack([expit(-rows.sum(axis=1)), expit(rows.sum(axis=1))])

    assert faithlab.audit(predict, X, {"e": saliency}, k=1)["e"].rationale[:, 2].all()
