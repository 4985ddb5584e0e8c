"""The full report as Markdown. It opens with the answer, and text from briefs and servers stays text."""

import re
from collections.abc import Iterator, Sequence

from graftbench.analysis.model import Analysis
from graftbench.report.answers import answers_of
from graftbench.report.answers.layout import answer_blocks
from graftbench.report.blocks import Block, Code, Heading, Sheet, Text
from graftbench.report.methods import method_blocks, methods_of
from graftbench.report.outline import Outline

# An underscore within a word is no markup, and metrics have many.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|^[#+-](?=[ #])|(?<=^[0-9])[.)](?= )")


def render_markdown(analysis: Analysis) -> str:
    outline, answers = Outline(analysis, short=False), answers_of(analysis)
    blocks = [
        *([Text(answers.caution)] if answers.caution else []),
        *answer_blocks(answers, short=False),
        *outline.opening(),
        *outline.verdicts(),
        *outline.figures(),
        *outline.caveats(),
    ]
    blocks += [Heading("Runs"), *(Text(name, 1) for name in analysis.runs)]
    blocks += method_blocks(methods_of(analysis), short=False)
    lines = [
        f"# Study {escape(analysis.study)} ({analysis.standing})",
        "",
        *(f"**{escape(alert)}**\n" for alert in analysis.alerts),
        f"{escape(analysis.question)}\n",
        f"**{escape(answers.headline)}**",
    ]
    in_list = False
    for block in blocks:
        is_item = isinstance(block, Text | Code) and block.depth > 0
        lines += [*([] if in_list and is_item else [""]), *markdown_lines(block)]
        in_list = is_item
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return _MARKUP.sub(lambda found: f"\\{found[0]}", _printable(" ".join(text.split())))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def markdown_lines(block: Block) -> Iterator[str]:
    match block:
        case Heading(text):
            yield f"## {escape(text)}"
        case Text(text, depth):
            yield f"{'  ' * (depth - 1)}- {escape(text)}" if depth else escape(text)
        case Code(text, depth):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            lines = (fence, *map(_printable, text.split("\n")), fence)
            yield from (f"{'  ' * max(0, depth - 1)}{line}" for line in lines)
        case Sheet(columns, rows):
            models = any(whose for whose, _ in rows)
            yield _row(["model", *columns] if models else columns)
            yield "|" + "---|" * (1 + models) + "--:|" * (len(columns) - 1)
            yield from (_row([whose, *cells] if models else cells) for whose, cells in rows)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"
