"""Which arm solved most on a model, and which others it is clearly ahead of. No brief registers this."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from graftbench.analysis.estimates import difference_of, rate_of, unblocked
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.model import Pair, Place, Ranking
from graftbench.analysis.units import Sampler
from graftbench.study.briefs.claims import Measure
from graftbench.study.briefs.sides import labels_of


def rankings_of(grid: Grid, model: str) -> Iterator[Ranking]:
    """One for each section, on the steps of the headline table if that counts successes."""
    measure = Measure(where={"model": (model,)})
    if (headline := next(iter(grid.brief.tables), None)) and headline.metric == "success":
        keys = {
            key: getattr(headline, key) for key in ("arm", "among", "per", "at", "icc_floor", "cluster_by")
        }
        measure = Measure(**keys, where=headline.where | measure.where)
    sections: dict[str | None, list[Selection]] = defaultdict(list)
    for selection in grid.selections(measure):
        if rate_of(grid, Sampler(grid, measure).units(selection.rows), measure).n:
            sections[selection.group.section].append(selection)
    for selections in sections.values():
        yield Ranking(measure, tuple(_places(grid, measure, selections)))


def _places(grid: Grid, measure: Measure, selections: Sequence[Selection]) -> Iterator[Place]:
    rated = [(rate_of(grid, Sampler(grid, measure).units(s.rows), measure), s) for s in selections]
    rated.sort(key=lambda each: -(each[0].rate or 0))
    # The leader is picked after the fact, so any two arms might have been compared.
    level = grid.brief.alpha / max(1, math.comb(len(rated), 2))
    leader = rated[0][1]
    for rate, selection in rated:
        behind = selection is not leader and _is_behind(grid, measure, selection, leader, level)
        yield Place(selection.group, rate, behind, selection.rows)


def _is_behind(grid: Grid, measure: Measure, own: Selection, leader: Selection, level: float) -> bool:
    """With blocked steps left out, and with them scored 0."""
    (strand,), other = own.strands, leader.strands[0].column
    against = {key: (value,) for key, value in labels_of(other.condition).items()}
    sampler = Sampler(grid, measure.model_copy(update={"against": against}))
    pairs = sampler.pairs(Selection(own.group, (strand._replace(other=other),))).pairs
    found = (difference_of(grid, p, measure) for p in (pairs, [Pair(*map(unblocked, p)) for p in pairs]))
    return all(each.first_only < each.second_only and each.p <= level for each in found)
