"""How far two judges agree."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from graftbench.core.stats.normal import ALPHA
from graftbench.core.stats.rates import Rate, estimate_rate


@dataclass(frozen=True, slots=True)
class Agreement:
    raw: Rate
    """The share of equal labels. Gate on this: where one label dominates, 93% can mean a kappa below 0."""
    kappa: float | None
    """Cohen's. None where chance alone would agree every time."""


def agreement(labels: Iterable[tuple[Hashable, Hashable]], *, alpha: float = ALPHA) -> Agreement:
    """From the two judges' labels of each item."""
    items = list(labels)
    raw = estimate_rate([(int(first == second), 1) for first, second in items], alpha=alpha)
    seconds = Counter(second for _, second in items)
    by_chance, all_pairings = sum(seconds[first] for first, _ in items), raw.n * raw.n
    if by_chance == all_pairings:
        return Agreement(raw, None)
    return Agreement(raw, (raw.successes * raw.n - by_chance) / (all_pairings - by_chance))
