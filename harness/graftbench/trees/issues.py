"""What is wrong with a tree or a patch. A model's mistake is one of these, never an exception."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Issue:
    code: str
    message: str
    path: str
    node_id: str | None = None
    attribute: str | None = None
    op_index: int | None = None


@dataclass(frozen=True, slots=True)
class Rejected:
    """Every issue found. Nothing was applied."""

    issues: tuple[Issue, ...]
