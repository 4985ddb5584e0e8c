"""What several graders share: which tree to grade, and the reasons that they give."""

from graftbench import Node, Outcome


def result_of(outcome: Outcome) -> Node | None:
    """A reply that was cut short or refused has no tree to grade, whatever it left behind."""
    return outcome.tree if outcome.status == "valid" else None


def no_result(outcome: Outcome) -> str:
    return f"{outcome.status}: {outcome.detail}" if outcome.detail else outcome.status


def summary(differences: list[str]) -> str:
    return "; ".join(differences[:3]) + ("; and more" if differences[3:] else "")
