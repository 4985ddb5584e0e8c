"""Each cell that a run would have, with its price and whether it has been bought before."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from graftbench.core.canonical import digest
from graftbench.core.chat import Request
from graftbench.gateway.models import Model
from graftbench.grading.replay import Dialogue, Questions
from graftbench.grading.reuse import Stock
from graftbench.planning.costs import PricedCell, Prices, Usage
from graftbench.planning.rehearsal import RehearsedCall, episode_for
from graftbench.records.samples import SampleKeys
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index


@dataclass(frozen=True, slots=True)
class Calls:
    """What is kept of a rehearsed cell."""

    usage: tuple[Usage, ...]
    opening: str
    """A hash of its first request."""

    @classmethod
    def of(cls, exchanges: Sequence[RehearsedCall]) -> "Calls":
        usage = tuple(Usage(e.request.role, e.input_tokens, e.output_tokens) for e in exchanges)
        return cls(usage, digest([[e.request.messages, e.request.tools] for e in exchanges[:1]]))


@dataclass(frozen=True)
class Rehearsed:
    """Cells as the reader played them, once, whatever their model and repeat."""

    study: Study
    calls: Mapping[Cell, Calls]
    questions: Mapping[Cell, Sequence[Request]]
    """Of the calibration pairs."""

    def priced(
        self, cells: Mapping[Cell, Cell], models: Mapping[str, Model], prices: Prices, stock: Stock | None
    ) -> Iterator[PricedCell]:
        """`cells` gives, for each cell of the run, the one that was played for it."""
        samples, held = dict[Cell, str](), set[Cell]()
        if stock:
            keys = SampleKeys.of_study(self.study)
            samples, held = keys.of_cells(cells, models), self._held(stock, keys, list(cells), models)
        for cell, played in cells.items():
            calls = self.calls[played]
            # A run copies a sample only if it would send the same requests.
            sample: Hashable = (samples[cell], calls) if cell in samples else None
            stage = f"calibrating {cell.judge}" if cell.calibrates else "judging" if cell.judge else "editing"
            yield PricedCell(stage, *prices.of(cell, calls.usage), sample, cell in held)

    def _held(
        self, stock: Stock, keys: SampleKeys, cells: list[Cell], models: Mapping[str, Model]
    ) -> set[Cell]:
        """What a judge is asked depends on both edits, so its verdict is held only if they are."""
        study, index = self.study, Index.of(self.study)

        def start(cell: Cell) -> Dialogue:
            if cell.calibrates:
                return Questions(self.questions[cell])
            return episode_for(study, index.task(cell), index.arm(cell))

        held = set(stock.find(keys, [c for c in cells if c.calibrates or not c.judge], models, start=start))
        control = study.brief.judging.control if study.brief.judging else ""
        judged = [
            cell
            for cell in cells
            if cell.judge and {cell._replace(judge=""), cell._replace(judge="", arm=control)} <= held
        ]
        return held.union(stock.find(keys, judged, models))
