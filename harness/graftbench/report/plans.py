"""The plans of several studies, as one table."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import asdict, dataclass

from graftbench.core.errors import GraftbenchError
from graftbench.core.phrasing import counted, money, wrapped
from graftbench.core.stats.power import TARGET
from graftbench.report.columns import columns
from graftbench.report.plan import PlanReport
from graftbench.report.plan_costs import CostReport


@dataclass(frozen=True)
class SeriesReport:
    studies: dict[str, PlanReport | GraftbenchError]
    """With why, for one that could not be planned."""
    costs: CostReport

    @classmethod
    def of(
        cls, studies: Iterable[tuple[str, PlanReport | GraftbenchError]], *, batch: bool, reuse: bool
    ) -> "SeriesReport":
        """As in a run, the first study that has a cell pays for it."""
        found, earlier = dict(studies), set[Hashable]()
        for name, report in found.items():
            if isinstance(report, PlanReport):
                found[name] = report.after(earlier)
                earlier.update(cell.sample for cell in report.plan.cells)
        costs = [report.costs for report in found.values() if isinstance(report, PlanReport)]
        return cls(found, CostReport.together(costs, batch=batch, reuse=reuse))

    @property
    def planned(self) -> dict[str, PlanReport]:
        return {name: report for name, report in self.studies.items() if isinstance(report, PlanReport)}

    @property
    def failures(self) -> dict[str, list[str]]:
        every = {
            n: r.plan.failures if isinstance(r, PlanReport) else [str(r)] for n, r in self.studies.items()
        }
        return {name: failures for name, failures in every.items() if failures}

    @property
    def warnings(self) -> list[str]:
        """Those on power are left to each study's own plan."""
        return [f"{name}: {text}" for name, report in self.planned.items() for text in report.plan.warnings]

    def to_data(self) -> dict[str, object]:
        studies = [
            report.to_data()
            if isinstance(report, PlanReport)
            else {"study": name, "passed": False, "calls": None, "cost": None, "failures": [str(report)]}
            for name, report in self.studies.items()
        ]
        return {
            "format": 1,
            "standing": "rehearsal",
            "passed": not self.failures,
            "studies": studies,
            "models": [asdict(line) for line in self.costs.bill.costs],
            **self.costs.to_data(),
        }

    def lines(self) -> Iterator[str]:
        studies = counted(len(self.studies), "study", "studies")
        yield f"Plan of {studies}, rehearsed by the reader, which is not a model\n"
        yield from self._table()
        if self.planned:
            yield from self.costs.lines()
        for note in self._notes():
            yield from ("", *wrapped(note))
        by_failure = defaultdict(list)
        for name, failures in self.failures.items():
            for failure in failures:
                by_failure[failure].append(name)
        yield from [""] * bool(by_failure)
        for failure, names in by_failure.items():
            yield from wrapped(f"FAILED {', '.join(names)}: {failure}", "", "  ")

    def _table(self) -> list[str]:
        rows = [["Study", "Check", "Power", *self._figures(None)]]
        for name, report in self.studies.items():
            if isinstance(report, PlanReport):
                label, verdict = f"{name} ({report.size})" if report.size else name, report.power.verdict
                check = "FAILED" if report.plan.failures else "unchecked" if report.plan.warnings else "ok"
                power = f"{verdict.power:.0%}" if verdict and report.power.can_test(verdict) else "-"
                rows.append([label, check, power, *self._figures(report.costs)])
            else:
                rows.append([name, "FAILED", *["-"] * (len(rows[0]) - 2)])
        if count := len(self.planned):
            label = "Total" if count == len(self.studies) else f"Total of {count}"
            rows.append([label, "", "", *self._figures(self.costs)])
        return columns(rows, words=2)

    def _figures(self, costs: CostReport | None) -> list[str]:
        """With no costs, their headings."""
        bill = (costs or self.costs).bill
        figures = {"Reused cells": f"{bill.reusable:,}"} if self.costs.reuse else {}
        figures |= {"Calls": f"{bill.calls:,}"} | ({"Waves": f"{bill.waves:,}"} if self.costs.batch else {})
        return [*figures.values(), money(costs.cost)] if costs else [*figures, "Cost"]

    def _notes(self) -> Iterator[str]:
        powers = (report.power for report in self.planned.values())
        verdicts = [power.verdict for power in powers if power.verdict and power.can_test(power.verdict)]
        if low := sum(verdict.power < TARGET for verdict in verdicts):
            yield (
                f"Power is the chance of a pass if a study's claims are true. It is under {TARGET:.0%} in "
                f'{counted(low, "study", "studies")}; "graftbench plan BRIEF" says what would be enough.'
            )
        if names := [name for name, report in self.planned.items() if report.registration.differences]:
            yield (
                f"Not yet ready to run on a model, because not registered and committed unchanged: "
                f'{", ".join(names)}. "graftbench plan BRIEF" says what to do.'
            )
