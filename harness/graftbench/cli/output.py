"""Results go to standard output and everything else to standard error. Text stays text in both."""

import json
import re
import sys
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
BriefName = Annotated[str, typer.Argument(metavar="BRIEF", help="A name (X, x, BRIEF-X) or a path.")]

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape what a terminal would obey or choke on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    print(printable(text))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)
