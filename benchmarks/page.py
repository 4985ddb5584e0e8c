"""The report page of study Main at full size on four mock models, in headless Chromium.

`python -m benchmarks.page FOLDER` keeps the run in that folder, so that measuring again does not repeat it.
"""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.processes import Broken, graftbench
from benchmarks.results import Row, table

MODELS = {"mock-4": 5.0, "mock-8": 3.0, "mock-12": 1.0, "mock-20": 0.3}
"""Each with its price for a million input tokens."""
STEPS, ROUNDS = 13_440, 5
SEARCHES = ("e", "remove", "cut off", "mock-20 wrong", "no such words")

_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_TIMERS = """
const painted = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
const until = async (selector) => { while (!document.querySelector(selector)) await painted(); };
// Milliseconds since the navigation began.
window.opened = async () => (await until("body[data-ready]"), await painted(), performance.now());
window.searched = async (words) => {
  const start = performance.now();
  if (document.querySelector("dialog").open) {
    Object.assign(document.querySelector("#search"), { value: words }).dispatchEvent(new Event("input"));
  } else {
    document.querySelector("#find input").value = words;
    document.querySelector("#find").requestSubmit();
  }
  await painted();
  const listed = performance.now() - start;
  await until("dialog[aria-busy=false]");
  return [listed, performance.now() - start, document.querySelector("#matches").textContent];
};
"""


def page(folder: Path) -> Iterator[Row]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise Broken("The part page needs chromium on PATH.")
    from playwright.sync_api import sync_playwright

    report = _report(folder / "page")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_FLAGS)
        rounds = [_visit(browser, report) for _ in range(ROUNDS)]
    found = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
    work = f"Main's page, {STEPS:,} steps in {report.stat().st_size / 1e6:.1f} MB"
    opens = f"{found['open']:.2f} s ({found['open cpu']:.2f} CPU)"
    yield Row(f"{work}: opens", opens, target="under 2 s", met=found["open"] < 2)
    for key, words in (("first", "the first search, which opens the list"), ("search", "the slowest other")):
        yield Row(f"{work}: {words}", f"{found[key]:.0f} ms", target="under 200 ms", met=found[key] < 200)
    yield Row(f"{work}: the first conversation", f"{found['conversation']:.0f} ms")


def _visit(browser: Any, report: Path) -> dict[str, float]:
    """In a new context, so that nothing is cached."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.add_init_script(_TIMERS)
        tab = context.new_page()
        meter = context.new_cdp_session(tab)
        meter.send("Performance.enable")
        tab.goto(report.as_uri(), wait_until="commit")
        opened = tab.evaluate("opened()") / 1000
        spent = {each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]}
        first, *others = (tab.evaluate("(words) => searched(words)", words) for words in SEARCHES)
    if len({matches for *_, matches in (first, *others)}) < len(SEARCHES):
        raise Broken(f"The searches did not each find their own steps: {[first, *others]}")
    found = {"open": opened, "open cpu": spent["ProcessTime"], "first": first[0], "conversation": first[1]}
    return found | {"search": max(listed for listed, *_ in others)}


def _report(lab: Path) -> Path:
    if not (lab / "main/grades.jsonl").exists():
        from benchmarks.fallible import serving

        lab.mkdir(parents=True, exist_ok=True)
        prices = {name: {"price": {"input": price, "output": 5 * price}} for name, price in MODELS.items()}
        (lab / "models.yaml").write_text(json.dumps({"models": prices}))
        with serving() as url:
            options = [*(f"--model={name}" for name in MODELS), "--base-url", url, "--exploratory"]
            graftbench("run", "Main", *options, "--out", "main", folder=lab)
    if (steps := (lab / "main/grades.jsonl").read_bytes().count(b"\n")) != STEPS:
        raise Broken(f"The run in {lab} has {steps:,} steps, not {STEPS:,}.")
    graftbench("analyze", "main", folder=lab)
    return lab / "analyses/main/report.html"


if __name__ == "__main__":
    rows = list(page(Path(sys.argv[1]).resolve()))
    print(table(rows))
    sys.exit(any(row.met is False for row in rows))
