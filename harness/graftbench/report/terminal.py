"""The short report, in plain text that fits 80 columns. It ends with the verdict, where the eye lands."""

import textwrap
from collections.abc import Iterator, Sequence

from graftbench.analysis import words
from graftbench.analysis.model import Analysis
from graftbench.report.blocks import Block, Heading, Sheet, Text
from graftbench.report.outline import Outline

WIDTH = 80


def render_terminal(analysis: Analysis) -> str:
    outline = Outline(analysis, short=True)
    blocks = [*outline.opening(), *outline.figures(), *outline.verdicts(), *outline.caveats()]
    lines = _wrapped(f"Study {analysis.study}: {analysis.question}")
    lines += (line for block in blocks for line in _lines(block))
    lines += ["", *_wrapped(f"Verdict ({analysis.standing}): {analysis.sentence}")]
    if outline.left_out:
        lines.append(f"The written report has {words.counted(outline.left_out, 'more table')}.")
    return "\n".join(lines)


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", *_wrapped(text))
        case Text(text, depth):
            yield from _wrapped(text, "  " * depth, hang="  " if depth else "")
        case Sheet():
            yield from _sheet(block)


def _sheet(sheet: Sheet) -> Iterator[str]:
    table = [sheet.columns, *(cells for _, cells in sheet.rows)]
    label, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    # Figures keep their columns. A label that leaves them no room goes on a line of its own.
    label = max(0, min(label, WIDTH - 2 - sum(width + 2 for width in widths)))
    yield from _row(sheet.columns, label, widths)
    owners = dict.fromkeys(whose for whose, _ in sheet.rows)
    for owner in owners:
        yield from _wrapped(f"{owner}:", " ") if owner else ()
        yield from (
            line for whose, cells in sheet.rows if whose == owner for line in _row(cells, label, widths)
        )


def _row(cells: Sequence[str], label: int, widths: Sequence[int]) -> Iterator[str]:
    name, *figures = cells
    if len(name) > label:
        yield from _wrapped(name, "  ")
    line = f"  {name if len(name) <= label else '':<{label}}"
    for figure, width in zip(figures, widths, strict=True):
        if len(line) + 2 + width > WIDTH:
            yield line.rstrip()
            line = "    "
        line += f"  {figure:>{width}}"
    if line.strip():
        yield line.rstrip()


def _wrapped(text: str, indent: str = "", hang: str = "") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent + hang, break_on_hyphens=False
    )
