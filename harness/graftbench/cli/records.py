"""Commands on stored runs."""

import typer

app = typer.Typer()
