"""The two command lines. Each gets an endpoint, a folder and a number of calls in flight, and no more."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmarks.processes import GRAFTBENCH, HERE, Broken, Cost, Process, graftbench
from benchmarks.workloads import Server, Workload


class Harness(Protocol):
    def help(self, folder: Path) -> Cost: ...

    def start(self, workload: Workload, server: Server, in_flight: int, folder: Path) -> Process: ...

    def resume(self, workload: Workload, server: Server, in_flight: int, folder: Path) -> Process: ...

    def regrade(self, folder: Path) -> Cost: ...


@dataclass(frozen=True)
class Graftbench:
    stream: bool = True

    def help(self, folder: Path) -> Cost:
        return graftbench("--help", folder=folder)

    def start(self, workload: Workload, server: Server, in_flight: int, folder: Path) -> Process:
        if not self.stream:
            (folder / "models.yaml").write_text("defaults: {stream: false}\n")
        model = ["--model", "bench", "--base-url", server.url, "--concurrency", in_flight]
        unregistered = ["--exploratory"] if isinstance(workload.brief, Path) else []
        command = [GRAFTBENCH, "run", workload.brief, *model, *unregistered, "--out", "run"]
        return Process(*command, folder=folder, env={"GRAFTBENCH_API_KEY": ""})

    resume = start

    def regrade(self, folder: Path) -> Cost:
        return graftbench("regrade", "run", folder=folder)


@dataclass(frozen=True)
class Inspect:
    program: Path
    options: tuple[str, ...] = ()

    def help(self, folder: Path) -> Cost:
        return self._process("--help", folder=folder).wait()

    def start(self, workload: Workload, server: Server, in_flight: int, folder: Path) -> Process:
        # It takes only a relative path, and finds the file again by that path when it retries.
        (folder / "task.py").write_text((HERE / "inspect_task.py").read_text())
        model = ["--model", "openai-api/bench/bench", "--model-base-url", server.url]
        task = ["task.py", "-T", f"script={workload.script}"]
        return self._process(
            "eval", *task, *model, "--max-connections", in_flight, *self.options, folder=folder
        )

    def resume(self, workload: Workload, server: Server, in_flight: int, folder: Path) -> Process:
        return self._process("eval-retry", _log(folder), "--max-connections", in_flight, folder=folder)

    def regrade(self, folder: Path) -> Cost:
        cost = self._process(
            "score", _log(folder), "--action", "overwrite", "--overwrite", folder=folder
        ).wait()
        header = self._process("log", "dump", _log(folder), "--header-only", folder=folder).wait().output
        if json.loads(header)["results"]["scores"][0]["metrics"]["accuracy"]["value"] != 1:
            raise Broken("inspect-ai did not score every scripted reply as correct.")
        return cost

    def _process(self, *arguments: object, folder: Path) -> Process:
        # Its cache and its buffer of samples start empty, and go with the folder.
        places = {"XDG_DATA_HOME": str(folder / "data"), "XDG_CACHE_HOME": str(folder / "cache")}
        return Process(self.program, *arguments, folder=folder, env={"BENCH_API_KEY": "none", **places})


def _log(folder: Path) -> Path:
    return max((folder / "logs").glob("*.eval"))
