"""--reuse: a cell that the lab has bought is copied, with where it came from."""

import json
import shutil
from pathlib import Path

import pytest

from graftbench.runner.delivery import DELIVERIES, DeliveryKind
from graftbench.runner.delivery.direct import DirectDelivery
from tests.loopback import error, loopback
from tests.runner.labs import (
    EDITS,
    JUDGED,
    SESSIONS,
    costing,
    edit,
    flawless,
    forge,
    grades,
    journals,
    lines,
    make_lab,
    on,
    on_all,
    outcomes,
    register,
    write,
)

OTHER = EDITS.replace("tree: {}", "control: {}").replace("what: view}", "what: view}, corrections: 0")
"""Its control is t's arm `tree`, under another label."""


def origins(run):
    attempts = (r["attempt"] for path in journals(run) for r in lines(path) if r.get("kind") == "attempt")
    return [attempt.get("reused") for attempt in attempts]


def test_a_pilots_cells_are_copied_and_the_run_verifies_without_the_pilot(cli):
    make_lab(EDITS)
    with loopback(costing(1)) as server:
        cli(*on(server, "--limit", 2, out="runs/pilot"))
        result = cli(*on(server, "--reuse", "--json")).json
    assert len(server.requests) == 12
    assert (result["new_replies"], result["cost"], result["reused"]) == (8, 8, {"runs/pilot": 4})
    assert [row.get("reused") for row in grades()] == ["runs/pilot"] * 4 + [None] * 8
    for origin in filter(None, origins("run")):
        record = lines(f"runs/pilot/journal/{origin['journal']}.jsonl")[origin["line"] - 1]
        assert (record["time"], record["cell"][2]) == (origin["time"], origin["arm"])
    shutil.rmtree("runs")
    assert cli("verify", "run").status == 0


def test_without_the_flag_a_run_says_what_it_is_about_to_buy_again(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        assert "--reuse" not in cli(*on(server, "--limit", 2, out="elsewhere/pilot")).err
        assert "4 cells will be bought a second time (4 in elsewhere/pilot)" in cli(*on(server)).err
        assert len(server.requests) == 16
        assert "--reuse" not in cli(*on(server)).err


def test_studies_of_one_command_say_so_too(cli):
    make_lab(EDITS)
    write("briefs/BRIEF-u.md", OTHER)
    with loopback(flawless) as server:
        assert "6 cells will be bought a second time (6 in study t)" in cli(*on_all(server)).err


@pytest.mark.parametrize("in_waves", [False, True])
def test_a_control_that_two_studies_share_is_bought_once(cli, monkeypatch, in_waves):
    make_lab(EDITS)
    write("briefs/BRIEF-u.md", OTHER)
    monkeypatch.setitem(DELIVERIES, "direct", DeliveryKind(DirectDelivery.for_runs, in_waves))
    with loopback(costing(1)) as server:
        result = cli(*on_all(server, "--reuse", "--json")).json
    assert (len(server.requests), result["calls"], result["cost"]) == (18, 18, 18)
    assert {(row["arm"], row.get("reused")) for row in grades("out/u")} == {
        ("control", "out/t"),
        ("view", None),
    }
    assert cli("verify", "out").status == 0


def test_a_study_buys_what_the_earlier_one_failed_to(cli, monkeypatch):
    make_lab(JUDGED)
    write("briefs/BRIEF-u.md", JUDGED)
    monkeypatch.setitem(DELIVERIES, "direct", DeliveryKind(DirectDelivery.for_runs, in_waves=True))
    with loopback(flawless, flawless, error(402), flawless) as server:
        t, u = cli(*on_all(server, "--reuse", "--json", "--concurrency", 1)).json["studies"]
    assert "out of credit" in t["stopped"] and u["stopped"] is None
    assert u["reused"] == {"out/t": 1} and cli("verify", "out/u").status == 0


@pytest.mark.parametrize("in_waves", [False, True])
def test_calibrations_and_judgements_are_copied_too(cli, monkeypatch, in_waves):
    make_lab(JUDGED)
    write("briefs/BRIEF-u.md", JUDGED)
    monkeypatch.setitem(DELIVERIES, "direct", DeliveryKind(DirectDelivery.for_runs, in_waves))
    with loopback(flawless) as server:
        t, u = cli(*on_all(server, "--reuse", "--json")).json["studies"]
    assert (t["new_replies"], u["new_replies"]) == (len(server.requests), 0)
    verdicts = ([row["verdict"] for row in lines(f"out/{name}/judgements.jsonl")] for name in "tu")
    assert next(verdicts) == next(verdicts)
    assert cli("verify", "out").status == 0


def test_twin_arms_and_repeats_never_share_a_sample(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--arm", "tree", out="runs/first"))
        edit("briefs/BRIEF-t.md", "view: {show: {what: view}}", "view: {}")
        result = cli(*on(server, "--reuse", "--repeats", 2, "--json")).json
    assert (result["reused"], result["new_replies"]) == ({"runs/first": 6}, 18)
    assert {(row["arm"], row["repeat"]) for row in grades() if "reused" in row} == {("tree", 1)}


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit("briefs/BRIEF-t.md", "seed: 7", "seed: 8"),
        lambda: edit("briefs/BRIEF-t.md", "models: [m]", "models: [m]\nsettings: {temperature: 1}"),
        lambda: edit("briefs/BRIEF-t.md", "{system: own}", "{system: own, corrections: 1}"),
        lambda: write("briefs/prompts/own.md", "Edit with care."),
    ],
    ids=["task", "setting", "arm", "request"],
)
def test_a_cell_that_differs_in_anything_is_bought(cli, change):
    make_lab(EDITS.replace("tree: {}", "tree: {system: own}"))
    write("briefs/prompts/own.md", "Edit.")
    with loopback(flawless) as server:
        cli(*on(server, "--arm", "tree", "--limit", 1, out="runs/first"))
        assert cli(*on(server, "--arm", "tree", "--limit", 1, "--reuse", "--json")).json["reused"]
        change()
        after = cli(*on(server, "--arm", "tree", "--limit", 1, "--reuse", "--json", out="second")).json
    assert after["new_replies"] and not after["reused"]


