"""The seam by which a request gets its reply."""

import asyncio

from graftbench.runner.delivery import DELIVERIES, DeliveryKind
from graftbench.runner.delivery.direct import DirectDelivery
from tests.loopback import error, loopback
from tests.runner.labs import EDITS, RUN, SESSIONS, flawless, make_lab, on


def test_a_delivery_can_advance_all_cells_in_waves_and_know_a_call_again_after_a_resume(cli, monkeypatch):
    make_lab(SESSIONS)
    seen = []

    class Waves(DirectDelivery):
        def __init__(self, run, concurrency):
            super().__init__(run, concurrency)
            self.cells_at_once = len(run.cells)
            self.wave = asyncio.Barrier(len(run.cells))

        async def deliver(self, call):
            await self.wave.wait()
            seen.append((call.number, call.cell))
            return await super().deliver(call)

    monkeypatch.setitem(DELIVERIES, "direct", DeliveryKind(Waves.for_runs))
    with loopback(*[flawless] * 8, *[error(402)] * 4, flawless) as server:
        assert cli(*on(server)).status == 3
        refused = set(seen[8:])
        assert cli(*on(server)).status == 0
    assert set(seen[12:16]) == refused
    assert [number for number, _ in seen[12:]] == [number for number in range(2, 12) for _ in range(4)]
    assert cli("verify", RUN).status == 0


def test_a_notice_about_a_model_is_given_once_even_if_no_call_succeeds(cli, monkeypatch):
    make_lab(EDITS)
    monkeypatch.setattr("graftbench.runner.cell_runner.notices", lambda model: [f"{model.name} is retired."])
    with loopback(error(404)) as server:
        said = cli(*on(server)).err
    assert said.startswith("Warning: m is retired.\n") and said.count("retired") == 1
