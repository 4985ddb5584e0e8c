"""Figures beside their targets."""

from collections.abc import Sequence
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    theirs: str = ""
    target: str = ""
    met: bool | None = None
    """None for a figure that has no target."""


def times_less(work: str, ours: float, theirs: float, times: int) -> Row:
    figure = f"{ours:.2f} s, {theirs / ours:.1f}x less"
    return Row(work, figure, f"{theirs:.2f} s", f"{times}x less", ours * times <= theirs)


def table(rows: Sequence[Row]) -> str:
    """Markdown, so that it can be pasted into the docs."""
    words = {True: "met", False: "MISSED", None: ""}
    lines = [("Work", "graftbench", "inspect-ai", "Target", "")]
    lines += [(row.work, row.ours, row.theirs, row.target, words[row.met]) for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    cells = [list(map(str.ljust, line, widths)) for line in lines]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
