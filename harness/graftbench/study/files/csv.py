"""CSV that a spreadsheet can open: text stays text, however much it looks like a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

# Some spreadsheets also obey a formula after leading blanks, or one that starts with a full-width sign.
_FORMULA = re.compile("[\t\r\n]|\\s*[=+\\-@\uff1d\uff0b\uff0d\uff20]")
_UNWRITABLE = re.compile("[\x00\ud800-\udfff]")


def write_csv(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> str:
    """A header and the rows, with LF line ends. None and absent keys are empty cells."""
    return "".join(_line(cells) for cells in (columns, *([row.get(key) for key in columns] for row in rows)))


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    # With its own CRLF line end, the writer quotes a cell that holds either character.
    csv.writer(line).writerow(map(_cell, cells))
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, int | float):
        return value
    text = _UNWRITABLE.sub("\ufffd", str(value))
    return f"'{text}" if _FORMULA.match(text) else text
