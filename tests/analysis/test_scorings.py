"""A verdict must hold however doubtful steps are scored, and a pass says what it assumes."""

import json
import math
from pathlib import Path

import pytest

from tests.analysis.grades import analysed, brief, edits, gate, sessions
from tests.report.outputs import rendered

TIE = "claim: non-inferior, margin: 10, arm: A, against: B"


def marked(rows, *numbers, **facts):
    return [row | facts if number in numbers else row for number, row in enumerate(rows)]


@pytest.fixture
def compare(cli):
    def run(rows, *options):
        Path("t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        pairing = "--pair-by", "task,step", "--cluster-by", "task", "--margin", 10
        return cli("compare", "t.jsonl", "--arms", "A", "B", *pairing, *options)

    return run


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("111b " * 28, "1111 " * 28, "inconclusive"),
        ("111b " + "1111 " * 59, "1111 " * 60, "pass"),
        ("000b " * 28, "1111 " * 28, "fail"),
        ("0111 " * 28, "1bbb " * 28, "inconclusive"),
    ],
)
def test_a_claim_passes_or_fails_only_if_it_does_with_blocked_steps_scored_0_too(
    compare, first, second, verdict
):
    rows = sessions("A", first) + sessions("B", second)
    assert gate(TIE, rows).verdict == verdict
    assert compare(rows, "--json").json["verdicts"]["non_inferiority"] == verdict


@pytest.mark.parametrize(
    "claim",
    [
        "claim: rate, arm: A, at_least: 80",
        "claim: value, arm: A, at_least: 0.9",
        "claim: difference, arm: A, against: B, at_least: -5",
        "claim: equivalent, arm: A, against: B, margin: 10",
    ],
)
def test_no_kind_of_claim_passes_by_leaving_blocked_steps_out(claim):
    assert gate(claim, sessions("A", "1111 " * 40) + sessions("B", "1111 " * 40)).verdict == "pass"
    result = gate(claim, sessions("A", "111b " * 40) + sessions("B", "1111 " * 40))
    assert (result.verdict, "not with them scored 0" in result.reason) == ("inconclusive", True)


def test_a_blocked_step_is_not_scored_as_one_that_cost_nothing():
    assert gate("claim: value, arm: A, metric: tokens, at_least: 110", sessions("A", "1b")).verdict == "pass"


@pytest.mark.parametrize(("rerolled", "verdict"), [(1, "pass"), (12, "inconclusive")])
def test_rerolled_steps_count_as_missing_only_where_they_could_decide(compare, rerolled, verdict):
    rows = marked(edits("A", "1" * 100), *range(rerolled), rerolled=True) + edits("B", "1" * 100)
    result = gate(TIE, rows)
    assert (result.verdict, "re-rolled" in result.reason) == (verdict, verdict != "pass")
    assert "0 lost of 100" in result.checks[0].found
    assert compare(rows, "--json").json["verdicts"]["non_inferiority"] == verdict
    assert f"{rerolled} of A" in compare(rows).out


def test_a_rerolled_step_puts_the_end_of_its_task_in_doubt():
    rows = marked(sessions("A", "11 11"), 1, 3, metrics={"end_state": True})
    claim = "claim: count, arm: A, metric: end_state, at_least: 2/2"
    assert gate(claim, rows).verdict == "pass"
    assert gate(claim, marked(rows, 0, rerolled=True)).verdict == "inconclusive"


@pytest.mark.parametrize(
    "claim",
    [
        TIE,
        "claim: equivalent, margin: 8, arm: A, against: B",
        "claim: rate, arm: A, at_least: 90",
        f"family: F, all: [{{{TIE}}}, {{claim: rate, arm: B, at_least: 88}}]",
    ],
)
@pytest.mark.parametrize("first", ["111111 " * 30, "111110 11111b 11111? " + "111111 " * 37])
def test_a_pass_is_lost_at_exactly_the_correlation_that_it_names(claim, first):
    rows = sessions("A", first) + sessions("B", "111111 " * len(first.split()))
    lost = gate(claim, rows).lost_at
    assert 0.2 < lost <= 1
    verdicts = [gate(f"{claim}, icc_floor: {floor:.2f}", rows).verdict for floor in (lost - 0.01, lost)]
    assert verdicts == ["pass", "inconclusive"]


@pytest.mark.parametrize(("steps", "lost"), [("1111 ", math.inf), ("1 ", None)])
def test_a_pass_that_no_correlation_would_lose_names_none(steps, lost):
    assert gate(TIE, sessions("A", steps * 40) + sessions("B", steps * 40)).lost_at == lost


def test_every_output_gives_the_correlation_beside_a_pass(compare):
    rows = sessions("A", "1111 " * 20) + sessions("B", "1111 " * 20)
    outputs = rendered(analysed(brief(f"gates: {{G: {{{TIE}}}}}"), rows))
    assert json.loads(outputs["json"])["gates"][0]["lost_at_correlation"] == 0.44
    assert ",0.44" in outputs.pop("csv")
    for text in (*outputs.values(), compare(rows).out):
        assert "would be lost at a correlation of 0.44" in text
    assert compare(rows, "--json").json["lost_at_correlation"] == {
        "non_inferiority": 0.44,
        "equivalence": 0.44,
    }


@pytest.mark.parametrize(("margin", "first", "tasks"), [(1.2, "1111 ", 100), (10, "111b ", 28)])
def test_an_older_lock_is_told_when_a_corrected_rule_changes_its_verdict(margin, first, tasks):
    study = brief(f"gates: {{G: {{claim: non-inferior, margin: {margin}, arm: A, against: B}}}}")
    rows = sessions("A", first * tasks) + sessions("B", "1111 " * tasks)
    old, new = (analysed(study, rows, edition=edition) for edition in (1, 2))
    assert (old.verdict, new.verdict, new.warnings) == ("inconclusive", "inconclusive", ())
    for text in rendered(old).values():
        assert "changes the verdict of G: pass under the rules of graftbench 0.1.0" in text


def test_an_older_lock_hears_nothing_where_its_verdict_stands():
    rows = edits("A", "1" * 40) + edits("B", "1" * 40)
    assert analysed(brief(f"gates: {{G: {{{TIE}}}}}"), rows, edition=1).warnings == ()
