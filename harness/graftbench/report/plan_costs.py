"""What a plan says of its cost, the same for one study and for several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graftbench.core.phrasing import counted, money, wrapped
from graftbench.planning.costs import Bill, summed, total
from graftbench.planning.waves import waves_sentence
from graftbench.report.columns import columns


@dataclass(frozen=True)
class CostReport:
    bill: Bill
    batch: bool
    reuse: bool
    agents: Sequence[str]
    """The arms whose calls are not known beforehand."""
    undiscounted: Sequence[str]

    @classmethod
    def together(cls, reports: Sequence["CostReport"], *, batch: bool, reuse: bool) -> "CostReport":
        """The studies of one command share their waves."""
        bills = [report.bill for report in reports]
        bill = Bill(
            summed(line for bill in bills for line in bill.costs),
            max((bill.waves for bill in bills), default=0),
            sum(bill.reusable for bill in bills),
            total(bill.saving for bill in bills),
        )
        agents = [arm for report in reports for arm in report.agents]
        return cls(bill, batch, reuse, agents, sorted({name for r in reports for name in r.undiscounted}))

    @property
    def cost(self) -> float | None:
        """Of all models together. None if any price is unknown, or the calls of an agent are."""
        return None if self.agents else total(line.cost for line in self.bill.costs)

    def to_data(self) -> dict[str, object]:
        return {
            "calls": self.bill.calls,
            "cost": self.cost,
            "waves": self.bill.waves,
            "reusable": {"cells": self.bill.reusable, "cost": self.bill.saving},
        }

    def lines(self) -> Iterator[str]:
        yield "\nCalls, estimated tokens and cost"
        rows = [("Model", "Calls", "Tokens in", "Tokens out", "Cost")]
        for line in self.bill.costs:
            name = (line.model or "any model") + ("" if line.role == "editor" else f" ({line.role})")
            counts = (f"{line.calls:,}", f"{line.input_tokens:,}", f"{line.output_tokens:,}")
            rows.append((name, *counts, money(line.cost)))
        rows += ((f"the agent of {arm}", "?", "?", "?", money(None)) for arm in self.agents)
        if len(self.bill.costs) > 1 and not self.agents:
            rows.append(("Total", f"{self.bill.calls:,}", "", "", money(self.cost)))
        yield from columns(rows)
        for note in filter(None, (self._on_prices(), self._on_batches(), self._on_reuse())):
            yield from wrapped(note, "  ", "  ")

    def _on_prices(self) -> str:
        note = "These are for a flawless editor; corrections and reasoning add to them."
        if any(line.cost is None for line in self.bill.costs):
            note += " For a price, name the model's route (--model vercel/NAME), or set one in models.yaml."
        return note

    def _on_batches(self) -> str:
        if not self.batch:
            return ""
        note = "Prices are at the batch or flex rate, with no cache hit."
        if self.undiscounted:
            note += (
                f" No such rate is listed for {', '.join(self.undiscounted)}, so the full price stands in as "
                "an upper bound."
            )
        return f"{note} {waves_sentence(self.bill.waves) or 'No call waits for a batch.'}"

    def _on_reuse(self) -> str:
        cells, saving = self.bill.reusable, self.bill.saving
        if not cells:
            return "No cell can be reused." if self.reuse else ""
        which = f"{counted(cells, 'cell')} that another run has bought or will buy"
        if self.reuse:
            return f"--reuse copies {which}{f', which saves {money(saving)}' if saving else ''}."
        return f"--reuse would copy {which}{f', and save {money(saving)}' if saving else ''}."
