"""A journal file: lines of JSON, each opening with the hash of itself and of the line before."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from graftbench.core.canonical import Json
from graftbench.core.errors import CheckFailed
from graftbench.study.files.text import display_path

FORMAT = 1
HASH_LENGTH = 32
JOURNAL = "journal"
SEALS = "seals"
WIRE = "wire."
"""Marks the lists of the provider's own body among those of a request."""
VALUE, VALUE_JOINT = b'"kind":"value","name":"', b'","value":'
"""What stands before and after the name in a value's record, which is read without being parsed."""

_OPEN = b'{"hash":"'
_BODY = len(_OPEN) + HASH_LENGTH + len('",')
_ENCODER = json.JSONEncoder(separators=(",", ":"))


class Damaged(CheckFailed):
    """A stored file is not as it was written."""


class Line(NamedTuple):
    number: int
    offset: int
    """Where `body` starts in the file."""
    hash: str
    body: bytes
    """The record after its hash, from `"kind"` to the line's end."""

    def parse(self) -> dict[str, Json]:
        record: dict[str, Json] = json.loads("{" + self.body.decode())
        return record


def journal_paths(run: Path) -> list[Path]:
    """In reading order. Names with a leading dot are what macOS leaves in archives."""
    return sorted((run / JOURNAL).glob("[!.]*.jsonl"))


def encode(value: Json) -> bytes:
    """ASCII, so that no character of a reply can end a line or fail to be written."""
    return _ENCODER.encode(value).encode()


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:HASH_LENGTH]


def link(previous: str, record: bytes) -> tuple[str, bytes]:
    """The hash and the line of an encoded record that follows the line with hash `previous`."""
    body = record[1:] + b"\n"
    own = short_hash(previous.encode() + body)
    return own, b'%s%s",%s' % (_OPEN, own.encode(), body)


def read_lines(path: Path) -> Iterator[Line]:
    """Every whole line, checked. A last line with no end was torn by a crash, and was never used."""
    previous, offset = "", 0
    with path.open("rb", buffering=1 << 20) as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):
                return
            body = line[_BODY:]
            previous = short_hash(previous.encode() + body)
            if line[:_BODY] != b'%s%s",' % (_OPEN, previous.encode()):
                cause = "its line ends were converted" if body.endswith(b"\r\n") else "it was changed"
                raise Damaged(
                    f"{display_path(path)}, line {number}: this record does "
                    "not follow from the one before it, "
                    f"so {cause} or a line is missing; restore the file from a copy."
                )
            yield Line(number, offset + _BODY, previous, body)
            offset += len(line)
