"""Asking instead of guessing: whether a turn is a question to the user."""

from graftbench.core.canonical import trim
from graftbench.episode.arm import ASK_TOOL, Arm
from graftbench.episode.turns import Turn

MARKER = "NEED-INFO:"
LONGEST_QUESTION = 1000
"""What an outcome keeps. The journal has the whole reply."""


def question_in(turn: Turn, text: str, arm: Arm) -> str | None:
    """None unless the turn uses the arm's own means to ask. Any call of the tool counts, even a bad one.

    `text` is the answer that was found in the turn.
    """
    question: object
    if arm.ask == "reply" and text.startswith(MARKER):
        question = text.removeprefix(MARKER)
    elif arm.ask == "tool" and (calls := [call for call in turn.calls if call.name == ASK_TOOL]):
        question = (calls[0].arguments or {}).get("question")
    else:
        return None
    return trim(question)[:LONGEST_QUESTION] if isinstance(question, str) else ""
