"""The manual's recipe, with the official client, against a real server and a mock on loopback."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import tenacity
from test_docs import examples

pytestmark = pytest.mark.peers
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """`transformers serve`, at the address that the client reads. Gives its count of requests."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL]
    command += ["--host=127.0.0.1", f"--port={port}", "--device=cpu", "--dtype=float32"]
    log = tmp_path / "server.log"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:

        @tenacity.retry(
            retry=tenacity.retry_if_exception_type(ConnectionError),
            wait=tenacity.wait_fixed(0.5),
            stop=tenacity.stop_after_delay(600),
        )
        def wait_until_it_listens():
            assert server.poll() is None, log.read_text()
            socket.create_connection(("127.0.0.1", port)).close()

        try:
            wait_until_it_listens()
            yield lambda: log.read_text().count("POST /v1/chat/completions")
        finally:
            server.kill()


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
def test_the_recipe_agrees_with_calls_made_one_at_a_time(served, tmp_path, monkeypatch):
    (recipe,) = [each for each in examples("docs/hosted.md") if "openai" in each]
    assert len(recipe.splitlines()) <= 10
    monkeypatch.chdir(tmp_path)
    texts = ["A terrible film.", "I loved the cast.", "The plot was awful."]
    names = {"name": MODEL, "texts": texts, "keywords": [["terrible"], ["loved"], ["plot"]]}
    exec(recipe, names)
    ask, report, paid = names["ask"], names["report"], served()

    exec(recipe, names)
    assert served() - paid <= 6 < paid
    assert repr(names["report"]) == repr(report)

    erased = ["A film.", "I the cast.", "The was awful."]
    changed = [ask(full) != ask(rest) for full, rest in zip(texts, erased, strict=True)]
    assert any(changed)
    assert report["keywords"].comprehensiveness.mean == pytest.approx(sum(changed) / 3)


class Reasoning(BaseHTTPRequestHandler):
    """Refuses two settings, thinks for 500 tokens, varies its wording, and declines one topic."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "max_tokens" in asked or asked.get("temperature", 1) != 1:
            return self.send_error(400, "Unsupported parameter")
        prompt, message, finish = asked["messages"][-1]["content"], {"role": "assistant"}, "stop"
        if asked.get("max_completion_tokens", 501) <= 500:
            message["content"], finish = "", "length"
        elif "poison" in prompt:
            message |= {"content": None, "refusal": "I cannot help with that."}
        elif "terrible" in prompt:
            message["content"] = "Negative"
        else:
            message["content"] = "Positive." if "cast" in prompt else "The review is positive."
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def reasoning(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Reasoning) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield
        server.shutdown()


@pytest.mark.filterwarnings("ignore::faithlab.FaithlabWarning")
def test_the_recipe_works_on_a_reasoning_model(reasoning, tmp_path, monkeypatch):
    (recipe,) = [each for each in examples("docs/hosted.md") if "openai" in each]
    monkeypatch.chdir(tmp_path)
    texts = ["A terrible film.", "I loved the cast.", "A film on poison."]
    names = {"name": "any", "texts": texts, "keywords": [["terrible"], ["cast"], ["film"]]}
    exec(recipe, names)
    assert [names["ask"](text) for text in texts] == ["negative", "positive", "no answer"]
    # Without "cast" only the wording changes, and without "film" the model still declines.
    assert names["report"]["keywords"].comprehensiveness.mean == pytest.approx(1 / 3)


def test_the_recipe_for_claims_writes_a_reviewer_s_page(reasoning, tmp_path, monkeypatch):
    (recipe,) = [each for each in examples("docs/citations.md") if "openai" in each]
    assert len(recipe.splitlines()) == 5
    monkeypatch.chdir(tmp_path)
    names = {"name": "any", "questions": ["What kind of review is it?"]}
    names |= {"passages": [["It is long.", "It is new."]]}
    exec(recipe, names := names | {"answers": ["## Verdict\nIt is a **positive** review [1]."]})
    assert [(c.text, c.finding) for c in names["result"].claims] == [
        ("It is a positive review.", "known")
    ]
    assert "The review is positive." in (tmp_path / "claims.html").read_text(encoding="utf-8")
