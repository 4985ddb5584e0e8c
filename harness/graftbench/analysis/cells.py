"""What the cells of anyone's table mean: solved, a score, missing, or an error."""

import math
import re
import unicodedata
from collections.abc import Sequence

from graftbench.core.errors import InputError
from graftbench.study.files.table import Row, Table, heading

# "C" and "I" are inspect-ai's correct and incorrect; the last words are spreadsheets' in other languages.
_SOLVED = "true t yes y pass passed success correct c ok ✓ ✔ wahr vrai verdadero vero"
_FAILED = "false f no n fail failed failure incorrect i wrong ✗ ✘ falsch faux falso"
_ABSENT = "na n/a #n/a <na> nan null none - \N{EN DASH} \N{EM DASH}"
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(_SOLVED.split(), True),
    **dict.fromkeys(_FAILED.split(), False),
    **dict.fromkeys(["", *_ABSENT.split()]),
}
_NUMBER = re.compile(r"'?([+-]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][+-]?\d++)?) ?(%?)")
_THOUSANDS = re.compile(r"'?[+-]?[1-9]\d{0,2},\d{3}")
_LARGEST = 1e100
_ERROR_WORDS = ("error", "errored", "api_error")
_ERROR_COLUMNS = ("error", "error.message", "error_message", "api_error", "exception")
_STATUS_COLUMNS = ("status", "outcome")


def is_true(text: str) -> bool:
    return bool(_WORDS.get(text.casefold()) or number_in(text) == 1)


def number_in(text: str) -> float | None:
    found = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-"))
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else None


def score_in(table: Table, row: Row, column: int) -> float | None:
    text = row.at(column)
    if text.casefold() in _WORDS:
        word = _WORDS[text.casefold()]
        return None if word is None else float(word)
    number = number_in(text)
    if number is None or not abs(number) < _LARGEST:
        raise unreadable(
            table, row, column, "true or false, pass or fail, a number with no thousands separator"
        )
    return number


def unreadable(table: Table, row: Row, column: int, wanted: str, more: str = "") -> InputError:
    return InputError(
        f'{table.path}, {row.place}: {table.columns[column]} is "{row.at(column)[:40]}"; '
        f"write {wanted}, or nothing for a missing result{more}."
    )


def require_plain_numbers(table: Table, rows: Sequence[Row], column: int) -> None:
    """1,250 is a thousand times more in London than in Paris, unless another cell shows which is meant."""
    commas = [row for row in rows if "," in row.at(column)]
    if commas and all(_THOUSANDS.fullmatch(row.at(column)) for row in commas):
        raise unreadable(table, commas[0], column, "it with a decimal point and no thousands separator")


class Errors:
    """Finds the rows for which the harness got no answer, whatever their score says."""

    def __init__(self, table: Table, score: int) -> None:
        names = [heading(column) for column in table.columns]
        self.messages = [i for i, name in enumerate(names) if name in _ERROR_COLUMNS and i != score]
        self.statuses = [score, *(i for i, name in enumerate(names) if name in _STATUS_COLUMNS)]

    def of(self, row: Row) -> str:
        messages = (text for text in map(row.at, self.messages) if _is_message(text))
        statuses = (text for text in map(row.at, self.statuses) if heading(text) in _ERROR_WORDS)
        return next(messages, "") or next(statuses, "")


def _is_message(text: str) -> bool:
    # A number is a flag or an HTTP status. Any other is a measurement, such as the distance from a target.
    if (number := number_in(text)) is not None:
        return number == 1 or (400 <= number < 600 and number == math.floor(number))
    return text.casefold() in ("true", "yes", "y", "failed") or text.casefold() not in _WORDS
