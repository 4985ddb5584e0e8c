"""Paired statistics on anyone's table or log."""

from pathlib import Path
from typing import Annotated

import typer

from graftbench.cli.output import AsJson, say, say_json, warn
from graftbench.core.errors import InputError

app = typer.Typer()


@app.command()
def compare(
    table: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Another harness's log, or a table with task, arm and success."),
    ],
    other: Annotated[
        Path | None, typer.Argument(metavar="FILE2", help="With a second file, each is an arm.")
    ] = None,
    arms: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="The candidate, then the control. Needed if there are more arms."),
    ] = None,
    pair_by: Annotated[
        str | None,
        typer.Option(
            metavar="COL,COL", help="What the two rows of a pair share; by default task and repeat."
        ),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COL=VALUE", help="Keep only these rows. Repeatable.")
    ] = None,
    cluster_by: Annotated[
        str | None, typer.Option(metavar="COL", help="Pairs that share this are not independent.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="POINTS", help="Also test whether A is within this of B.")
    ] = None,
    arm_column: Annotated[str, typer.Option(metavar="COL", help="The column that names the arm.")] = "arm",
    success_column: Annotated[
        str | None,
        typer.Option(
            "--score",
            "--success-column",
            metavar="NAME",
            help="Which of a log's scores, or the column that holds pass or fail, or a number.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare two arms in any table of results or log.

    Reads the logs of inspect-ai, promptfoo, lm-evaluation-harness, SWE-bench and aider.

    \b
    Examples:
      graftbench compare logs/new.eval logs/old.eval
      graftbench compare results.csv --arms patch rewrite --margin 5
      graftbench compare results.csv --arms patch rewrite \\
          --pair-by task,model --where regime=parity --cluster-by task
    """
    from graftbench.analysis.compare import compare_table
    from graftbench.analysis.compared_arms import Question
    from graftbench.report.comparison import as_data, as_text

    if margin is not None and not 0 < margin < 100:
        raise InputError(f"--margin is {margin:g}; give percentage points between 0 and 100, such as 5.")
    question = Question(
        arms=arms,
        pair_by=() if pair_by is None else _columns("--pair-by", pair_by),
        where=_conditions(where or []),
        cluster_by=() if cluster_by is None else _columns("--cluster-by", cluster_by),
        margin=None if margin is None else margin / 100,
        arm_column=arm_column,
        success_column=success_column,
    )
    answer = compare_table(table, question, other)
    if margin is not None and margin < 0.5 and answer.measure.is_proportion:
        warn(f"--margin is in percentage points: {margin:g} means {margin:g}%, not {margin:.0%}.")
    if as_json:
        say_json(as_data(answer))
    else:
        say(as_text(answer))
    for warning in answer.warnings:
        warn(warning)


def _columns(option: str, text: str) -> list[str]:
    names = list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
    if not names:
        raise InputError(f"{option} is empty; name a column, such as task.")
    return names


def _conditions(conditions: list[str]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals or not column.strip():
            raise InputError(f'--where "{condition}" is not COL=VALUE, such as regime=parity.')
        where.setdefault(column.strip(), []).append(value)
    return where
