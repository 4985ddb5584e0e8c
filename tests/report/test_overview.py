import contextlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest
from rich.cells import cell_len

from graftbench.report.overview import gathering
from graftbench.report.overview.page import render_page
from graftbench.report.overview.terminal import render_terminal
from tests.report.overview_lab import ODD, QUESTION, build, graftbench
from tests.runner.labs import edit, journals


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overview")
    billed = build(folder)
    with contextlib.chdir(folder):
        assert graftbench("overview").status == 0
    return folder, billed


@pytest.fixture(autouse=True)
def lab(cli, built):
    shutil.copytree(built[0], ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))


@pytest.fixture
def analysed(monkeypatch):
    """The names of the runs that are analysed from now on."""
    names, real = [], gathering.evidence_of
    monkeypatch.setattr(gathering, "evidence_of", lambda runs: names.append(runs[0].path.name) or real(runs))
    return names


def runs(result):
    return {run["run"]: run for study in result.json["studies"] for run in study["runs"]}


def links():
    page = Path("analyses/overview.html").read_text()
    return {Path("analyses", unquote(link)) for link in re.findall(r'<a [^>]*href="([^"]*)"', page)}


def test_every_run_of_the_lab_has_its_verdict_figure_standing_and_cost(cli):
    result = cli("overview", "--json")
    assert [(study["study"], len(study["runs"])) for study in result.json["studies"]] == [("t", 3), ("u", 1)]
    assert result.json["studies"][0]["question"] == QUESTION
    found = {
        (name, own["model"]): (own["word"], run["standing"], run["is_finding"], own["cost"])
        for name, run in runs(result).items()
        for own in run["models"]
    }
    assert found == {
        ("runs/pilot", "m"): ("Pilot", "pilot", False, 2),
        (f"runs/{ODD}", "m"): ("Holds", "replication", True, 4),
        (f"runs/{ODD}", "weak"): ("Does not hold", "replication", True, 6),
        ("runs/stopped", "m"): ("Unfinished", "exploratory", False, 1),
        ("runs/t-reader", "reader"): ("Rehearsal", "rehearsal", False, 0),
    }
    figures = [own["figure"] for own in runs(result)[f"runs/{ODD}"]["models"]]
    assert [(figure["ours"], figure["published"]) for figure in figures] == [("6/6", "5/6"), ("0/6", "5/6")]


def test_named_studies_come_first_and_letters_in_the_order_of_the_series():
    entry = changed(ODD, {}).entries[0]
    order = ["granite", "Main", "F", "Z", "AA"]
    entries = [replace(entry, summary=replace(entry.summary, study=name)) for name in sorted(order)]
    assert [each.summary.study for each in sorted(entries, key=gathering._place)] == order


def test_models_stand_side_by_side_and_what_is_no_finding_is_in_capitals(cli):
    lines = [" ".join(line.split()) for line in cli("overview").out.splitlines()]
    assert {"m (1) m (2) weak reader", "Verdict PILOT Holds Does not hold REHEARSAL"} <= set(lines)
    assert f"Over all the models in runs/{ODD}: does not hold." in lines
    assert {
        "Claim: A view solves most edits (gate G).",
        "m (1): runs/pilot",
        "m: 10 of 12 steps to go",
    } <= set(lines)


def test_the_total_is_what_was_billed_though_replies_were_reused_or_a_run_copied(cli, built):
    shutil.copytree("runs/pilot", "runs/pilot-again")
    result = cli("overview", "runs", "runs/pilot", "--json")
    assert (result.json["cost"], runs(result)[f"runs/{ODD}"]["reused_cells"]) == (built[1], 4)
    assert runs(result)["runs/pilot-again"]["copy_of"] == "runs/pilot"


def test_only_a_run_or_report_that_has_changed_is_analysed_again(cli, analysed):
    before = cli("overview", "--json").json
    assert analysed == []
    page = Path("analyses/pilot/report.html").read_bytes()
    Path("analyses/pilot/report.html").write_text("stale")
    shutil.rmtree("analyses/stopped")
    Path("analyses/t-reader/summary.json").write_text('{"run": 1')
    assert cli("overview", "--json").json == before
    assert analysed == ["pilot", "stopped", "t-reader"]
    assert Path("analyses/pilot/report.html").read_bytes() == page
    assert len(links()) == 4 and all(link.is_file() for link in links())


def test_a_run_that_has_gone_further_gets_a_new_report(cli):
    def steps(limit):
        assert cli("run", "t", "--model", "reader", "--out", "more", "--limit", limit).status == 0
        return runs(cli("overview", "more", "--json"))["more"]["steps"], Path(
            "analyses/more/report.md"
        ).read_text()

    (few, first), (many, second) = steps(1), steps(3)
    assert (few, many) == (2, 6) and first != second


