"""The lists that counts open. A count is only ever made from its own list, so the two cannot disagree."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import urlencode

from graftbench.analysis.model import Analysis, Pair, Unit
from graftbench.core.canonical import Json
from graftbench.study.briefs.claims import Measure

Kind: TypeAlias = Literal["step", "task", "pair", "judged pair", "calibration pair"]
"""What one entry is. A pair is two rows of the analysis, and a calibration pair is a number of its own."""

_WHOLE = "all"


class Link(NamedTuple):
    text: str
    address: str = ""
    """Empty for text that leads nowhere."""


class Listing(NamedTuple):
    id: str
    sizes: Mapping[str, int]
    """Of each tab."""
    names: Sequence[str]
    """The tabs that are counted: those that did well, then those that did not, then any others."""

    def address(self, tab: str = "") -> str:
        return address(list=self.id, tab=tab)

    def part(self, tab: str) -> Link:
        size = self.sizes.get(tab, 0)
        return Link(f"{size:,}", self.address(tab) if size else "")

    @property
    def whole(self) -> Link:
        size = sum(self.sizes.get(name, 0) for name in self.names)
        return Link(f"{size:,}", self.address() if size else "")

    @property
    def good(self) -> Link:
        return self.part(self.names[0])

    @property
    def bad(self) -> Link:
        return self.part(self.names[1])


def address(**view: str | None) -> str:
    return "#" + urlencode({key: value for key, value in view.items() if value})


def steps(count: int, **filters: str | None) -> Link:
    """Opens the list of every step, with these filters set."""
    return Link(f"{count:,}", address(list=_WHOLE, **filters) if count else "")


class Listings:
    def __init__(self, analysis: Analysis) -> None:
        self._rows = analysis.rows
        self._left_out = {"blocked": "blocked", "missing": analysis.missing}
        self._listings: dict[str, dict[str, Json]] = {}

    def of_units(self, title: str, units: Iterable[Unit], measure: Measure) -> Listing:
        """By whether a yes-or-no metric holds. A number has no such parts."""
        names = ("solved", "not solved") if measure.metric == "success" else ("yes", "no")
        tabs: dict[str, list[int]] = {names[1]: [], names[0]: []}
        for unit in units:
            counted = names[not unit.value] if isinstance(unit.value, bool) else "measured"
            tabs.setdefault(self._left_out.get(unit.state, counted), []).extend(self._telling(unit))
        return self.add(title, measure.per, tabs, (*names, "measured"))

    def of_pairs(self, title: str, pairs: Iterable[Pair], *, judged: bool) -> Listing:
        names = {(True, False): "won", (False, True): "lost"}
        names |= (
            {(False, False): "no winner"} if judged else {(False, False): "neither", (True, True): "both"}
        )
        tabs: dict[str, list[int]] = {name: [] for name in names.values()}
        for first, second in pairs:
            if first.state == second.state == "done":
                tab = names[bool(first.value), bool(second.value)]
            elif "blocked" in (first.state, second.state):
                tab = "excluded" if judged else "blocked"
            else:
                tab = self._left_out["missing"]
            tabs.setdefault(tab, []).extend(self._telling(first, second))
        return self.add(title, "judged pair" if judged else "pair", tabs, tuple(names.values()))

    def add(self, title: str, kind: Kind, tabs: Mapping[str, Sequence[int]], names: Sequence[str]) -> Listing:
        # Named for its title, an address still leads to the same list once the run has grown.
        id = f"{zlib.crc32(ascii(title).encode()):08x}"
        width = 2 if kind in ("pair", "judged pair") else 1
        # Row numbers advance in a few regular strides, so their differences compress to almost nothing.
        packed = [[name, [b - a for a, b in pairwise([0, *rows])]] for name, rows in tabs.items() if rows]
        listing = {"title": title, "kind": kind, "width": width, "counted": list(names), "tabs": packed}
        while self._listings.setdefault(id, listing) != listing:
            id += "x"
        return Listing(id, {name: len(rows) // width for name, rows in tabs.items()}, names)

    def to_data(self) -> dict[str, Json]:
        return dict(self._listings)

    def _telling(self, *sides: Unit) -> Sequence[int]:
        """The step to open at, the same on each side: the first on which they differ, or else that failed."""
        together = list(zip(*(side.rows for side in sides), strict=False))
        if len(together) == 1:
            return together[0]

        def interest(rows: Sequence[int]) -> tuple[bool, bool]:
            solved = {bool(self._rows[row]["success"]) for row in rows}
            return len(solved) > 1, False in solved

        return max(together, key=interest)
