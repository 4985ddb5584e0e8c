"""The grade of `rewrite`, and whether the first reply restated the goal. The arm must keep its replies."""

from dataclasses import replace

from graftbench import Grade, Outcome, Step

from . import rewrite


def grade(step: Step, outcome: Outcome) -> Grade:
    graded, replies = rewrite.grade(step, outcome), outcome.facts.get("replies")
    restated = any(line.lstrip().startswith("GOAL:") for line in replies[0].splitlines()) if replies else None
    return replace(graded, metrics={**graded.metrics, "goal_line": restated})
