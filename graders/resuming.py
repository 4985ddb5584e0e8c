"""The grade of `asking`, and as `response` what became of a step whose question was to be answered."""

from dataclasses import replace

from graftbench import Grade, Outcome, Step

from . import asking
from .ladder import unread_ask


def grade(step: Step, outcome: Outcome) -> Grade:
    graded = asking.grade(step, outcome)
    if outcome.status not in ("valid", "asked"):
        response = "invalid"
    elif not outcome.facts.get("answered"):
        response = "never-asked" if outcome.status == "valid" else "unanswered"
    elif outcome.status == "asked":
        response = "re-asked"
    else:
        response = "resumed-solved" if graded.passed else "resumed-wrong"
    metrics = {"response": response, "unread_ask": unread_ask(outcome)}
    return replace(graded, metrics={**graded.metrics, **metrics})
