"""What the overview says in words, the same in the terminal and on its page."""

from collections import Counter
from collections.abc import Iterator

from graftbench.core.phrasing import counted, money
from graftbench.report.answers.points import WORDS
from graftbench.report.overview.model import Line, Overview, Study, Total

POOLED = "all models"

MEANINGS = {
    "Holds": "The claims that the study set out to test are shown.",
    "Does not hold": "At least one of them is ruled out.",
    "Not settled": "The results fit either answer. The report says what would settle it.",
    "Mixed": "The study's claims fared differently, and none of them decides it.",
    "Measured": "The study measures, and has no claim to pass or fail.",
    "Rehearsal": "No model's result: a program stood in for the model.",
    "Pilot": "No finding: only part of the study was run.",
    "Unfinished": "No finding yet: the command that began the run goes on with it.",
    "In doubt": "No finding: a fault in the run puts its results in doubt.",
    "confirmatory": "Run as registered beforehand, on a model that it was registered for.",
    "replication": "Run as registered beforehand, on another model.",
    "exploratory": "Not registered as it ran: a lead, and not a confirmation.",
}


def title(overview: Overview) -> str:
    count, models = len(overview.studies), overview.real_models
    if not models:
        return counted(count, "rehearsed study", "rehearsed studies") if count else "No study"
    on = min(models) if len(models) == 1 else counted(len(models), "model")
    rehearsals = any(entry.summary.standing == "rehearsal" for entry in overview.entries)
    return f"{counted(count, 'study', 'studies')} on {on}{', with rehearsals' * rehearsals}"


def tally(overview: Overview) -> str:
    lines = [line for line in _lines(overview) if not line.entry.copy_of]
    if not lines:
        return "No run could be read."
    if all(line.entry.summary.standing == "rehearsal" for line in lines):
        return "No findings: every run is a rehearsal, in which a program stood in for the model."

    def listed(is_finding: bool) -> str:
        words = Counter(line.own.word for line in lines if line.entry.summary.is_finding == is_finding)
        return ", ".join(f"{word.lower()} ({count:,})" for word, count in words.most_common())

    findings, others = listed(True), listed(False)
    return (f"Verdicts: {findings}." if findings else "No findings yet.") + (
        others and f" Not findings: {others}."
    )


def spending(overview: Overview) -> str:
    total, runs = overview.total, counted(len(overview.entries), "run")
    sentence = f"Cost of {runs}: {cost(total)}"
    if total.unknown and total.known:
        sentence += f", without {counted(total.unknown, 'run')} of unknown cost"
    if reused := sum(entry.summary.reused_cells for entry in overview.entries if not entry.copy_of):
        sentence += (
            f". That leaves out {counted(reused, 'reused cell')}, paid for by the run that first bought each"
        )
    return f"{sentence}." + " Runs that are left out are not in it." * bool(overview.unreadable)


def cost(total: Total) -> str:
    if not total.unknown:
        return money(total.known)
    return f"at least {money(total.known)}" if total.known else "unknown"


def claims(study: Study) -> str:
    """What the verdicts are on. A question alone does not say what it is that holds."""
    each = list(dict.fromkeys(claim for entry in study.entries for claim in entry.summary.claims))
    if len(each) > 1:
        return f"{len(each)} claims, the first: {each[0]}"
    return f"Claim: {each[0]}" if each else ""


def wholes(study: Study) -> Iterator[str]:
    """A run of several models has a verdict of its own, which may ask for only some of them."""
    for entry in study.entries:
        summary = entry.summary
        if summary.is_finding and summary.verdict and len(summary.models) > 1:
            where = f" in {entry.run}" if len(study.entries) > 1 else ""
            yield f"Over all the models{where}: {WORDS[summary.verdict].lower()}."


def notes(line: Line) -> Iterator[str]:
    """What a run's verdict and standing do not say. Its alerts are apart."""
    entry, summary, verdicts = line.entry, line.entry.summary, line.own.claim_verdicts
    if summary.is_finding and len(set(verdicts)) > 1:
        yield "claims: " + ", ".join(
            f"{WORDS[v].lower()} ({verdicts.count(v)})" for v in WORDS if v in verdicts
        )
    if summary.unfinished_steps:
        yield f"{summary.unfinished_steps:,} of {counted(summary.steps, 'step')} to go"
    elif summary.unfinished_verdicts:
        yield f"{counted(summary.unfinished_verdicts, 'verdict')} of the judges to go"
    if summary.size:
        yield f"size {summary.size}"
    if summary.deviations and summary.standing not in ("rehearsal", "exploratory"):
        yield f"{counted(len(summary.deviations), 'deviation')} from the plan"
    if entry.copy_of:
        yield f"a copy of {entry.copy_of}"


def meanings(overview: Overview) -> dict[str, str]:
    """Of the words that the table uses."""
    used = {word for line in _lines(overview) for word in (line.own.word, line.entry.summary.standing)}
    return {word: meaning for word, meaning in MEANINGS.items() if word in used}


def published_for(line: Line) -> str:
    """The model of the published figure, if that is not the line's own."""
    figure = line.own.figure
    if figure is None or figure.published_for == line.own.model:
        return ""
    return (
        "its models together" if figure.published_for == "pooled" else figure.published_for.rpartition("/")[2]
    )


def short_names(overview: Overview) -> dict[str | None, str]:
    """Without the provider, where that tells no two models apart."""
    short = {model: model.rpartition("/")[2] or model if model else POOLED for model in overview.models}
    alike = Counter(short.values())
    return {model: name if alike[name] == 1 else model or name for model, name in short.items()}


def _lines(overview: Overview) -> list[Line]:
    return [line for study in overview.studies for line in study.lines]
