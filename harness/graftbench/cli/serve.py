"""The reader as an endpoint."""

import typer

app = typer.Typer()
