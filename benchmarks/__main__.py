"""Measure graftbench against its targets. Exits with 1 if one is missed, and 2 if one cannot be measured."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import graftbench
from benchmarks import comparison, documents, growth, page, proxy, series
from benchmarks.harnesses import Inspect
from benchmarks.processes import Broken, Process
from benchmarks.results import Row, table

BESIDE = {
    "calls": comparison.calls,
    "study": comparison.study,
    "startup": comparison.startup,
    "throughput": comparison.throughput,
    "kill": comparison.kill,
}
ALONE = {
    "scale": growth.scale,
    "journal": growth.journal,
    "reproduce": growth.reproduce,
    "series": growth.series,
    "plans": series.plans,
    "rehearsals": series.rehearsals,
    "bill": series.bill,
    "documents": documents.large_document,
    "proxy": proxy.proxy,
    "page": page.page,
}


def measure(parts: list[str], inspect: Inspect, folder: Path) -> Iterator[Row]:
    # As pip does for a wheel, and did for inspect-ai; an editable install may have no bytecode.
    compileall.compile_dir(Path(graftbench.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {platform.system()}, {os.cpu_count()} cores")
    if BESIDE.keys() & parts:
        print("inspect-ai", Process(inspect.program, "--version", folder=folder).wait().output.strip())
    for part in parts:
        print(f"Measuring {part}; the load is {os.getloadavg()[0]:.1f}", flush=True)
        yield from BESIDE[part](folder, inspect) if part in BESIDE else ALONE[part](folder)


def main() -> int:
    known = [*BESIDE, *ALONE]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all: {' '.join(known)}")
    parser.add_argument("--inspect", type=Path, default=".venv-inspect/bin/inspect", metavar="PROGRAM")
    arguments = parser.parse_args()
    parts = list(dict.fromkeys(arguments.parts or known))
    if unknown := [part for part in parts if part not in known]:
        parser.error(f'there is no part "{unknown[0]}"; choose from {", ".join(known)}.')
    if BESIDE.keys() & parts and not arguments.inspect.is_file():
        parser.error(f"{arguments.inspect} is missing; make bench installs it.")
    rows: list[Row] = []
    try:
        with tempfile.TemporaryDirectory(prefix="graftbench-bench-") as folder:
            rows.extend(measure(parts, Inspect(arguments.inspect.absolute()), Path(folder)))
    except Broken as error:
        print(error, file=sys.stderr)
        return 2
    finally:
        print(f"\n{table(rows)}")
    return int(any(row.met is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
