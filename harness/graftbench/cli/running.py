"""Commands that call models."""

import typer

app = typer.Typer()
