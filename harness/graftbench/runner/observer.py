"""What a caller hears from the runner on the way."""


class Observer:
    """Hears nothing. The command line shows a progress bar."""

    def stage(self, name: str, done: int, total: int, unit: str = "cells") -> None:
        """A stage begins, with `done` of its cells already in the journal."""

    def progress(self, done: int, spent: float | None) -> None:
        """`spent` is in dollars for the whole run, or None if that is unknown."""

    def waiting(self, text: str) -> None:
        """Which batch the run now waits for, or how far it is. It may be of several runs."""

    def warn(self, text: str) -> None:
        """Something that the user should hear now."""
