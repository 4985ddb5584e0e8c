"""Paired statistics on anyone's table."""

import typer

app = typer.Typer()
