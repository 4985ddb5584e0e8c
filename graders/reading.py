"""A question: the reply's last line must give the answer, with or without the usual decoration."""

import re
from collections.abc import Iterator

from graftbench import Grade, Outcome, Step, compact, loads, read_number, same, trim

from .reasons import no_result

_FENCE = re.compile(r"^```(?:[a-z]+(?:\s+|$))?|```$")


def grade(step: Step, outcome: Outcome) -> Grade:
    if outcome.status != "valid" or outcome.answer is None or step.answer is None:
        return Grade(False, no_result(outcome))
    lines = (trim(_FENCE.sub("", trim(line))) for line in reversed(outcome.answer.split("\n")))
    said = next(filter(None, lines), "")
    if said and any(_agree(reading, step.answer) for reading in _readings(said)):
        return Grade(True)
    return Grade(False, f"answered {compact(said[:80])}, not {compact(step.answer)}")


def _readings(said: str) -> Iterator[str]:
    """As written, then with each layer of decoration taken off once: `**7**.` reads as 7."""
    yield said
    for mark in ("**", "`", '"', "'"):
        bare = said.removesuffix(".")
        if len(bare) >= 2 * len(mark) and bare.startswith(mark) and bare.endswith(mark):
            yield (said := trim(bare[len(mark) : -len(mark)]))
    yield trim(said.removesuffix("."))


def _agree(said: str, expected: str) -> bool:
    if said == expected:
        return True
    if (number := read_number(expected)) is not None:
        return read_number(said) == number
    try:
        value = loads(expected)
        return not isinstance(value, str) and same(value, loads(said))
    except ValueError:
        return False
