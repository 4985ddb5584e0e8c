"""What the calls that are still to be made would cost, going by a rehearsal of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from graftbench.core.phrasing import counted, money
from graftbench.gateway.models import Model, price_of
from graftbench.planning.rehearsal import rehearse
from graftbench.records.journal.files import model_key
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


def estimate(study: Study, cells: Sequence[Cell], models_by_key: Mapping[str, Model]) -> Estimate:
    index = Index.of(study)

    @cache
    def calls_of(cell: Cell) -> list[tuple[str, int, int]]:
        exchanges = rehearse(study, index.task(cell), index.arm(cell)).exchanges
        return [
            (model_key(e.request.role, cell, models_by_key), e.input_tokens, e.output_tokens)
            for e in exchanges
        ]

    calls = [call for cell in cells for call in calls_of(cell._replace(repeat=1))]
    prices = {key: price_of(model) for key, model in models_by_key.items()}
    costs = [price.cost(sent, written) for key, sent, written in calls if (price := prices[key])]
    return Estimate(
        len(calls),
        sum(sent for _, sent, _ in calls),
        sum(written for _, _, written in calls),
        sum(costs) if len(costs) == len(calls) else None,
        any(index.arm(cell).agent for cell in cells),
    )
