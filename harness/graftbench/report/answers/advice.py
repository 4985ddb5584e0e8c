"""What to do next, and the command for it."""

from collections.abc import Iterator, Sequence

from graftbench.analysis.model import Analysis, ModelResult, Outlook
from graftbench.core.canonical import Json
from graftbench.core.phrasing import counted, money
from graftbench.core.stats.power import LARGEST, TARGET
from graftbench.report.answers.commands import again, command
from graftbench.report.answers.headline import leading
from graftbench.report.answers.model import Advice
from graftbench.report.answers.points import deciding
from graftbench.report.answers.subjects import listed

_CURES = {
    "blocked": "The verdict hangs on blocked steps, so look at the mistakes that blocked them.",
    "rerolled": (
        "The verdict hangs on replies that were cut off and bought again. Raise the model's deadline in "
        "models.yaml, and run the study into a new folder."
    ),
    "judge": "The verdict hangs on the judging. Run the study with a stronger judge, as --role ROLE=MODEL.",
    "missing": "Some figures that the verdict needs are missing, so see to those before adding tasks.",
    "absent": "Run the arms and models that the claim needs, and give all the runs to analyze.",
    "other": "More tasks may not help: see to the reason that is given for what is not settled.",
}
_ENOUGH = "No more tasks are needed."


def for_the_run(analysis: Analysis) -> Iterator[Advice]:
    """What must come first, where the run is not yet a registered finding."""
    study, size = analysis.study, _deciding_size(analysis)
    if analysis.standing == "rehearsal":
        yield Advice(
            "See what a run on a model would cost.", command("plan", study, model="MODEL", size=size)
        )
        if all(manifest.lock and not manifest.differences for manifest in analysis.manifests):
            yield Advice("Then run it.", command("reproduce", study, model="MODEL", size=size))
        else:
            yield Advice("Before you run it, register the brief and commit it.", command("register", study))
    elif analysis.alerts:
        yield Advice("Mend the fault that is named at the top, then run the study into a new folder.")
    elif role := _unfit_judge(analysis):
        yield Advice(f"The judge failed calibration. Run the study with another, as --role {role}=MODEL.")
    elif any(analysis.unfinished):
        yield Advice("Give the command that began this run again. It resumes, and buys no reply twice.")
    elif analysis.standing == "pilot":
        whole = "Run the whole study" + (", at a size that can decide." if size != analysis.size else ".")
        yield Advice(f'{whole} "graftbench plan" gives the cost.', again(analysis, analysis.models, size))
    elif analysis.standing == "exploratory":
        yield Advice(
            "To confirm this, register and commit the brief, and run it on tasks that it has not had."
        )


def for_a_model(analysis: Analysis, own: ModelResult) -> Iterator[Advice]:
    """Of a run that is a finding."""
    results = leading(analysis, own.gates)
    if own.verdict and analysis.verdict == "pass" != own.verdict and not own.outlooks:
        return  # The study did not need this model.
    yield from _larger(analysis, own)
    foreseen = {name for outlook in own.outlooks for name in outlook.names}
    unsettled = [r for r in results if r.verdict == "inconclusive" and r.name not in foreseen]
    if own.verdict == "fail":
        yield Advice(f"{_ENOUGH} To see what went wrong, open the failures in report.html.")
    elif unsettled:
        causes = [check.cause for result in unsettled for _, check in deciding(result)] or ["absent"]
        yield from (Advice(_CURES[cause]) for cause in dict.fromkeys(causes) if cause in _CURES)
    elif analysis.verdict == "inconclusive" and {m.verdict for m in analysis.by_model} <= {"pass", None}:
        yield Advice("No one alternative is yet shown to hold on every model. More tasks may show one.")
    elif results and not own.outlooks:
        yield Advice(f"{_ENOUGH} The result is for tasks like these; run it again when you change model.")
    elif not analysis.gates and any(not place.behind for r in own.rankings for place in r.places[1:]):
        yield Advice(
            "Too close to call does not mean as good. To show that, give a copy of the brief a "
            '"non-inferior" gate; "graftbench plan" then says how many tasks it needs.',
            _copying(analysis),
        )


def _larger(analysis: Analysis, own: ModelResult) -> Iterator[Advice]:
    """The size for each open claim, then how to run the largest."""
    several = len(leading(analysis, own.gates)) > 1
    for outlook in own.outlooks:
        what = listed(outlook.names) if several else "it"
        if outlook.needed is None:
            yield Advice(
                f"The figures fall so near the claim's line that, if they are the true ones, not even "
                f"{counted(LARGEST, outlook.noun)} would settle {what}. Decide on the range that is given, "
                f"or halve it with four times the tasks{_cost(outlook, 4 * outlook.tasks)}."
            )
        else:
            yield Advice(
                f"{counted(outlook.needed, outlook.noun)} would probably settle {what}"
                f"{_cost(outlook, outlook.needed)}. This run had {outlook.tasks:,}; if its rates are the "
                f"true ones, the chance is {TARGET:.0%}."
            )
    if wanted := [(outlook.needed, outlook) for outlook in own.outlooks if outlook.needed]:
        needed, outlook = max(wanted, key=lambda each: each[0])
        sizes = {size: n for size, n in _sizes(analysis, outlook.sections).items() if n >= needed}
        if size := min(sizes, key=sizes.__getitem__, default=None):
            yield Advice(
                f'The brief\'s size "{size}" has {sizes[size]:,}{_cost(outlook, sizes[size])}.',
                again(analysis, [own.model] if own.model else analysis.models, size),
            )
        else:
            yield Advice("Give a copy of the brief more tasks, then register and run it.", _copying(analysis))


def _copying(analysis: Analysis) -> str:
    return command("new", "NAME", **{"from": analysis.study})


def _cost(outlook: Outlook, tasks: int) -> str:
    if outlook.cost_per_task:
        dollars = outlook.cost_per_task * tasks
        return f": about {f'${dollars:,.0f}' if dollars >= 3 else money(dollars)}"
    if outlook.tokens_per_task:
        return f": about {float(f'{outlook.tokens_per_task * tasks:.2g}'):,.0f} tokens"
    return ""


def _sizes(analysis: Analysis, sections: Sequence[str]) -> dict[str, int]:
    """The tasks at each size that gives them as `count`, as the bundled generators take them."""
    corpora = [analysis.brief.sections[section].corpus for section in sections]
    counts: dict[str, list[Json]] = {
        size: [c.sizes.get(size, {}).get("count") for c in corpora] for size in analysis.brief.sizes
    }
    return {size: sum(each) for size, each in counts.items() if all(isinstance(n, int) for n in each)}


def _deciding_size(analysis: Analysis) -> str | None:
    """The run's size, unless the lock says that a gate cannot pass at it and can at another."""
    known = next((manifest.lock.shortfalls for manifest in analysis.manifests if manifest.lock), {})
    if not known.get(analysis.size or ""):
        return analysis.size
    return next((size or None for size, shortfall in known.items() if not shortfall), analysis.size)


def _unfit_judge(analysis: Analysis) -> str:
    primary = next(iter(analysis.judges), None)
    asked = [row for row in analysis.judgements if primary and row["judge"] == primary.role]
    tested = [row["verdict"] != "unfinished" for row in asked if row["stage"] == "calibration"]
    return primary.role if primary and tested and all(tested) and not primary.calibrated else ""
