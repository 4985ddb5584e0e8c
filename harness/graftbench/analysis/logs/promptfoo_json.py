"""promptfoo's `-o FILE.json`, and its results alone as in `-o FILE.jsonl`."""

from graftbench.analysis.logs.promptfoo import arm_names, asked, log_of
from graftbench.analysis.logs.samples import Log, Reader, Sample, scalars
from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json

_FAILED_ASSERTION, _ERROR = "1", "2"


def _recognises(source: Source) -> bool:
    inner = source.first.get("results")
    return (isinstance(inner, dict) and "results" in inner) or {"testIdx", "promptIdx"} <= source.first.keys()


def _read(source: Source) -> Log:
    results = list(source.values())
    if "testIdx" not in source.first:
        results = [(f"result {i}", result) for i, result in enumerate(source.first["results"]["results"], 1)]
    # They are written as they finish.
    results = sorted(results, key=lambda item: (int(item[1]["testIdx"]), int(item[1]["promptIdx"])))
    columns = sorted({_column(result) for _, result in results})
    arms = dict(zip(columns, arm_names([column[1:] for column in columns]), strict=True))
    return log_of([_sample(place, result, arms[_column(result)]) for place, result in results])


def _column(result: Json) -> tuple[int, str, str]:
    provider = result["provider"].get("label") or result["provider"]["id"]
    return int(result["promptIdx"]), provider, (result.get("prompt") or {}).get("label", "")


def _sample(place: str, result: Json, arm: str) -> Sample:
    test = result.get("testCase") or {}
    variables = test.get("vars") or result.get("vars") or {}
    return Sample(
        place=place,
        arm=arm,
        task=str(result["testIdx"]),
        scores={
            **(result.get("namedScores") or {}),
            "success": result["success"],
            "score": result.get("score"),
        },
        error=_error(result),
        asked=asked(variables) or asked({"Description": test.get("description")}),
        columns={
            "testIdx": result["testIdx"],
            "promptIdx": result["promptIdx"],
            "description": test.get("description"),
            "prompt.label": _column(result)[2],
            **scalars("provider", result["provider"]),
            **scalars("vars", variables),
            **scalars("metadata", test.get("metadata")),
        },
    )


def _error(result: Json) -> str:
    """`error` alone does not tell: it also holds the reason of a failed assertion."""
    reason, grading = str(result.get("failureReason")), result.get("gradingResult")
    ungraded = not result["success"] and reason != _FAILED_ASSERTION and not grading
    return str(result.get("error") or "error") if reason == _ERROR or ungraded else ""


READER = Reader("promptfoo", _recognises, _read)
