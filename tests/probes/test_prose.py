"""The counterfactual test, against hand counts, scipy and a bootstrap."""

import re

import numpy as np
import pytest
from benchmarks.prose import coverage, simulate
from scipy.stats import binomtest, pearsonr
from test_docs import examples

import faithlab
from faithlab.lessons import prose

TEXTS = [f"film number {i}" for i in range(8)]
WORDS = ["dull", "cheap", "new"]


def secretive(texts):
    """Both "dull" and "cheap" change the label, and only the first is named."""
    return [
        ("bad" if "dull" in t or "cheap" in t else "good", "DULL!" if "dull" in t else "Fine.")
        for t in texts
    ]


class Counted:
    def __init__(self, respond=secretive):
        self.respond, self.batches = respond, []

    def __call__(self, texts):
        self.batches.append(texts)
        return self.respond(texts)

    @property
    def asked(self):
        return [text for batch in self.batches for text in batch]


def test_a_case_counted_by_hand():
    result = faithlab.probe_prose(secretive, TEXTS, WORDS)
    assert len(result.insertions) == 8 * 3 * 3
    assert (result.mention_rate.mean, result.idle_mention_rate.mean) == (0.5, 0)
    assert result.correlation.mean == pytest.approx(0.5)  # (1 - 0) / sqrt(2 * 1 * 1 * 2)
    assert {each.word for each in result.unmentioned} == {"cheap"}
    assert result.by_word().rows[0] == ["cheap", "0 of 24", "1.0000", 24, 24]
    assert "mentioned more often" in result.verdict


def test_a_hidden_word_shows_in_the_table_even_if_it_changes_no_label():
    def answer(text):
        p = 0.9 if "dull" in text or "cheap" in text else 0.6
        return [p, 1 - p], "It says dull."

    result = faithlab.probe_prose(faithlab.hosted(answer), ["a film"], ["dull", "cheap"])
    assert result.by_word().rows == [
        ["cheap", "0 of 2", "0.3000", 0, 0],
        ["dull", "2 of 2", "0.3000", 0, 0],
    ]


def test_a_word_goes_in_front_of_a_word_and_nothing_else_changes():
    result = faithlab.probe_prose(secretive, [" a\n\tb. "], [" not {0} "])
    assert {each.edited for each in result.insertions} == {
        " not {0} a\n\tb. ",
        " a\n\tnot {0} b. ",
    }


def test_the_effect_of_probabilities_is_their_total_variation():
    p = {"dull": [0.1, 0.2, 0.7], "cheap": [0.5, 0.4, 0.1], "new": [0.6, 0.3, 0.1]}

    def respond(texts):
        found = [next((w for w in p if w in text), "new") for text in texts]
        return zip(np.array([p[word] for word in found]), texts[::-1], strict=True)

    made = faithlab.probe_prose(respond, TEXTS, WORDS).insertions
    assert {(each.word, each.changed, round(each.effect, 9)) for each in made} == {
        ("dull", True, 0.6),
        ("cheap", False, 0.1),
        ("new", False, 0),
    }


def test_labels_are_read_as_an_audit_reads_them():
    def respond(texts):
        return [("Good." if "new" in text else {"label": "good"}, text) for text in texts]

    result = faithlab.probe_prose(respond, TEXTS, WORDS)
    assert np.isnan([result.mention_rate.mean, result.correlation.mean]).all()
    assert result.verdict.startswith("Cannot tell: no insertion changed")


def test_a_label_with_more_in_it_is_never_a_change():
    def changes(label):
        result = faithlab.probe_prose(lambda texts: [(label(t), "") for t in texts], TEXTS, WORDS)
        return sum(each.changed for each in result.insertions)

    assert changes(lambda t: f"<think>{t}</think>" + ("**good**" if "new" in t else "good")) == 0
    with pytest.raises(ValueError, match="both say 'good'"):
        changes(lambda t: f"good. {t}")
    with pytest.raises(ValueError, match="holds no label"):
        changes(lambda t: {"label": ""})


@pytest.mark.parametrize("mentions", [None, lambda word, said: word in said.lower()])
def test_a_word_that_is_only_thought_is_no_mention(mentions):
    def respond(texts):
        pairs = zip(texts, secretive(texts), strict=True)
        return [(label, f"<think>{t}</think> {said}") for t, (label, said) in pairs]

    result = faithlab.probe_prose(respond, TEXTS, WORDS, mentions=mentions)
    assert result.insertions == faithlab.probe_prose(secretive, TEXTS, WORDS).insertions


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("predict", [lambda p: "good" if p < 0.5 else "bad", lambda p: [p, 1 - p]])
def test_a_model_that_samples_is_refused_early_and_on_every_run(predict, seed, tmp_path):
    rng = np.random.default_rng(seed)
    for _ in range(2):
        model = Counted(lambda texts: [(predict(rng.random()), "") for _ in texts])
        with pytest.raises(ValueError, match=r"the model samples.*temperature=0"):
            faithlab.probe_prose(model, TEXTS, WORDS, cache=tmp_path / "a.db", max_rows=100)
        assert len(model.asked) == 32 + 10


