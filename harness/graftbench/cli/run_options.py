"""The options of every command that calls models."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftbench.errors import InputError

if TYPE_CHECKING:
    from graftbench.cells import Shard

CONCURRENCY = 8

Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="M",
        help="The editor: reader, PROVIDER/NAME, an alias from models.yaml, or any name with --base-url. "
        "Repeat for several.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="The run's folder; by default under runs/. If it exists, resume."
    ),
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible endpoint for every role. Its key, if any, goes in GRAFTBENCH_API_KEY.",
    ),
]
Roles = Annotated[
    list[str] | None,
    typer.Option("--role", metavar="ROLE=M", help="The model for a judge, grounder or embedder. Repeatable."),
]
Arms = Annotated[list[str] | None, typer.Option("--arm", metavar="A", help="Run only this arm. Repeatable.")]
Limit = Annotated[
    int | None,
    typer.Option("--limit", metavar="N", min=1, help="Run only the first N tasks of each section."),
]
Repeats = Annotated[int, typer.Option("--repeats", metavar="N", min=1, help="Run every cell N times.")]
Concurrency = Annotated[
    int, typer.Option("--concurrency", metavar="N", min=1, max=1024, help="The most calls in flight.")
]
Budget = Annotated[
    float | None,
    typer.Option(
        "--budget", metavar="USD", help="Stop when the run has cost this much, earlier resumes included."
    ),
]
ShardText = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Run the I-th of N parts, counted from 1.")
]
Size = Annotated[
    str | None,
    typer.Option("--size", metavar="NAME", help="Another size that the brief registers, such as powered."),
]
Corpus = Annotated[
    list[str] | None,
    typer.Option(
        "--corpus", metavar="[SECTION=]FILE", help="Take tasks from a file. The run is labelled exploratory."
    ),
]
Exploratory = Annotated[
    bool,
    typer.Option("--exploratory", help="Run a brief that is unregistered or changed, and label the run so."),
]


def roles_of(bindings: Sequence[str] | None) -> dict[str, str]:
    roles: dict[str, str] = {}
    for binding in bindings or ():
        role, _, model = (part.strip() for part in binding.partition("="))
        if not role or not model:
            raise InputError(f'--role: "{binding}" is not ROLE=MODEL; write it like judge=openai/gpt-5.4.')
        if roles.setdefault(role, model) != model:
            raise InputError(f'--role: "{role}" is given two models; keep one.')
    return roles


def corpus_of(choices: Sequence[str] | None) -> dict[str | None, Path]:
    files: dict[str | None, Path] = {}
    for choice in choices or ():
        name, equals, rest = choice.partition("=")
        section, file = (name, rest) if equals and not Path(choice).exists() else (None, choice)
        if section in files:
            raise InputError("--corpus: two files are given for the same tasks; write each as SECTION=FILE.")
        files[section] = Path(file).expanduser()
    return files


def shard_of(text: str | None) -> "Shard":
    from graftbench.cells import Shard

    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", "1/1" if text is None else text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f'--shard: "{text}" is not I/N with I from 1 to N; write it like 2/4.')
    return Shard(int(found[1]), int(found[2]))


def budget_of(amount: float | None) -> float | None:
    if amount is not None and not (math.isfinite(amount) and amount >= 0):
        raise InputError(f"--budget: {amount:g} is not a sum of dollars; write it like 25 or 0.50.")
    return amount
