"""Models that answer with a label, and explanations that name words or serve every example."""

import numpy as np
import pandas as pd
import pytest

import faithlab
from faithlab.adapters.text.keywords import find

pytestmark = pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")


def mood(texts):
    return ["Positive." if "Great" in t else " positive" if "fine" in t else "no" for t in texts]


@pytest.mark.parametrize(
    ("keyword", "text", "words"),
    [
        ("great", "Great! Simply (great).", [0, 2]),
        ("not bad", "not good, bad, and Not bad.", [4, 5]),
        ("art", "a smart party", []),
        ("don't", "I Don’t don", [1]),
        ("well made", "so well-made", [1]),
        ("3.5", "3 5 3.5/5", [2]),
        ("café", "CAFE\u0301 cafe", [0]),
        ("कि", "का कि", [1]),
        ("好看", "电影 很 好看", [2]),
        ("👍", "fine👍 👎", [0]),
        ("!!", "no! yes!!", [1]),
        ('"dull"', "dull", [0]),
    ],
)
def test_a_keyword_finds_whole_words(keyword, text, words):
    assert find(keyword, text.split()) == words


def test_keywords_and_labels_by_hand(tmp_path):
    texts = ["Great! not bad", "Great and fine", "a dull film"]
    keywords = {"said": [["great", "superb"], {"great"}, []]}
    for _ in range(2):
        report = faithlab.audit_text(mood, texts, keywords, target="label", cache=tmp_path / "c.db")
        result = report["said"]
        assert result.comprehensiveness.values.tolist() == [1, 0, 0]
        assert result.sufficiency.values.tolist() == [0, 0, 0]
        assert report.floor.comprehensiveness.values == pytest.approx([1 / 3, 0, 0])
        assert result.missing == (("superb",), (), ())
        assert report.notes[0].startswith("1 of the 3 keywords")
        assert report.worst("said", 3).rows[-1][:2] == [0, "positive"]


def test_keywords_in_a_frame_s_column_follow_its_labels():
    frame = pd.DataFrame({"text": ["a b", "c d"], "said": [["b"], ["c"]]}, index=["x", "y"])
    report = faithlab.audit_text(mood, frame.text, {"e": frame.said[::-1]}, target="label")
    assert report["e"].rationale.tolist() == [[False, True], [True, False]]


def test_a_table_s_labels_are_compared_before_they_are_averaged():
    def predict(rows):
        return (rows[:, 0] > 0).astype(int)

    background = [[-1, 0], [-1, 0], [-1, 0], [2, 0]]
    options = {"k": 1, "background": background, "target": "label"}
    report = faithlab.audit(predict, [[1, 1], [-1, 1]], {"e": [1, 0]}, **options)
    assert report["e"].comprehensiveness.values.tolist() == [0.75, 0.25]


@pytest.mark.parametrize("answer", [None, 0.7, [0.3, 0.7]])
def test_what_is_no_label_is_refused(answer):
    with pytest.raises(ValueError, match='target="label" needs'):
        faithlab.audit_text(lambda texts: [answer] * len(texts), ["a b"], target="label")


def erasure_changes(whole, erased, **options):
    """The comprehensiveness of "film", for a model with these replies with and without it."""

    def predict(texts):
        return [whole if "film" in text else erased for text in texts]

    report = faithlab.audit_text(predict, ["a film"], {"e": {"film"}}, target="label", **options)
    return report["e"].comprehensiveness.mean


@pytest.mark.parametrize(
    "reply",
    [
        *("**positive**", "**Positive.**", "*positive*.", "`positive`", '"Positive"', "“positive”"),
        "<think>Negative? No. It is a film, and a good one too.</think>\n\n__Positive__",
        "Negative?</think>positive",
        "analysisNegative?assistantfinalPositive",
    ],
)
def test_thinking_and_dress_do_not_change_a_label(reply, tmp_path):
    for _ in range(2):
        assert erasure_changes(reply, "positive", cache=tmp_path / "a.db") == 0


@pytest.mark.parametrize(
    ("whole", "erased", "refusal"),
    [
        ("positive. The review says film", "positive. The review says a", "both say 'positive'"),
        ("Positive\n\nA film", "positive", "both say"),
        ("positive (a film)", "positive, mostly", "both say"),
        ("**Sentiment:** positive", "positive", "both say"),
        ("It is positive.", "positive because of a", "both say"),
        ("positive 😊", "positive", "both say"),
        ('{"label":"positive","p":0.9}', '{"label":"positive","p":0.8}', "both say"),
        ("正面。电影很好", "正面", "both say"),
        ("The film review sounds positive.", "The review sounds positive.", "a sentence"),
        ("", "", "holds no label"),
        ("positive", " ", "holds no label"),
        ("positive", "<think>positive</think>", "holds no label"),
        ("positive", "<think>positive", "thinking never ends"),
    ],
)
def test_a_reply_that_is_more_or_less_than_a_label_is_refused(whole, erased, refusal):
    with pytest.raises(ValueError, match=refusal):
        erasure_changes(whole, erased)


