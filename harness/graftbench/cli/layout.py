"""Sentences and columns for 80 characters."""

from collections.abc import Sequence

from graftbench.cli.output import say
from graftbench.core.phrasing import WIDTH, wrapped


def say_wrapped(text: str, first: str = "", hang: int = 0) -> None:
    """`first` opens the first line, and the others are indented by `hang`."""
    say("\n".join(wrapped(text, first, " " * hang)) or first.rstrip())


def say_notes(deviations: Sequence[str], warnings: Sequence[str]) -> None:
    for label, notes in (("Deviation: ", deviations), ("Warning: ", warnings)):
        for note in notes:
            say_wrapped(note, label, 2)


def say_columns(rows: Sequence[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns are aligned left, and the figures after them right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # Figures keep their columns. A label that leaves them no room goes on a line of its own.
    widths[0] = max(0, min(widths[0], WIDTH - 2 - sum(width + 2 for width in widths[1:])))
    for label, *cells in rows:
        if len(label) > widths[0]:
            say(f"  {label}")
        shown = ["" if len(label) > widths[0] else label, *cells]
        padded = (
            c.ljust(w) if n < words else c.rjust(w)
            for n, (c, w) in enumerate(zip(shown, widths, strict=True))
        )
        say(f"  {'  '.join(padded)}".rstrip())