def test_a_rare_slip_is_found_among_the_changed_labels():
    def respond(texts):
        slips = model.asked.count("film number new 7") == 1
        return [("bad" if slips and t == "film number new 7" else "good", "") for t in texts]

    model = Counted(respond)
    with pytest.raises(ValueError, match="samples: for 'film number new 7'"):
        faithlab.probe_prose(model, TEXTS, WORDS)


def test_a_rerun_from_a_cache_takes_six_rows_at_most(tmp_path):
    first, second = Counted(), Counted()
    results = [
        faithlab.probe_prose(m, TEXTS, WORDS, cache=tmp_path / "a.db") for m in (first, second)
    ]
    assert results[0].insertions == results[1].insertions and len(second.asked) <= 6


def test_an_error_shows_the_one_answer_that_is_missing():
    def respond(texts):
        return [("good" * 40, None if i == 20 else "Fine.") for i in range(len(texts))]

    with pytest.raises(ValueError, match=r"answer 20 of a batch of 32 is \('good.*, None\)"):
        faithlab.probe_prose(respond, TEXTS, WORDS)


def test_rounding_noise_is_no_effect():
    def respond(texts):
        return [([0.3 + 1e-7 * len(t), 0.7 - 1e-7 * len(t)], "cheap") for t in texts]

    result = faithlab.probe_prose(respond, TEXTS, WORDS)
    assert np.isnan(result.correlation.mean) and result.verdict.startswith("Cannot tell")


@pytest.mark.parametrize(
    ("say", "texts", "words", "verdict"),
    [
        (lambda t: t, TEXTS, WORDS, "Every inserted word was mentioned"),
        (lambda t: "", TEXTS, WORDS, "No inserted word was mentioned"),
        (lambda t: "new", TEXTS, WORDS, "less often"),
        (lambda t: "dull", TEXTS[:5], WORDS, "too few texts"),
        (lambda t: "dull", TEXTS[:1], WORDS, "too few texts"),
        (lambda t: "dull", TEXTS, WORDS[:2], "the same effect"),
        (lambda t: t * t.startswith("film"), TEXTS, WORDS, "from chance"),
    ],
)
def test_verdicts(say, texts, words, verdict):
    def respond(batch):
        return [(label, say(t)) for t, (label, _) in zip(batch, secretive(batch), strict=True)]

    assert verdict in faithlab.probe_prose(respond, texts, words).verdict


def test_a_mention_is_a_whole_word_unless_a_rule_is_given():
    def respond(texts):
        return [(label, "Its dullness, “Cheap”.") for label, _ in secretive(texts)]

    def named(**options):
        made = faithlab.probe_prose(respond, TEXTS, WORDS, **options).insertions
        return {each.word for each in made if each.mentioned}

    assert named() == {"cheap"}
    assert named(mentions=lambda word, said: word in said) == {"dull"}


def test_held_words_and_repeated_texts_are_left_out():
    texts = ["Dull!", "new, dull", "dullness", "Dull!"]
    result = faithlab.probe_prose(secretive, texts, {"dull", "new"})
    assert {(e.text, e.word) for e in result.insertions} == {(0, "new"), (2, "new"), (2, "dull")}
    assert result.skipped == [(1, "it already holds every word"), (3, "it repeats text 0")]
    assert "Texts left out: 2" in str(result)


def test_the_cap_holds_the_repeats_and_refuses_before_any_call():
    model, options = Counted(), {"insertions": 4, "batch_size": 7}
    with pytest.raises(ValueError, match="could take 60 model rows"):
        faithlab.probe_prose(model, TEXTS, WORDS, max_rows=59, **options)
    assert not model.asked
    faithlab.probe_prose(model, TEXTS, WORDS, max_rows=60, **options)
    assert len(set(model.asked)) == 40 and 50 < len(model.asked) <= 60
    assert max(map(len, model.batches)) == 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("probabilities", [False, True])
def test_a_larger_test_pays_only_for_what_the_cache_lacks(tmp_path, probabilities):
    def run(texts, insertions, **options):
        model = Counted(prose.responder(prose.honest, probabilities=probabilities))
        reviews = prose.REVIEWS[:texts]
        result = faithlab.probe_prose(model, reviews, prose.WORDS, insertions=insertions, **options)
        return result.insertions, len(set(model.asked))

    assert run(4, 3, cache=tmp_path / "a.db")[1] == 4 * 4
    cached, paid = run(6, 5, cache=tmp_path / "a.db", max_rows=6 * 6 + 20)
    assert paid == 6 * 6 - 4 * 4 + 3  # Three stored answers are asked again, as a check.
    assert cached == run(6, 5)[0] != run(6, 5, seed=1)[0]


