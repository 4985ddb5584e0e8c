"""The metrics that every step has, whichever grader scores it, and the spelling of a grader's own."""

import difflib
import re
from typing import get_args

from graftbench.core.slices import label
from graftbench.episode.tasks import Status
from graftbench.study.briefs.claims import JUDGED

YES_OR_NO = ("success", "first_pass_valid", "pass_at_1")
NUMBERS = (
    "rounds",
    "calls",
    "tool_calls",
    "tool_errors",
    "dropped_tool_calls",
    "tokens",
    "input_tokens",
    "output_tokens",
    "cached_tokens",
    "reasoning_tokens",
    "editor_input_tokens",
    "cost",
    "seconds",
)
_UNRECORDED = ("diverged", "unfinished")
UNGRADED = (*_UNRECORDED, "unchecked")
"""The outcomes of steps that are missing, through no fault of the model's. Only a rehearsal has the last."""

OUTCOMES = ("correct", "wrong", *(status for status in get_args(Status) if status != "valid"), *_UNRECORDED)
CATEGORIES: dict[str, tuple[str, ...]] = {"outcome": OUTCOMES, "first_reply": get_args(Status)}
BUILT_IN = (*YES_OR_NO, *NUMBERS, *CATEGORIES, JUDGED)

RUNNING_TAGS = {"window": ("in-window", "post-truncation"), "outcome": OUTCOMES}
"""Keys of a slice that only running a step reveals, and their values."""

_QUOTED = re.compile(r"""["']([A-Za-z][\w-]*[A-Za-z0-9])["']""")
_STEM = re.compile(r"""["']([\w-]+)(?:\{|["'] *\+)""")


def alternatives(wanted: str) -> list[str]:
    """The values that `NAME=WANTED` counts."""
    return wanted.split("|")


def is_number(text: str) -> bool:
    """As a row's number reads in `NAME=VALUE`: 2 and 0.5, but not 2.0."""
    return re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", text) is not None and label(float(text)) == text


def meant(word: str, source: str) -> str | None:
    """What a word is a slip for, if a grader's source lacks it and quotes one very like it.

    A grader declares nothing, and a flawless run never shows its names for failures.
    """
    built = word.startswith(tuple(_STEM.findall(source)))
    if built or re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", source):
        return None
    return next(iter(difflib.get_close_matches(word, _QUOTED.findall(source), n=1, cutoff=0.8)), None)
