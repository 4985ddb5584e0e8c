"""What stands behind each count on the page: every step of the run, and the lists that counts open."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from graftbench.analysis.model import Analysis, Contrast, Line, Pair, Unit
from graftbench.core.canonical import Json
from graftbench.study.cells import Cell

T = TypeVar("T", bound=Hashable)

_FIGURES = ("step", "rounds", "input_tokens", "output_tokens", "cost", "seconds")


class Numbering(Generic[T]):
    """Stores each distinct value once, and stands for it by its number."""

    def __init__(self) -> None:
        self.numbers: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        return self.numbers.setdefault(value, len(self.numbers))

    @property
    def values(self) -> list[T]:
        return list(self.numbers)


class Link(NamedTuple):
    text: str
    listing: int | None = None
    """None for text that leads nowhere."""
    tab: str = ""
    """The part of the listing to open at; by default, all of it."""


class Listings:
    """A listing has a title and tabs. An entry of a tab is one row of the analysis, or two side by side."""

    def __init__(self, analysis: Analysis) -> None:
        self._rows = analysis.rows
        self._left_out = {"blocked": "blocked", "missing": analysis.missing}
        """The tabs that are no part of a rate's or a comparison's n."""
        self._labels = {(a.group.section, a.group.arm, a.group.variant): a.group.label for a in analysis.arms}
        self._listings: list[dict[str, Json]] = []
        cells = Numbering[Cell]()
        self.cell_of = [
            cells(Cell(row["section"], row["task"], row["arm"], row["variant"], row["model"], row["repeat"]))
            for row in analysis.rows
        ]
        """For each row, the number of its cell."""
        self.cells = cells.values

    def of_rows(self, title: str, rows: Iterable[int]) -> int:
        tabs: dict[str, list[int]] = {}
        for index in rows:
            tabs.setdefault(self._rows[index]["outcome"], []).append(index)
        return self._add(title, tabs, all_count=True)

    def of_line(self, title: str, line: Line, *, success: bool) -> int:
        yes, no = ("solved", "not solved") if success else ("yes", "no")
        tabs: dict[str, list[int]] = {no: [], yes: []}
        for unit in line.units:
            counted = "measured" if line.rate is None else yes if unit.value else no
            tabs.setdefault(self._left_out.get(unit.state, counted), []).append(self._telling(unit))
        return self._add(title, tabs)

    def of_contrast(self, title: str, contrast: Contrast) -> int:
        names = pair_tabs(contrast)
        tabs: dict[str, list[int]] = {name: [] for name in names.values()}
        for pair in contrast.pairs:
            tabs.setdefault(_tab_of(pair, names, self._left_out["missing"]), []).extend(
                map(self._telling, pair)
            )
        return self._add(title, tabs, paired=True)

    def to_data(self) -> dict[str, Json]:
        texts = Numbering[str]()
        steps = {key: [row[key] for row in self._rows] for key in _FIGURES}
        steps |= {key: [texts(row[key] or "") for row in self._rows] for key in ("outcome", "reason")}
        return {
            "listings": self._listings,
            "steps": {**steps, "cell": self.cell_of},
            "cells": [
                [*map(texts, (self._labels[c.section, c.arm, c.variant], *c[:5])), c.repeat]
                for c in self.cells
            ],
            "texts": texts.values,
        }

    def _telling(self, unit: Unit) -> int:
        """The step to open a unit at: its first that was not solved, else its last."""
        if len(unit.rows) == 1:
            return unit.rows[0]
        return next((index for index in unit.rows if not self._rows[index]["success"]), unit.rows[-1])

    def _add(
        self,
        title: str,
        tabs: Mapping[str, Sequence[int]],
        *,
        paired: bool = False,
        all_count: bool = False,
    ) -> int:
        # Row numbers advance in a few regular strides, so their differences compress to almost nothing.
        packed = [[name, [b - a for a, b in pairwise([0, *rows])]] for name, rows in tabs.items() if rows]
        uncounted = [] if all_count else list(self._left_out.values())
        self._listings.append({"title": title, "paired": paired, "uncounted": uncounted, "tabs": packed})
        return len(self._listings) - 1


def pair_tabs(contrast: Contrast) -> dict[tuple[bool, bool], str]:
    """What to call the pairs, by whether each side succeeded."""
    if contrast.judge:
        tied = "tied or flipped" if contrast.flips else "tied"
        return {(True, False): "won", (False, True): "lost", (False, False): tied}
    return {
        (True, False): f"only {contrast.group.name}",
        (False, True): f"only {contrast.against}",
        (False, False): "neither",
        (True, True): "both",
    }


def _tab_of(pair: Pair, names: Mapping[tuple[bool, bool], str], missing: str) -> str:
    first, second = pair
    if first.state == second.state == "done":
        return names[bool(first.value), bool(second.value)]
    return "blocked" if "blocked" in (first.state, second.state) else missing
