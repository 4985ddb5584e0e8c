"""Who vouches that a run's plan came before its data: its author, or a timestamp authority."""

from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING, Literal, TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.editions import EDITIONS
from graftbench.core.errors import CheckFailed, InputError
from graftbench.records.store import MANIFEST, TASKS, Run
from graftbench.study.briefs.fingerprint import at_size
from graftbench.study.briefs.front import front_matter, section_in
from graftbench.study.briefs.generation import TaskBuilder
from graftbench.study.briefs.lock import stored_differences
from graftbench.study.briefs.lockfile import Lock, Witness
from graftbench.study.briefs.witness import CLOCK_SKEW, witness_fault
from graftbench.study.files.text import display_path
from graftbench.study.lab import current_lab
from graftbench.study.taskfile import task_to_data

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

WitnessStanding: TypeAlias = Literal["self-asserted", "witnessed", "tasks drawn after the witness"]


@dataclass(frozen=True)
class Witnessing:
    standing: WitnessStanding
    witness: Witness | None = None
    """None if the standing is self-asserted."""
    signature_checked: bool = False
    reason: str = ""
    """Why the standing is self-asserted, as a clause."""
    forged: bool = False
    """Whether that reason contradicts what the lock claims."""

    def sentence(self) -> str:
        if (witness := self.witness) is None:
            return f"The registration is self-asserted: {self.reason}."
        when = f"{witness.time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        signed = f"The registration is witnessed: {witness.authority} signed the plan at {when}"
        if self.standing == "tasks drawn after the witness":
            signed = (
                "The tasks were drawn after the witness: their seed comes from the signature that "
                f"{witness.authority} gave the plan at {when}"
            )
        elif witness.drawn:
            signed += f", and only the tasks of {', '.join(witness.drawn)} were drawn after that"
        else:
            signed += ", when its tasks already existed"
        unchecked = ' That signature has not been checked; "graftbench verify RUN --trust PEM" does that.'
        return f"{signed}.{'' if self.signature_checked else unchecked}"

    def as_json(self) -> dict[str, Json]:
        return {
            "standing": self.standing,
            "authority": self.witness and self.witness.authority,
            "time": self.witness and self.witness.time.isoformat(),
            "signature_checked": self.signature_checked,
            "sentence": self.sentence(),
        }


def witnessing(run: Run, trusted: "list[Certificate] | None" = None) -> Witnessing:
    """Runs no generator; `check_drawn_tasks` does that."""
    lock = run.manifest.lock
    if lock is None or (witness := lock.witness) is None:
        reason = "only its author's clock dates the lock" if lock else "there is no lock"
        return Witnessing("self-asserted", reason=reason)
    if fault := witness_fault(lock, trusted):
        return Witnessing("self-asserted", reason=fault, forged=True)
    if at_size(lock.hashes, run.manifest.size) != run.manifest.fingerprint or stored_differences(
        run.study, lock
    ):
        return Witnessing("self-asserted", reason="the run departs from the lock that was witnessed")
    if any(file.start.time < witness.time - CLOCK_SKEW for file in run.journals()):
        return Witnessing("self-asserted", reason="the calls began before the witnessed time", forged=True)
    if witness.drawn != run.brief.drawn_sections:
        reason = "the token leaves out other tasks than those with seed: witness"
        return Witnessing("self-asserted", reason=reason, forged=True)
    all_drawn = len(witness.drawn) == len(run.brief.sections)
    return Witnessing("tasks drawn after the witness" if all_drawn else "witnessed", witness, bool(trusted))


def check_drawn_tasks(run: Run, lock: Lock, witness: Witness) -> None:
    """The token cannot sign tasks that come after it, so they are drawn again, by this lab's generators."""
    study = run.study
    builder = TaskBuilder(current_lab(), study.grammar, EDITIONS[study.edition], witness.seed or 0)
    document = front_matter(study.text, f"the brief in {MANIFEST}")
    for section in witness.drawn:
        corpus, typed = study.brief.sections[section].corpus, section_in(document, section).at("corpus")
        name = corpus.generator or ""
        try:
            code = builder.generator(name, typed.at("generator"))
            own = code.digest(study.edition) if code.file.lab.origin == "lab" else None
            if own != lock.hashes.get(f"generator/{name}"):
                raise InputError(f"this lab's {code.file.name} is not the one that was registered.")
            tasks = builder.tasks(section, corpus, study.size, typed)
            if builder.documents.get(section) != lock.hashes.get(f"documents/{section}"):
                raise InputError(f"this lab's {corpus.documents} is not what was registered.")
        except InputError as error:
            raise CheckFailed(
                f"Work in the run's own lab, or its tasks cannot be drawn again: {error}"
            ) from None
        if list(map(task_to_data, tasks)) != list(map(task_to_data, study.tasks[section])):
            raise CheckFailed(
                f'{display_path(run.path / TASKS)}: the tasks of section "{section}" are not those that the '
                "witness's seed gives."
            )