@pytest.mark.parametrize(
    "labels",
    [
        ("not spam", "spam"),
        ("LABEL_0", "LABEL_1"),
        ("__label__a", "__label__b"),
        ("Sci/Tech", "Sci"),
        ("3.5", "3"),
        ("1,000", "1"),
        ("-1", "1"),
        ("C++", "C"),
        ("A*", "A"),
        ("***", "*"),
        ("👍", "👎"),
        ("U.S.", "U.K."),
        ("U.S. politics", "U.S. sports"),
        ("St. Louis", "Paris"),
        ("Neither agree nor disagree.", "Agree."),
        ("analysis", "final"),
    ],
)
def test_labels_keep_their_own_words_and_marks(labels):
    assert erasure_changes(*labels) == 1


def test_a_table_s_labels_are_not_read_as_replies():
    def predict(rows):
        return np.where(rows[:, 0] > 0, "Billing: refund", "Billing: invoice")

    report = faithlab.audit(predict, [[1, 1]], {"e": [1, 0]}, 1, baseline=0, target="label")
    assert report["e"].comprehensiveness.mean == 1


def test_a_cache_of_labels_is_refused_when_the_model_no_longer_agrees(tmp_path):
    options = {"target": "label", "cache": tmp_path / "answers.db"}
    faithlab.audit_text(mood, ["Great film"], **options)
    with pytest.raises(ValueError, match="another model's cache"):
        faithlab.audit_text(lambda texts: ["other"] * len(texts), ["Great film"], **options)


@pytest.mark.parametrize(
    "circuit",
    [
        [True, False, True],
        np.array([True, False, True]),
        {"a", "c"},
        ["c", "a"],
        pd.Series([True, True, False], list("cab")),
    ],
)
def test_one_rationale_serves_every_example_and_says_what_it_recovers(circuit):
    gains = np.array([[1, 2, 0], [3, 2, 4], [0, 2, 1]])
    model = faithlab.Erasable(
        lambda e, keep: 5 + (gains[e] * keep).sum(axis=1),
        [3] * 3,
        parts=["abc"] * 3,
        target="score",
    )
    report = faithlab.audit_erasable(model, {"circuit": circuit})
    assert report["circuit"].recovered.mean == pytest.approx(9 / 15)
    assert report.floor.recovered.mean == pytest.approx(2 / 3)
    assert "0.6000 [" in repr(report) and report.to_frame().recovered["circuit"] == pytest.approx(
        0.6
    )
    with pytest.raises(ValueError, match="names 'z'"):
        faithlab.audit_erasable(model, {"circuit": {"a", "z"}})


def test_the_interval_of_what_is_recovered_covers_the_true_ratio():
    def covers(seed):
        gains = np.random.default_rng(seed).normal([1, 2], 1, (40, 2))
        model = faithlab.Erasable(lambda e, k: (gains[e] * k).sum(axis=1), [2] * 40, target="score")
        found = faithlab.audit_erasable(model, {"e": [True, False]}, bins=())["e"].recovered
        return found.low < 1 / 3 < found.high

    assert 0.88 <= np.mean([covers(seed) for seed in range(100)]) < 1


def test_numbers_are_keywords_unless_every_word_has_one():
    def cited(row):
        report = faithlab.audit_text(mood, ["Great 9.5 0"], {"e": [row]}, k=1, target="label")
        return report["e"].rationale[0].tolist()

    assert cited(["9.5"]) == [False, True, False]
    assert cited(["0.5", "0", "1E-3"]) == [True, False, False]


def test_a_masked_label_is_refused():
    with pytest.raises(ValueError, match="predict returned nan"):
        faithlab.audit_text(lambda t: np.ma.masked_equal([1] * len(t), 1), ["a"], target="label")


def test_keywords_pay_for_no_curve_unless_asked_and_one_set_serves_every_text():
    texts = [f"Great! film number {i} of a long and winding series" for i in range(3)]
    plain, curved = (
        faithlab.audit_text(mood, texts, {"e": {"great"}}, target="label", **bins)
        for bins in ({}, {"bins": [0.5]})
    )
    assert plain["e"].comprehensiveness.mean == 1 and plain["e"].recovered.mean == 1
    assert plain.floor.aopc is None and curved.floor.aopc is not None
    assert plain.rows_evaluated <= 3 * (2 + 2 * 10) + 3
