"""The plan command."""

from typing import Annotated

import typer

from graftbench.cli.naming import BriefName
from graftbench.cli.output import AsJson
from graftbench.cli.run_options import Size

app = typer.Typer()


@app.command()
def plan(
    brief: BriefName,
    model: Annotated[
        list[str] | None, typer.Option(metavar="M", help="Price this editor, not the brief's. Repeatable.")
    ] = None,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse a brief for free, and show its cost and power.

    No model is called. It exits with 1 if an arm is not as solvable or as blind as it declares. Low power,
    and wording that the reader cannot parse, are warnings.

    \b
    Example:
      graftbench plan X --size powered --model openrouter/openai/gpt-4o
    """
    from graftbench.cli.plan_output import print_plan

    print_plan(brief, model or [], size, as_json)
