"""The report that SWE-bench's `run_evaluation` writes, `MODEL.RUN.json`: a list of ids for each outcome."""

from graftbench.analysis.logs.samples import Log, Reader, Sample
from graftbench.analysis.logs.source import Source

# An empty patch is the model's own failure. `incomplete_ids` were not submitted, and so are no results.
_RESOLVED = {"error_ids": None, "empty_patch_ids": False, "unresolved_ids": False, "resolved_ids": True}
_ERROR = "no test result: the container failed, the tests timed out or the patch did not apply"


def _recognises(source: Source) -> bool:
    return {"resolved_ids", "unresolved_ids"} <= source.first.keys()


def _read(source: Source) -> Log:
    lists = {instance: key for key in _RESOLVED for instance in source.first.get(key, ())}
    samples = [
        Sample(
            place=key,
            arm=source.path.stem,
            task=instance,
            scores={"resolved": _RESOLVED[key]},
            error=_ERROR if _RESOLVED[key] is None else "",
            columns={"instance_id": instance, "repo": instance.rpartition("-")[0]},
        )
        for instance, key in sorted(lists.items())
    ]
    return Log(samples)


READER = Reader("SWE-bench", _recognises, _read)
