"""The short report, in plain text that fits 80 columns. It ends with the verdict, where the eye lands."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import chop_cells

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import WIDTH, counted, wrapped
from graftbench.report.blocks import Block, Heading, Sheet, Text
from graftbench.report.columns import columns
from graftbench.report.outline import Outline


def render_terminal(analysis: Analysis) -> str:
    outline = Outline(analysis, short=True)
    blocks = [*outline.opening(), *outline.figures(), *outline.verdicts(), *outline.caveats()]
    lines = [line for alert in analysis.alerts for line in (*wrapped(alert), "")]
    lines += wrapped(f"Study {analysis.study}: {analysis.question}")
    lines += (line for block in blocks for line in terminal_lines(block))
    lines += ["", *wrapped(f"Verdict ({analysis.standing}): {analysis.sentence}")]
    if hypotheses := Counter(descriptions.verdict(gate) for gate in analysis.gates if not gate.decides):
        lines.append(f"Hypotheses: {', '.join(f'{n} {verdict}' for verdict, n in hypotheses.most_common())}.")
    if outline.left_out:
        lines.append(f"The written report has {counted(outline.left_out, 'more table')}.")
    # Only a single name can still be too long for a line.
    return "\n".join(part for line in lines for part in chop_cells(line, WIDTH) or [""])


def terminal_lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", *wrapped(text))
        case Text(text, depth):
            yield from wrapped(text, "  " * depth, "  " * (depth + 1) if depth else "")
        case Sheet():
            yield from columns(list(_rows(block)))


def _rows(sheet: Sheet) -> Iterator[Sequence[str]]:
    """The rows of each model go together, under its name."""
    yield sheet.columns
    for owner in dict.fromkeys(whose for whose, _ in sheet.rows):
        yield from [[f"{owner}:"]] if owner else ()
        yield from (cells for whose, cells in sheet.rows if whose == owner)
