import signal
import subprocess
import sys

import httpx
import pytest

from graftbench.core.chat import Request
from graftbench.gateway.models import Model
from graftbench.gateway.serving import serving
from tests.gateway.conftest import HELLO, calls


@pytest.fixture(scope="module")
def url():
    with serving() as base_url:
        yield base_url


@pytest.mark.parametrize("stream", [True, False])
def test_the_served_reader_is_the_reader_and_is_marked_as_a_rehearsal(url, model_at, stream):
    requests = (HELLO, Request("embedder", texts=("a hero", "a footer")))
    served = calls(model_at(url, stream=stream), *requests)
    direct = calls(Model(name="reader", id="reader", route="reader"), *requests)
    assert [called.reply for called in served] == [called.reply for called in direct]
    assert [called.attempts[0].usage for called in served] == [called.attempts[0].usage for called in direct]
    assert all(called.attempts[0].rehearsal for called in served)


@pytest.mark.parametrize(
    ("path", "content", "status"),
    [
        ("/chat/completions", "{", 400),
        ("/chat/completions", "[" * 100_000, 400),
        ("/chat/completions", '{"messages": "hello"}', 400),
        ("/chat/completions", '{"messages": [{}], "tools": 1}', 400),
        ("/embeddings", '{"input": [1]}', 400),
        ("/responses", "{}", 404),
    ],
    ids=range(6),
)
def test_a_bad_request_gets_an_error_in_openais_shape(url, path, content, status):
    response = httpx.post(url + path, content=content, trust_env=False)
    assert (response.status_code, response.json()["error"]["type"]) == (status, "invalid_request_error")


def test_a_port_in_use_is_one_sentence(url, cli):
    result = cli("serve", "--port", httpx.URL(url).port)
    assert result.status == 2
    assert result.err.startswith("Cannot listen on port") and result.err.count("\n") == 1


def test_serve_prints_its_loopback_address_and_stops_quietly():
    command = [sys.executable, "-m", "graftbench", "serve", "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(url + "/models", trust_env=False).json()["data"][0]["id"] == "reader"
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()