def test_the_oldest_sample_is_taken_and_a_copy_of_a_copy_names_the_run_that_paid(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, out="runs/z"))
        cli(*on(server, "--reuse", out="runs/y"))
        cli(*on(server, out="runs/a"))
        shutil.rmtree("runs/z")
        assert cli(*on(server, "--reuse", "--json")).json["reused"] == {"runs/z": 12}


def test_replies_from_before_the_registration_are_a_deviation(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--limit", 1, out="runs/early"))
        forge(journals("runs/early")[0], lambda records: [_backdate(record) for record in records])
        register(cli)
        cli(*on(server, "--limit", 3, exploratory=False, out="runs/late"))
        result = cli(*on(server, "--reuse", "--json", exploratory=False)).json
    assert result["reused"] == {"runs/late": 4, "runs/early": 2}
    (deviation,) = result["deviations"]
    assert deviation.startswith("2 reused replies are older than the study's registration")
    assert cli("verify", "run", "--json").json["deviations"] == [deviation]


def _backdate(record):
    if "time" in record:
        record["time"] = "2020" + record["time"][4:]


def test_an_unfinished_editing_session_is_not_copied_and_a_copy_that_was_cut_short_goes_on(cli):
    make_lab(SESSIONS)
    one = ("--arm", "X-history", "--concurrency", 1)
    with loopback(*[flawless] * 15, error(402), flawless) as server:
        assert cli(*on(server, *one, out="runs/first")).status == 3
        assert cli(*on(server, *one, "--reuse", "--json")).json["new_replies"] == 12
        (journal,) = journals()
        records = journal.read_bytes().splitlines(keepends=True)
        attempts = [n for n, record in enumerate(records) if json.loads(record).get("kind") == "attempt"]
        journal.write_bytes(b"".join(records[: attempts[5]]))
        shutil.rmtree("run/seals")
        assert cli(*on(server, *one, "--reuse", "--json")).json["new_replies"] == 12
    assert sum(map(bool, origins("run"))) == 12
    assert outcomes() == {"correct": 24} and cli("verify", "run").status == 0


def test_attempts_that_were_given_up_are_copied_with_their_cell(cli):
    make_lab(EDITS)
    with loopback(error(500), flawless) as server:
        cli(*on(server, "--concurrency", 1, out="runs/first"))
        cli(*on(server, "--reuse"))
    assert grades()[0]["given_up"] == {"HTTP 500": 1}


def test_a_damaged_run_is_named_and_gives_nothing(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, out="runs/first"))
        path = journals("runs/first")[0]
        Path(path).write_bytes(b'"answered":false'.join(path.read_bytes().rsplit(b'"answered":true', 1)))
        result = cli(*on(server, "--reuse", "--json"))
    assert "nothing is reused from runs/first" in result.err
    assert (result.status, result.json["new_replies"]) == (0, 12)
