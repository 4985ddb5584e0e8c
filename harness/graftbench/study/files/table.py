"""Tables as people and other programs save them: CSV, TSV, JSON Lines or a JSON list of objects."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError, suggest
from graftbench.core.slices import label
from graftbench.study.files.text import read_text

MAX_BYTES = 256 * 2**20
MAX_COLUMNS = 2000
MAX_TITLE_LINES = 50
MAX_KEY_DEPTH = 4

_SEPARATORS = ",\t;|"
_JSON = re.compile(r'\s*+(?:(?://|#|```).*+\s*+)*+(?:(\[)\s*+)?(\{\s*+["}])')
_PLAIN = {
    **dict.fromkeys(map(ord, "\ufeff\u200b\u2060\x1a")),
    # No-break and wide spaces, and the full-width letters of East Asian keyboards.
    **dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000), " "),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)},
}
_DITTO = frozenset(('"', "''", '-"-', "\u3003", "\u201c", "\u201d", "\u201e", "\u2033"))


class Row(NamedTuple):
    place: str
    """Where a person finds it: `line 7`, or `item 7` of a JSON list."""
    cells: Sequence[str]
    """By column. It may stop short of the last one."""

    def at(self, column: int) -> str:
        return tidy(self.cells[column]) if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Sequence[str]
    """A nested JSON value is a column with a dotted name, such as `tags.bucket`."""
    rows: Sequence[Row]

    def find(self, name: str) -> list[int]:
        """The columns that go by this name, whatever its case and spacing. `bucket` finds `tags.bucket`."""
        wanted, names = heading(name), [heading(column) for column in self.columns]
        exact = [i for i, found in enumerate(names) if found == wanted]
        return exact or [i for i, found in enumerate(names) if found.endswith(f".{wanted}")]

    def column(self, name: str) -> int:
        found = self.find(name)
        if not found:
            named = [column for column in self.columns if column]
            raise InputError(f'{self.path}: there is no column "{name}"; {suggest(name, named)}')
        if any(row.at(other) != row.at(found[0]) for other in found[1:] for row in self.rows):
            names = " and ".join(f'"{self.columns[i]}" (column {i + 1})' for i in found)
            raise InputError(f'{self.path}: "{name}" could be {names}, which differ; rename one.')
        return found[0]


def read_table(path: Path, expected: Sequence[str]) -> Table:
    """The header is the first line that has most of the `expected` columns; titles above it are skipped."""
    return table_in(path, read_text(path, limit=MAX_BYTES), expected)


def table_in(path: Path, text: str, expected: Sequence[str]) -> Table:
    if is_json(text):
        table = from_objects(path, json_values(path, text))
    else:
        table = _from_separated(path, text, expected)
    if not table.rows:
        raise InputError(f"{path}: the table has no rows; give a header and then one row per result.")
    return table


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def json_values(path: Path, text: str) -> Iterator[tuple[str, Json]]:
    """With their places: the items of a list, the objects of JSON Lines, or one object over many lines."""
    start = _JSON.match(text)
    if start and (start[1] or "\n" in start[2]):
        # Comments and a Markdown fence go, and line numbers stay.
        opens = start.start(1 if start[1] else 2)
        whole = "\n" * text.count("\n", 0, opens) + text[opens:].rstrip().removesuffix("```")
        return _list_items(path, whole) if start[1] else iter([("line 1", parse_json(path, whole))])
    return _json_lines(path, text)


def parse_json(where: Path | str, text: str) -> Json:
    """One value, as a program wrote it. Whole numbers come as text."""
    return _parse(where, text, 0, "give the file as it was written")


def tidy(cell: str) -> str:
    """Without padding, invisible characters, and other forms of the same letter or space."""
    return (cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_PLAIN))).strip()


def heading(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", tidy(name).casefold())


def _from_separated(path: Path, text: str, expected: Sequence[str]) -> Table:
    csv.field_size_limit(MAX_BYTES)
    wanted = set(map(heading, expected))
    top = list(islice(io.StringIO(text), MAX_TITLE_LINES + 1))
    if not text.strip():
        return Table(path, [], [])

    def likeness(candidate: tuple[int, str]) -> tuple[int, int]:
        names = next(csv.reader([top[candidate[0]]], delimiter=candidate[1], skipinitialspace=True), [])
        return len(wanted.intersection(map(heading, names))), sum(map(bool, names))

    skipped, separator = max(((i, mark) for i in range(len(top)) for mark in _SEPARATORS), key=likeness)
    if own := _tall_header(text, wanted):
        skipped, separator = 0, own
    body = text[sum(map(len, top[:skipped])) :].rstrip("\x1a")
    header, *rows = _records(path, body, separator, skipped) or [Row("", [])]
    width = len(header.cells)
    _check_width(path, width)
    for row in rows:
        if any(map(tidy, row.cells[width:])):
            raise InputError(
                f"{path}, {row.place}: {len(row.cells)} cells under a header of {width}; "
                f"put double quotes around a value that holds {separator!r}."
            )
    rows = _without_dittos([row for row in rows if row.cells != header.cells])
    return Table(path, [tidy(name) for name in header.cells], rows)


def _tall_header(text: str, wanted: set[str]) -> str | None:
    """The separator, if the file opens with its header and a heading holds line breaks, as a prompt does."""
    if text.partition("\n")[0].count('"') % 2:
        for mark in _SEPARATORS:
            with suppress(csv.Error):
                names = next(csv.reader(io.StringIO(text), delimiter=mark, strict=True))
                if wanted and wanted <= set(map(heading, names)):
                    return mark
    return None


def _without_dittos(rows: list[Row]) -> list[Row]:
    """A ditto mark stands for the cell above it. In the first row it is only a character."""
    for index, row in enumerate(rows[1:], 1):
        if not _DITTO.isdisjoint(map(str.strip, row.cells)):
            above = rows[index - 1]
            cells = [above.at(i) if cell.strip() in _DITTO else cell for i, cell in enumerate(row.cells)]
            rows[index] = Row(row.place, cells)
    return rows


def _joins_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether a record of several lines is really rows, with two bare ditto marks taken for its quotes."""
    ends = (line.split(separator) for line in (lines[0], lines[-1]))
    return all(len(cells) == width and '"' in map(str.strip, cells) for cells in ends)


