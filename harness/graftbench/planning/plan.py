"""A whole study rehearsed: whether its arms are as declared, and what it would cost."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from graftbench.core.chat import Request
from graftbench.core.errors import InputError
from graftbench.episode.judging import judge_requests, pair_of
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome
from graftbench.grading.reuse import Stock
from graftbench.grading.steps import Row, step_rows
from graftbench.planning.costs import Bill, Cost, PricedCell, Prices
from graftbench.planning.findings import Findings, Tally
from graftbench.planning.models import ANY_MODEL, PlanOptions, models_by_key
from graftbench.planning.pricing import Calls, Rehearsed
from graftbench.planning.rehearsal import ask, rehearse
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, editors_of, plan_cells, plan_pairs

MAX_LISTED = 10

_WHOLE = PlanOptions()


@dataclass(frozen=True)
class Plan:
    editors: tuple[str, ...]
    arms: list[Tally]
    cells: list[PricedCell]
    failures: list[str]
    warnings: list[str]
    rows: list[Row]
    """The rehearsal's grades, from which power is worked out."""
    undiscounted: list[str]
    """The models that --batch is priced in full for."""

    @property
    def costs(self) -> list[Cost]:
        """With nothing reused."""
        return Bill.of(self.cells).costs


def plan_study(
    loaded: LoadedBrief,
    models: Sequence[str] = (),
    options: PlanOptions = _WHOLE,
    *,
    stock: Stock | None = None,
    track: Callable[[list[Cell]], Iterable[Cell]] = iter,
) -> Plan:
    """`models` are the editors to price; by default, the brief's. `track` can show progress.

    With the lab's `stock` of runs, the plan also knows which cells could be reused.
    """
    study, editors = loaded.study, editors_of(loaded.study.brief, models)
    edits = plan_cells(study, ["reader"], options.arms, options.limit)
    if not edits and (options.arms or options.limit):
        raise InputError(f"These options leave {study.name} nothing to plan; widen --arm or --limit.")
    once = [cell for cell in edits if cell.repeat == 1]
    resolved = models_by_key(study, once, editors or [ANY_MODEL], options)
    prices, agents = Prices(resolved, batch=options.batch), _agents(study, once)
    if agents and options.batch:
        raise InputError(
            f"--batch: the agent of {agents[0]} makes its own calls, which cannot wait for a batch; leave "
            "--batch out, or choose other arms with --arm."
        )
    findings, rows, rehearsed = _rehearse_all(loaded, once, track)
    cells = _cells_of_the_run(study, edits, editors or [ANY_MODEL], rehearsed)
    priced = list(rehearsed.priced(cells, resolved, prices, stock))

    order: dict[tuple[str, ...], int] = {c[:3]: place for place, c in enumerate(study.brief.conditions())}
    tallies = sorted(findings.tallies.values(), key=lambda t: order[t.section, t.arm, t.variant])
    sectioned = len(study.brief.sections) > 1
    said = [found for tally in tallies for found in tally.sentences(f"Arm {label_of(tally, sectioned)}")]
    failures = _invariants(loaded, options.limit) + [text for fault, text in said if fault != "unparsed"]
    failures += () if options.limit else _idle_arms(study, tallies, options.arms)
    warnings = [sentence for fault, sentence in said if fault == "unparsed"]
    if agents:
        warnings.append(
            f"plan starts no agent, so it neither checks nor prices {', '.join(agents)}. To try one for "
            f'free, use "graftbench run {study.name} --model reader --limit 2". '
            "On a model, that shows its cost."
        )
    rows += [{**row, "repeat": repeat} for repeat in range(2, study.brief.repeats + 1) for row in rows]
    return Plan(editors, tallies, priced, failures, warnings, rows, prices.undiscounted)


def label_of(tally: Tally, sectioned: bool) -> str:
    """`sectioned` says whether the brief has several sections."""
    details = (tally.section if sectioned else "", tally.variant, "ablation" if tally.ablation else "")
    return f"{tally.arm} ({', '.join(filter(None, details))})".removesuffix(" ()")


