"""An agent that is a program: one process for each step, with no shell and no credentials."""

import asyncio
import os
import re
import signal
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import cast

from graftbench.core.errors import InputError
from graftbench.gateway.keys import SHORTEST_KEY
from graftbench.gateway.models import Model, secrets_of
from graftbench.runner.agents.output import Output

_CREDENTIAL = re.compile(r"API_?KEY|SECRET|PASSWORD|CREDENTIAL|(^|_)(KEY|TOKEN)(_|$)|^AWS_", re.IGNORECASE)
_LAST_WORDS = 2
"""Seconds for which the pipes of an agent that has exited are still read."""


def environment_for(models: Iterable[Model]) -> dict[str, str]:
    """Ours, less each variable that a model signs in with, that holds its key, or that is named like one."""
    named: set[str | None] = set()
    secrets: set[str] = set()
    for model in models:
        named.update((model.key_env, *model.headers_env.values(), *model.query_env.values()))
        secrets.update(secret for secret in secrets_of(model) if len(secret) >= SHORTEST_KEY)
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name in named or _CREDENTIAL.search(name) or any(secret in value for secret in secrets))
    }
    # Otherwise a machine's HTTP proxy would be sent the calls that are meant for ours.
    direct = ",".join(filter(None, (kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1")))
    return kept | {"no_proxy": direct, "NO_PROXY": direct}


async def run_command(
    command: Sequence[str], folder: Path, environment: dict[str, str], payload: bytes, output: Output
) -> None:
    """Whatever the agent has started ends with it, also when this is cancelled."""
    try:
        # In a session of its own, so that Ctrl-C stops the run and is not taken for the agent's crash.
        process, pipes = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Pipes(output), *command, cwd=folder, env=environment, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f'The agent "{command[0]}" cannot be started ({getattr(error, "strerror", error)}); give its '
            "command as a list, with the program first, as in [node, agent.mjs]."
        ) from None
    with closing(process):
        try:
            stdin = cast(asyncio.WriteTransport, process.get_pipe_transport(0))
            stdin.write(payload)
            stdin.close()
            await pipes.over.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), signal.SIGKILL)
            await asyncio.wait([pipes.closed], timeout=_LAST_WORDS)
    if status := process.get_returncode():
        output.fail(f"exited with status {status}" if status > 0 else f"was ended by signal {-status}")


class _Pipes(asyncio.SubprocessProtocol):
    def __init__(self, output: Output) -> None:
        self.over = asyncio.Event()
        self.closed: asyncio.Future[None] = asyncio.Future()
        self._output = output

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self._output.add_answer if fd == 1 else self._output.add_stderr)(data)
        if self._output.failure:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
