"""What several graders share: which tree to grade, and the reasons that they give."""

from graftbench import Node, Outcome, Step, diff
from graftbench.trees.documents.format import STEP_KEY, DocumentFormat
from graftbench.trees.documents.sameness import differences


def result_of(outcome: Outcome) -> Node | None:
    """A reply that was cut short or refused has no tree to grade, whatever it left behind."""
    return outcome.tree if outcome.status == "valid" else None


def is_on_stored_document(step: Step) -> bool:
    return STEP_KEY in step.data


def differences_of(step: Step, expected: Node, actual: Node, before: Node) -> list[str]:
    """By the document format's rules where there is one, and otherwise apart from the ids of new nodes."""
    if is_on_stored_document(step):
        return differences(expected, actual, before, DocumentFormat.model_validate(step.data[STEP_KEY]))
    return diff(expected, actual, before.ids())


def no_result(outcome: Outcome) -> str:
    return f"{outcome.status}: {outcome.detail}" if outcome.detail else outcome.status


def summary(found: list[str]) -> str:
    return "; ".join(found[:3]) + ("; and more" if found[3:] else "")
