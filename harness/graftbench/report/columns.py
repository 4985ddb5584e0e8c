"""A table as lines of plain text that fit 80 columns. Cells are text: nothing in them is read as markup."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from graftbench.core.phrasing import WIDTH, wrapped

GAP = 2
"""Before every column, the first included."""

Row = Sequence[str]


def columns(rows: Sequence[Row], words: int = 1) -> list[str]:
    """The first row names the columns. The first `words` of them are aligned left, and the rest right.

    Labels, in the first column, wrap. Columns that do not fit go below, beside the labels again, without
    the rows that have nothing in them. A row of one cell is a heading for the rows after it.
    """
    table = [row for row in rows if len(row) == len(rows[0])]
    widths = [max(1, *map(cell_len, column)) for column in zip(*table, strict=True)]
    longest_word = max((cell_len(word) for row in table for word in row[0].split()), default=1)
    bands = _bands(widths, min(widths[0], WIDTH // 2, max(longest_word, WIDTH // 3)))
    lines: list[str] = []
    for band in bands:
        lines += [""] if lines else []
        lines += _band(rows, band, words, skip_empty=len(bands) > 1)
    return lines


def _bands(widths: Sequence[int], least_label: int) -> list[dict[int, int]]:
    """The width of each column, by its number, for each run of columns that fits beside the labels."""
    room = WIDTH - GAP - least_label
    bands: list[dict[int, int]] = [{}]
    for number, width in enumerate(widths[1:], 1):
        if bands[-1] and sum(GAP + w for w in (*bands[-1].values(), width)) > room:
            bands.append({})
        bands[-1][number] = min(width, room - GAP)
    label = min(widths[0], WIDTH - GAP - max(sum(GAP + w for w in band.values()) for band in bands))
    return [{0: label, **band} for band in bands]


def _band(rows: Sequence[Row], widths: dict[int, int], words: int, *, skip_empty: bool) -> Iterator[str]:
    heading: list[str] = []
    for is_heading, run in groupby(rows, key=lambda row: len(row) < len(rows[0])):
        if is_heading:
            heading = wrapped(list(run)[-1][0], " ", " ")
        elif shown := [row for row in run if not skip_empty or any(row[n] for n in widths if n)]:
            yield from heading
            yield from _laid_out(shown, widths, words)


def _laid_out(rows: Sequence[Row], widths: dict[int, int], words: int) -> Iterator[str]:
    specs = (
        Column(width=w, justify="left" if n < words else "right", overflow="fold") for n, w in widths.items()
    )
    table = Table(*specs, box=None, show_header=False, padding=(0, 0, 0, GAP))
    for row in rows:
        table.add_row(*(Text(row[number]) for number in widths))
    for segments in Console(width=WIDTH, height=1, legacy_windows=False).render_lines(table):
        yield "".join(segment.text for segment in segments).rstrip()
