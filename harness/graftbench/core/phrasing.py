"""Counts, sums of money, ends of sentences and line breaks, the same in every message and report."""

import textwrap

WIDTH = 80


def wrapped(text: str, first: str = "", rest: str = "", width: int = WIDTH) -> list[str]:
    """Lines of whole words, so that a name or a path can be copied. `first` and `rest` open them."""
    return textwrap.TextWrapper(width, first, rest, break_on_hyphens=False, break_long_words=False).wrap(text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    places = 2 if dollars >= 0.1 or not dollars else 4 if dollars >= 1e-3 else 6
    return f"${dollars:,.{places}f}"


def ended(text: str) -> str:
    """With a full stop, unless it has one or is a question."""
    return text if text.endswith((".", "?")) else f"{text}."


def too_new(version: object, known: int, kind: str = "format") -> str:
    """Why a file of a later release is refused; empty for any other."""
    if isinstance(version, int) and version > known:
        return f"{kind} {version} is newer than this graftbench reads ({known}); upgrade graftbench."
    return ""