def test_reproducing_several_ends_with_the_overview_and_analyses_each_run_once(cli, analysed):
    command = "reproduce", "t", "u", "--exploratory", "--out", "series"
    assert "2 rehearsed studies. No findings" in cli(*command).out
    assert list(runs(cli("overview", "series", "--json"))) == ["series/t", "series/u"]
    assert analysed == ["t", "u"]


def test_runs_whose_folders_have_one_name_keep_their_reports_apart(cli):
    shutil.copytree("runs/pilot", "a/t")
    shutil.copytree("runs/t-reader", "b/t")
    reports = [Path(run["report"]) for run in runs(cli("overview", "a", "b", "--json")).values()]
    standings = [json.loads(report.with_suffix(".json").read_text())["standing"] for report in reports]
    assert (standings, links()) == (["pilot", "rehearsal"], set(reports))


DAMAGE = {
    "run.json is missing": lambda: Path("runs/pilot/run.json").unlink(),
    "run.json is not as graftbench wrote it": lambda: Path("runs/pilot/run.json").write_text("{"),
    "is missing or empty": lambda: journals("runs/pilot")[0].unlink(),
    "tasks.jsonl does not match": lambda: edit("runs/pilot/tasks.jsonl", "edit", "tide"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_run_is_named_and_hides_no_other(cli, cause):
    DAMAGE[cause]()
    result = cli("overview", "--json")
    (damaged,) = result.json["unreadable"]
    assert (result.status, damaged["run"], len(runs(result))) == (1, "runs/pilot", 3)
    assert cause in damaged["reason"]
    assert "runs/pilot is left out" in cli("overview").out
    assert "runs/pilot is left out" in Path("analyses/overview.html").read_text()
    assert "No run could be read" in cli("overview", "runs/pilot").out


def test_a_wrong_path_or_an_empty_lab_gets_one_sentence(cli):
    assert 'did you mean "runs/pilot"' in cli("overview", "runs/pilto").err
    assert "briefs holds no run" in cli("overview", "briefs").err
    shutil.rmtree("runs")
    result = cli("overview")
    assert (result.status, result.err) == (2, 'runs holds no run; make one with "graftbench reproduce X".\n')


def changed(name, *changes):
    """The overview of a run, as if there were one for each change to its summary."""
    overview = gathering.gather([Path("runs", name)], Path("analyses"), lambda *_: None)
    (entry,) = overview.entries
    return replace(overview, entries=[replace(entry, summary=replace(entry.summary, **c)) for c in changes])


def test_an_alert_comes_before_the_table_and_the_verdict_is_in_doubt(cli, monkeypatch):
    monkeypatch.setattr("graftbench.analysis.build.history_alerts", lambda rows: ["Dropped tool calls."])
    shutil.rmtree("analyses")
    out = cli("overview", f"runs/{ODD}").out
    assert out.index("Dropped tool calls.") < out.index("Verdict") and out.count("IN DOUBT") == 2
    page = Path("analyses/overview.html").read_text()
    assert page.index("Dropped tool calls.") < page.index("<table") and "chip pass" not in page


def test_claims_that_fared_differently_are_counted_beside_the_verdict():
    own = replace(changed(ODD, {}).entries[0].summary.models[1], claim_verdicts=("pass", "fail", "pass"))
    assert "claims: holds (2), does not hold (1)" in render_terminal(changed(ODD, {"models": (own,)}), 80)


def test_an_unknown_cost_is_never_taken_for_nothing():
    overview = changed("pilot", {"cost": None}, {"cost": 2.0})
    assert "Cost of 2 runs: at least $2.00, without 1 run of unknown cost" in render_page(overview)


@pytest.mark.parametrize("models", [1, 6])
@pytest.mark.parametrize("width", [80, 100])
def test_long_names_and_figures_fit_the_width_and_lose_nothing(models, width):
    own = changed("pilot", {}).entries[0].summary.models[0]
    figure = replace(own.figure, ours="1735/1800 against 1751/1800", published="1693/1800 against 1700/1800")
    each = tuple(
        replace(own, model=f"maker/模型-with-a-very-long-name-{n}", figure=figure, cost=1234.5)
        for n in range(models)
    )
    text = render_terminal(changed("pilot", {"models": each}), width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert [text.count(part) for part in ("1751/1800", "1693/1800", "$1,234.50")] == [models] * 3
