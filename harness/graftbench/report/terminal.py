"""The short report, in plain text that fits 80 columns. It opens with the answer, and ends with it again."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import chop_cells

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import WIDTH, counted, wrapped
from graftbench.report.answers import answers_of
from graftbench.report.answers.layout import answer_blocks
from graftbench.report.blocks import Block, Code, Heading, Sheet, Text
from graftbench.report.columns import columns
from graftbench.report.methods import method_blocks, methods_of
from graftbench.report.outline import Outline


def render_terminal(analysis: Analysis) -> str:
    outline, answers = Outline(analysis, short=True), answers_of(analysis)
    lines = [line for alert in analysis.alerts for line in (*wrapped(alert), "")]
    lines += wrapped(f"Study {analysis.study}: {analysis.question}")
    lines += ["", *wrapped(f"{answers.headline} {answers.caution}")]
    blocks = [
        *answer_blocks(answers, short=True),
        *(*outline.opening(), *outline.figures(), *outline.verdicts(), *outline.caveats()),
        *method_blocks(methods_of(analysis), short=True),
    ]
    lines = _chopped(lines)
    for block in blocks:
        lines += terminal_lines(block) if isinstance(block, Code) else _chopped(terminal_lines(block))
    ending = ["", *wrapped(f"Verdict ({analysis.standing}): {answers.headline}")]
    if hypotheses := Counter(descriptions.verdict(gate) for gate in analysis.gates if not gate.decides):
        ending.append(
            f"Hypotheses: {', '.join(f'{n} {verdict}' for verdict, n in hypotheses.most_common())}."
        )
    if outline.left_out:
        ending.append(f"The written report has {counted(outline.left_out, 'more table')}.")
    return "\n".join([*lines, *_chopped(ending)])


def _chopped(lines: Iterable[str]) -> list[str]:
    """Only a single name can be too long for a line."""
    return [part for line in lines for part in chop_cells(line, WIDTH) or [""]]


def terminal_lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from ("", *wrapped(text))
        case Text(text, depth):
            yield from wrapped(text, "  " * depth, "  " * (depth + 1) if depth else "")
        case Code(text, depth):
            yield from _continued(text, "  " * depth)
        case Sheet():
            yield from columns(list(_rows(block)))


def _continued(command: str, indent: str) -> Iterator[str]:
    """Broken before options as a shell would join it again. One that needs quotes is left whole."""
    line, *options = [command] if "'" in command else re.split(" (?=--)", command)
    line = indent + line
    for option in options:
        if len(f"{line} {option} \\") > WIDTH:
            yield f"{line} \\"
            line = f"{indent} "
        line += f" {option}"
    yield line


def _rows(sheet: Sheet) -> Iterator[Sequence[str]]:
    """The rows of each model go together, under its name."""
    yield sheet.columns
    for owner in dict.fromkeys(whose for whose, _ in sheet.rows):
        yield from [[f"{owner}:"]] if owner else ()
        yield from (cells for whose, cells in sheet.rows if whose == owner)
