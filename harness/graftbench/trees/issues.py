"""What is wrong with a tree or a patch. A model's mistake is one of these, never an exception."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from graftbench.core.canonical import Json, compact

MAX_ISSUES = 50
MAX_MESSAGE = 400


@dataclass(frozen=True, slots=True)
class Issue:
    code: str
    message: str
    path: str
    node_id: str | None = None
    attribute: str | None = None
    op_index: int | None = None
    # Not in the repr, which a lab's feedback prompt may print.
    node_name: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Rejected:
    """The issues found, up to MAX_ISSUES. Nothing was applied."""

    issues: tuple[Issue, ...]


def rejected(code: str, message: str, path: str, op_index: int | None = None) -> Rejected:
    return Rejected((Issue(code, clip(message, MAX_MESSAGE), path, op_index=op_index),))


def clip(text: str, limit: int = 80) -> str:
    """Cut the middle out of a text: issues go back to the model, and every character is paid for."""
    keep = (limit - 3) // 2
    return text if len(text) <= limit else f"{text[:keep]}...{text[-keep:]}"


def quote(value: Json) -> str:
    """A short mention of any value, however large or deep."""
    if isinstance(value, str):
        return compact(clip(value))
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "an array"
    if value is None or isinstance(value, bool):
        return compact(value)
    if isinstance(value, int | float):
        return compact(value) if abs(value) <= sys.float_info.max else "a number out of range"
    return f"a Python {type(value).__name__}"


def listing(choices: Iterable[str]) -> str:
    return ", ".join(choices) or "none"
