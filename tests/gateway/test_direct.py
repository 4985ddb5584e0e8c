"""The direct transport, against servers that write exact bytes."""

import asyncio
import gzip
import json
import shutil
import ssl
import subprocess

import httpx
import pytest

from graftbench.gateway import connections
from graftbench.gateway.direct import Direct
from tests.gateway.conftest import call
from tests.loopback import Raw, completion, loopback

OK = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"
CHUNKED = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1;note\r\no\r\n1\r\n"
STRAY = b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\nstray"


def two_calls(*pieces, headers=None, hang_up=False, server_tls=None, client_tls=None):
    """The bodies of two calls in a row, and the number of connections that they took."""
    opened = []

    async def answer(reader, writer):
        opened.append(writer)
        while await reader.read(65536):
            for piece in pieces:
                writer.write(piece)
                await asyncio.sleep(0.005)
            if hang_up:
                break
        writer.close()

    async def play():
        bodies, direct = [], Direct(client_tls)
        async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=server_tls) as server, direct:
            url = f"http{'s' * bool(client_tls)}://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            for _ in range(2):
                request = httpx.Request(
                    "POST", url, headers=headers, content=b"{}", extensions={"timeout": {"connect": 5}}
                )
                bodies.append(await (await direct.handle_async_request(request)).aread())
                await asyncio.sleep(0.05)
        return bodies, len(opened)

    return asyncio.run(play())


@pytest.mark.parametrize(
    "pieces",
    [
        [OK],
        [OK[:9], OK[9:-1], OK[-1:]],
        [b"HTTP/1.1 103 Hints\r\ncontent-type: x\r\n\r\n", OK],
        [b"HTTP/1.1 100 Continue\r\n\r\n" + OK],
        [OK.replace(b"\r", b"")],
        [CHUNKED, b"k\r\n0\r\n", b"trailer: x\r\n\r\n"],
    ],
)
def test_a_connection_is_used_again_after_a_whole_reply(pieces):
    assert two_calls(*pieces) == ([b"ok", b"ok"], 1)


@pytest.mark.parametrize("reply", [OK, b"HTTP/1.0 200 OK\r\n\r\nok"])
def test_a_connection_that_the_server_closed_is_replaced(reply):
    assert two_calls(reply, hang_up=True) == ([b"ok", b"ok"], 2)


@pytest.mark.parametrize("pieces", [[OK + STRAY], [OK, STRAY], [OK + STRAY[:3]], [OK + b"junk"]])
def test_bytes_after_a_reply_never_pass_for_the_next(pieces):
    assert two_calls(*pieces) == ([b"ok", b"ok"], 2)


@pytest.mark.parametrize("reply", [b"", OK[:12], OK[:-1], CHUNKED, CHUNKED + b"k!", b"not HTTP\r\n\r\n"])
def test_a_cut_or_garbled_reply_is_an_error(reply):
    with pytest.raises(httpx.RemoteProtocolError):
        two_calls(reply, hang_up=True)


def test_headers_without_end_are_an_error():
    with pytest.raises(httpx.RemoteProtocolError, match="too long"):
        two_calls(b"HTTP/1.1 200 OK\r\nlong: " + b"a" * 200_000)


def test_a_line_end_in_a_header_is_never_sent():
    with pytest.raises(httpx.LocalProtocolError):
        two_calls(OK, headers={"note": "a\r\nanother: b"})


def certified(folder, name):
    """The contexts of a server with a certificate for that name, and of a client that trusts it."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = f"-subj /CN=test -addext subjectAltName={name}"
    subprocess.run(f"{command} {names}".split(), cwd=folder, check=True, capture_output=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(folder / "cert", folder / "key")
    return {"server_tls": server, "client_tls": ssl.create_default_context(cafile=folder / "cert")}


def test_https_works_with_a_trusted_certificate_for_that_host(tmp_path):
    tls = certified(tmp_path, "IP:127.0.0.1")
    assert two_calls(OK, **tls) == ([b"ok", b"ok"], 1)
    assert two_calls(OK, hang_up=True, **tls) == ([b"ok", b"ok"], 2)


def test_any_other_certificate_is_refused(tmp_path):
    untrusted = certified(tmp_path, "IP:127.0.0.1") | {"client_tls": httpx.create_ssl_context()}
    for tls in (untrusted, certified(tmp_path, "DNS:other.example")):
        with pytest.raises(httpx.ConnectError, match="certificate verify failed"):
            two_calls(OK, **tls)


def test_a_compressed_reply_is_read(model_at):
    packed = gzip.compress(json.dumps(completion("whole")).encode())
    with loopback(Raw(packed, headers={"content-encoding": "gzip"})) as server:
        assert call(model_at(server.url)).reply.text == "whole"


def test_a_call_goes_through_the_proxy_where_there_is_one(model_at, monkeypatch):
    with loopback("proxied") as proxy, loopback("direct") as server:
        monkeypatch.setattr(connections, "proxy_for", lambda *_: proxy.url.removesuffix("/v1"))
        assert call(model_at(server.url)).reply.text == "proxied"