def _rehearse_all(
    loaded: LoadedBrief, cells: list[Cell], track: Callable[[list[Cell]], Iterable[Cell]]
) -> tuple[Findings, list[Row], Rehearsed]:
    study, index = loaded.study, Index.of(loaded.study)
    prompts = Prompts(study.prompts, study.own_formats)
    conditions = {c[:3]: (c, PromptWriter(c.arm, study.grammar, prompts)) for c in study.brief.conditions()}
    findings, rows, calls, last = Findings(loaded), list[Row](), dict[Cell, Calls](), dict[Cell, Outcome]()
    for cell in track(cells):
        condition, writer = conditions[cell.section, cell.arm, cell.variant]
        rehearsal = rehearse(study, index.task(cell), condition.arm, writer)
        graded = step_rows(cell, rehearsal.task, rehearsal.outcomes, (), loaded.graders[cell.section])
        findings.add(condition, rehearsal, graded)
        rows += graded
        calls[cell] = Calls.of(rehearsal.exchanges)
        if study.brief.judging:
            last[cell] = rehearsal.outcomes[-1]
    questions = dict(_questions(study, cells, last))
    calls |= {cell: Calls.of(list(map(ask, requests))) for cell, requests in questions.items()}
    return findings, rows, Rehearsed(study, calls, questions)


def _questions(
    study: Study, cells: Sequence[Cell], last: Mapping[Cell, Outcome]
) -> Iterator[tuple[Cell, Sequence[Request]]]:
    """A model writes something where the reader gives up, so no pair is taken as forfeited."""
    pairs, index, prompts = plan_pairs(study, cells), Index.of(study), Prompts(study.prompts)
    for judge in study.brief.judging.judges if study.brief.judging and pairs else ():
        for cell, control in pairs:
            pair = pair_of(index.trimmed(cell).steps[-1], last[cell], last[control])
            yield cell._replace(judge=judge), judge_requests(pair, judge, prompts)
        for probe in study.probes:
            yield Cell.calibration(probe.id, judge), judge_requests(probe.pair, judge, prompts)


def _cells_of_the_run(
    study: Study, edits: Sequence[Cell], editors: Sequence[str], rehearsed: Rehearsed
) -> dict[Cell, Cell]:
    """Each with the cell that was played for it. Judges are calibrated once, whatever the editors."""
    judges = study.brief.judging.judges if study.brief.judging else ()
    judged = [cell._replace(judge=judge) for judge in judges for cell, _ in plan_pairs(study, edits)]
    cells = {c._replace(model=editor): c._replace(repeat=1) for editor in editors for c in (*edits, *judged)}
    return cells | {cell: cell for cell in rehearsed.calls if cell.calibrates}


def _agents(study: Study, cells: Sequence[Cell]) -> list[str]:
    index = Index.of(study)
    return list(dict.fromkeys(cell.arm for cell in cells if index.arm(cell).agent))


def _idle_arms(study: Study, tallies: Sequence[Tally], chosen: Sequence[str]) -> Iterator[str]:
    played = {(tally.section, tally.arm, tally.variant) for tally in tallies}
    for section, label, variant, _ in study.brief.conditions():
        if (section, label, variant) not in played and (label in chosen or not chosen):
            yield f'Arm {label} has no task in section "{section}"; check its only and skip.'


def _invariants(loaded: LoadedBrief, limit: int | None) -> list[str]:
    first = replace(loaded.study, tasks={name: tasks[:limit] for name, tasks in loaded.study.tasks.items()})
    problems = replace(loaded, study=first).broken_invariants()
    broken = [f"An invariant is broken in {problem.removesuffix('.')}." for problem in problems]
    more = len(broken) - MAX_LISTED
    return broken[:MAX_LISTED] + ([f"{more:,} more invariants are broken."] if more > 0 else [])
