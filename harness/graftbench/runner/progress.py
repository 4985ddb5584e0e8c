"""The progress of several runs, told to one observer as if of one."""

from collections.abc import Sequence

from graftbench.runner.budget import Spending
from graftbench.runner.observer import Observer
from graftbench.runner.stages import EDITING


class SharedProgress:
    def __init__(self, observer: Observer, spending: Spending) -> None:
        self._observer, self._spending = observer, spending
        self._stages: dict[tuple[str, str], tuple[int, int]] = {}
        """The cells done and planned, by study and stage."""
        self._said: set[str] = set()
        self._title = ""
        self._done = 0

    def part(self, study: str) -> Observer:
        return _Part(self, study)

    def expect(self, study: str, done: int, edits: int) -> None:
        """A judge's cells are added when their stage begins."""
        self._stages[study, EDITING] = done, edits

    def turn_to(self, studies: Sequence[str]) -> None:
        known = [study for study, stage in self._stages if stage == EDITING]
        place = f"{studies[0]} (study {known.index(studies[0]) + 1} of {len(known)})"
        self._title = place if len(studies) == 1 else f"{len(studies)} studies"
        self._show()

    def stage(self, study: str, name: str, done: int, total: int) -> None:
        self._stages[study, name] = done, total
        self._show()

    def progress(self, study: str, name: str, done: int) -> None:
        before, total = self._stages[study, name]
        self._stages[study, name] = done, total
        self._done += done - before
        self._observer.progress(self._done, self._spending.known)

    def waiting(self, text: str) -> None:
        self._observer.waiting(text)

    def warn(self, study: str, text: str) -> None:
        """What is true of a model is true in every study, and is said once."""
        if text not in self._said:
            self._said.add(text)
            self._observer.warn(f"{study}: {text}")

    def _show(self) -> None:
        self._done, total = map(sum, zip(*self._stages.values(), strict=True))
        self._observer.stage(self._title, self._done, total)
        self._observer.progress(self._done, self._spending.known)


class _Part(Observer):
    def __init__(self, whole: SharedProgress, study: str) -> None:
        self._whole, self._study, self._stage = whole, study, EDITING

    def stage(self, name: str, done: int, total: int, unit: str = "cells") -> None:
        self._stage = name
        self._whole.stage(self._study, name, done, total)

    def progress(self, done: int, spent: float | None) -> None:
        self._whole.progress(self._study, self._stage, done)

    def waiting(self, text: str) -> None:
        self._whole.waiting(text)

    def warn(self, text: str) -> None:
        self._whole.warn(self._study, text)
