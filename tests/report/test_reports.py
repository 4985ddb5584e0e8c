import csv
import io
import json

import pytest

from graftbench.analysis.model import Amendment
from graftbench.report.data import as_csv, as_json
from graftbench.report.markdown import render_markdown
from graftbench.report.terminal import render_terminal
from tests.analysis.grades import analysed, brief, edits, sessions
from tests.analysis.test_tables import PROTOCOLS

TIE = "gates: {H2: {claim: non-inferior, margin: 10, arm: A, against: B, original: no-difference}}"
ROWS = sessions("A", "1011 " * 5 + "1111 " * 7) + sessions("B", "1111 " * 12)
TEXTS = [render_terminal, render_markdown]
FORMATS = [*TEXTS, as_csv, lambda analysis: json.dumps(as_json(analysis), allow_nan=False)]


def flowing(text):
    return " ".join(text.replace("\\", "").split())


@pytest.mark.parametrize("render", TEXTS)
def test_both_verdicts_stand_side_by_side(render):
    text = flowing(render(analysed(brief(TIE), ROWS)))
    assert "H2: INCONCLUSIVE; under the original's rule (p > 0.05): pass" in text


@pytest.mark.parametrize("render", FORMATS)
def test_a_rehearsal_says_that_it_is_no_models_result(render):
    assert "no model's result" in flowing(render(analysed(brief(TIE), ROWS, standing="rehearsal")))
    assert "no model's result" not in flowing(render(analysed(brief(TIE), ROWS)))


@pytest.mark.parametrize("render", TEXTS)
def test_every_line_about_an_ablation_says_so(render):
    rows = edits("A", "11", variant="protocol=v2") + edits("A", "0i", variant="protocol=v1")
    lines = [
        line for line in render(analysed(brief(variants=PROTOCOLS), rows)).splitlines() if "A v1" in line
    ]
    assert len(lines) >= 3
    assert all("(ablation)" in line for line in lines)


@pytest.mark.parametrize("render", TEXTS)
def test_caveats_are_listed(render):
    amendments = (Amendment("2026-01-02", "A wider margin", True),)
    analysis = analysed(brief(), edits("A", "1?"), deviations=("The seed changed.",), amendments=amendments)
    text = flowing(render(analysis))
    for said in ("The seed changed.", "after the lab had data: A wider margin", "Unfinished: 1 of 2 steps"):
        assert said in text
    assert "Success, exploratory" in text


def test_the_terminal_keeps_to_80_columns_whatever_the_names_and_loses_no_figure():
    arm, models = "a-long-name-" * 8, [f"vendor/model-{n}" for n in range(6)]
    plan = f"tables: [{{published: {{{arm}: [{', '.join(['1000/1000'] * 6)}]}}}}]"
    rows = [
        r for name in (arm, "B") for m in ("m" * 90, "n") for r in edits(name, "10ib?d", model=m, cost=None)
    ]
    text = render_terminal(analysed(brief(plan, f"{arm} B", models=models), rows))
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("1000/1000") == 12


def test_markup_and_formulas_stay_text():
    rows = edits("A", "1", model="=cmd|<b>x</b>") + edits("A", "1")
    analysis = analysed(brief(), rows, warnings=("# [link](x)\n<script>\x1b[2J",))
    markdown = render_markdown(analysis)
    assert "| =cmd\\|\\<b\\>x\\</b\\> |" in markdown
    assert "- \\# \\[link\\](x) \\<script\\>\\\\x1b\\[2J" in markdown
    assert "'=cmd|<b>x</b>" in {row["model"] for row in csv.DictReader(io.StringIO(as_csv(analysis)))}


def test_the_csv_and_the_json_hold_the_same_unrounded_figures():
    analysis = analysed(brief(TIE), ROWS)
    (found,) = as_json(analysis)["comparisons"]
    (line,) = (row for row in csv.DictReader(io.StringIO(as_csv(analysis))) if row["kind"] == "comparison")
    assert (found["first_only"], found["second_only"], found["p"], found["margin"]) == (0, 5, 0.0625, 0.1)
    assert (float(line["estimate"]), float(line["low"])) == (-5 / 48, found["low"])


@pytest.mark.parametrize("render", FORMATS)
@pytest.mark.parametrize("rows", [[], sessions("A", "?? ??") + sessions("B", "?? ??")])
def test_a_run_with_nothing_finished_is_inconclusive(render, rows):
    assert "inconclusive" in render(analysed(brief(TIE), rows))
