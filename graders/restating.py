"""The grade of `rewrite`, and whether the first reply restated the goal. The arm must keep its replies."""

import re
from dataclasses import replace

from graftbench import Grade, Outcome, Step

from . import rewrite

_GOAL_LINE = re.compile(r"^[ \t#>*_`]*GOAL[*_`]*:", re.MULTILINE)
"""Markdown may dress the marker."""


def grade(step: Step, outcome: Outcome) -> Grade:
    graded, replies = rewrite.grade(step, outcome), outcome.facts.get("replies")
    restated = bool(_GOAL_LINE.search(replies[0])) if replies else None
    return replace(graded, metrics={**graded.metrics, "goal_line": restated})
