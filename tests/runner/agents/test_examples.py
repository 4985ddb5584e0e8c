"""The lab in examples/."""

import csv
import shutil
from pathlib import Path

from graftbench.gateway.serving import serving
from tests.conftest import ROOT
from tests.runner.agents.labs import agent_lab, edit, service
from tests.runner.labs import RUN, outcomes

ALERT = "Dropped tool calls: the agent of arm final-text left 4 of the model's 5 tool calls"


def test_every_output_leads_with_the_tool_calls_that_the_python_agent_drops(cli):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    with serving() as url:
        options = ("--model", "m", "--base-url", url, "--exploratory", "--limit", 1, "--out", RUN)
        ran = cli("run", "python", *options)
    assert outcomes() == {"correct": 10}
    for text in (ran.out, cli("analyze", RUN).out):
        assert " ".join(text.split()).startswith(ALERT)
    report = cli("analyze", RUN, "--json").json
    assert [alert[: len(ALERT)] for alert in report["alerts"]] == [ALERT]
    assert [arm["calls"]["dropped_tool_calls"] for arm in report["arms"]] == [0, 4]
    markdown, page, table = (Path(f"analyses/run/report.{end}").read_text() for end in ("md", "html", "csv"))
    assert markdown.splitlines()[2].startswith(f"**{ALERT}")
    assert page.index("Dropped tool calls") < page.index("<h1>")
    assert next(csv.DictReader(table.splitlines()))["note"].startswith(ALERT)
    assert cli("plan", "ai-sdk").status == 0


def test_a_gate_can_bound_dropped_tool_calls_and_regress_leads_with_them(cli):
    gate = "gates: {G: {claim: count, arm: app, metric: dropped_tool_calls=0, at_least: 2/2}}"
    with service(lambda job: edit(job, final_text=True)) as agent:
        agent_lab({"url": agent.url}, steps=2, more=gate)
        result = cli("regress", "--suite", "t", "--model", "reader")
    assert result.status == 1 and result.out.startswith("Dropped tool calls") and "1/2" in result.out
