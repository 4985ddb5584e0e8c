"""The options of every command that calls models."""

import functools
import inspect
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graftbench.core.errors import InputError

if TYPE_CHECKING:
    from graftbench.cli.selection import Selected
    from graftbench.runner import Execution, Proposal
    from graftbench.study.briefs.study import Study
    from graftbench.study.cells import Shard

Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="M",
        help="The editor: reader, PROVIDER/NAME, an alias from models.yaml, or any name with --base-url. "
        "Repeat for several. An arm that names its own model keeps it, except in a rehearsal.",
    ),
]
Size = Annotated[
    str | None,
    typer.Option("--size", metavar="NAME", help="Another size that the brief registers, such as powered."),
]
Reuse = Annotated[
    bool,
    typer.Option(
        "--reuse", help="Copy the cells that a run in this lab has already bought, and do not buy them again."
    ),
]


@dataclass(frozen=True)
class RunFlags:
    """As typed. The model is left to each command, since regress takes only one."""

    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The run's folder; by default under runs/. If it exists, resume. With several briefs it "
            "holds DIR/BRIEF for each.",
        ),
    ] = None
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="An OpenAI-compatible endpoint for every role. Its key, if any, goes in GRAFTBENCH_API_KEY.",
        ),
    ] = None
    role: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=M", help="The model for a judge, grounder or embedder. Repeatable."),
    ] = None
    arm: Annotated[list[str] | None, typer.Option(metavar="A", help="Run only this arm. Repeatable.")] = None
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run only the first N tasks of each section.")
    ] = None
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Run every cell N times.")] = 1
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, max=1024, help="The most calls in flight.")
    ] = 8
    budget: Annotated[
        float | None,
        typer.Option(metavar="USD", help="Stop at this cost, over all the briefs and all earlier resumes."),
    ] = None
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run the I-th of N parts, counted from 1.")
    ] = None
    size: Size = None
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[SECTION=]FILE", help="Take tasks from a file. The run is labelled exploratory."
        ),
    ] = None
    exploratory: Annotated[
        bool,
        typer.Option(
            "--exploratory", help="Run a brief that is unregistered or changed, and label the run so."
        ),
    ] = False
    batch: Annotated[
        bool,
        typer.Option(
            "--batch", help="Use the provider's batch API or flex tier: about half the price, and slower."
        ),
    ] = False

    def execution(self, reuse: 'Literal["copy", "warn", "ignore"]' = "ignore") -> "Execution":
        from graftbench.runner import Execution

        delivery = "batch" if self.batch else "direct"
        return Execution(_shard(self.shard), _budget(self.budget), self.concurrency, delivery, reuse)

    def for_each(self, briefs: Sequence[str]) -> "list[tuple[Selected, RunFlags]]":
        """Several briefs, each with the options that it has a use for, and a folder of its own."""
        from graftbench.cli.selection import select
        from graftbench.records.store import MANIFEST

        if self.corpus:
            raise InputError("--corpus: a file of tasks is for one brief; give each a command of its own.")
        if self.out and (self.out.is_file() or (self.out / MANIFEST).exists()):
            raise InputError(
                f"--out: {self.out} is {'a file' if self.out.is_file() else 'a single run'}; for several "
                "briefs, name a folder that can hold a run of each."
            )
        return [
            (
                brief,
                replace(
                    self,
                    out=self.out and self.out / brief.name,
                    size=brief.size,
                    arm=list(brief.arms),
                    role=[f"{role}={model}" for role, model in brief.roles.items()],
                ),
            )
            for brief in select(briefs, self.size, self.arm or (), roles_of(self.role))
        ]

    def proposal(
        self, brief: str, models: Sequence[str], check: "Callable[[Study], None] | None" = None
    ) -> "Proposal":
        """`check` may refuse the study before its models and its registration are looked at."""
        from graftbench.records.manifest import Scope
        from graftbench.runner import ModelNames, propose
        from graftbench.study.briefs.load import load_study

        names = ModelNames(tuple(models), roles_of(self.role), self.base_url)
        scope = Scope(arms=tuple(self.arm or ()), limit=self.limit, repeats=self.repeats)
        loaded = load_study(brief, size=self.size, corpus=_corpus(self.corpus), limit=self.limit)
        if check:
            check(loaded.study)
        return propose(loaded, names, scope, exploratory=self.exploratory)


def with_run_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer makes an option of each parameter, so show it the fields of RunFlags in place of `flags`."""
    shared = inspect.signature(RunFlags).parameters

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        flags = RunFlags(**{name: given.pop(name) for name in shared})
        command(flags=flags, **given)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (shared.values() if own.name == "flags" else (own,))
    ]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return gathered


def roles_of(bindings: Sequence[str] | None) -> dict[str, str]:
    roles: dict[str, str] = {}
    for binding in bindings or ():
        role, _, model = (part.strip() for part in binding.partition("="))
        if not role or not model:
            raise InputError(f'--role: "{binding}" is not ROLE=MODEL; write it like judge=openai/gpt-5.4.')
        if roles.setdefault(role, model) != model:
            raise InputError(f'--role: "{role}" is given two models; keep one.')
    return roles


def _corpus(choices: Sequence[str] | None) -> dict[str | None, Path]:
    files: dict[str | None, Path] = {}
    for choice in choices or ():
        name, equals, rest = choice.partition("=")
        section, file = (name, rest) if equals and not Path(choice).exists() else (None, choice)
        if section in files:
            raise InputError("--corpus: two files are given for the same tasks; write each as SECTION=FILE.")
        files[section] = Path(file).expanduser()
    return files


def _shard(text: str | None) -> "Shard":
    from graftbench.study.cells import Shard

    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", "1/1" if text is None else text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f'--shard: "{text}" is not I/N with I from 1 to N; write it like 2/4.')
    return Shard(int(found[1]), int(found[2]))


def _budget(amount: float | None) -> float | None:
    if amount is not None and not (math.isfinite(amount) and amount >= 0):
        raise InputError(f"--budget: {amount:g} is not a sum of dollars; write it like 25 or 0.50.")
    return amount
