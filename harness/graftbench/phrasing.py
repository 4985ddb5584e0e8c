"""Counts, sums of money and ends of sentences, the same in every message and report."""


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


def too_new(version: object, known: int) -> str:
    """Why a file of a later release is refused; empty for any other."""
    if isinstance(version, int) and version > known:
        return f"format {version} is newer than this graftbench reads ({known}); upgrade graftbench."
    return ""
