"""A run of aider's benchmark: a folder in which each exercise has its `.aider.results.json`."""

from pathlib import Path

from graftbench.analysis.logs.samples import Log, Reader, Sample
from graftbench.analysis.logs.source import Source
from graftbench.core.canonical import Json
from graftbench.core.errors import InputError
from graftbench.study.files.table import parse_json
from graftbench.study.files.text import read_text

# The polyglot benchmark's layout, and that of the earlier ones.
_RESULTS = ("*/exercises/practice/*/.aider.results.json", "*/.aider.results.json")


def _files(folder: Path) -> list[Path]:
    return sorted(file for pattern in _RESULTS for file in folder.glob(pattern))


def _recognises(source: Source) -> bool:
    return bool(_files(source.path)) if source.path.is_dir() else "tests_outcomes" in source.first


def _read(source: Source) -> Log:
    if source.path.is_dir():
        results = {
            file.parent.relative_to(source.path): parse_json(str(file), read_text(file))
            for file in _files(source.path)
        }
        found = [(str(folder), folder, result) for folder, result in results.items()]
    elif not source.is_one_object:
        found = [(place, Path(r.get("testdir") or r["testcase"]), r) for place, r in source.values()]
    else:
        raise InputError(
            f"{source.path}: this is aider's result for one exercise; give the run's whole folder."
        )
    arm = source.path.resolve().name.rpartition("--")[2] if source.path.is_dir() else source.path.stem
    return Log([_sample(place, arm, folder, result) for place, folder, result in found], "passed")


def _sample(place: str, arm: str, folder: Path, result: Json) -> Sample:
    # The same exercise comes in several languages.
    language = folder.parts[-4] if folder.match("*/exercises/practice/*") else ""
    tries = result.get("tests_outcomes") or [None]
    return Sample(
        place=place,
        arm=arm,
        task=f"{language}/{folder.name}".removeprefix("/"),
        scores={"passed": tries[-1], "first_try": tries[0]},
        error=_error(result, passed=bool(tries[-1])),
        columns={"language": language, "testcase": folder.name},
    )


def _error(result: Json, passed: bool) -> str:
    if "exception" in result:
        return str(result["exception"]).strip().rpartition("\n")[2] or "exception"
    # When the API fails, aider prints the error and goes on to test the untouched exercise.
    silent = str(result.get("completion_tokens")) == "0" and int(result.get("num_error_outputs", 0))
    overflowed = int(result.get("num_exhausted_context_windows", 0))
    return "aider printed errors, and the model sent nothing" if silent and not (passed or overflowed) else ""


READER = Reader("aider", _recognises, _read)
