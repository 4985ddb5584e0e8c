"""Thin commands. Each imports what it needs when it runs, so that --help stays quick."""

import gc
import os
import sys
from typing import Annotated

import typer

from graftbench import __version__
from graftbench.cli import analyze, briefs, compare, lab, overview, plan, regress, running, serve, stored_runs
from graftbench.cli.output import say, warn
from graftbench.core.errors import GraftbenchError, InputError

app = typer.Typer(
    help="Pre-registered, paired studies of how language models edit typed trees.",
    epilog="To start, with no key: graftbench reproduce X",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They would print local variables, and one of those is a key.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (running, briefs, lab, plan, analyze, overview, stored_runs, regress, compare, serve):
    app.add_typer(module.app)


def _version(asked: bool) -> None:
    if asked:
        say(f"graftbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Trees and rows are many, long-lived and free of cycles; by default they are searched again and again.
    gc.set_threshold(100_000, 10, 10)
    # pydantic would search every installed package for plugins, and show them each brief and model setting.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # httpx would load its own command line, and with it click, rich and pygments.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    try:
        app(prog_name="graftbench")
    except GraftbenchError as error:
        warn(str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        if error.filename is None:
            raise
        # Even asking whether a path exists can fail, as in a folder that is not ours.
        warn(f"{error.filename} cannot be used: {error.strerror}.")
        sys.exit(InputError.exit_status)
    finally:
        gc.freeze()  # Or the interpreter searches everything once more on its way out.
