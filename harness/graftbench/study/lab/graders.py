"""A grader, loaded by name from graders/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal, TypeAlias

from graftbench.core.editions import NEWEST
from graftbench.core.errors import InputError
from graftbench.episode.tasks import Grade, Outcome, Step, Task
from graftbench.study.files.text import display_path
from graftbench.study.lab.code import Code
from graftbench.study.lab.places import Lab

Metrics: TypeAlias = Mapping[str, bool | float | str | None]


@dataclass(frozen=True)
class Grader:
    name: str
    origin: Literal["lab", "bundled"]
    digest: str
    """Of its source and of the siblings that it imports, as the study's edition hashes them."""
    grade: Callable[[Step, Outcome], Grade]
    review: Callable[[Task, Sequence[Outcome]], Metrics] | None
    code: Code


def load_grader(lab: Lab, name: str, edition: int = NEWEST.number) -> Grader:
    code = Code.read(lab.find("grader", "graders", name, ".py"))
    grade, review = code.function("grade", "step, outcome"), getattr(code.module, "review", None)
    if code.file.lab.origin == "lab":
        grade, review = _guarded_grade(code), review and _guarded_review(code)
    else:
        grade = _for_any_task(code)
    # With its folder, or two graders of one file name would share a hash in the lock.
    name = PurePosixPath(code.file.name).relative_to("graders").as_posix().removesuffix(".py")
    return Grader(name, code.file.lab.origin, code.digest(edition), grade, review, code)


def _for_any_task(code: Code) -> Callable[[Step, Outcome], Grade]:
    """A bundled grader may be named for tasks that lack the data it goes by."""

    def grade(step: Step, outcome: Outcome) -> Grade:
        try:
            result: Grade = code.module.grade(step, outcome)
        except LookupError as error:
            raise InputError(
                f"{code.file.name} cannot grade these tasks ({type(error).__name__}: {error}); "
                "choose another grader, or give each step the focus and data that it reads."
            ) from None
        return result

    return grade


def _guarded_grade(code: Code) -> Callable[[Step, Outcome], Grade]:
    def grade(step: Step, outcome: Outcome) -> Grade:
        with code.reporting_errors():
            result = code.module.grade(step, outcome)
        if not (isinstance(result, Grade) and isinstance(result.passed, bool)):
            raise InputError(
                f"{display_path(code.file.path)}: grade returned {result!r:.60}; "
                "return Grade(passed, reason), with passed True or False."
            )
        _check_metrics(code, result.metrics)
        return result

    return grade


def _guarded_review(code: Code) -> Callable[[Task, Sequence[Outcome]], Metrics]:
    def review(task: Task, outcomes: Sequence[Outcome]) -> Metrics:
        with code.reporting_errors():
            metrics: Metrics = code.module.review(task, outcomes)
        _check_metrics(code, metrics)
        return metrics

    return review


def _check_metrics(code: Code, metrics: object) -> None:
    if not isinstance(metrics, Mapping) or not all(
        isinstance(name, str) and isinstance(value, int | float | str | None)
        for name, value in metrics.items()
    ):
        raise InputError(
            f"{display_path(code.file.path)}: the metrics are {metrics!r:.60}; "
            "give a dict from names to numbers, booleans, text or None."
        )
