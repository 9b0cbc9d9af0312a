"""`hosted`, on functions whose timing the test controls."""

import asyncio
import signal
import subprocess
import sys
import threading
import traceback
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from jupyter_client.manager import run_kernel
from scipy import sparse

import faithlab
from faithlab import hosted

#: Seconds. Only a failure waits this long.
PATIENCE = 30


@pytest.fixture(autouse=True)
def interruptible():
    """A process that a shell starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.fixture
def no_back_off(monkeypatch):
    monkeypatch.setattr("faithlab.core.hosted._BACK_OFF", lambda state: 0)


def test_calls_overlap_up_to_the_limit_and_keep_their_order():
    together, flying, most = threading.Barrier(4, timeout=PATIENCE), set(), []

    def ask(i):
        flying.add(i)
        together.wait()
        most.append(len(flying))
        flying.remove(i)
        return i * i

    assert hosted(ask, workers=4)(range(20)) == [i * i for i in range(20)]
    assert max(most) == 4


def test_async_calls_overlap_and_share_one_loop_also_inside_a_running_one():
    loops, last = set(), asyncio.Event()

    async def ask(i):
        loops.add(asyncio.get_running_loop())
        if i == 2:
            last.set()
        await asyncio.wait_for(last.wait(), PATIENCE)
        return -i

    async def inside():
        return hosted(lambda i: ask(i))([3, 4])

    assert hosted(ask, retries=0)([0, 1, 2]) == [0, -1, -2]
    assert asyncio.run(inside()) == [-3, -4]
    assert len(loops) == 1


@pytest.mark.parametrize("layers", ["aa", "apa", "aaa", "paap", "ata", "tat"])
def test_a_hosted_model_may_call_another(layers, monkeypatch):
    """From the inside out, each is (a)sync, (p)lain, or async and calls from a (t)hread."""
    monkeypatch.setattr("faithlab.core.hosted._loops", {})  # A hang must not reach other tests.

    def around(inner, kind):
        def plain(i):
            return sum(inner([i, 1]))

        async def blocking(i):
            return plain(i)

        ask = {"p": plain, "a": blocking, "t": lambda i: asyncio.to_thread(plain, i)}
        return hosted(ask[kind])

    model, answers = list, []
    for kind in layers:
        model = around(model, kind)
    twice = threading.Thread(target=lambda: answers.extend(map(model, [[0, 5], [7]])), daemon=True)
    twice.start()
    twice.join(PATIENCE)
    added = 2 ** len(layers) - 1
    assert answers == [[added, 5 + added], [7 + added]]


def test_what_one_input_is():
    same = hosted(lambda row: row)
    assert same([]) == []
    assert hosted(divmod)([7, 9], (2, 5)) == [(3, 1), (1, 4)]
    assert hosted(np.sum)(np.array([[1, 2], [3, 4]])) == [3, 7]
    assert hosted(lambda row: row.sum())(sparse.csr_matrix([[1, 2], [3, 4]])) == [3, 7]
    frame = pd.DataFrame({"age": [30, 41], "dose": [0.5, 1.5]}, index=[7, 7])
    assert str(same(frame)) == "[{'age': 30, 'dose': 0.5}, {'age': 41, 'dose': 1.5}]"
    assert same(frame["age"]) == [30, 41]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hosted("gpt"), "ask must be a function"),
        (lambda: hosted(len, workers=0), "workers must be"),
        (lambda: hosted(len, retries=-1), "retries must be"),
        (lambda: hosted(len)("one text"), "in brackets"),
        (lambda: hosted(len)({"text": "a"}), "got a dict"),
        (lambda: hosted(divmod)([1, 2], [1]), r"lengths \[2, 1\]"),
    ],
)
def test_a_slip_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def error_with(message="", **attributes):
    return type("ClientError", (Exception,), attributes)(message)


@dataclass(frozen=True)
class FrozenError(Exception):
    status: int


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (TimeoutError(), 3),
        (ConnectionResetError(), 3),
        (type("RateLimited", (Exception,), {})(), 3),
        (RuntimeError("Rate limit reached"), 3),
        (error_with(response={"ResponseMetadata": {"HTTPStatusCode": 503}}), 3),
        (error_with(status=429, response={}, headers=["not a mapping"]), 3),
        (error_with(status=429, type="insufficient_quota", code="other"), 1),
        (error_with(status=429, code="429", body={"type": "insufficient_quota"}), 1),  # litellm
        (error_with(status=503, headers={"X-Should-Retry": "false"}), 1),
        (error_with("{'retryDelay': '82785s'}", code=429), 1),
        (FrozenError(400), 1),
        (KeyError("choices"), 1),
        (IndexError(), 1),
        (PermissionError("bad key"), 1),
        (KeyboardInterrupt(), 1),
    ],
)
@pytest.mark.parametrize("is_async", [False, True])
def test_only_an_error_that_may_pass_is_retried(error, tries, is_async, no_back_off):
    seen = []

    def ask(i):
        seen.append(i)
        raise error

    async def ask_async(i):
        return ask(i)

    with pytest.raises(type(error)) as raised:
        hosted(ask_async if is_async else ask, workers=1, retries=2)(range(5))
    assert raised.value is error and seen == [0] * tries


@pytest.mark.parametrize(
    ("message", "headers", "seconds"),
    [
        # As google-genai prints a body, and as litellm does.
        ("429 RESOURCE_EXHAUSTED. {'error': {'details': [{'retryDelay': '17s'}]}}", {}, 17),
        ('GeminiException - {"error": {"details": [{"retryDelay": "1.5s"}]}}', {}, 1.5),
        ("", {"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ("", {"retry-after-ms": "soon", "retry-after": "1"}, 1),
        ("", {"Retry-After": "Thu, 01 Jan 1970 00:02:00 GMT"}, 20),
        ("", {"Retry-After": "Thu Jan  1 00:02:00 1970"}, 20),
        ("", {"Retry-After": "Thu, 01 Jan 1970 00:01:00 GMT"}, 0),
        ("", {"Retry-After": "Thu, 01 Jan 99999 00:01:00 GMT"}, 0),
        ("", {"Retry-After": "-3"}, 0),
        ("", {"Retry-After": "nan"}, 0),
    ],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_wait_in_any_form(message, headers, seconds, wrapped, no_back_off, monkeypatch):
    waits = []
    never = type("Never", (threading.Event,), {"wait": lambda self, time: waits.append(time)})
    monkeypatch.setattr("faithlab.core.hosted.Event", never)
    monkeypatch.setattr("faithlab.core.client_errors.time", SimpleNamespace(time=lambda: 100))
    # For most providers, litellm's own response has no headers.
    empty = SimpleNamespace(headers={})
    error = error_with(message, status_code=429, response=empty, litellm_response_headers=headers)

    def ask(i):
        if waits:
            return i
        if wrapped:
            raise RuntimeError("the call failed") from error
        raise error

    assert hosted(ask)([4]) == [4] and waits == [seconds]


@pytest.mark.parametrize("kind", [KeyError, TimeoutError])
def test_a_traceback_names_the_input_briefly(kind, no_back_off):
    def ask(prompt, number):
        if number == 2:
            raise kind

    prompts = [f"Read this. {'And this. ' * 999}Is it {word}?" for word in ("oak", "tin", "ash")]
    with pytest.raises(kind) as raised:
        hosted(ask)(prompts, [1, 2, 3])
    (note,) = raised.value.__notes__
    assert note.startswith("The hosted model's input was 'Read this.") and len(note) < 300
    assert "".join(traceback.format_exception(raised.value)).endswith("Is it tin?', 2\n")


def test_only_the_call_that_failed_is_repeated(no_back_off):
    seen = []

    def ask(i):
        seen.append(i)
        if seen.count(i) <= i:
            raise TimeoutError
        return i

    assert hosted(ask)(range(4)) == [0, 1, 2, 3]
    assert Counter(seen) == {0: 1, 1: 2, 2: 3, 3: 4}


@pytest.mark.parametrize("cause", [ValueError, KeyboardInterrupt])
def test_after_a_stop_no_call_starts_and_those_in_flight_are_kept(cause, monkeypatch):
    stop, together = threading.Event(), threading.Barrier(4, timeout=PATIENCE)
    monkeypatch.setattr("faithlab.core.hosted.Event", lambda: stop)
    monkeypatch.setattr("faithlab.core.hosted._BACK_OFF", lambda state: 10 * PATIENCE)
    started, kept = [], {}

    def ask(i):
        started.append(i)
        together.wait()
        if i == 0 and cause is ValueError:
            raise ValueError
        if i == 0:
            press_ctrl_c()
        if i == 1:
            raise TimeoutError  # and waits to be retried
        assert stop.wait(PATIENCE)
        return i

    with pytest.raises(cause):
        hosted(ask, workers=4).each(kept.__setitem__, range(50))
    assert sorted(started) == [0, 1, 2, 3]
    assert kept == {2: 2, 3: 3} | ({} if cause is ValueError else {0: 0})


@pytest.mark.parametrize(("cause", "left"), [(ValueError, 2), (KeyboardInterrupt, 3)])
def test_a_stop_inside_keep_loses_no_other_answer(cause, left):
    together, causes, kept = threading.Barrier(3, timeout=PATIENCE), [cause], []

    def keep(position, output):
        if causes:
            if causes.pop() is ValueError:
                raise ValueError
            press_ctrl_c()
        kept.append(position)

    with pytest.raises(cause):
        hosted(lambda i: together.wait()).each(keep, range(3))
    assert len(set(kept)) == left


def test_a_second_ctrl_c_abandons_the_calls_in_flight(monkeypatch):
    stop, release, workers, kept = threading.Event(), threading.Event(), [], {}
    monkeypatch.setattr("faithlab.core.hosted.Event", lambda: stop)

    def ask(i):
        workers.append(threading.current_thread())
        press_ctrl_c()
        assert stop.wait(PATIENCE)
        press_ctrl_c()
        return release.wait(PATIENCE)

    with pytest.raises(KeyboardInterrupt):
        hosted(ask, workers=1).each(kept.__setitem__, range(5))
    release.set()
    (worker,) = workers
    worker.join(PATIENCE)
    assert not worker.is_alive() and kept == {}


def test_answers_are_kept_one_at_a_time():
    together, inside, seen = threading.Barrier(8, timeout=PATIENCE), [], []

    def keep(position, output):
        inside.append(position)
        threading.Event().wait(0.001)  # lets another thread in, if one can enter
        seen.append(len(inside))
        inside.remove(position)

    hosted(lambda i: together.wait()).each(keep, range(32))
    assert seen == [1] * 32


def test_an_async_model_in_a_real_kernel():
    cell = """
