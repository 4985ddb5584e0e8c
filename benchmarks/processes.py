"""Running a command as a user would, and reading what it cost from the kernel."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
GRAFTBENCH = Path(sys.executable).with_name("graftbench")

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Broken(Exception):
    """A side did not do the work, so no figure can be given."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    """User and system, of all threads and of the children that were waited for."""
    megabytes: float
    """Peak resident memory. A child starts from its parent's, so this process must stay small."""
    output: str


class Process:
    def __init__(self, *command: object, folder: Path, env: Mapping[str, str] | None = None) -> None:
        self._command = [str(part) for part in command]
        # Files, not pipes: nothing has to read them meanwhile. `wait` closes them.
        self._output, self._errors = (tempfile.TemporaryFile("w+") for _ in range(2))  # noqa: SIM115
        self._started = time.perf_counter()
        self._process = subprocess.Popen(
            self._command,
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._errors,
        )

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def megabytes_with_children(self) -> float:
        """Resident now. The kernel's peak is that of the largest process alone."""
        listing = subprocess.run(["ps", "-Ao", "pid=,ppid=,rss="], capture_output=True, text=True, check=True)
        rows = [list(map(int, line.split())) for line in listing.stdout.splitlines()]
        return sum(kibibytes for *ids, kibibytes in rows if self._process.pid in ids) * 1024 / 1e6

    def kill(self) -> None:
        with self._output, self._errors:
            self._process.kill()
            self._process.wait()

    def wait(self) -> Cost:
        with self._output, self._errors:
            _, status, used = os.wait4(self._process.pid, 0)
            seconds = time.perf_counter() - self._started
            self._process.returncode = code = os.waitstatus_to_exitcode(status)
            self._output.seek(0)
            self._errors.seek(0)
            output, errors = self._output.read(), self._errors.read()
        if code:
            raise Broken(f"{shlex.join(self._command)} exited with {code}:\n{(output + errors)[-2000:]}")
        return Cost(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * _RSS_UNIT / 1e6, output)


def graftbench(*arguments: object, folder: Path) -> Cost:
    return Process(GRAFTBENCH, *arguments, folder=folder).wait()


def brief(name: str) -> Path:
    return HERE / "briefs" / f"BRIEF-{name}.md"