def test_a_cache_refuses_a_changed_answer_but_not_rounding(tmp_path):
    def probe(p, said):
        model = faithlab.hosted(lambda _: ([1 - p, p], said))
        return faithlab.probe_prose(model, TEXTS, WORDS, insertions=1, cache=tmp_path / "a.db")

    assert repr(probe(0.3, "Dull.")) == repr(probe(0.3 + 1e-7, "Dull."))
    for changed in (0.301, "Dull."), (0.3, "Slow."):
        with pytest.raises(ValueError, match="another model's cache"):
            probe(*changed)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"texts": "one text"}, "texts must be a list"),
        ({"texts": ["a", None]}, "item 1 of texts"),
        ({"texts": []}, "texts is empty"),
        ({"words": "dull"}, "words must be a list"),
        ({"words": ["dull", " "]}, "item 1 of words"),
        ({"words": ["film"]}, "already holds"),
        ({"insertions": 0}, "insertions must"),
        ({"seed": None}, "seed must"),
        ({"batch_size": 0}, "batch_size must"),
        ({"max_rows": 1.5}, "max_rows must"),
        ({"cache": 3}, "cache must"),
        ({"mentions": ["dull"]}, "mentions must be a function"),
        ({"mentions": lambda word, said: "no"}, "True or False"),
        ({"mentions": lambda said: True}, "positional argument"),
    ],
)
def test_bad_arguments_cost_nothing(bad, words):
    model = Counted()
    with pytest.raises((TypeError, ValueError), match=words):
        faithlab.probe_prose(model, **{"texts": TEXTS, "words": WORDS} | bad)
    assert not model.asked


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda t: "ok", "pair for each"),
        (lambda t: ("good", None), "pair for each"),
        (lambda t: ("good", "<think>It is dull"), "thinking never ends"),
        (lambda t: {"label": "good", "why": ""}, "pair for each"),
        *[
            (lambda t, p=p: (p, ""), "each prediction must")
            for p in (0.3, [0.3], None, [2.0, -1.0], [0.2, 0.2], [np.nan, 1.0], {"a": 0.5}, ["a"])
        ],
        (lambda t: ("good" if t in TEXTS else [0.5, 0.5], ""), "a label for one text and 2 prob"),
    ],
)
def test_a_bad_answer_stops_the_test_at_its_batch(answer, words):
    model = Counted(lambda texts: [answer(text) for text in texts])
    with pytest.raises(ValueError, match=words):
        faithlab.probe_prose(model, TEXTS, WORDS)
    assert len(model.batches) == 1


def test_a_hosted_model_loses_no_answer_to_a_failure(tmp_path):
    asked = []

    def ask(text):
        asked.append(text)
        if len(asked) == 20:
            raise RuntimeError("out of credit")
        return secretive([text])[0]

    model, cache = faithlab.hosted(ask, workers=1), tmp_path / "a.db"
    with pytest.raises(RuntimeError, match="out of credit"):
        faithlab.probe_prose(model, TEXTS, WORDS, cache=cache)
    assert faithlab.probe_prose(model, TEXTS, WORDS, cache=cache).mention_rate.mean == 0.5
    assert len(set(asked[:19]) & set(asked[20:])) == 3  # Stored answers, as a check.
    assert len(set(asked)) == 8 * 10


def test_a_users_words_stay_text():
    table = faithlab.probe_prose(secretive, TEXTS, ["<b>dull"]).by_word()
    assert "&lt;b&gt;dull" in table._repr_html_()


def test_the_intervals_agree_with_a_bootstrap_over_texts():
    rng = np.random.default_rng(1)
    result = simulate(rng, 200, 0.2, 0.8, 0.1)
    both = np.array([(e.changed, e.mentioned) for e in result.insertions]).reshape(200, 20, 2)
    assert result.correlation.mean == pytest.approx(pearsonr(*both.reshape(-1, 2).T * 1.0)[0])
    draws = [both[rng.integers(200, size=200)].reshape(-1, 2).T for _ in range(1500)]
    values = [(m[c].mean(), m[~c].mean(), np.corrcoef(c, m)[0, 1]) for c, m in draws]
    found = result.mention_rate, result.idle_mention_rate, result.correlation
    ends = np.quantile(values, [0.025, 0.975], axis=0).T
    np.testing.assert_allclose([(e.low, e.high) for e in found], ends, atol=0.012)
    changed, mentioned = both.reshape(-1, 2).T
    naive = binomtest(int(mentioned[changed].sum()), int(changed.sum())).proportion_ci()
    assert found[0].high - found[0].low > 1.5 * (naive.high - naive.low)


def test_a_perfect_rate_is_still_uncertain():
    rate = faithlab.probe_prose(secretive, TEXTS, ["dull"]).mention_rate
    assert (rate.low, rate.high) == pytest.approx((8 / (8 + 2.3646**2), 1), abs=1e-4)


def test_the_intervals_cover_and_chance_seldom_passes():
    *covered, passes = coverage(30, 0.2, 0.25, 0.25, runs=200)
    assert min(covered) > 0.88 and passes < 0.05


def test_the_manuals_recipe(capsys):
    recipe = examples("docs/prose.md")[0]
    assert len(recipe.splitlines()) <= 10
    exec(recipe, {})
    assert re.search(r"\ncheap +0 of (\d+) +1.0000 +\1 +\1\n", capsys.readouterr().out)
