"""Results go to standard output and everything else to standard error. Text stays text in both."""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TextIO

import typer

from graftbench.core.errors import InputError
from graftbench.core.phrasing import wrapped

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape what a terminal would obey or choke on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    try:
        _write(text, sys.stdout)
    except BrokenPipeError:
        pass  # As after `| head`. The command still has its files to write and its status to give.
    except OSError as error:
        raise InputError(f"The output cannot be written: {error.strerror}; send it elsewhere.") from None


def say_json(value: object) -> None:
    say(json.dumps(value, indent=2, allow_nan=False))


def warn(text: str) -> None:
    """A terminal gets whole words on each line, and a log gets one line for each message."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        text = "\n".join("\n".join(wrapped(line, width=width)) for line in printable(text).split("\n"))
    with suppress(OSError):  # A lost log must not stop a run.
        _write(text, sys.stderr)


def _write(text: str, stream: TextIO) -> None:
    text = printable(text)
    try:
        text.encode(stream.encoding or "utf-8")
    except UnicodeEncodeError:
        text = text.replace("±", "+/-").encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    try:
        # Flushed, so that the two streams keep their order in one log.
        print(text, file=stream, flush=True)
    except OSError:
        # Otherwise Python tries what is left in the buffer again as it exits, and fails aloud.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        raise
