"""The committed run of a real model."""

import shutil

from tests.conftest import ROOT

NAME = "X-smollm2-2026-12-25"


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
