"""The reader as an endpoint."""

from typing import Annotated

import typer

from graftbench.cli.output import warn

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="P", help="The port; 0 takes any free one.")
    ] = 8765,
) -> None:
    """Serve the reader as an OpenAI-compatible endpoint.

    It listens on loopback only and needs no key: use it to test a proxy or a client. The reader is a
    program, not a model, so every run against it is a rehearsal.

    \b
    Example:
      graftbench serve --port 8765 &
      graftbench reproduce X --model reader --base-url http://127.0.0.1:8765/v1
    """
    from contextlib import suppress

    from graftbench.gateway.endpoint import Server
    from graftbench.gateway.serving import Handler

    with Server(port, Handler) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        warn("The reader (a rehearsal, not a model) is listening. Ctrl-C stops it.")
        server.serve_forever()
