"""The metrics that every step has, whichever grader scores it."""

from typing import get_args

from graftbench.tasks import Status

YES_OR_NO = ("success", "first_pass_valid", "pass_at_1")
NUMBERS = (
    "rounds",
    "calls",
    "tool_calls",
    "tool_errors",
    "tokens",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "reasoning_tokens",
    "editor_input_tokens",
    "cost",
    "seconds",
)
UNGRADED = ("diverged", "unfinished")
"""The outcomes of steps that are missing, through no fault of the model's."""

OUTCOMES = ("correct", "wrong", *(status for status in get_args(Status) if status != "valid"), *UNGRADED)
CATEGORIES: dict[str, tuple[str, ...]] = {"outcome": OUTCOMES, "first_reply": get_args(Status)}

RUNNING_TAGS = {"window": ("in-window", "post-truncation"), "outcome": OUTCOMES}
"""Keys of a slice that only running a step reveals, and their values."""
