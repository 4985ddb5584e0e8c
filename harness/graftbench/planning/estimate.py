"""What the calls that are still to be made would cost, going by a rehearsal of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from graftbench.core.phrasing import counted, money
from graftbench.gateway.models import Model
from graftbench.planning.costs import Prices, Usage, total
from graftbench.planning.rehearsal import rehearse
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index


@dataclass(frozen=True)
class Estimate:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None if any price is unknown."""
    has_agents: bool = False
    """Their calls are not known beforehand, and are left out."""

    @property
    def sentence(self) -> str:
        advice = " To price a model, give it a price in models.yaml." if self.cost is None else ""
        advice += " So do the calls of agents, which cannot be estimated." if self.has_agents else ""
        return (
            f"Estimated cost: {money(self.cost)}, for {counted(self.calls, 'call')} with "
            f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out. Corrections and reasoning "
            f"add to that.{advice}"
        )


def estimate(
    study: Study, cells: Sequence[Cell], models_by_key: Mapping[str, Model], *, batch: bool = False
) -> Estimate:
    index, prices = Index.of(study), Prices(models_by_key, batch=batch)

    @cache
    def calls_of(cell: Cell) -> list[Usage]:
        exchanges = rehearse(study, index.task(cell), index.arm(cell)).exchanges
        return [Usage(e.request.role, e.input_tokens, e.output_tokens) for e in exchanges]

    costs = [cost for cell in cells for cost in prices.of(cell, calls_of(cell._replace(repeat=1)))[0]]
    return Estimate(
        sum(cost.calls for cost in costs),
        sum(cost.input_tokens for cost in costs),
        sum(cost.output_tokens for cost in costs),
        total(cost.cost for cost in costs),
        any(index.arm(cell).agent for cell in cells),
    )