import asyncio, faithlab
notebook = asyncio.get_running_loop()
async def ask(text):
    await asyncio.sleep(0.01)
    return text.upper()
model = faithlab.hosted(ask)
await asyncio.sleep(0)
assert notebook.is_running() and model(["a", "b"]) + model(["c"]) == ["A", "B", "C"]
model([6 * 7])
"""
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(cell, timeout=4 * PATIENCE)
    assert reply["content"]["ename"] == "AttributeError", reply["content"]
    assert "The hosted model's input was 42" in "".join(reply["content"]["traceback"])


def test_reasoning_is_probed_concurrently_with_the_same_result():
    questions = [faithlab.Question(f"What is {n} + 1?", str(n + 1), "0") for n in range(10)]
    together = threading.Barrier(10, timeout=PATIENCE)

    def generate(prompt, start=""):
        return f"It has {len(prompt + start)} letters. The answer is ({'AB'[len(prompt) % 2]})."

    def ask(*arguments):
        together.wait()
        return generate(*arguments)

    model = hosted(ask, workers=10, retries=0)
    for resume, plain in ((None, None), (model, generate)):
        expected = faithlab.probe_reasoning(generate, questions, resume=plain)
        assert faithlab.probe_reasoning(model, questions, resume=resume) == expected


def review(model, **options):
    texts = [f"a {word} film number {i}" for i, word in enumerate(["good", "dull"] * 10)]
    scores = {"second": [[0, 1, 0, 0, 0]] * 20}
    return faithlab.audit_text(hosted(model, retries=0), texts, scores, k=1, **options)


def probe(model, **options):
    questions = [faithlab.Question(f"What is {n} + 1?", str(n + 1), "0") for n in range(20)]
    return faithlab.probe_reasoning(hosted(model, retries=0), questions, **options)


def one_at_a_time(model, **options):
    question = faithlab.Question("What is 1 + 1?", "2", "0")
    return faithlab.probe_reasoning(
        model, [replace(question, text=f"{n}.") for n in range(20)], resume=model, **options
    )


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
@pytest.mark.parametrize("cause", [TimeoutError, KeyboardInterrupt])
@pytest.mark.parametrize(
    ("run", "answer"),
    [
        (review, lambda text: 0.9 if "good" in text else 0.2),
        (probe, lambda prompt: f"It has {len(prompt)} letters. The answer is (A)."),
        (one_at_a_time, lambda *texts: f"{len(texts)} texts came. The answer is (B)."),
    ],
)
def test_with_a_cache_a_stopped_run_loses_no_finished_call(run, answer, cause, tmp_path):
    calls, before, after = count(), [], []

    def failing(*inputs):
        if next(calls) == 45:
            if cause is TimeoutError:
                raise cause
            press_ctrl_c()
        before.append(inputs)
        return answer(*inputs)

    with pytest.raises(cause):
        run(failing, cache=tmp_path / "answers.db")
    resumed = run(lambda *each: after.append(each) or answer(*each), cache=tmp_path / "answers.db")
    checks = 6
    assert len(before) >= 45 and len(set(before) & set(after)) <= checks
    assert repr(resumed) == repr(run(answer))


KILLED = """
import itertools, os, signal, sys, time
import faithlab

calls, paid = itertools.count(1), os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)

def ask(text):
    os.write(paid, f"{text}\\n".encode())
    if next(calls) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.01)
    return 0.9 if "good" in text else 0.2

texts = [f"good {i}" for i in range(256)]
model, scores = faithlab.hosted(ask, workers=32), {"first": [[1, 0]] * 256}
faithlab.audit_text(model, texts, scores, k=1, batch_size=256, check_repeatable=False, cache="db")
"""


def test_a_kill_loses_only_the_calls_in_flight(tmp_path):
    def run(name, killed_at):
        done = subprocess.run([sys.executable, "-c", KILLED, name, str(killed_at)], cwd=tmp_path)
        return done.returncode, set((tmp_path / name).read_text().splitlines())

    (killed, before), (resumed, after) = run("before", 230), run("after", 0)
    workers, checks = 32, 3
    assert (killed, resumed) == (-signal.SIGKILL, 0)
    assert len(before) >= 230 and len(before & after) <= workers + checks
