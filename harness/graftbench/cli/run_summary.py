"""What `run` says of a run when it has ended or stopped."""

import shlex
from collections import Counter
from collections.abc import Iterable

from graftbench.analysis.agents import agent_warnings, history_alerts
from graftbench.cli.layout import say_notes, say_wrapped
from graftbench.cli.output import say, say_json, warn
from graftbench.core.canonical import Json
from graftbench.core.phrasing import counted, money
from graftbench.grading.facts import outcome_of, reused_cells
from graftbench.grading.other_runs import other_runs
from graftbench.runner import RunResult
from graftbench.study.files.text import display_path


class RunSummary:
    def __init__(self, result: RunResult) -> None:
        self.result, grades = result, result.grades
        self.path = display_path(result.run.path)
        self.others = other_runs(result.run)
        self.outcomes = Counter(map(outcome_of, grades.rows))
        self.alerts = list(history_alerts(grades.rows))
        self.warnings = [*grades.warnings, *agent_warnings(grades.rows)]
        self.reused = reused_cells([*grades.rows, *grades.judgements])

    def as_json(self) -> dict[str, Json]:
        result, grades = self.result, self.result.grades
        return {
            "format": 1,
            "alerts": self.alerts,
            "run": self.path,
            "study": result.run.manifest.study,
            "standing": grades.standing,
            "steps": len(grades.rows),
            "outcomes": dict(self.outcomes.most_common()),
            "new_replies": result.replies,
            "reused": self.reused,
            "cost": result.spent,
            "stopped": result.stopped and str(result.stopped),
            "deviations": grades.deviations,
            "warnings": self.warnings,
            "ledger": self.others.as_json(),
        }


def summarise(result: RunResult, as_json: bool) -> None:
    summary, grades = RunSummary(result), result.grades
    outcomes = summary.outcomes
    if as_json:
        return say_json(summary.as_json())
    if result.stopped and outcomes.keys() == {"unfinished"} and not result.replies:
        return None  # The reason that follows says all there is to say.
    for alert in summary.alerts:
        say_wrapped(alert)
    say(f"{summary.path}: {grades.standing}")
    tally = ", ".join(f"{n:,} {outcome}" for outcome, n in outcomes.most_common())
    say_wrapped(f"{counted(len(grades.rows), 'step')}: {tally}", hang=2)
    replies = counted(result.replies, "new reply", "new replies")
    say(f"{replies}; {cost_in_words(result.spent)} for the whole run")
    for source, cells in summary.reused.items():
        say_wrapped(f"{counted(cells, 'cell')} reused from {source}", hang=2)
    say_notes(grades.deviations, [*summary.warnings, *summary.others.warnings()])
    if not result.stopped:
        ask_to_commit([result])
        rest = "once the other shards are in, " if outcomes["unfinished"] else ""
        warn(f"Next: {rest}graftbench analyze {shlex.quote(summary.path)}")
    return None


def cost_in_words(dollars: float | None) -> str:
    return "an unknown cost" if dollars is None else money(dollars)


def ask_to_commit(results: Iterable[RunResult]) -> None:
    for folder in dict.fromkeys(result.ledger_entry.parent for result in results if result.ledger_entry):
        warn(f"Entered in the lab's ledger; commit {display_path(folder)}/ with the run.")
