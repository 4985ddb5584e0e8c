"""Small labs in the working directory, and ways to look into a run folder."""

import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

from graftbench import reader
from graftbench.records.journal.chain import encode, link
from tests.loopback import QUICK_RETRIES

SESSIONS = """---
question: Does history resolve a follow-up?
models: [m]
corpus: {generator: anaphora, seed: 7, options: {count: 2, buckets: [l]}}
arms: [X-history, X-stateless]
gates:
  G: {claim: superior, arm: X-history, against: X-stateless, where: {kind: anaphora}}
---
Two editing sessions of twelve steps.
"""

EDITS = """---
question: Is a patch on a view as good as one on the tree?
models: [m]
corpus: {generator: edits, seed: 7, options: {count: 6, buckets: [s]}}
arms:
  tree: {}
  view: {show: {what: view}}
gates:
  G: {claim: rate, arm: view, at_least: 50}
---
Six single edits.
"""

JUDGED = """---
question: Does an editor need to see the goal?
models: [m]
roles: {judge: first, second-judge: second}
corpus: {generator: rewrites, seed: 7, options: {count: 2}}
grader: rewrite
arms: [V-instr, V-doc-view1]
judging:
  control: V-instr
  judges: [judge, second-judge]
  calibration: few
  bars: {known: 3}
---
Two rewrites.
"""

FEW_PROBES = """from graftbench.bundled.corpora import rewrites


def calibration(source):
    return [probe for probe in rewrites.calibration(source) if probe.kind == "known"][:3]
"""

RUN = Path("run")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    write(path, text.replace(old, new, 1))


def make_lab(brief):
    write("briefs/BRIEF-t.md", brief)
    write("corpora/few.py", FEW_PROBES)
    write("models.yaml", QUICK_RETRIES)


def register(cli):
    assert cli("register", "t").status == 0
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init", "-q"), ("add", "briefs", "corpora"), (*who, "commit", "-qm", "Register")):
        subprocess.run(["git", *arguments], check=True)


def on(server, *more, out=RUN, exploratory=True):
    """The arguments that run the lab's brief on a loopback server."""
    flag = ["--exploratory"] if exploratory else []
    return ["run", "t", "--model", "m", "--base-url", server.url, "--out", out, *flag, *more]


def on_all(server, *more, briefs=("all",)):
    """The same for several briefs, whose runs go in out/."""
    return ["run", *briefs, "--model", "m", "--base-url", server.url, "--out", "out", "--exploratory", *more]


def spawn(arguments, **options):
    command = [sys.executable, "-m", "graftbench", *map(str, arguments)]
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Or it would inherit a nohup of the tests.
    try:
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    finally:
        signal.signal(signal.SIGHUP, before)


def flawless(body):
    """The reader's reply without its mark, to stand in for a model where standing is under test."""
    return reader.respond(body) | {"system_fingerprint": "scripted"}


def costing(dollars):
    def respond(body):
        reply = flawless(body)
        return reply | {"usage": reply["usage"] | {"cost": dollars}}

    return respond


def lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def grades(run=RUN, without=("seconds", "cost")):
    return [{k: v for k, v in row.items() if k not in without} for row in lines(Path(run) / "grades.jsonl")]


def results(run=RUN):
    """The grades, less what they say of attempts that failed on the way."""
    return grades(run, without=("seconds", "cost", "given_up", "rerolled", "bought_twice"))


def outcomes(run=RUN):
    return Counter(row["outcome"] for row in grades(run))


def journals(run=RUN):
    return sorted(Path(run).glob("journal/*.jsonl"))


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def forge(path, change):
    """Rewrite a journal as someone who knows the format would: `change` its records, then mend the chain."""
    records = [{key: value for key, value in record.items() if key != "hash"} for record in lines(path)]
    old = [record["hash"] for record in lines(path)]
    change(records)
    renamed, previous, text = {}, "", b""
    for before, record in zip(old, records, strict=True):
        if "after" in record:
            record["after"] = renamed.get(record["after"], "")
        previous, line = link(previous, encode(record))
        renamed[before], text = previous, text + line
    path.write_bytes(text)
    (path.parent.parent / "seals" / f"{path.stem}.json").unlink()
