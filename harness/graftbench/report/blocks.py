"""A report as headings, sentences and tables of plain text, which each format then lays out."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str
    depth: int = 0
    """0 for a paragraph; deeper ones are items of a list."""


class Code(NamedTuple):
    """To be copied as it is, so it is never wrapped."""

    text: str
    depth: int = 0


class Sheet(NamedTuple):
    columns: Sequence[str]
    """The first is a label, and the rest are figures."""
    rows: Sequence[tuple[str, Sequence[str]]]
    """Whose it is (a model, or nothing where there is only one), and its cells."""

    def trimmed(self) -> "Sheet":
        """Without the columns that have nothing in them."""
        kept = [n for n in range(len(self.columns)) if any(cells[n] for _, cells in self.rows)]
        return Sheet(
            [self.columns[n] for n in kept], [(whose, [c[n] for n in kept]) for whose, c in self.rows]
        )


Block: TypeAlias = Heading | Text | Code | Sheet
