"""The regrade command's work, and its result in either form."""

from collections.abc import Iterator
from typing import NamedTuple

from graftbench.analysis import regrading
from graftbench.core.canonical import Json
from graftbench.records.store import Run
from graftbench.report.regrading import as_json, as_lines


class RegradeOutput(NamedTuple):
    result: regrading.Regraded

    def as_json(self) -> Json:
        return as_json(self.result)

    def lines(self) -> Iterator[str]:
        return as_lines(self.result)


def regrade_run(run: Run, grader: str | None, replay: bool) -> RegradeOutput:
    return RegradeOutput(regrading.regrade_run(run, grader, replay))
