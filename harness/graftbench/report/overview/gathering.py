"""Each run's summary and report. Both are made again only if the run, or the report, has changed since."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from graftbench import __version__
from graftbench.analysis.build import analysis_of
from graftbench.analysis.joining import evidence_of
from graftbench.analysis.model import Analysis
from graftbench.analysis.summaries import spending_of
from graftbench.core.canonical import digest
from graftbench.core.errors import GraftbenchError, InputError
from graftbench.grading.compute import journal_sizes
from graftbench.grading.other_runs import other_runs
from graftbench.records.journal.locks import LOCKS
from graftbench.records.store import MANIFEST, Run, open_run
from graftbench.report.answers import answers_of
from graftbench.report.overview.model import Entry, ModelSummary, Overview, RunSummary, Unreadable
from graftbench.report.writing import write_report
from graftbench.study.files.text import display_path, write_text

PAGE = "overview.html"
SUMMARY = "summary.json"


@dataclass(frozen=True)
class _Kept:
    run: str
    """The hash of the run's files."""
    rest: str
    """That of all else that the summary vouches for."""
    summary: RunSummary


_KEPT = TypeAdapter(_Kept)


def gather(paths: Sequence[Path], analyses: Path, progress: Callable[[Path, int, int], None]) -> Overview:
    runs = list({path.resolve(): path for path in paths}.values())
    entries, unreadable, first_with = [], [], dict[str, str]()
    for number, (path, name) in enumerate(zip(runs, _report_names(runs), strict=True)):
        progress(path, number, len(runs))
        shown = display_path(path)
        try:
            kept = _up_to_date(_open(path), analyses / name)
        except GraftbenchError as error:
            unreadable.append(Unreadable(shown, str(error)))
        except OSError as error:
            unreadable.append(Unreadable(shown, f"{error.filename} cannot be read: {error.strerror}."))
        else:
            original = first_with.setdefault(kept.run, shown)
            report = analyses / name / "report.html"
            entries.append(Entry(shown, report, kept.summary, "" if original == shown else original))
    return Overview(sorted(entries, key=_place), unreadable, analyses / PAGE)


def _place(entry: Entry) -> tuple[int, str]:
    """Studies with names come first, and then the others as a series is lettered: X, Y, Z, AA."""
    study = entry.summary.study
    return len(study) if len(study) <= 2 else 0, study.casefold()


def _open(path: Path) -> Run:
    if not (path / MANIFEST).exists():
        raise InputError(f"Its {MANIFEST} is missing; restore it from a copy.")
    return open_run(path)


def _report_names(runs: Sequence[Path]) -> Iterator[str]:
    """As `analyze` names a report, unless two runs' folders have one name."""
    folders = [path.resolve() for path in runs]
    alike = Counter(folder.name.casefold() for folder in folders)
    taken = set(alike)
    for folder in folders:
        name = folder.name
        if alike[name.casefold()] > 1:
            name = f"{folder.parent.name}-{name}"
            while name.casefold() in taken:
                name += "+"
            taken.add(name.casefold())
        yield name


def _up_to_date(run: Run, folder: Path) -> _Kept:
    with suppress(OSError, ValueError):
        kept = _KEPT.validate_json((folder / SUMMARY).read_bytes())
        if (kept.run, kept.rest) == _stamps(run, folder):
            return kept
    sizes = journal_sizes(run.path)
    analysis = analysis_of(evidence_of([run]))
    write_report(analysis, [run], folder)
    kept = _Kept(*_stamps(run, folder), _summary(analysis))
    # A run that went on meanwhile has files that this summary has not seen.
    if sizes == journal_sizes(run.path):
        write_text(folder / SUMMARY, json.dumps(asdict(kept), indent=2) + "\n")
    return kept


def _stamps(run: Run, folder: Path) -> tuple[str, str]:
    own = (file for file in run.path.rglob("*") if LOCKS not in file.relative_to(run.path).parts)
    rest = [
        __version__,
        run.path.resolve().name,
        other_runs(run).warnings(),
        _hash(folder, folder.glob("report.*")),
    ]
    return _hash(run.path, own), digest(rest)


def _hash(folder: Path, files: Iterable[Path]) -> str:
    hashes = []
    for file in sorted(filter(Path.is_file, files)):
        with file.open("rb") as opened:
            hashes.append(
                [file.relative_to(folder).as_posix(), hashlib.file_digest(opened, "sha256").hexdigest()]
            )
    return digest(hashes)


def _summary(analysis: Analysis) -> RunSummary:
    answers, paid = answers_of(analysis), analysis.spending.paid

    def cost(model: str | None) -> float | None:
        if model is not None and len(analysis.models) == 1:
            return paid
        rows = (*analysis.rows, *analysis.judgements)
        return spending_of([row for row in rows if row["model"] == model], ()).paid

    steps, verdicts = analysis.unfinished
    return RunSummary(
        study=analysis.study,
        question=analysis.question,
        size=analysis.size,
        standing=analysis.standing,
        is_finding=answers.is_finding,
        verdict=analysis.verdict,
        headline=answers.headline,
        claims=tuple(dict.fromkeys(p.claim for a in answers.models for p in a.points if p.leads and p.name)),
        alerts=analysis.alerts,
        deviations=analysis.deviations,
        steps=len(analysis.rows),
        unfinished_steps=steps,
        unfinished_verdicts=verdicts,
        cost=paid,
        reused_cells=sum(analysis.spending.reused.values()),
        models=tuple(
            ModelSummary(
                a.model,
                a.verdict,
                a.word,
                tuple(p.verdict for p in a.points if p.leads and p.verdict),
                a.figure,
                cost(a.model),
            )
            for a in answers.models
        ),
    )
