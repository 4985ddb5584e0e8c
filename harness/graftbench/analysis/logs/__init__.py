"""Other harnesses' logs, as tables with a row for each result. The content decides, not the file's name."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from graftbench.analysis.logs import aider, inspect_ai, lm_eval, promptfoo_csv, promptfoo_json, swe_bench
from graftbench.analysis.logs.samples import Log, Reader, Sample, as_text
from graftbench.analysis.logs.source import Source
from graftbench.core.errors import InputError, suggest
from graftbench.study.files.table import Table, from_objects, heading

READERS = (
    inspect_ai.READER,
    promptfoo_json.READER,
    promptfoo_csv.READER,
    lm_eval.READER,
    swe_bench.READER,
    aider.READER,
)


class Opened(NamedTuple):
    source: Source
    harness: str = ""
    log: Log | None = None
    """None for a plain table."""


def open_results(path: Path, expected: Sequence[str], arm_column: str) -> Opened:
    source = Source(path, expected)
    # Rows of a log to which someone has added the arm are a table of their own making.
    if arm_column not in source.first or "testIdx" in source.first:
        for reader in READERS:
            if reader.recognises(source):
                return Opened(source, reader.harness, _read(reader, source))
    if fault := _not_a_table(source):
        raise InputError(f"{path} {fault}.")
    return Opened(source)


def score_names(log: Log) -> list[str]:
    """Those with one value for a sample. A list, such as a corpus-level metric keeps, cannot be compared."""
    scores = (item for sample in log.samples if not sample.error for item in sample.scores.items())
    return list(dict.fromkeys(name for name, value in scores if isinstance(value, str | int | float)))


def choose_score(logs: Sequence[tuple[Path, Log]], wanted: str | None) -> tuple[str, list[str]]:
    """The score to compare, and the others that every log has."""
    offered = {path: score_names(log) for path, log in logs}
    for path, log in logs:
        if not offered[path]:
            raise InputError(f"{path}: {_why_unscored(log)}.")
    first, *others = offered.values()
    shared = [name for name in first if all(name in names for names in others)]
    where = " and ".join(map(str, offered))
    if not shared:
        listed = " and ".join(f"{path} has {', '.join(names)}" for path, names in offered.items())
        raise InputError(f"The logs have no score in common: {listed}; score both in the same way.")
    wanted = wanted or logs[0][1].headline or (shared[0] if len(shared) == 1 else "")
    if not wanted:
        listed = ", ".join(f'"{name}"' for name in shared)
        raise InputError(f"{where}: there are {len(shared)} scores, {listed}; choose one with --score NAME.")
    found = [wanted] if wanted in shared else [name for name in shared if heading(name) == heading(wanted)]
    if not found:
        raise InputError(f'{where}: no score is called "{wanted}"; {suggest(wanted, shared)}')
    return found[0], [name for name in shared if name != found[0]]


def as_table(path: Path, log: Log, score: str) -> Table:
    """With the columns `arm`, `task`, `repeat`, `error`, `input` and `score`, and then the log's own."""

    def row(sample: Sample) -> dict[str, str]:
        value = sample.scores.get(score)
        return {
            "arm": sample.arm,
            "task": sample.task,
            "repeat": sample.repeat,
            "error": sample.error,
            "input": as_text(sample.asked) if sample.asked else "",
            "score": "" if value is None else as_text(value),
            **sample.columns,
        }

    return from_objects(path, ((sample.place, row(sample)) for sample in log.samples))


def _read(reader: Reader, source: Source) -> Log:
    try:
        return reader.read(source)
    except KeyError as error:
        fault = f"an entry lacks the key {error}"
    except (AttributeError, TypeError, ValueError, IndexError):
        fault = "an entry does not have the usual form"
    except RecursionError:
        fault = "it is nested too deeply"
    raise InputError(
        f"{source.path}: this looks like a log of {reader.harness}, but {fault}; "
        f"give the file as {reader.harness} wrote it."
    )


def _why_unscored(log: Log) -> str:
    if not log.samples:
        return "the log holds no results; run the evaluation again"
    if all(sample.error for sample in log.samples):
        first = " ".join(log.samples[0].error.split())[:100]
        return f'every result is an error, the first "{first}"; run the evaluation again'
    return "no result has a score that is one number or grade; score each sample, and try again"


def _not_a_table(source: Source) -> str:
    known = ", ".join(dict.fromkeys(reader.harness for reader in READERS))
    if source.path.is_dir():
        return "is a folder, and not one of aider's runs; name a file in it"
    if source.archive:
        if "xl/workbook.xml" in source.archive.sizes or "content.xml" in source.archive.sizes:
            return "is a spreadsheet's own file; save the sheet as CSV"
        return "is a zip archive, but has no header.json as inspect-ai's logs do; unpack it and name a file"
    if source.is_one_object and not any(name in source.first for name in source.expected):
        return f"is one JSON object, and not a log of {known}; give a table with one row per result"
    return ""
