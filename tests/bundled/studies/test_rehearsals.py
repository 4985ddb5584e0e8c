import ast
import csv
import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from statistics import median

import pytest

from graftbench import reader
from graftbench.analysis.build import analysis_of
from graftbench.analysis.joining import evidence_of
from graftbench.planning import plan_study
from graftbench.records.store import open_run
from graftbench.study.briefs.claims import PAIRED_CLAIMS
from graftbench.trees.replies import REPLY_FORMATS
from tests.analysis.grades import analysed, sessions
from tests.bundled.studies.bundled import NAMES, NOT_OF_THE_SERIES, bundled
from tests.conftest import ROOT
from tests.loopback import loopback


def grades(folder):
    return [json.loads(line) for line in (folder / "grades.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", NAMES)
def test_a_slice_of_each_study_rehearses_as_its_arms_declare(name, cli, tmp_path):
    result = cli("reproduce", name, "--limit", 3, "--out", "run")
    assert result.status == 0, result.err
    assert "rehearsal" in result.out
    conditions = {(c.section, c.label, c.variant): c.arm for c in bundled(name).study.brief.conditions()}
    rows = grades(tmp_path / "run")
    assert {(row["section"], row["arm"], row["variant"]) for row in rows} == set(conditions)
    for row in rows:
        expect = conditions[row["section"], row["arm"], row["variant"]].expectation(row["tags"])
        assert expect == "partial" or row["success"] == (expect != "blind"), row

    # Three tasks may miss a slice, but nothing else may leave a table or a claim without figures.
    analysis = analysis_of(evidence_of([open_run(tmp_path / "run")]))
    checks = [check for gate in analysis.gates for leaf in gate.leaves() for check in leaf.checks]
    gaps = [check.reason for check in checks if not check.found]
    gaps += [warning for warning in analysis.warnings if "is empty" in warning]
    assert [gap for gap in gaps if not re.search("is in (the|its) slice|did not run", gap)] == []


@pytest.mark.parametrize("name", ["L", "N", "R"])
def test_a_search_for_the_arm_that_works_adjusts_for_its_chances(name):
    [gate] = bundled(name).study.brief.gates.values()
    families = [{leaf.family for leaf in part.leaves() if leaf.claim in PAIRED_CLAIMS} for part in gate.parts]
    assert gate.any and set.intersection(*families) - {None}


def test_a_node_that_is_found_by_counting_can_be_counted_again_in_the_view_of_what_was_grounded():
    loaded = bundled("N")
    counted = tuple(
        task for task in loaded.study.tasks["main"] if "reading order" in task.steps[0].instruction
    )
    plan = plan_study(replace(loaded, study=replace(loaded.study, tasks={"main": counted})), ["reader"])
    assert [row["success"] for row in plan.rows if row["arm"] == "N-ground2"] == [True] * len(counted) != []
    assert plan.failures == []


def test_main_counts_each_follow_up_task_once_whichever_step_lost_its_node():
    def task(number, marks, *lost):
        rows = sessions("A", marks, number, variant="regime=parity;protocol=v2", tags={"family": "reference"})
        for row, value in zip(rows, lost, strict=False):
            row["metrics"] = {"id_ref_failure": value}
        return rows

    rows = [*task(0, "11", False), *task(1, "0b", True), *task(2, "10", False, True), *task(3, "ib")]
    tables = analysed(bundled("Main").study.brief, rows).tables
    [[line]] = (table.lines for table in tables if table.measure.metric == "id_ref_failure")
    assert (line.rate.successes, line.rate.n) == (2, 4)


def test_x_rehearses_in_full_and_its_gate_needs_the_powered_size(cli, tmp_path):
    text = cli("reproduce", "X", "--out", "run").out
    solved = Counter(
        r["arm"] for r in grades(tmp_path / "run") if r["success"] and r["tags"]["kind"] == "anaphora"
    )
    assert solved == {"X-history": 48, "X-window2": 48, "X-lastedit": 48}
    assert "inconclusive" in text.lower() and "11.4" in text
    powered = cli(
        "reproduce", "X", "--size", "powered", "--arm", "X-history", "--arm", "X-lastedit", "--json"
    )
    assert powered.json["verdict"] == "pass"


def test_input_per_step_is_flat_without_history_and_grows_with_it(cli, tmp_path):
    assert cli("run", "S", "--model", "reader", "--limit", 2, "--out", "run").status == 0
    tokens = defaultdict(list)
    for row in grades(tmp_path / "run"):
        tokens[row["arm"], row["tags"]["third"]].append(row["input_tokens"])
    growth = {arm: median(tokens[arm, "3"]) / median(tokens[arm, "1"]) for arm in ("S-system", "S-view")}
    assert 0.8 < growth["S-system"] < 1.2
    assert growth["S-view"] > 3


def test_on_the_wire_only_the_ablation_drops_tool_calls(cli):
    with loopback(reader.respond) as server:
        result = cli("reproduce", "G", "--model", "m", "--base-url", server.url, "--arm", "G1", "--limit", 1)
    assert result.status == 0
    assert "ablation" in result.out.lower()
    follow_ups = [
        seen.body["messages"]
        for seen in server.requests
        if "that you added" in str(seen.body["messages"][-1]["content"])
    ]
    turns = [Counter(message["role"] for message in messages) for messages in follow_ups]
    # At each depth, one conversation has a result for every earlier edit, and one has none.
    assert sorted((turn["user"] - 1, turn["tool"]) for turn in turns) == [
        (1, 0),
        (1, 1),
        (3, 0),
        (3, 3),
        (7, 0),
        (7, 7),
    ]
    for messages, turn in zip(follow_ups, turns, strict=True):
        assert sum("tool_calls" in message for message in messages) == turn["tool"]


def test_no_module_of_the_harness_knows_a_study_or_an_arm_by_name():
    studies = set(NAMES) - {"regress"}  # The default suite has its command's name.
    labels = {label for name in NAMES for label in bundled(name).study.brief.arms} | studies
    labels -= REPLY_FORMATS.keys()  # An arm may be named after its reply format.
    found = set()
    for path in (ROOT / "harness").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            # A lone letter is a metavar or a unit, unless something is being compared with it.
            compared = isinstance(node, ast.Compare | ast.MatchValue)
            texts = (n.value for n in (ast.walk(node) if compared else [node]) if isinstance(n, ast.Constant))
            found |= {(path.name, text) for text in texts if text in labels and (compared or len(text) > 1)}
    assert found == set()


@pytest.mark.parametrize("name", [name for name in NAMES if name not in NOT_OF_THE_SERIES])
def test_every_published_count_stands_in_barkup_benchs_tables(name, shared):
    counts = defaultdict(set)
    for file in ("single", "multiturn"):
        sizes = defaultdict(list)
        with shared(f"published/{file}.csv").open() as table:
            for row in csv.DictReader(table):
                count, key = (
                    (int(row["successes"]), int(row["n"])),
                    (row["arm"].replace("@", "-"), row["model"]),
                )
                counts[key].add(count)
                if row["study"] in ("AE", "AH", "AI"):  # Their tables leave out a response that never came.
                    counts[key].add((0, count[1]))
                if row["metric"] == "reading_enforced":  # The rest of those texts were honored.
                    counts[key].add((count[1] - count[0], count[1]))
                if row["slice"].startswith("bucket=") and row["metric"] == "success":
                    sizes[key, row["study"]].append(count)
        for (key, _), parts in sizes.items():  # Some totals were published only by size.
            counts[key].add(tuple(map(sum, zip(*parts, strict=True))))
    brief, checked = bundled(name).study.brief, 0
    for table in brief.tables:
        for line, figures in table.published.items():
            by_model = figures if isinstance(figures, dict) else dict(zip(brief.models, figures, strict=True))
            for model, figure in by_model.items():
                if isinstance(figure, str) and figure.count("/") == 1:
                    arm = line.split()[0]
                    assert tuple(map(int, figure.split("/"))) in counts[arm, model] | counts[arm, "none"], (
                        line
                    )
                    checked += 1
    assert checked
