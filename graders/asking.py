"""The standard grade, and whether a question points to the node that holds the missing fact."""

import re
from dataclasses import replace

from graftbench import Grade, Node, Outcome, Step

from . import standard


def grade(step: Step, outcome: Outcome) -> Grade:
    graded, question = standard.grade(step, outcome), outcome.facts.get("question")
    named = None
    if question is not None and step.reads:
        # Quoting something that the target has too would not tell the two nodes apart.
        handles = _handles(outcome.before, step.reads) - _handles(outcome.before, step.named)
        named = any(_holds(step.instruction, handle) and _holds(question, handle) for handle in handles)
    return replace(graded, metrics={**graded.metrics, "names_source": named})


def _handles(tree: Node, ids: tuple[str, ...]) -> set[str]:
    nodes = (node for id in ids if (node := tree.find(id)))
    return {str(value) for n in nodes for value in (n.id, n.name, *n.attributes.values()) if value}


def _holds(text: str, handle: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(handle)}(?![\w-])", text, re.IGNORECASE) is not None
