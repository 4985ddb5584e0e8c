"""The standard grade, and what kind of `response` a model gave to a request that may be too vague."""

from dataclasses import replace

from graftbench import Grade, Node, Outcome, SetAttribute, Step, apply_edits, diff, trim

from . import asking
from .reasons import no_result, result_of, summary

_CHOICES = {"guessed": "picks one", "both": "changes both", "other-wrong": "does something else"}
"""Where two nodes fit, no patch passes: a guess would be right half of the time."""


def grade(step: Step, outcome: Outcome) -> Grade:
    graded = asking.grade(step, outcome) if step.edits else _reworded(step, outcome)
    response = _response(step, outcome, graded.passed)
    if response in _CHOICES:
        graded = replace(graded, passed=False, reason=f"two nodes fit, and the patch {_CHOICES[response]}")
    right = "asked" if step.data.get("must_ask") else "solved"
    metrics = {
        "response": response,
        "right_response": response == right if step.edits else None,
        "unread_ask": unread_ask(outcome),
        "failure": None if graded.passed else response,
    }
    return replace(graded, metrics={**graded.metrics, **metrics})


def unread_ask(outcome: Outcome) -> bool | None:
    """A reply holds the marker, yet none was taken as an ask. The arm must keep its replies."""
    replies = outcome.facts.get("replies")
    return "question" not in outcome.facts and any("NEED-INFO" in r for r in replies) if replies else None


def _response(step: Step, outcome: Outcome, passed: bool) -> str:
    tree = result_of(outcome)
    if tree is None:
        return "asked" if outcome.status == "asked" else "invalid"
    if not step.edits:
        return "acted" if passed else "off-target"
    if len(candidates := step.data.get("candidates", ())) < 2:
        return "solved" if passed else "wrong-patch"
    [edit] = outcome.edits
    assert isinstance(edit, SetAttribute)
    edits = [replace(edit, id=id) for id in candidates]
    if any(_is(tree, outcome, [one]) for one in edits):
        return "guessed"
    return "both" if _is(tree, outcome, edits) else "other-wrong"


def _is(tree: Node, outcome: Outcome, edits: list[SetAttribute]) -> bool:
    return not diff(apply_edits(outcome.before, edits), tree, outcome.before.ids())


def _reworded(step: Step, outcome: Outcome) -> Grade:
    """Any new text will do, if nothing else changes."""
    tree, [id], key = result_of(outcome), step.named, step.data["attribute"]
    if tree is None:
        return Grade(False, no_result(outcome))
    old, new = (node.attributes.get(key) if (node := t.find(id)) else None for t in (outcome.before, tree))
    if not isinstance(new, str) or trim(new) in ("", trim(old or "")):
        return Grade(False, "the text is blank, gone or unchanged")
    faults = diff(apply_edits(outcome.before, [SetAttribute(id, key, new)]), tree, outcome.before.ids())
    return Grade(not faults, summary(faults))
