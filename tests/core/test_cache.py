"""A slow or paid model loses nothing: the cache, the cap, and an interrupted audit."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from scipy.special import expit
from toy_models import ROWS, Spy, linear, sentiment

import faithlab
from faithlab.core import progress

pytestmark = pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
TEXTS = [f"a great film {i} but not a good plot , dull at times" for i in range(6)]
#: Asked again by an audit that finds answers: three full examples and three erased ones.
CHECKS = 6


class Counted:
    """Counts the rows that it answers, and fails when they would pass `limit`."""

    def __init__(self, predict, limit=np.inf, error=AssertionError):
        self.predict, self.limit, self.error, self.rows = predict, limit, error, 0

    def __call__(self, *batch):
        count = len(batch[0]) if isinstance(batch[0], list) else batch[0].shape[0]
        if self.rows + count > self.limit:
            raise self.error
        self.rows += count
        return self.predict(*batch)


def dense(rows):
    return linear(rows.toarray() if sparse.issparse(rows) else rows)


MIXED = pd.DataFrame(ROWS, columns=list("abc")).astype({"a": int, "b": "Float64"})
AUDITS = {
    "text": (sentiment, lambda p, **o: faithlab.audit_text(p, TEXTS, target=1, batch_size=20, **o)),
    "array": (
        linear,
        lambda p, **o: faithlab.audit(p, ROWS, background=2 * ROWS, batch_size=4, **o),
    ),
    "frame": (linear, lambda p, **o: faithlab.audit(p, MIXED, batch_size=2, **o)),
    "sparse": (dense, lambda p, **o: faithlab.audit(p, sparse.coo_array(ROWS), batch_size=2, **o)),
    "erasable": (
        lambda e, keep: linear(ROWS[e] * keep),
        lambda p, **o: faithlab.audit_erasable(faithlab.Erasable(p, [3] * 4, batch_size=2, **o)),
    ),
}


@pytest.mark.parametrize("kind", AUDITS)
def test_an_interrupted_audit_pays_only_for_what_is_left(kind, tmp_path):
    (predict, audit), path = AUDITS[kind], tmp_path / "answers.db"
    whole = audit(predict)
    first = Counted(predict, 0.8 * whole.rows_evaluated, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        audit(first, cache=path)
    second = Counted(predict)
    resumed = audit(second, cache=path)
    assert 0 < second.rows <= whole.rows_evaluated - first.rows + CHECKS
    assert (repr(resumed), resumed.rows_evaluated) == (repr(whole), whole.rows_evaluated)
    assert resumed.to_frame(per_example=True).equals(whole.to_frame(per_example=True))
    assert repr(audit(Counted(predict, 2 * CHECKS), cache=path)) == repr(whole)


def test_a_killed_process_resumes(tmp_path):
    path = tmp_path / "answers.db"
    program = f"""
import os, faithlab, toy_models
calls = []
def predict(texts):
    calls.append(texts)
    if len(calls) == 20:
        os.kill(os.getpid(), 9)
    print(len(texts), flush=True)
    return toy_models.sentiment(texts)
