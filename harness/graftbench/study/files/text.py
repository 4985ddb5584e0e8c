"""The one way text comes from disk, and the one way it goes back."""

import codecs
import os
import re
import stat
from pathlib import Path

from graftbench.core.errors import InputError

MEGABYTE = 2**20
DEFAULT_LIMIT = 256 * MEGABYTE

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# A piece of UTF-8 (so the file is a mixture), or a whole word outside ASCII (so another alphabet).
_NOT_WESTERN = re.compile(rb"[\xc2-\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}|[\x80-\xff]{4}")


def display_path(path: Path | str) -> str:
    """A path as a message gives it: from the working directory, where it lies below."""
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def read_text(path: Path | str, limit: int = DEFAULT_LIMIT) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, as text with LF line ends and no byte order mark."""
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
    return decode(raw, where)


def decode(raw: bytes, where: str) -> str:
    encoding = _encoding(raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        text = raw.decode("cp1252", "replace")
        if encoding != "utf-8" or "\ufffd" in text or _NOT_WESTERN.search(raw):
            line = raw.count(b"\n", 0, error.start) + 1
            raise InputError(f"{where}, line {line}: this is not UTF-8 text; save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{where} is not a text file; save it as UTF-8 text.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path | str, text: str) -> None:
    """Write UTF-8 with LF, making folders as needed. A failure leaves what was there."""
    target = Path(path)
    data = text.encode("utf-8", "backslashreplace")
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # A pipe or a device, such as /dev/stdout, must not be replaced.
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(f"{display_path(path)} cannot be written: {error.strerror}.") from None


def _replace(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero beside every ASCII character.
    even, odd = raw[0:200:2], raw[1:200:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) / 2 > odd.count(0) else "utf-8"
