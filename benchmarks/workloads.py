"""A brief's conversations, and a server that answers them."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from benchmarks.processes import HERE, Broken, Process, graftbench


@dataclass(frozen=True)
class Workload:
    brief: Path | str
    script: Path
    calls: int


class Call(NamedTuple):
    prompt: int
    size: int
    stream: bool
    arrived: float
    answered: float | None = None


@dataclass(frozen=True)
class Server:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    def calls(self) -> list[Call]:
        """Since the server started, in order of arrival."""
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/")
            return [Call(**call) for call in json.load(connection.getresponse())]


@cache
def rehearsed(brief: Path | str, folder: Path) -> Workload:
    """The reader plays the brief once, unmeasured, and its replies become the server's."""
    name = Path(brief).stem
    run, script = folder / f"{name}-rehearsal", folder / f"{name}.jsonl"
    summary = graftbench("run", brief, "--model", "reader", "--out", run, "--json", folder=folder).output
    Process(sys.executable, HERE / "script.py", run, script, folder=folder).wait()
    return Workload(brief, script, json.loads(summary)["new_replies"])


@contextmanager
def serving(workload: Workload, latency: float) -> Iterator[Server]:
    command = [sys.executable, str(HERE / "server.py"), str(workload.script), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not (port := process.stdout and process.stdout.readline()):
                raise Broken("The server did not start.")
            yield Server(int(port))
        finally:
            process.kill()
