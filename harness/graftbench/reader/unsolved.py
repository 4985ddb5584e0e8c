"""The two reasons for which the reader leaves a step undone, and how its replies say so."""

from typing import ClassVar, Literal, TypeAlias

UnsolvedReason: TypeAlias = Literal["missing", "unparsed"]

ASK_MARKER = "NEED-INFO:"


class Unsolved(Exception):
    """The reader would have to guess."""

    opening: ClassVar[str]

    @property
    def sentence(self) -> str:
        # Quoted text must not open a fence ahead of the one that holds the artifact.
        detail = " ".join(str(self).replace("`", "'").split())
        return f"{self.opening} {detail}."


class Missing(Unsolved):
    """The wording is clear, and something that it needs is not in the request."""

    opening = "A fact is missing from the request:"

    def __init__(self, what: str, *, closed: tuple[str, ...] = (), queries: tuple[str, ...] = ()) -> None:
        super().__init__(what)
        self.closed = closed
        """Nodes that may hold it, for expand_node."""
        self.queries = queries
        """Searches that may find it, for find_nodes."""


class Unparsed(Unsolved):
    """The wording is beyond the reader, which says nothing about whether a model could follow it."""

    opening = "I cannot parse this wording:"


def unsolved_reason(text: str) -> UnsolvedReason | None:
    """Why the reader did not solve a step, from the text of its reply; None if it gave no reason."""
    if text.removeprefix(f"{ASK_MARKER} ").startswith(Missing.opening):
        return "missing"
    return "unparsed" if text.startswith(Unparsed.opening) else None
