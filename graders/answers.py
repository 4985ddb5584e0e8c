"""Reading the answer to a question: the last line of a reply, with or without its decoration."""

import re
from collections.abc import Iterator

from graftbench import loads, read_number, same, trim

_BARE_FENCE = re.compile(r"```[a-z]*")
# What follows the backticks is a language only if a blank parts it from an answer: ```true``` says true.
_OPENING_FENCE = re.compile(r"```(?:[a-z]+[ \t]+(?!```))?")
_PAIRS = ("**", "`", '"', "'")
_MAX_LAYERS = 6


def last_line(reply: str) -> str:
    """The last line that is neither blank nor a fence mark alone."""
    lines = map(trim, reversed(reply.split("\n")))
    return next((line for line in lines if line and not _BARE_FENCE.fullmatch(line)), "")


def is_answer(reply: str, expected: str) -> bool:
    """Case counts. Numbers are compared as numbers, and arrays, objects, booleans and null as JSON."""
    line = last_line(reply)
    return bool(line) and any(_equal(reading, expected) for reading in _readings(line))


def _readings(text: str) -> Iterator[str]:
    """The line, then the line less each layer of decoration: a period or a quote can be part of the answer."""
    yield text
    if opening := _OPENING_FENCE.match(text):
        text = text[opening.end() :]
    text = trim(text.removesuffix("```"))
    period = True
    for _ in range(_MAX_LAYERS):
        yield text
        mark = next(
            (m for m in _PAIRS if len(text) >= 2 * len(m) and text.startswith(m) and text.endswith(m)), ""
        )
        if mark:
            text = trim(text[len(mark) : -len(mark)])
        elif period and text.endswith("."):
            text, period = trim(text[:-1]), False
        else:
            return


def _equal(answer: str, expected: str) -> bool:
    if answer == expected:
        return True
    number = read_number(expected)
    if number is not None:
        return read_number(answer) == number
    try:
        wanted = loads(expected)
        return (wanted is None or isinstance(wanted, list | dict | bool)) and same(wanted, loads(answer))
    except ValueError:
        return False
