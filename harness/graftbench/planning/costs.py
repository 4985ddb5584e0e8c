"""From the calls of a rehearsal to the calls, tokens and cost of each model."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graftbench.core.errors import InputError
from graftbench.gateway.discounts import Discount, discount_of, refusal_of
from graftbench.gateway.models import Model
from graftbench.planning.models import ANY_MODEL
from graftbench.records.journal.files import model_key
from graftbench.study.cells import Cell


class Usage(NamedTuple):
    """Of one call."""

    role: str
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Cost:
    model: str | None
    """None where neither the brief nor the command names one."""
    role: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars. None where the price is unknown."""


@dataclass(frozen=True, slots=True)
class PricedCell:
    stage: str
    """A stage's cells advance together, and stages follow each other."""
    costs: list[Cost]
    waves: int
    """How many of its calls wait for a batch."""
    sample: Hashable | None = None
    """Equal for cells that are the same sample."""
    held: bool = False
    """Whether a run of the lab has bought it."""


class Prices:
    """Of a run's models, with or without --batch."""

    def __init__(self, models_by_key: Mapping[str, Model], *, batch: bool) -> None:
        self._models, self._rates = models_by_key, dict[str, Discount]()
        for key, model in models_by_key.items():
            embedding = key == "embedder"
            if batch and not embedding and (refusal := refusal_of(model)):
                raise InputError(f"--batch: {refusal}")
            self._rates[key] = (
                discount_of(model, embedding=embedding) if batch else Discount(None, model.price)
            )

    @property
    def undiscounted(self) -> list[str]:
        """The models that are priced in full, for want of a listed batch or flex price."""
        return sorted({self._models[key].name for key, rate in self._rates.items() if rate.upper_bound})

    def of(self, cell: Cell, calls: Sequence[Usage]) -> tuple[list[Cost], int]:
        """The cell's costs, and its waves. Call by call, because a long prompt has a higher rate."""
        costs, waves = [], 0
        for role, sent, written in calls:
            key = model_key(role, cell, self._models)
            name, rate = self._models[key].name, self._rates[key]
            costs.append(
                Cost(None if name == ANY_MODEL else name, role, 1, sent, written, rate.cost(sent, written))
            )
            waves += rate.way == "api"
        return summed(costs), waves


@dataclass(frozen=True)
class Bill:
    """What a run would buy."""

    costs: list[Cost]
    waves: int
    reusable: int
    """Cells that another run has bought or is about to. Under --reuse, they are left out of the rest."""
    saving: float | None
    """What those cells cost."""

    @classmethod
    def of(
        cls, cells: Iterable[PricedCell], *, reuse: bool = False, earlier: Container[Hashable] = ()
    ) -> "Bill":
        """`earlier` holds the samples of the studies that the command runs before this one."""
        costs, spared, waves, reusable = list[Cost](), list[Cost](), Counter[str](), 0
        for cell in cells:
            if shared := cell.held or (cell.sample is not None and cell.sample in earlier):
                reusable += 1
                spared += cell.costs
            if shared and reuse:
                costs += (Cost(line.model, line.role, 0, 0, 0, 0.0) for line in cell.costs)
            else:
                costs += cell.costs
                waves[cell.stage] = max(waves[cell.stage], cell.waves)
        return cls(summed(costs), waves.total(), reusable, total(line.cost for line in spared))

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.costs)


def summed(costs: Iterable[Cost]) -> list[Cost]:
    """One line for each model in each role, the editors first."""
    parts: dict[tuple[str | None, str], list[Cost]] = defaultdict(list)
    for line in costs:
        parts[line.model, line.role].append(line)
    return [
        Cost(
            model,
            role,
            sum(line.calls for line in lines),
            sum(line.input_tokens for line in lines),
            sum(line.output_tokens for line in lines),
            total(line.cost for line in lines),
        )
        for (model, role), lines in sorted(parts.items(), key=lambda part: part[0][1] != "editor")
    ]


def total(amounts: Iterable[float | None]) -> float | None:
    """None if any is unknown."""
    known = list(amounts)
    return None if None in known else sum(filter(None, known), 0.0)
