"""A plan as text or JSON. Power belongs to the analysis, so it joins the rehearsal here."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from graftbench.analysis import descriptions
from graftbench.analysis.power import GatePower, gate_power
from graftbench.cli.layout import say_columns, say_wrapped
from graftbench.cli.output import say, say_json, warn
from graftbench.core.errors import CheckFailed
from graftbench.planning import Plan, plan_study
from graftbench.planning.findings import Tally
from graftbench.planning.plan import label_of
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell


def print_plan(brief: str, models: Sequence[str], size: str | None, as_json: bool) -> None:
    loaded = load_study(brief, size=size)
    study, state = loaded.study, registration(loaded)
    plan = plan_study(loaded, models, track=_tracked)
    powers = gate_power(study.brief, plan.rows)
    warnings = list(dict.fromkeys([*plan.warnings, *(power.warning for power in powers if power.warning)]))
    if as_json:
        say_json(
            {
                "format": 1,
                "study": study.name,
                "size": size,
                "standing": "rehearsal",
                "passed": not plan.failures,
                "differences": state.differences,
                "arms": [_arm(tally) for tally in plan.arms],
                "models": [asdict(cost) for cost in plan.costs],
                "cost": plan.cost,
                "power": [asdict(power) for power in powers],
                "failures": plan.failures,
                "warnings": warnings,
            }
        )
    else:
        say_wrapped(f"Plan of {study.name}{f' at size {size}' if size else ''}: {study.brief.question}")
        _rehearsal(plan, study)
        _costs(plan)
        _power(powers)
        say()
        if state.differences:
            say_wrapped(f"Not yet ready to run on a model: {', '.join(state.differences)}; {state.advice}.")
        else:
            say("It is registered and committed unchanged.")
        for failure in plan.failures:
            say_wrapped(failure, "FAILED: ", 2)
    for warning in warnings:
        warn(f"Warning: {warning}")
    if plan.failures:
        raise CheckFailed(
            f"The plan of {study.name} fails {descriptions.counted(len(plan.failures), 'check')}."
        )


def _tracked(cells: list[Cell]) -> Iterable[Cell]:
    if not sys.stderr.isatty():
        return cells
    from rich.console import Console
    from rich.progress import track

    return track(cells, "Rehearsing", console=Console(stderr=True), transient=True)


def _arm(tally: Tally) -> dict[str, object]:
    kept = ("section", "arm", "variant", "expect", "ablation", "steps", "solved", "blocked")
    return {key: getattr(tally, key) for key in kept} | {
        "unparsed": tally.faults["unparsed"],
        "passed": not tally.fails,
    }


def _rehearsal(plan: Plan, study: Study) -> None:
    say("\nRehearsal by the reader, which is not a model")
    rows = [("Arm", "Declared", "Check", "Solved")]
    for tally in plan.arms:
        check = "unchecked" if tally.faults else "-" if tally.expect == "partial" else "ok"
        solved = f"{tally.solved:,}/{tally.steps:,}" + (
            f" ({tally.blocked:,} blocked)" if tally.blocked else ""
        )
        rows.append((label_of(tally, study), tally.expect, "FAILED" if tally.fails else check, solved))
    say_columns(rows, words=3)


def _costs(plan: Plan) -> None:
    say("\nCalls, estimated tokens and cost")
    rows = [("Model", "Calls", "Tokens in", "Tokens out", "Cost")]
    for line in plan.costs:
        name = (line.model or "any model") + ("" if line.role == "editor" else f" ({line.role})")
        counts = (f"{line.calls:,}", f"{line.input_tokens:,}", f"{line.output_tokens:,}")
        rows.append((name, *counts, descriptions.money(line.cost)))
    if len(plan.costs) > 1:
        rows.append(
            ("Total", f"{sum(line.calls for line in plan.costs):,}", "", "", descriptions.money(plan.cost))
        )
    say_columns(rows)
    note = "These are for a flawless editor; corrections and reasoning add to them."
    if plan.cost is None:
        note += " For a price, name the model's route (--model vercel/NAME), or set one in models.yaml."
    say_wrapped(note, "  ", 2)


def _power(powers: Sequence[GatePower]) -> None:
    if not powers:
        return say("\nNo gate makes an inference, so there is no power to work out.")
    for assuming in dict.fromkeys(power.assuming for power in powers):
        say(f"\nPower for each model, assuming {assuming}")
        rows = [("Gate", "Tasks", "Power", "Tasks for 80%")]
        for power in (power for power in powers if power.assuming == assuming):
            needed = f"{power.tasks_needed:,}" if power.tasks_needed else "too many"
            rows.append((f"{power.gate}: {power.what}", f"{power.tasks:,}", f"{power.power:.0%}", needed))
        say_columns(rows)
    return None
