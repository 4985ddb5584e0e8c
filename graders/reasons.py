"""The reasons that several graders give."""

from graftbench import Outcome


def no_result(outcome: Outcome) -> str:
    return f"{outcome.status}: {outcome.detail}" if outcome.detail else outcome.status


def summary(differences: list[str]) -> str:
    return "; ".join(differences[:3]) + ("; and more" if differences[3:] else "")
