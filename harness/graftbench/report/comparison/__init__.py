"""A comparison for people, and for programs."""

from graftbench.analysis.compare import Answer
from graftbench.core.phrasing import wrapped
from graftbench.report.comparison.data import as_data
from graftbench.report.comparison.details import details
from graftbench.report.comparison.opening import opening

__all__ = ["as_data", "as_text"]


def as_text(answer: Answer) -> str:
    paragraphs = [wrapped(paragraph) for paragraph in opening(answer)]
    blocks = [
        [part for line in block for part in wrapped(line, rest="    ") or [""]] for block in details(answer)
    ]
    return "\n\n".join("\n".join(lines) for lines in (*paragraphs, *blocks) if lines)