faithlab.audit_text(predict, {TEXTS!r}, target=1, batch_size=20, cache={str(path)!r})
"""
    here = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], cwd=here, capture_output=True)
    assert done.returncode == -9, done.stderr
    whole, second = faithlab.audit_text(sentiment, TEXTS, target=1), Counted(sentiment)
    assert repr(faithlab.audit_text(second, TEXTS, target=1, cache=path)) == repr(whole)
    assert second.rows <= whole.rows_evaluated - sum(map(int, done.stdout.split())) + CHECKS


def test_answers_are_keyed_by_content_and_serve_other_settings(tmp_path):
    path = tmp_path / "answers.db"
    faithlab.audit(linear, ROWS, baseline=0, ceiling=True, cache=path)
    options = {"k": 1, "baseline": 0, "target": 1, "check_repeatable": False}
    again = faithlab.audit(Counted(linear, CHECKS), ROWS[::-1], cache=path, **options)
    assert repr(again) == repr(faithlab.audit(linear, ROWS[::-1], **options))
    other = faithlab.audit(linear, ROWS, baseline=1, cache=path)
    assert repr(other) == repr(faithlab.audit(linear, ROWS, baseline=1))


@pytest.mark.parametrize(
    "other",
    [
        lambda rows: linear(1.01 * rows),
        lambda rows: np.where((rows == 0).any(axis=1), 0.5, linear(rows)),  # same until erased
        lambda rows: np.column_stack([1 - linear(rows), linear(rows)]),
    ],
)
def test_another_model_s_cache_is_refused_and_stays_usable(tmp_path, other):
    path, X = tmp_path / "answers.db", np.array([[2, 1, 1], [-1, 2, 3]])
    first = faithlab.audit(linear, X, baseline=0, cache=path)
    with pytest.raises(ValueError, match="another model's cache"):
        faithlab.audit(other, np.vstack([X, X + 7]), baseline=0, cache=path)
    assert repr(faithlab.audit(Counted(linear, CHECKS), X, baseline=0, cache=path)) == repr(first)
    faithlab.audit(linear, X + 7, baseline=0, cache=path)


def test_a_cache_lent_to_an_erasable_and_a_noisy_model_s_own_cache(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "answers.db"
    noisy = Counted(lambda e, keep: expit(keep.sum(axis=1) / 5 + rng.uniform(0, 0.02, len(e))))
    faithlab.audit_erasable(faithlab.Erasable(noisy, [5] * 9), cache=path)
    model = faithlab.Erasable(noisy, [5] * 9)
    noisy.limit = noisy.rows + 2 * CHECKS  # Each check that differs is asked once more.
    assert "Two identical calls" in repr(faithlab.audit_erasable(model, cache=path))


@pytest.mark.parametrize("target", ["predicted", "label"])
def test_a_cache_given_to_an_erasable_that_was_audited_before_is_filled(tmp_path, target):
    def predict(examples, keep):
        p = expit(keep @ np.arange(5) / 4 - 1 + examples / 9)
        return p > 0.6 if target == "label" else p

    path, first, second = tmp_path / "answers.db", Counted(predict), Counted(predict)
    model = faithlab.Erasable(first, [5] * 9, target=target)
    report = faithlab.audit_erasable(model)
    assert repr(faithlab.audit_erasable(model, cache=path)) == repr(report)
    assert first.rows == report.rows_evaluated * (2 if target == "label" else 1)
    again = faithlab.audit_erasable(faithlab.Erasable(second, [5] * 9, target=target), cache=path)
    assert repr(again) == repr(report) and second.rows <= CHECKS


def test_labels_from_another_model_are_refused_and_from_one_that_samples_are_not(tmp_path):
    rng, options = np.random.default_rng(0), {"target": "label", "cache": tmp_path / "answers.db"}

    def stored(texts):
        return ["good" if "great" in text else "bad" for text in texts]

    first = faithlab.audit_text(stored, TEXTS, **options)
    for other in (lambda texts: ["good"] * len(texts), lambda texts: ["no"] * len(texts)):
        with pytest.raises(ValueError, match="another model's cache"):
            faithlab.audit_text(other, TEXTS, **options)
    assert repr(faithlab.audit_text(Counted(stored, CHECKS), TEXTS, **options)) == repr(first)
    coin = faithlab.audit_text(
        lambda t: rng.choice(["good", "bad", "no"], len(t)), TEXTS, **options
    )
    assert coin.notes[0].startswith("The model samples")


def execute(path, statement):
    with sqlite3.connect(path) as database:
        database.execute(statement)
    database.close()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: path.write_text("my notes"), "not a faithlab cache"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "did not write it"),
        (lambda path: execute(path, "PRAGMA user_version = 3"), "cache format 3"),
        (lambda path: execute(path, "UPDATE answers SET output = zeroblob(8)"), "checksum"),
    ],
)
def test_a_damaged_cache_is_named_and_left_alone(tmp_path, damage, message):
    path = tmp_path / "answers.db"
    faithlab.audit_text(sentiment, TEXTS, target=1, cache=path)
    damage(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        faithlab.audit_text(sentiment, TEXTS, target=1, cache=path)
    assert path.read_bytes() == before


def test_a_cache_needs_a_place(tmp_path):
    for bad in (tmp_path, tmp_path / "missing" / "answers.db", True):
        with pytest.raises((TypeError, ValueError), match="cache must"):
            faithlab.audit(linear, ROWS, cache=bad)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ConnectionError])
def test_without_a_cache_the_same_erasable_keeps_what_it_paid_for(error):
    def make(predict):
        return faithlab.Erasable(predict, [12] * 5, batch_size=16)

    flaky = Counted(lambda e, keep: expit(keep @ np.arange(12) / (9 + e)), error=error)
    whole, model = faithlab.audit_erasable(make(flaky.predict)), make(flaky)
    flaky.limit = 0.9 * whole.rows_evaluated
    with pytest.raises(error):
        faithlab.audit_erasable(model)
    flaky.limit = whole.rows_evaluated
    assert repr(faithlab.audit_erasable(model)) == repr(whole)


def refusal(audit, max_rows):
    with pytest.raises(ValueError, match="could take") as error:
        audit(max_rows=max_rows)
    return str(error.value)


@pytest.mark.parametrize("seed", range(16))
def test_the_count_in_a_refusal_is_never_passed(seed):
    rng = np.random.default_rng(seed)
    X, scores = rng.standard_normal((2, 3, rng.integers(3, 24)))
    options = {"target": 1, "ceiling": seed % 2, "bins": [(), "all", (0.1, 0.5)][seed % 3]}
    X[X < -0.5] *= seed < 8
    options |= {"baseline": 0} if seed % 5 else {}
    options |= {"background": rng.random((2, X.shape[1]))} if seed % 5 == 0 else {}
    given = {"e": scores, "mask": scores > 0, "occlusion": faithlab.occlusion}
    spy = Spy(lambda rows: expit(np.sin(rows).sum(axis=1)))

    def audit(**more):
        return faithlab.audit(spy, X, given, **options, **more)

    most = int(refusal(audit, 6).split()[4].replace(",", ""))
    assert not spy.seen
    assert most / 40 < audit(max_rows=most).rows_evaluated <= most


@pytest.mark.parametrize("max_rows", [20_000, 3000, 900])
def test_the_settings_in_a_refusal_fit(max_rows):
    texts = [[f"w{i}.{j}" for j in range(25)] for i in range(20)]

    def audit(**more):
        return faithlab.audit_text(sentiment, texts, **{"ceiling": True} | more)

    settings = eval(f"dict({refusal(audit, max_rows).split('With ')[1].split(' it takes')[0]})")
    assert audit(max_rows=max_rows, **settings).rows_evaluated <= max_rows
    assert "about 3 of the examples" in refusal(audit, 100)
    assert "of the examples" not in refusal(audit, 25)


def test_the_cap_also_stops_a_user_s_explainer():
    def greedy(model, examples):
        model(np.zeros(500, int), np.random.default_rng(0).random((500, 20)) < 0.5)

    spy = Spy(lambda rows: expit(rows.sum(axis=1)))
    with pytest.raises(ValueError, match="would pass max_rows"):
        faithlab.audit(spy, np.ones((1, 20)), {"e": greedy}, baseline=0, bins=(), max_rows=400)
    assert len(spy.seen) <= 400


def test_the_progress_bar_shows_rows(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    faithlab.audit(linear, ROWS)
    assert " rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    "table",
    [
        lambda rows, kind: pd.DataFrame(rows, columns=["a", "b"], dtype=kind),
        lambda rows, kind: sparse.csr_array(np.array(rows, dtype=kind)),
    ],
)
def test_a_column_s_type_is_part_of_the_input(tmp_path, table):
    def add(rows):
        cells = rows.toarray() if sparse.issparse(rows) else rows.to_numpy()
        return cells[:, 0] + cells[:, 1]

    options = {"k": 1, "baseline": 0, "target": "score", "cache": tmp_path / "answers.db"}
    for kind, drop in (("int8", 70 - 256), ("int64", 70)):
        report = faithlab.audit(add, table([[70, 100]], kind), {"e": [1, 0]}, **options)
        assert report["e"].comprehensiveness.mean == drop


def test_reordered_categories_are_other_inputs_and_not_another_model(tmp_path):
    options = {"k": 1, "baseline": {"c": "b"}, "target": "score", "cache": tmp_path / "answers.db"}
    for order, drop in (("ab", -1), ("ba", 1)):
        X = pd.DataFrame({"c": pd.Categorical(["a"], list(order))})
        report = faithlab.audit(lambda rows: rows.c.cat.codes, X, **options)
        assert report["occlusion"].comprehensiveness.mean == drop


def test_long_arrays_in_a_list_are_told_apart(tmp_path):
    class Listed(faithlab.Adapter):
        def evaluate(self, examples, keep):
            return self.ask([np.pad(row.astype(float), 1000) for row in keep])

    model = Listed(lambda rows: [r.sum() for r in rows], [2], target="score", cache=tmp_path / "a")
    assert faithlab.occlusion(model).tolist() == [[1, 1]]


def test_a_cache_does_not_grow_dearer(tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 3))
    options = {"baseline": 0, "target": 1, "check_repeatable": False, "cache": tmp_path / "a.db"}
    for rows in np.split(X, 30):
        faithlab.audit(linear, rows, **options)
    model = Counted(linear)
    faithlab.audit(model, X, **options)
    assert model.rows == CHECKS


@pytest.mark.parametrize("form", [np.array, Image.fromarray])
def test_a_hosted_model_of_listed_images_loses_no_finished_call(tmp_path, form):
    images = [form(np.full((4, 4), level, np.uint8)) for level in range(10, 60, 10)]
    answered = []

    def audit(limit):
        def ask(image):
            assert len(answered) < limit and type(image) is type(images[0])
            answered.append(np.mean(image))
            return answered[-1]

        options = {"patch": 4, "baseline": 0, "target": "score", "check_repeatable": False}
        faithlab.audit_images(faithlab.hosted(ask, 1), images, cache=tmp_path / "a", **options)

    with pytest.raises(AssertionError):
        audit(limit=4)
    with closing(sqlite3.connect(tmp_path / "a")) as database:
        assert database.execute("SELECT count(*) FROM answers").fetchone() == (4,)