def _records(path: Path, body: str, separator: str, skipped: int, quoted: bool = True) -> list[Row]:
    unpadded = re.sub(f'" +(?=[{separator}\n]|$)', '"', body)
    lines = list(io.StringIO(unpadded))
    reader = csv.reader(
        lines,
        delimiter=separator,
        skipinitialspace=True,
        strict=True,  # Otherwise a stray quote swallows the rows after it without a word.
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    rows: list[Row] = []
    line = skipped + 1
    try:
        for cells in reader:
            own = lines[line - skipped - 1 : reader.line_num]
            if len(own) > 1 and rows and _joins_rows(own, separator, len(rows[0].cells)):
                raise csv.Error
            if "".join(cells).strip():
                rows.append(Row(f"line {line}", cells))
            line = skipped + reader.line_num + 1
    except csv.Error:
        if separator == "\t" and quoted:  # In many TSV files a quote is an ordinary character.
            return _records(path, body, separator, skipped, quoted=False)
        raise InputError(
            f"{path}, line {line}: a quoted value does not end where its cell does; "
            'close it, write a quote inside it as "", and put the value itself in place of a ditto mark.'
        ) from None
    return rows


def _json_lines(path: Path, text: str) -> Iterator[tuple[str, Json]]:
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip("\ufeff\x1a \t").removesuffix(",")
        if line and not line.startswith(("#", "//", "```")):
            yield f"line {number}", _parse(path, line, number - 1, "write one JSON object on each line")


def _list_items(path: Path, text: str) -> Iterator[tuple[str, Json]]:
    items = _parse(path, text, 0, "write one list of objects")
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _parse(path: Path | str, text: str, lines_before: int, cure: str) -> Json:
    try:
        # Unlike a model's reply, an export may hold NaN, and ids too long for a double.
        return json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        fault = error.msg
        if error.pos >= len(text.rstrip()) or fault.startswith("Unterminated"):
            fault, cure = "the JSON breaks off before its end", "copy or export the whole file again"
        raise InputError(f"{path}, line {lines_before + error.lineno}: {fault}; {cure}.") from None
    except RecursionError:
        raise InputError(f"{path}, line {lines_before + 1}: nested too deeply; {cure}.") from None


def from_objects(path: Path, objects: Iterator[tuple[str, Json]]) -> Table:
    columns: dict[str, int] = {}
    rows = []
    for place, item in objects:
        if not isinstance(item, dict):
            raise InputError(f'{path}, {place}: this is not an object; write each row as {{"task": ...}}.')
        values = {columns.setdefault(name, len(columns)): value for name, value in _flat(item)}
        _check_width(path, len(columns))
        rows.append(Row(place, [values.get(i, "") for i in range(len(columns))]))
    return Table(path, list(columns), rows)


def _flat(item: dict[str, Json], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        if isinstance(value, dict) and depth < MAX_KEY_DEPTH:
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
        elif not isinstance(value, dict | list):
            yield prefix + key, "" if value is None else label(value)


def _check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path}: more than {MAX_COLUMNS:,} columns; export only those that are needed.")
