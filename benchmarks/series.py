"""The whole series in one command: its plan, its rehearsal, and its bill at a provider on loopback."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

from benchmarks.processes import GRAFTBENCH, HERE, Broken, Process, graftbench
from benchmarks.results import Row

FIRST_STUDIES = ("Main", *"FGHIJKLMNOPQRSTUVWX", "AC", "AD", "AG")
"""The 23 of release 0.1.0, which the target for the price is about."""
PRICES = "defaults: {price: {input: 3, output: 15}}"


def plans(folder: Path) -> Iterator[Row]:
    (lab := folder / "plans").mkdir()
    process, megabytes = Process(GRAFTBENCH, "plan", "all", "--json", folder=lab), 0.0
    while not process.has_ended():
        megabytes = max(megabytes, process.megabytes_with_children())
        time.sleep(0.25)
    cost = process.wait()
    yield Row(
        f"plan all, {len(json.loads(cost.output)['studies'])} studies",
        f"{cost.seconds:.0f} s ({cost.cpu:.0f} CPU), {megabytes:.0f} MB in all its processes",
        target="under 180 s and 1 GB",
        met=cost.seconds < 180 and megabytes < 1000,
    )


def rehearsals(folder: Path) -> Iterator[Row]:
    (lab := folder / "rehearsals").mkdir()
    for work in ("reproduce all", "The same again"):
        cost = graftbench("reproduce", "all", "--json", folder=lab)
        calls = json.loads(cost.output)["calls"]
        row = Row(work, f"{calls:,} calls, {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
        yield row if work == "reproduce all" else row._replace(target="no call", met=not calls)


def bill(folder: Path) -> Iterator[Row]:
    (lab := folder / "bill").mkdir()
    (lab / "models.yaml").write_text(PRICES)
    command = [sys.executable, "-m", "tests.batches.provider"]
    with subprocess.Popen(command, cwd=HERE.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (url := server.stdout.readline().strip() if server.stdout else ""):
                raise Broken("The provider on loopback did not start; it needs the dev extra.")
            options = [*FIRST_STUDIES, "--model", "m", "--base-url", url, "--batch", "--reuse", "--json"]
            plan = json.loads(graftbench("plan", *options, folder=lab).output)
            run = graftbench("run", *options, "--exploratory", folder=lab)
            with urlopen(url.removesuffix("v1") + "bill") as reply:
                billed = json.load(reply)
        finally:
            server.kill()
    yield Row(
        f"plan of {len(FIRST_STUDIES)} studies, --batch --reuse",
        f"${plan['cost']:.2f} for {plan['calls']:,} calls in {plan['waves']} waves",
        target="at most $190",
        met=plan["cost"] <= 190,
    )
    yield Row(
        "What the provider then bills",
        f"${billed['dollars']:.2f} for {sum(billed['requests'].values()):,} calls",
        target="within 5% of the plan",
        met=abs(plan["cost"] - billed["dollars"]) <= 0.05 * billed["dollars"],
    )
    yield Row("That run", f"{len(billed['batches'])} batches, {run.seconds:.0f} s, {run.megabytes:.0f} MB")
