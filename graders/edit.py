"""An edit: the model's tree must equal the expected one, apart from the ids of new nodes."""

from graftbench import (
    Grade,
    Node,
    Outcome,
    Remove,
    SetAttribute,
    Step,
    changed_ids,
    drift,
    focus_of,
    same,
)

from .reasons import differences_of, no_result, result_of, summary

_OBSERVED = ("id_ref_failure", "grounding_valid", "subtasks", "subtasks_failed")


def grade(step: Step, outcome: Outcome) -> Grade:
    metrics = {key: outcome.facts[key] for key in _OBSERVED if key in outcome.facts}
    if "retrieved" in outcome.facts or "grounding_valid" in outcome.facts:
        metrics["retrieval_hit"] = _named(outcome) <= set(outcome.facts.get("retrieved", ()))
    if _lost_a_new_id(step, outcome):
        metrics["id_ref_failure"] = True
    many = "targets" in step.tags
    if many:
        metrics["coverage"] = _coverage(outcome)
    tree = result_of(outcome)
    if tree is None:
        return Grade(False, no_result(outcome), metrics | {"drift": None, "failure": "invalid"})
    expected = step.target or outcome.expected
    differences = [] if tree == expected else differences_of(step, expected, tree, outcome.before)
    if not differences:
        return Grade(True, "", metrics | {"drift": 0, "failure": None})
    failure = _failure(outcome, expected, tree, many)
    return Grade(
        False,
        summary(differences),
        metrics | {"drift": drift(outcome.before, expected, tree), "failure": failure},
    )


def _named(outcome: Outcome) -> set[str]:
    return {id for edit in outcome.edits for id in focus_of(edit)}


def _lost_a_new_id(step: Step, outcome: Outcome) -> bool:
    """Whether a node that the model inserted earlier lost its id in this step, which refers to it."""
    created = _named(outcome) - {id for edit in step.edits for id in focus_of(edit)}
    return any(not outcome.after.find(id) and outcome.expected.find(id) for id in created)


def _failure(outcome: Outcome, expected: Node, actual: Node, many: bool) -> str:
    changed, sanctioned = changed_ids(outcome.before, actual), changed_ids(outcome.before, expected)
    if many:
        return "collateral" if changed - sanctioned else "partial" if _coverage(outcome) < 1 else "mechanics"
    return "misgrounded" if not changed or changed - sanctioned - _named(outcome) else "mechanics"


def _coverage(outcome: Outcome) -> float:
    """The share of targets that are gone, or hold the wanted value."""
    nodes = {node.id: node for node in outcome.after.walk()}
    done = 0
    for edit in outcome.edits:
        if isinstance(edit, Remove):
            done += edit.id not in nodes
        elif isinstance(edit, SetAttribute) and edit.id in nodes and edit.key in nodes[edit.id].attributes:
            done += same(nodes[edit.id].attributes[edit.key], edit.value)
    return done / len(outcome.edits) if outcome.edits else 1.0
