"""The committed runs of real models."""

import shutil
from pathlib import Path

from graftbench import load_run
from tests.conftest import ROOT

NAME = "X-smollm2-2026-12-25"
CHECKS = {"journal", "registration", "order", "outcomes", "cells", "grades"}


def test_the_pilot_regrades_replays_and_analyses_to_what_is_committed(cli, tmp_path):
    run = shutil.copytree(ROOT / "runs" / NAME, tmp_path / "runs" / NAME)
    grades = (run / "grades.jsonl").read_bytes()
    (run / "grades.jsonl").unlink()
    assert cli("regrade", run).status == 0
    assert (run / "grades.jsonl").read_bytes() == grades
    assert cli("verify", run).status == 0

    assert cli("analyze", run, "--json").json["standing"] == "pilot"
    for report in (ROOT / "analyses" / NAME).glob("*.csv"):
        assert (tmp_path / "analyses" / NAME / report.name).read_bytes() == report.read_bytes()

    assert cli("regrade", run, "--replay").status == 0
    assert (run / "grades.jsonl").read_bytes() == grades


def test_the_registered_study_verifies_and_gives_the_readmes_figures(cli, tmp_path):
    name = "granite-granite-4.0-350m"
    run = shutil.copytree(ROOT / "runs" / name, tmp_path / "runs" / name)
    verified = cli("verify", run, "--json").json
    assert (verified["standing"], verified["deviations"]) == ("confirmatory", [])
    assert {check["name"] for check in verified["checks"] if check["status"] == "ok"} >= CHECKS
    assert cli("analyze", run, "--json").json["verdict"] == "pass"
    report = Path("analyses", name, "report.csv")
    assert report.read_bytes() == (ROOT / report).read_bytes()

    solved = load_run(run).groupby("arm")["success"].sum()
    sentence = (
        "solved {granite-patch} of 70 edits with a freely written patch, {granite-structured} with the same "
        "patch held to a JSON Schema, and {granite-tools} with tools"
    )
    assert sentence.format_map(solved) in " ".join((ROOT / "README.md").read_text().split())
