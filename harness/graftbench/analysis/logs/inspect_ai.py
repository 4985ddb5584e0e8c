"""inspect-ai's logs: one JSON document, or an `.eval` archive with a member for each sample and epoch."""

from collections.abc import Iterator

from graftbench.analysis.logs.samples import Log, Reader, Sample, scalars
from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.study.files.archive import Archive
from graftbench.study.files.table import parse_json
from graftbench.study.files.text import decode

# An eval that was killed has written only the second.
_HEADERS = ("header.json", "_journal/start.json")
# Correct, incorrect, partly correct and no answer, as inspect-ai's own metrics count them.
_LETTERS = {"C": 1, "I": 0, "P": 0.5, "N": 0}


def _recognises(source: Source) -> bool:
    if source.archive:
        return any(name in source.archive.sizes for name in _HEADERS)
    return isinstance(source.first.get("eval"), dict) and "version" in source.first


def _read(source: Source) -> Log:
    if archive := source.archive:
        header = _member(archive, next(name for name in _HEADERS if name in archive.sizes))
        names = sorted(n for n in archive.sizes if n.startswith("samples/") and n.endswith(".json"))
        entries = (_member(archive, name) for name in names)
    else:
        header = source.first
        entries = (entry for entry in header.get("samples") or ())
    model = header["eval"]["model"]
    samples = [_sample(entry, model) for entry in entries]
    status = header.get("status", "started")
    ending = f'its status is "{status}"'
    if not samples:
        cause = "run it without --no-log-samples" if status == "success" else f"{ending}, so run it again"
        raise InputError(f"{source.path}: this inspect-ai log holds no samples; {cause}.")
    unfinished = f"{source.path}: the eval did not finish ({ending}); only its logged samples are compared."
    return Log(samples, warnings=[] if status == "success" else [unfinished])


def _member(archive: Archive, name: str) -> Json:
    where = f"{archive.path}: {name}"
    return parse_json(where, decode(archive.read(name), where))


def _sample(entry: Json, model: str) -> Sample:
    task, epoch = str(entry["id"]), str(entry.get("epoch", 1))
    error = "invalidated" if entry.get("invalidation") else ""
    if entry.get("error"):
        error = entry["error"].get("message") or "error"
    return Sample(
        place=f"sample {task}, epoch {epoch}",
        arm=model,
        task=task,
        repeat=epoch,
        scores=dict(_scores(entry.get("scores") or {})),
        error=error,
        asked={"input": _input(entry), "choices": entry.get("choices"), "target": entry.get("target")},
        columns={"id": task, "epoch": epoch, **scalars("metadata", entry.get("metadata"))},
    )


def _scores(scores: Json) -> Iterator[tuple[str, Json]]:
    for scorer, score in scores.items():
        value = score["value"]
        parts = scalars(scorer, value) if isinstance(value, dict) else {scorer: value}
        for name, part in parts.items():
            yield name, _LETTERS.get(part, part) if isinstance(part, str) else part


def _input(entry: Json) -> Json:
    """Messages have ids that differ from run to run, and a system prompt is often what is compared."""
    given = entry.get("input")
    if not isinstance(given, list):
        return given
    contents = [message["content"] for message in given if message["role"] != "system"]
    return contents[0] if len(contents) == 1 else contents


READER = Reader("inspect-ai", _recognises, _read)
