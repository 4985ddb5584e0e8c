"""The report page of study Main at full size on four mock models, in headless Chromium.

`python -m benchmarks.page FOLDER` keeps the run in that folder, so that measuring again does not repeat it.
"""

import json
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.processes import Broken, graftbench
from benchmarks.results import Row, table

MODELS = {"mock-4": 5.0, "mock-8": 3.0, "mock-12": 1.0, "mock-20": 0.3}
"""Each with its price for a million input tokens."""
STEPS, ROUNDS = 13_440, 5
SEARCHES = ("e", "remove", "cut off", "mock-20 wrong", "no such words")

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # Pages of Chromium's own, which cost CPU.
]
_TIMERS = """
const painted = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
let start = 0; // The page's clock begins with the navigation.
window.shown = async (selector) => {
  while (!document.querySelector(selector)) await painted();
  await painted();
  return (performance.now() - start) / 1000;
};
window.searched = (words) => {
  start = performance.now();
  if (document.querySelector("dialog").open) {
    Object.assign(document.querySelector("#search"), { value: words }).dispatchEvent(new Event("input"));
  } else {
    document.querySelector("#find input").value = words;
    document.querySelector("#find").requestSubmit();
  }
  return shown("dialog[open] #matches b");
};
"""


class Time(NamedTuple):
    seconds: float
    cpu: float
    """Of the page's main thread. On a busy machine it is the better guide."""


def page(folder: Path) -> Iterator[Row]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise Broken("The part page needs chromium on PATH.")
    from playwright.sync_api import sync_playwright

    report = _report(folder / "page")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        rounds = [list(_visit(browser, report)) for _ in range(ROUNDS)]
    targets = {
        f"Main's page of {report.stat().st_size / 1e6:.1f} MB opens": 2000,
        "Its first search, which opens the list": 200,
        "From that search to the first conversation": None,
        "The slowest later search": 200,
    }
    for (work, limit), *times in zip(targets.items(), *rounds, strict=True):
        wall, cpu = (1000 * statistics.median(each) for each in zip(*times, strict=True))
        row = Row(work, f"{wall:,.0f} ms ({cpu:,.0f} CPU)")
        yield row._replace(target=f"under {limit:,} ms", met=wall < limit) if limit else row


def _visit(browser: Any, report: Path) -> Iterator[Time]:
    """In a new context, so that nothing is cached."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.add_init_script(_TIMERS)
        tab = context.new_page()
        meter = context.new_cdp_session(tab)
        meter.send("Performance.enable")

        def cpu() -> float:
            metrics = meter.send("Performance.getMetrics")["metrics"]
            return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))

        tab.goto(report.as_uri(), wait_until="commit")
        yield Time(tab.evaluate("shown('body[data-ready]')"), cpu())
        searches, matches = [], set()
        for words in SEARCHES:
            before = cpu()
            listed = Time(tab.evaluate("(words) => searched(words)", words), cpu() - before)
            whole = Time(tab.evaluate("shown('dialog[aria-busy=false]')"), cpu() - before)
            searches.append((listed, whole))
            matches.add(tab.text_content("#matches"))
    if len(matches) < len(SEARCHES):
        raise Broken(f"The searches did not each find their own steps: {matches}")
    yield from searches[0]
    yield max(listed for listed, _ in searches[1:])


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
