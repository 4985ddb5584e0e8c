"""Connections: certificates, proxies, compression, and servers that do not speak HTTP."""

import asyncio
import gzip
import json
import shutil
import ssl
import subprocess

import pytest

from graftbench.core.errors import InputError
from graftbench.gateway import connections
from graftbench.gateway.client import Gateway
from tests.gateway.conftest import call, call_through
from tests.loopback import Raw, completion, dead_url, loopback

BODY = json.dumps(completion("whole")).encode()
OK = b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)


@pytest.fixture
def answered_with(model_at):
    """One attempt at a server that writes these exact bytes and hangs up."""

    async def play(reply, tls=None):
        async def answer(reader, writer):
            await reader.readuntil(b"}}")
            writer.write(reply)
            writer.close()

        async with (
            await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server,
            Gateway(1) as gateway,
        ):
            url = f"http{'s' * bool(tls)}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            return await call_through(gateway, model_at(url, retry={"attempts": 1}))

    return lambda *arguments: asyncio.run(play(*arguments))


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        OK[:12],
        OK[:-1],
        b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\nok!",
        b"HTTP/1.1 200 OK\r\nlong: " + b"a" * 200_000,
        b"not HTTP\r\n\r\n",
    ],
    ids=range(6),
)
def test_a_cut_or_garbled_reply_is_transient(answered_with, reply):
    assert answered_with(reply).faults == ["transient"]


@pytest.mark.parametrize(
    ("name", "trusted", "fault"),
    [
        ("IP:127.0.0.1", True, None),
        ("IP:127.0.0.1", False, "unreachable"),
        ("DNS:a.example", True, "unreachable"),
    ],
)
def test_https_needs_a_trusted_certificate_for_that_host(
    answered_with, tmp_path, monkeypatch, name, trusted, fault
):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = f"-subj /CN=test -addext subjectAltName={name}"
    subprocess.run(f"{command} {names}".split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    called = answered_with(OK, tls)
    assert called.faults == [fault]
    assert ("certificate verify failed" in str(called.failure)) == bool(fault)


def test_a_proxy_of_a_kind_that_cannot_be_used_is_one_sentence(model_at, monkeypatch):
    monkeypatch.setattr(connections, "proxy_for", lambda *_: dead_url().replace("http", "socks5"))
    with pytest.raises(InputError, match="are http:// addresses"):
        call(model_at(dead_url()))


def test_a_compressed_reply_is_read(model_at):
    packed = gzip.compress(json.dumps(completion("whole")).encode())
    with loopback(Raw(packed, headers={"content-encoding": "gzip"})) as server:
        assert call(model_at(server.url)).reply.text == "whole"


def test_a_call_goes_through_the_proxy_where_there_is_one(model_at, monkeypatch):
    with loopback("proxied") as proxy, loopback("direct") as server:
        monkeypatch.setattr(connections, "proxy_for", lambda *_: proxy.url.removesuffix("/v1"))
        assert call(model_at(server.url)).reply.text == "proxied"
