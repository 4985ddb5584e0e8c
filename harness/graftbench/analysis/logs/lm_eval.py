"""lm-evaluation-harness's `samples_TASK_DATE.jsonl`: a line for each document and filter."""

from dataclasses import replace

from graftbench.analysis.logs.samples import Log, Reader, Sample, scalars
from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.core.slices import label

# Older releases do not list their metrics, which are then all the other keys.
_FIXED = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}


def _recognises(source: Source) -> bool:
    keys = source.first.keys()
    return {"doc_id", "filtered_resps"} <= keys or {"results", "configs", "n-shot"} <= keys


def _read(source: Source) -> Log:
    if "doc_id" not in source.first:
        raise InputError(
            f"{source.path}: this is lm-evaluation-harness's summary, which has no result for each question; "
            "give the samples_*.jsonl file that --log_samples writes beside it."
        )
    # The harness names the folder after the model, and the file does not say.
    arm = source.path.absolute().parent.name
    samples: list[Sample] = []
    latest: dict[str, int] = {}
    for place, line in source.values():
        task, scores = label(line["doc_id"]), _scores(line)
        if task in latest and scores.keys().isdisjoint((known := samples[latest[task]]).scores):
            samples[latest[task]] = replace(known, scores={**known.scores, **scores})
            continue
        latest[task] = len(samples)
        columns = {"doc_id": task, **scalars("doc", line.get("doc"))}
        # Not the prompt or the target, which change with the few-shot examples and the template.
        samples.append(Sample(place, arm, task, scores, asked={"doc": line.get("doc")}, columns=columns))
    return Log(samples)


def _scores(line: Json) -> dict[str, Json]:
    """Named as in the harness's own summary: `exact_match,strict-match`."""
    metrics = line.get("metrics") or [key for key in line if key not in _FIXED and not key.endswith("_hash")]
    suffix = "" if line.get("filter", "none") == "none" else f",{line['filter']}"
    return {metric + suffix: line.get(metric) for metric in metrics}


READER = Reader("lm-evaluation-harness", _recognises, _read)
