"""Print sentences, wrapped to 80 columns."""

from collections.abc import Sequence

from graftbench.cli.output import say
from graftbench.core.phrasing import wrapped


def say_wrapped(text: str, first: str = "", hang: int = 0) -> None:
    """`first` opens the first line, and the others are indented by `hang`."""
    say("\n".join(wrapped(text, first, " " * hang)) or first.rstrip())


def say_notes(deviations: Sequence[str], warnings: Sequence[str]) -> None:
    for label, notes in (("Deviation: ", deviations), ("Warning: ", warnings)):
        for note in notes:
            say_wrapped(note, label, 2)
