"""The short report, in plain text that fits 80 columns. It ends with the verdict, where the eye lands."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import WIDTH
from graftbench.report.blocks import Block, Heading, Sheet, Text
from graftbench.report.outline import Outline

GAP = 2


def render_terminal(analysis: Analysis) -> str:
    outline = Outline(analysis, short=True)
    blocks = [*outline.opening(), *outline.figures(), *outline.verdicts(), *outline.caveats()]
    lines = _wrapped(f"Study {analysis.study}: {analysis.question}")
    lines += (line for block in blocks for line in terminal_lines(block))
    lines += ["", *_wrapped(f"Verdict ({analysis.standing}): {analysis.sentence}")]
    if hypotheses := Counter(gate.verdict for gate in analysis.gates if not gate.decides):
        lines.append(f"Hypotheses: {', '.join(f'{n} {verdict}' for verdict, n in hypotheses.most_common())}.")
    if outline.left_out:
        lines.append(f"The written report has {descriptions.counted(outline.left_out, 'more table')}.")
    return "\n".join(lines)


def terminal_lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", *_wrapped(text))
        case Text(text, depth):
            yield from _wrapped(text, "  " * depth, hang="  " if depth else "")
        case Sheet():
            yield from _sheet(block)


def _sheet(sheet: Sheet) -> Iterator[str]:
    """Columns that do not fit go below, under the labels again."""
    table = [sheet.columns, *(cells for _, cells in sheet.rows)]
    label, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    label = max(0, min(label, WIDTH - 2 * GAP - max(widths)))
    bands: list[dict[int, int]] = [{}]
    for number, width in enumerate(widths, 1):
        if bands[-1] and GAP + label + sum(GAP + w for w in (*bands[-1].values(), width)) > WIDTH:
            bands.append({})
        bands[-1][number] = width
    for band in bands:
        yield from () if band is bands[0] else ("",)
        yield from _row(sheet.columns, label, band)
        for owner in dict.fromkeys(whose for whose, _ in sheet.rows):
            rows = [cells for whose, cells in sheet.rows if whose == owner and any(cells[n] for n in band)]
            yield from _wrapped(f"{owner}:", " ") if owner and rows else ()
            yield from (line for cells in rows for line in _row(cells, label, band))


def _row(cells: Sequence[str], label: int, band: Mapping[int, int]) -> Iterator[str]:
    name, fits = cells[0], len(cells[0]) <= label
    if not fits:
        yield from _wrapped(name, " " * GAP)
    figures = "".join(cells[number].rjust(GAP + width) for number, width in band.items())
    yield f"{' ' * GAP}{name if fits else '':<{label}}{figures}".rstrip()


def _wrapped(text: str, indent: str = "", hang: str = "") -> list[str]:
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent + hang, break_on_hyphens=False
    )
