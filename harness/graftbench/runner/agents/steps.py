"""An agent's step, from its assignment to its record in the journal."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from graftbench.core.canonical import digest
from graftbench.core.chat import Request
from graftbench.episode.episode import Episode
from graftbench.episode.tasks import Outcome
from graftbench.gateway.attempts import Attempt
from graftbench.gateway.failures import Halt
from graftbench.gateway.models import Model
from graftbench.records.journal.files import model_key
from graftbench.records.journal.history import CellHistory
from graftbench.records.journal.writing import CellWriter
from graftbench.records.store import Run
from graftbench.runner.agents.calls import StepCalls
from graftbench.runner.observer import Observer

if TYPE_CHECKING:
    from graftbench.runner.agents.host import AgentHost

_SHOWN_LINES = 15


class AgentSteps:
    def __init__(self, run: Run, lab_root: Path, observer: Observer) -> None:
        self._run, self._lab_root, self._observer = run, lab_root, observer
        self._host: AgentHost | None = None
        self._crashed: set[str] = set()

    async def take(
        self,
        episode: Episode,
        history: CellHistory,
        writer: CellWriter,
        buy: Callable[[Model, Request, list[Attempt]], Awaitable[object]],
        stopped: Callable[[], object],
    ) -> None:
        """Have the agent do the episode's assignment. `history` is what the cell had before this resume."""
        from graftbench.runner.agents.host import AgentHost  # A run with no agent needs no server.

        cell, models = history.cell, self._run.manifest.models_by_key
        arm, assignment = self._run.index.arm(cell), episode.assignment
        assert arm.agent and assignment
        self._host = self._host or AgentHost(self._lab_root, models.values())

        async def numbered(model: Model, request: Request, attempts: list[Attempt]) -> int:
            await buy(model, request, attempts)
            return writer.calls - 1

        model, session = models[model_key("editor", cell, models)], digest([self._run.identity, *cell])[:16]
        calls = StepCalls(assignment.step, model, arm.settings, history.answered, numbered)
        result = await self._host.run(arm.agent, session, assignment, calls)
        if result.failure and (reason := stopped()):  # Whatever stopped the run may have ended the agent too.
            raise Halt(str(reason))
        writer.agent(assignment, result, [call.number for call in calls.answered])
        episode.answer(result)
        self._tell_first_crash(cell.arm, episode.outcomes[assignment.step - 1])

    async def aclose(self) -> None:
        if self._host:
            await self._host.aclose()

    def _tell_first_crash(self, arm: str, outcome: Outcome) -> None:
        if outcome.status == "crashed" and arm not in self._crashed:
            self._crashed.add(arm)
            lines = outcome.facts.get("stderr", "").strip().splitlines()[-_SHOWN_LINES:]
            stderr = "\n  ".join([" Its standard error ends:", *lines]) if lines else ""
            self._observer.warn(
                f'Warning: in arm {arm}, {outcome.detail}; such steps count as "crashed".{stderr}'
            )
