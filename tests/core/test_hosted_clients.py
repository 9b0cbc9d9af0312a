"""`hosted` with real clients, against servers on loopback that the tests start."""

import asyncio
import json
import os
import socket
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from faithlab import hosted

pytestmark = pytest.mark.peers
# One body that serves as a reply of both OpenAI's and Anthropic's.
REPLY = {
    "choices": [{"message": {"role": "assistant", "content": "hello"}}],
    "content": [{"type": "text", "text": "hello"}],
}


class Scripted(BaseHTTPRequestHandler):
    """Takes the next step of the server's script, and answers properly once there is none."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append(self.client_address)
        step = self.server.script.pop(0) if self.server.script else 200
        if step in ("hang", "drop"):
            self.close_connection = True
            return step == "hang" and self.rfile.read()
        status, headers, body = step if isinstance(step, tuple) else (step, {}, REPLY)
        body = json.dumps(body).encode()
        self.send_response(status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("faithlab.core.hosted._BACK_OFF", lambda state: 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.script = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def client(name, url, timeout=30):
    """A function that makes one call with the named library."""
    import anthropic
    import botocore.config
    import botocore.session
    import httpx
    import openai
    import requests

    settings = {"base_url": url, "api_key": "unused", "max_retries": 0, "timeout": timeout}
    call = {"model": "any", "max_tokens": 1, "messages": [{"role": "user", "content": "Hi"}]}
    if name == "anthropic":
        return lambda _: anthropic.Anthropic(**settings).messages.create(**call)
    if name == "botocore":
        bedrock = botocore.session.Session().create_client(
            "bedrock-runtime",
            region_name="us-east-1",
            endpoint_url=url,
            aws_access_key_id="unused",
            aws_secret_access_key="unused",
            config=botocore.config.Config(retries={"total_max_attempts": 1}, read_timeout=timeout),
        )
        return lambda _: bedrock.invoke_model(modelId="any", body=b"{}")["body"].read()
    if name == "httpx":
        return lambda _: httpx.post(url, json=call, timeout=timeout).raise_for_status()
    if name == "requests":
        return lambda _: requests.post(url, json=call, timeout=timeout).raise_for_status()
    if name == "urllib":
        return lambda _: urllib.request.urlopen(url, b"{}", timeout).read()
    made = getattr(openai, name)(**settings)
    return lambda _: made.chat.completions.create(**call)


CLIENTS = ["OpenAI", "AsyncOpenAI", "anthropic", "botocore", "httpx", "requests", "urllib"]


@pytest.mark.parametrize("name", CLIENTS)
def test_errors_that_may_pass_are_retried(server, name):
    server.script += [429, 500, 503, 529, 408, "drop", "hang"]
    hosted(client(name, server.url, timeout=1), retries=12)([0])
    assert not server.script and len(server.seen) >= 8


@pytest.mark.parametrize("name", CLIENTS)
def test_errors_that_cannot_pass_are_not(server, name):
    model = hosted(client(name, server.url), workers=1)
    final = [
        {"Retry-After": 3600},
        {"Retry-After": "Fri, 31 Dec 9999 23:59:59 GMT"},
        {"x-should-retry": "false"},
    ]
    for step in (400, 401, 403, 404, 422, *((429, headers, {}) for headers in final)):
        server.script[:], server.seen[:] = [step], []
        with pytest.raises(Exception, match=r"4\d\d") as raised:
            model([0, 1])
        assert raised.value.__notes__ == ["The hosted model's input was 0"]
        assert len(server.seen) == 1


@pytest.mark.parametrize("name", CLIENTS)
def test_a_refused_connection_is_retried(server, name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        asks = [client(name, server.url), client(name, f"http://127.0.0.1:{deaf.getsockname()[1]}")]
        hosted(lambda i: asks.pop()(i))([0])
    assert len(server.seen) == 1


@pytest.mark.parametrize("name", CLIENTS)
def test_the_wait_is_the_one_that_the_server_asks_for(server, name, monkeypatch):
    waits = []
    never = type("Never", (threading.Event,), {"wait": lambda self, time: waits.append(time)})
    monkeypatch.setattr("faithlab.core.hosted.Event", never)
    server.script += [(429, {"Retry-After": each}, {}) for each in (17, "soon")]
    server.script.append((503, {"retry-after-ms": 250}, {}))
    hosted(client(name, server.url))([0])
    assert waits == [17, 0, 0.25]


@pytest.mark.parametrize("field", ["code", "type"])
def test_an_empty_account_is_no_rate_limit(server, field):
    import openai

    error = {"code": "other", "type": "other", "message": "Pay", field: "insufficient_quota"}
    server.script.append((429, {}, {"error": error}))
    with pytest.raises(openai.RateLimitError, match="Pay"):
        hosted(client("OpenAI", server.url))([0])
    assert len(server.seen) == 1


def test_an_async_client_keeps_its_connection_from_one_batch_to_the_next(server):
    ask = client("AsyncOpenAI", server.url)
    for _ in range(5):
        (reply,) = hosted(ask, retries=0)([0])
        assert reply.choices[0].message.content == "hello"
    assert len(set(server.seen)) == 1


def test_an_async_client_that_was_first_tried_in_the_notebooks_own_loop(server):
    ask = client("AsyncOpenAI", server.url)

    async def cell():
        await ask(0)
        return hosted(ask)([1, 2])

    assert [reply.choices[0].message.content for reply in asyncio.run(cell())] == ["hello"] * 2


def test_a_row_of_a_polars_frame_is_a_dict():
    import polars

    rows = [{"age": 30, "town": "Ely"}, {"age": 41, "town": "Rye"}]
    assert hosted(lambda row: row)(polars.DataFrame(rows)) == rows
