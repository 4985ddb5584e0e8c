"""What `verify` prints, for one run or for several."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graftbench.cli.layout import say_notes, say_wrapped
from graftbench.cli.naming import run_folder, runs_in
from graftbench.cli.output import say, say_json
from graftbench.core.canonical import Json
from graftbench.core.errors import CheckFailed, GraftbenchError
from graftbench.core.phrasing import counted
from graftbench.grading.other_runs import OtherRuns, other_runs
from graftbench.grading.verification import Verification, verify
from graftbench.records.store import open_run
from graftbench.study.files.text import display_path

if TYPE_CHECKING:
    from cryptography.x509 import Certificate


@dataclass(frozen=True)
class _Verified:
    name: str
    result: Verification
    others: OtherRuns | None

    @classmethod
    def of(cls, path: Path, trusted: "list[Certificate] | None") -> "_Verified":
        run = open_run(run_folder(path))
        result = verify(run, trusted)
        others = other_runs(run) if result.checks[0].status == "ok" else None  # It reads the journals.
        return cls(display_path(run.path), result, others)

    def as_json(self) -> dict[str, Json]:
        result, grades = self.result, self.result.grades
        return {
            "format": 1,
            "run": self.name,
            "verified": result.failure is None,
            "standing": grades and grades.standing,
            "checks": [asdict(check) for check in result.checks],
            "deviations": grades.deviations if grades else [],
            "warnings": grades.warnings if grades else [],
            "witness": result.witnessing and result.witnessing.as_json(),
            "ledger": self.others and self.others.as_json(),
        }

    def say_whole(self) -> None:
        result, grades, others = self.result, self.result.grades, self.others
        for check in result.checks:
            detail = "" if check is result.failure else check.detail
            say_wrapped(detail, f"{check.status:<8}{check.name:<14}", 22)
        if grades and others and not result.failure:
            say()
            if result.witnessing:
                say_wrapped(result.witnessing.sentence())
            if grades.standing != "rehearsal":
                say_wrapped(others.summary())
            say_notes(grades.deviations, [*grades.warnings, *others.warnings()])
            say(f"Verified: {self.name} ({grades.standing})")
        elif others:
            say_notes((), others.warnings())

    def say_briefly(self) -> None:
        result, grades = self.result, self.result.grades
        if result.failure:
            say_wrapped(result.failure.detail, f"FAILED: {self.name}: ", 2)
        elif grades:
            skipped = ", ".join(check.name for check in result.checks if check.status == "skipped")
            say(f"Verified: {self.name} ({grades.standing}{skipped and '; not checked: ' + skipped})")
        warnings = [*(grades.warnings if grades else ()), *(self.others.warnings() if self.others else ())]
        for label, notes in (("Deviation", grades.deviations if grades else []), ("Warning", warnings)):
            for note in notes:
                say_wrapped(note, f"  {label}: ", 4)


def verify_runs(paths: Sequence[Path], trust: Path | None, as_json: bool) -> None:
    trusted, folders = None, list(dict.fromkeys(run for path in paths for run in runs_in(path) or [path]))
    if trust:
        from graftbench.study.briefs.timestamps import read_certificates

        trusted = read_certificates(trust)
    if len(paths) > 1 or folders != list(paths):
        return _verify_several(folders, trusted, as_json)
    verified = _Verified.of(paths[0], trusted)
    say_json(verified.as_json()) if as_json else verified.say_whole()
    if failure := verified.result.failure:
        raise CheckFailed(failure.detail)
    return None


def _verify_several(folders: Sequence[Path], trusted: "list[Certificate] | None", as_json: bool) -> None:
    runs: list[dict[str, Json]] = []
    for folder in folders:
        try:
            verified = _Verified.of(folder, trusted)
        except GraftbenchError as error:
            runs.append({"run": display_path(folder), "verified": False, "error": str(error)})
            if not as_json:
                say_wrapped(str(error), "FAILED: ", 2)
            continue
        runs.append(verified.as_json())
        if not as_json:
            verified.say_briefly()
    failed = [run["run"] for run in runs if not run["verified"]]
    if as_json:
        say_json({"format": 1, "verified": not failed, "runs": runs})
    if failed:
        raise CheckFailed(
            f"{len(failed)} of {counted(len(runs), 'run')} did not verify: {', '.join(failed)}."
        )
