"""Nothing is paid for a mistake, for what nothing uses, or twice."""

import pickle
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit, softmax

import faithlab
from faithlab.measure.shapley import shapley

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
X = np.random.default_rng(0).random((12, 4))
TEXTS = [f"a{i} b{i} c{i} d{i}" for i in range(12)]
ASKED = ["Who?"] * 12, [text.split() for text in TEXTS], ["Ann did it."] * 12


class Meter:
    """A model of anything, which counts its rows."""

    def __init__(self, answer=lambda rows: 0.8):
        self.answer, self.seen = answer, []

    def __call__(self, first, *rest):
        first = first.toarray() if sparse.issparse(first) else first
        rows = list(zip(first.to_numpy() if hasattr(first, "iloc") else first, *rest, strict=True))
        self.seen += rows
        return np.array([self.answer(row) for row in rows])


AUDITS = {
    "audit": lambda m, *a, **o: faithlab.audit(m, X, *a, **o),
    "audit frame": lambda m, *a, **o: faithlab.audit(m, pd.DataFrame(X), *a, **o),
    "audit sparse": lambda m, *a, **o: faithlab.audit(m, sparse.csr_array(X), *a, **o),
    "audit_text": lambda m, *a, **o: faithlab.audit_text(m, TEXTS, *a, **o),
    "audit_images": lambda m, *a, **o: faithlab.audit_images(
        m, X.reshape(12, 2, 2), *a, patch=1, **o
    ),
    "audit_citations": lambda m, *a, **o: faithlab.audit_citations(
        lambda *pairs: np.log(m(*pairs)), *ASKED, *a, **o
    ),
    "audit_erasable": lambda m, *a, **o: faithlab.audit_erasable(
        faithlab.Erasable(m, [4] * 12), *a, **o
    ),
}
MISTAKES = {
    "k": {"k": 0},
    "bins": {"bins": [2, -1]},
    "draws": {"floor_draws": 0},
    "seed": {"seed": -1},
    "cap": {"max_rows": 20},
    "cap below one example": {"max_rows": 3, "stop_early": True},
    "a ceiling with stopping": {"ceiling": True, "stop_early": True},
    "too many scores": {"explanations": {"e": np.random.default_rng(1).random((12, 7))}},
    "too few rows": {"explanations": {"e": X[:5]}},
    "one word a row": {"explanations": {"e": ["a"] * 12}},
    "NaN": {"explanations": {"e": X, "last": X * np.nan}},
    "reference": {"reference": X},
    "class1_scores": {"class1_scores": ["nobody"]},
    "cache": {"cache": "no/such/folder/answers.db"},
}


@pytest.mark.parametrize("kind", AUDITS)
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_costs_no_rows(kind, mistake):
    model = Meter()
    with pytest.raises((TypeError, ValueError)):
        AUDITS[kind](model, **MISTAKES[mistake])
    assert model.seen == []


@pytest.mark.parametrize("kind", AUDITS)
def test_a_misspelt_keyword_names_the_function_that_was_called(kind):
    model = Meter()
    with pytest.raises(TypeError, match=rf"^{kind.split()[0]}\(\) .* 'flor_draws'"):
        AUDITS[kind](model, flor_draws=3)
    assert model.seen == []


def test_what_is_known_of_the_output_is_checked_before_it_is_paid_for():
    model = Meter()
    for options in (
        {"explanations": {"e": np.ones((12, 4, 3))}, "target": "score"},
        {"target": [0, 1]},
    ):
        with pytest.raises(ValueError):
            faithlab.audit(model, X, **options)
    with pytest.raises(ValueError, match="exact Shapley"):
        faithlab.audit(model, np.tile(X, 5), {"e": shapley})
    assert model.seen == []


@pytest.mark.parametrize(
    "options",
    [
        {"explanations": {"e": np.ones((12, 4, 5))}},
        {"explanations": {"e": X}, "class1_scores": ["e"]},
        {"target": 7},
    ],
)
def test_a_mistake_that_only_the_model_can_show_costs_two_rows(options):
    model = Meter(lambda row: softmax(row[0][:3]))
    with pytest.raises(ValueError):
        faithlab.audit(model, X, **options)
    assert len(model.seen) == 2


