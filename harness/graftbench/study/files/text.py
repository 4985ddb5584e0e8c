"""The one way text comes from disk, and the one way it goes back."""

import logging
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from graftbench.core.errors import InputError

MEGABYTE = 2**20
DEFAULT_LIMIT = 256 * MEGABYTE

_UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32")


def display_path(path: Path | str) -> str:
    """A path as a message gives it: from the working directory, where it lies below."""
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_text(path: Path | str, limit: int = DEFAULT_LIMIT) -> str:
    """A file's text, with LF line ends and no byte order mark."""
    return decode(read_bytes(path, limit), display_path(path))


def read_bytes(path: Path | str, limit: int = DEFAULT_LIMIT) -> bytes:
    where = display_path(path)
    too_large = InputError(f"{where} is larger than the limit of {limit / MEGABYTE:g} MB; split it.")
    try:
        with Path(path).open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size > limit:
                raise too_large
            raw = file.read() if stat.S_ISREG(status.st_mode) else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{where} does not exist; check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{where} is a folder; name a file.") from None
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from None
    if len(raw) > limit:
        raise too_large
    return raw


def decode(raw: bytes, where: str) -> str:
    """`where` names the file in messages. Without it, a guessed encoding is not announced."""
    text = None
    with suppress(UnicodeDecodeError):
        text = raw.decode()
    if text is None or "\0" in text:  # UTF-16 without a mark can be valid UTF-8.
        text = _detected(raw, where)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _detected(raw: bytes, where: str) -> str:
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import any_specified_encoding

    # Code pages cannot be told apart in a short file, so there is one candidate: HTML's own, or Windows-1252.
    declared = any_specified_encoding(raw) if raw.lstrip().startswith(b"<") else None
    code_page = "cp1252" if declared in (None, "ascii", "latin_1", *_UNICODE) else str(declared)
    found = from_bytes(raw, cp_isolation=[*_UNICODE, code_page]).best()
    if "\0" in (raw.decode("latin-1") if found is None else str(found)):
        raise InputError(f"{where} is not a text file; save it as UTF-8 text.")
    if found is None:
        line = _first_line_outside_utf8(raw)
        raise InputError(f"{where}, line {line}: this is not UTF-8 text; save it as UTF-8.")
    if where and not (found.bom and found.encoding in _UNICODE):
        word = re.search(r"\w{0,20}[^\x00-\x7f]\S{0,20}", str(found))
        reading = found.encoding.replace("_", "-") + (f", which gives {word[0]!r}" if word else "")
        name = where if where.isprintable() else repr(where)
        _warn_once(f"{name} is not UTF-8, and was read as {reading}; if that is wrong, save it as UTF-8.")
    return str(found)


def _first_line_outside_utf8(raw: bytes) -> int:
    return raw.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1


@cache
def _warn_once(sentence: str) -> None:
    """With no handler set, logging prints the sentence alone on standard error."""
    logging.getLogger("graftbench").warning(sentence)


def write_text(path: Path | str, text: str | Iterable[str]) -> None:
    """Write UTF-8 with LF, making folders as needed. A failure leaves what was there."""
    target = Path(path)
    data = (
        piece.encode("utf-8", "backslashreplace") for piece in ([text] if isinstance(text, str) else text)
    )
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(
                b"".join(data)
            )  # A pipe or a device, such as /dev/stdout, must not be replaced.
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(f"{display_path(path)} cannot be written: {error.strerror}.") from None


def _replace(target: Path, data: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
