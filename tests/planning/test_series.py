"""Several studies in one plan, held against what a provider then bills."""

from pathlib import Path

import pytest

from graftbench.planning.waves import least_waves
from graftbench.records.store import open_run
from tests.batches.provider import provider
from tests.runner.labs import EDITS, FEW_PROBES, JUDGED, edit, write

SHARING = EDITS.replace("tree: {}", "control: {}\n  tools: {reply: tools}").replace("count: 6", "count: 4")
"""Its `control` and `view` are the first four tasks of the other's `tree` and `view`."""


@pytest.fixture(autouse=True)
def briefs(cli):
    assert cli("init").status == 0
    write("models.yaml", "defaults: {price: {input: 3, output: 15}}")
    write("corpora/few.py", FEW_PROBES)
    for name, text in {"a": EDITS, "b": SHARING, "c": JUDGED, "d": JUDGED}.items():
        write(f"briefs/BRIEF-{name}.md", text)


def test_the_plan_of_a_series_is_what_the_provider_bills_after_a_pilot_too(cli, monkeypatch):
    monkeypatch.setattr("graftbench.runner.batches.flight.FIRST_POLL", 0.0005)
    edit("briefs/BRIEF-c.md", "V-doc-view1", "V-doc-view2")  # The reader solves it, so no pair is forfeited.
    edit("briefs/BRIEF-d.md", "V-doc-view1", "V-doc-view2")
    with provider() as server:
        options = ("--model", "m", "--base-url", server.url, "--batch", "--reuse", "--json")
        assert cli("run", "a", "--limit", 1, "--exploratory", *options).status == 0
        server.bill.clear()
        plan = cli("plan", "a", "b", "c", "d", *options).json
        run = cli("run", "a", "b", "c", "d", "--exploratory", *options)
        assert run.status == 0, run.err
        after = cli("plan", "a", "b", "c", *options).json
    assert plan["calls"] == len(server.bill)
    assert plan["cost"] == pytest.approx(server.dollars, rel=1e-6) != 0
    assert [each["calls"] for each in plan["studies"]] == [
        each["new_replies"] for each in run.json["studies"]
    ]
    assert [study["reusable"]["cells"] for study in plan["studies"]] == [2, 8, 0, 4 + 2 * (3 + 2)]
    assert (after["calls"], after["cost"], after["waves"]) == (0, 0, 0)
    for study, done in zip(plan["studies"][1:3], run.json["studies"][1:3], strict=True):
        stored = open_run(Path(done["run"]))
        assert 1 < least_waves(stored.study, stored.cells, stored.manifest.models_by_key) == study["waves"]


def test_without_reuse_the_plan_says_what_it_would_save(cli):
    full, less = (cli("plan", "a", "b", "--json", *more).json for more in ((), ["--reuse"]))
    assert (
        full["reusable"]
        == less["reusable"]
        == {"cells": 8, "cost": pytest.approx(full["cost"] - less["cost"])}
    )
    assert full["calls"] == sum(study["calls"] for study in full["studies"]) == less["calls"] + 8
    assert "--reuse would copy 8 cells" in cli("plan", "a", "b").out
    assert "reuse" not in cli("plan", "a").out


def test_cells_whose_settings_or_requests_differ_are_not_shared(cli):
    edit("briefs/BRIEF-b.md", "arms:", "settings: {max_tokens: 99}\narms:")
    assert cli("plan", "a", "b", "--json").json["reusable"]["cells"] == 0
    write("other/briefs/BRIEF-e.md", EDITS)
    assert cli("plan", "a", "other/briefs/BRIEF-e.md", "--json").json["reusable"]["cells"] == 12
    write("other/briefs/prompts/request.md", "{{ shown }}\n\nRequest: {{ instruction }}")
    assert cli("plan", "a", "other/briefs/BRIEF-e.md", "--json").json["reusable"]["cells"] == 0


def test_a_study_that_fails_or_cannot_be_read_hides_no_other(cli, monkeypatch):
    """With four briefs and two cores, they are planned in other processes."""
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    edit("briefs/BRIEF-b.md", "control: {}", "control: {expect: blind}")
    edit("briefs/BRIEF-c.md", "generator: rewrites", "generator: rewrite")
    result = cli("plan", "all")
    table = {line.split()[0]: line.split()[1] for line in result.out.splitlines()[3:7]}
    assert table == {"a": "ok", "b": "FAILED", "c": "FAILED", "d": "ok"}
    assert "Total of 3" in result.out
    assert (
        "FAILED b: Arm control is declared blind" in result.out
        and "FAILED c: briefs/BRIEF-c.md" in result.out
    )
    assert (result.status, result.err) == (2, "2 of 4 plans failed: b, c.\n")

    result = cli("plan", "a", "b", "--json")
    assert (result.status, result.json["passed"]) == (1, False)
    assert result.json["studies"][0] == cli("plan", "a", "--json").json
