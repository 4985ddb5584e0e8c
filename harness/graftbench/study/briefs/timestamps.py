"""RFC 3161: asking an authority to sign the time at which it saw a message, and checking its answer."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import httpx
from asn1crypto import core, tsp  # type: ignore[import-untyped]
from cryptography.x509 import Certificate, load_pem_x509_certificates
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    TimeStampResponse,
    VerifierBuilder,
    decode_timestamp_response,
)

from graftbench.core.errors import InputError
from graftbench.study.files.text import MEGABYTE, display_path, read_text

TIMEOUT_SECONDS = 30
MAX_BYTES = MEGABYTE // 4


class BadTimestamp(Exception):
    """Its text is a clause, such as `it is not an RFC 3161 timestamp`."""


@dataclass(frozen=True)
class Timestamp:
    der: bytes
    """The authority's whole answer, as `openssl ts -verify -in` takes it."""
    time: datetime
    imprint: bytes
    nonce: int | None
    signature: bytes
    """The one part that the asker can neither foresee nor alter at will."""

    @classmethod
    def parse(cls, der: bytes) -> Self:
        with _failing_as("it is not an RFC 3161 timestamp"):
            status = tsp.PKIStatusInfo.load(core.Sequence.load(der)[0].dump()).native
            if status["status"] != "granted":
                reason = " ".join(status["status_string"] or [status["status"]])
                raise BadTimestamp(f"it is a refusal ({' '.join(reason.split())[:200]})")
            info = _decoded(der).tst_info
            (signer,) = tsp.TimeStampResp.load(der)["time_stamp_token"]["content"]["signer_infos"]
            return cls(
                der, info.gen_time, info.message_imprint.message, info.nonce, signer["signature"].native
            )

    def is_of(self, message: bytes) -> bool:
        return self.imprint == hashlib.sha256(message).digest()

    def check_signature(self, message: bytes, trusted: list[Certificate]) -> None:
        """The certificates need only have been valid at the time that it states."""
        with _failing_as("it was not signed under any of the trusted certificates"):
            VerifierBuilder(roots=trusted).build().verify_message(_decoded(self.der), message)


def host_of(url: str) -> str:
    """All of an authority's address that is ever shown or stored, since the rest may hold a key."""
    with suppress(httpx.InvalidURL, ValueError):
        parts = urlsplit(url)  # It refuses a broken bracket or port, which httpx would look up as a name.
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url:
            return httpx.URL(url).netloc.decode()
    raise InputError(
        "--witness: this is not an HTTP address; give the URL of an RFC 3161 timestamp authority."
    )


def request_timestamp(url: str, message: bytes) -> Timestamp:
    """Only the message's hash is sent."""
    request = TimestampRequestBuilder(message, HashAlgorithm.SHA256).build()
    try:
        timestamp = Timestamp.parse(_post(url, request.as_bytes()))
        if not timestamp.is_of(message) or timestamp.nonce != request.nonce:
            raise BadTimestamp("it is the timestamp of another request")
    except httpx.HTTPError as error:
        problem = f"cannot be reached ({error or type(error).__name__})"
    except BadTimestamp as error:
        problem = f"answered, but {error}"
    else:
        return timestamp
    raise InputError(
        f"--witness: {host_of(url)} {problem}, so nothing was registered; check the URL, or try again later."
    )


def read_certificates(path: Path) -> list[Certificate]:
    try:
        return load_pem_x509_certificates(read_text(path, 4 * MEGABYTE).encode())
    except ValueError:
        raise InputError(
            f"--trust: {display_path(path)} holds no certificate; give the authority's root one, as PEM."
        ) from None


def _decoded(der: bytes) -> TimeStampResponse:
    """OpenSSL sends its certificates in chain order, and rfc3161-client takes them only sorted."""
    response = tsp.TimeStampResp.load(der, strict=True)
    signed = response["time_stamp_token"]["content"]
    signed["certificates"] = sorted(signed["certificates"], key=lambda certificate: certificate.dump())
    return decode_timestamp_response(response.dump())


def _post(url: str, query: bytes) -> bytes:
    headers = {"content-type": "application/timestamp-query", "user-agent": "graftbench"}
    with httpx.stream("POST", url, content=query, headers=headers, timeout=TIMEOUT_SECONDS) as response:
        if not response.is_success:
            raise BadTimestamp(f"with the HTTP status {response.status_code}")
        body = b""
        for piece in response.iter_bytes():
            if len(body := body + piece) > MAX_BYTES:
                raise BadTimestamp("with far more than a timestamp")
    return body


@contextmanager
def _failing_as(clause: str) -> Iterator[None]:
    try:
        yield
    except BadTimestamp:
        raise
    except Exception:  # The three libraries that read a stranger's bytes here share no base of errors.
        raise BadTimestamp(clause) from None
