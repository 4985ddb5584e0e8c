"""A table of the page, as values. assets/tables.html lays it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from graftbench.analysis.model import Group
from graftbench.report.page.charts import Strip, Tick
from graftbench.report.page.listings import Link


class Figure(NamedTuple):
    """Text and links that sort by a value which their text does not begin with."""

    parts: Sequence[Link | str]
    value: float | None

    @classmethod
    def share(cls, part: Link, whole: Link, value: float | None) -> "Figure":
        return cls((part, " of ", whole), value)


Content: TypeAlias = Figure | Link | str


class SheetRow(NamedTuple):
    group: Group
    cells: Sequence[Content]
    strip: Strip | None = None
    style: str = ""


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[str]
    rows: Sequence[SheetRow]
    exploratory: bool = False
    axis: Sequence[Tick] = ()
    """Of the rows' strips, if they have any."""
    notes: Sequence[str] = ()
    worded: Sequence[str] = ()
    """The columns that hold words, not figures."""
    fine_print: Sequence[str] = ()

    def trimmed(self) -> "Sheet":
        """Without the columns that have nothing in them."""
        kept = [n for n in range(len(self.columns)) if any(row.cells[n] for row in self.rows)]
        rows = [row._replace(cells=[row.cells[n] for n in kept]) for row in self.rows]
        return replace(self, columns=[self.columns[n] for n in kept], rows=rows)