@pytest.mark.parametrize("kind", AUDITS)
@pytest.mark.parametrize("stop_early", [False, True])
def test_no_cap_is_ever_passed(kind, stop_early, tmp_path):
    finished = 0
    for cap in range(5, 230, 7):
        model = Meter()
        options = {"max_rows": cap, "stop_early": stop_early, "recovered": True}
        try:
            AUDITS[kind](model, cache=tmp_path / "answers.db" if cap % 2 else None, **options)
            finished += 1
        except ValueError as error:
            assert "could take" in str(error) and model.seen == []
        assert len(model.seen) <= cap
    assert finished


def test_masks_alone_pay_for_one_floor():
    rows, masks = np.arange(1.0, 19).reshape(2, 9), {"mask": [[True] * 3 + [False] * 6] * 2}
    default, at_three, at_two = (
        faithlab.audit(Meter(), rows, masks, baseline=0, **k) for k in ({}, {"k": 3}, {"k": 2})
    )
    # Two full rows, both asked again, and each of C(9, 3) rationales erased and kept.
    assert default.rows_evaluated == at_three.rows_evaluated == 2 + 2 + 2 * 2 * 84
    assert repr(default) == repr(at_three) and default["mask"].floor is default.floor
    assert at_two.floor.size.tolist() == [2, 2]


@pytest.mark.parametrize("given", [[["a0"]] * 12, X > 0.5, X])
def test_a_default_that_is_typed_out_changes_nothing(given):
    defaults = signature(faithlab.audit_erasable).parameters.values()
    typed = {each.name: eval(repr(each.default)) for each in list(defaults)[2:]}
    plain, spelt = (faithlab.audit_text(Meter(), TEXTS, {"e": given}, **o) for o in ({}, typed))
    assert (repr(plain), plain.rows_evaluated) == (repr(spelt), spelt.rows_evaluated)


def test_masks_of_several_sizes_give_the_floor_those_sizes():
    report = faithlab.audit_text(Meter(), TEXTS[:2], {"cited": [["a0"], ["a1 b1 c1"]]})
    assert report.floor.size.tolist() == [1, 3] and "k = the size of cited;" in repr(report)


def test_spans_of_one_answer_share_their_rows():
    model, spans = Meter(lambda pair: -len(pair[1]) / len(pair[0])), ["Ann", "did", "it."]
    asked = ["Who?"] * 3, [["p", "qq", "rrr"]] * 3, ["Ann did it."] * 3
    faithlab.audit_citations(model, *asked, spans=spans, check_repeatable=False)
    assert len(model.seen) == len(set(model.seen)) == 2**3 * 3


def test_a_direct_call_asks_about_the_full_examples_once_it_is_made():
    meter = Meter(lambda row: expit(row[1].sum()))
    model = faithlab.Erasable(meter, [2] * 5, check_repeatable=False)
    assert meter.seen == []
    assert model.drop([3], [[True, False]]) == pytest.approx(expit(2) - expit(1))
    assert len(meter.seen) == model.rows_evaluated == 6


def test_an_adapter_s_rows_for_each_mask_are_priced_on_full_examples_too():
    class Thrice(faithlab.Adapter):
        rows_per_mask = 3

        def evaluate(self, examples, keep):
            return self.ask(keep.repeat(3, axis=0))[::3]

    meter = Meter()
    rows = 3 * (5 * 2**2 + 3)  # Every mask of five examples, and three of them again.
    with pytest.raises(ValueError, match=f"could take {rows} model rows"):
        faithlab.audit_erasable(Thrice(meter, [2] * 5), max_rows=rows - 1)
    assert not meter.seen


def test_an_erasable_is_pickled_with_what_it_has_paid_for():
    model = faithlab.Erasable(Meter(len), [3] * 4, target="score")
    faithlab.occlusion(model)
    copy = pickle.loads(pickle.dumps(model))
    faithlab.occlusion(copy)
    assert copy.rows_evaluated == 4 * (1 + 3) + 3
