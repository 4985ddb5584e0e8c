"""Commands on briefs that call no model."""

import typer

app = typer.Typer()
