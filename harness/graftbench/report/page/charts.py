"""Where the marks of a chart go. assets/charts.html draws them as SVG, so they print and need no script."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate

_MOST_PARTS = 5
"""Of an axis, before it is rounded outwards."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> "Estimate":
        return cls(value, value, value)

    @classmethod
    def in_percent(cls, share: float, found: Rate | Comparison) -> "Estimate":
        return cls(*(100 * (share if end is None else end) for end in (share, found.low, found.high)))


class Tick(NamedTuple):
    at: float
    text: str
    below: str = ""


class Scale(NamedTuple):
    """From round values to places between `start` and `end`."""

    values: Sequence[float]
    start: float = 0
    end: float = 100

    @classmethod
    def over(cls, values: Iterable[float], start: float = 0, end: float = 100) -> "Scale":
        listed = list(values) or [0]
        low, high = min(listed), max(listed)
        least = (high - low or abs(high) or 1) / _MOST_PARTS
        power = 10 ** math.floor(math.log10(least))
        step = next(n * power for n in (1, 2, 2.5, 5, 10) if n * power >= least * 0.999)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([n * step for n in range(first, max(last, first + 1) + 1)], start, end)

    @classmethod
    def of_rates(cls, rates: Iterable[float], start: float, end: float) -> "Scale":
        """Up to 100%, from a little below the least."""
        return cls.over([100, min([90, *rates])], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.values[0]) / (self.values[-1] - self.values[0])
        return round(self.start + share * (self.end - self.start), 1)

    def place(self, estimate: Estimate) -> Estimate:
        return Estimate(*(self(end) for end in estimate))

    def ticks(self, word: Callable[[float], str]) -> list[Tick]:
        return [Tick(self(value), word(value)) for value in self.values]


PERCENT = Scale((0, 25, 50, 75, 100))


def percent(value: float) -> str:
    return f"{value:g}%"


def short(value: float) -> str:
    scale, unit = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
    return f"{value / scale:g}{unit}"


class Strip(NamedTuple):
    """A chart of one row of a table. Places are percentages of its width."""

    mark: Estimate | None = None
    address: str = ""
    bars: Sequence[tuple[float, float, str]] = ()
    """Each one's start, end and class."""
    others: Sequence[tuple[float, str]] = ()
    """Published figures, each with its note."""


class Mark(NamedTuple):
    x: float
    y: Estimate
    note: str
    address: str


class Series(NamedTuple):
    """Marks joined by a line, or not."""

    style: str
    shape: int
    marks: Sequence[Mark]
    joined: bool = True


class Label(NamedTuple):
    x: float
    y: float
    anchor: str
    text: str
    style: str
    mark: Mark


class Plot(NamedTuple):
    """Places are in the units of its own width and height, about a pixel each."""

    title: str
    width: float
    height: float
    x_title: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    series: Sequence[Series]
    labels: Sequence[Label] = ()
