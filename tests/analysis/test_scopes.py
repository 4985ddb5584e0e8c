"""Claims about some of the models, some of the steps, some of a grader's classes or one of the judges."""

import pytest
from pydantic import ValidationError

from graftbench.analysis.power import study_power
from graftbench.study.briefs.references import plan_problems
from tests.analysis.grades import analysed, brief, edits, gate, sessions
from tests.analysis.test_judged import JUDGING, ROWS, judged

GAIN = "claim: superior, margin: 30, arm: A, against: B, original: significant-gain"
MARKS = {"wins": "1" * 20, "ties": "0" * 20, "unclear": "1" * 4 + "0" * 16}


def on_models(*kinds):
    return [
        row
        for number, kind in enumerate(kinds)
        for row in edits("A", MARKS[kind], model=f"m{number}") + edits("B", "0" * 20, model=f"m{number}")
    ]


def with_metrics(arm, **metrics):
    columns = [dict(zip(metrics, values, strict=True)) for values in zip(*metrics.values(), strict=True)]
    return [row | {"metrics": own} for row, own in zip(edits(arm, "1" * len(columns)), columns, strict=True)]


@pytest.mark.parametrize(
    ("kinds", "ours", "original"),
    [
        ("wins wins ties", "pass", "pass"),
        ("wins unclear ties", "inconclusive", "fail"),
        ("wins ties ties", "fail", "fail"),
        ("wins", "pass", "pass"),
        ("wins ties", "fail", "fail"),
        ("wins wins wins ties", "pass", "pass"),
    ],
)
def test_a_claim_may_hold_on_a_share_of_the_models_that_ran(kinds, ours, original):
    result = gate(f"{GAIN}, on_models: 2/3", on_models(*kinds.split()))
    assert (result.verdict, result.original) == (ours, original)


def test_power_counts_the_ways_in_which_two_of_three_models_can_pass():
    study = brief(f"gates: {{G: {{{GAIN}, on_models: 2/3}}}}", models=["a", "b", "c"])
    found = study_power(study, edits("A", "1" * 20) + edits("B", "1" * 20))
    each = found.parts[0].power
    assert 0.1 < each < 0.9
    assert found.verdict.power == pytest.approx(each**3 + 3 * each**2 * (1 - each))


def test_a_pass_on_some_models_is_lost_when_too_few_are_left():
    claim = "claim: non-inferior, margin: 10, arm: A, against: B"
    rows = [
        row
        for model, tasks in (("few", 16), ("more", 22), ("many", 30))
        for arm in "AB"
        for row in sessions(arm, "1111 " * tasks, model=model)
    ]
    result = gate(f"{claim}, on_models: 2/3", rows)
    few, more, many = (check.lost_at for check in result.checks)
    assert few < more < many
    assert (result.lost_at, gate(claim, rows).lost_at) == (more, few)


@pytest.mark.parametrize(
    ("kinds", "models", "verdict"),
    [("wins ties", ["m0", "m1"], "pass"), ("wins ties ties", ["m0", "m1"], "fail")],
)
def test_a_claim_for_some_registered_models_spares_the_others_but_no_newcomer(kinds, models, verdict):
    assert gate(f"{GAIN}, for_models: m0", on_models(*kinds.split()), models=models).verdict == verdict


def test_among_keeps_the_steps_where_a_fact_holds_and_the_pairs_where_it_holds_twice():
    rows = with_metrics("A", notice=[True, True, True, False], kept=[True, True, False, True])
    rows += with_metrics("B", notice=[True, False, True, True], kept=[False] * 4)
    share = gate("claim: value, arm: A, metric: kept, among: notice, at_least: 0.7", rows)
    assert (share.verdict, share.checks[0].found) == ("fail", "0.667")
    paired = gate("claim: superior, arm: A, against: B, metric: kept, among: notice", rows)
    assert paired.checks[0].found.startswith("1 won and 0 lost of 2")


def test_an_unfinished_step_might_have_been_among_them():
    rows = with_metrics("A", notice=[True, False], kept=[True, False]) + edits("A", "?", start=2)
    assert gate("claim: value, arm: A, metric: kept, among: notice, at_least: 0.7", rows).verdict == (
        "inconclusive"
    )


def test_classes_are_counted_together_or_each_on_its_line():
    rows = with_metrics("A", reading=["both", "form", "form", "enforced"])
    assert gate("claim: count, arm: A, metric: reading=form|enforced, at_least: 3/4", rows).verdict == "pass"
    plan = "tables: [{arm: A, metric: reading, values: [both, form, merge], published: {A form: 9/12}}]"
    assert not list(plan_problems(brief(plan), {}))
    lines = analysed(brief(plan), rows).tables[0].lines
    assert [(line.group.name, line.rate.successes, line.n, len(line.published)) for line in lines] == [
        ("A reading=both", 1, 4, 0),
        ("A reading=form", 2, 4, 1),
        ("A reading=merge", 0, 4, 0),
    ]


def test_a_claim_may_rest_on_one_named_judge():
    claim = "claim: non-inferior, margin: 20, arm: A, metric: judged, judge: "
    judgements = judged("judge", "w" * 30) + judged("second", "l" * 30)
    found = [gate(claim + role, ROWS, judgements, judging=JUDGING).verdict for role in ("judge", "second")]
    assert found == ["pass", "fail"]
    unfit = judged("judge", "w" * 30) + judged("second", "w" * 30, right=2)
    assert gate(f"{claim}second", ROWS, unfit, judging=JUDGING).reason == "second has not passed calibration"


def test_the_originals_verdict_leaves_out_what_we_added():
    parts = f"[{{{GAIN}}}, {{claim: count, arm: B, at_least: 1/20, added: true}}]"
    result = gate(f"all: {parts}", on_models("wins"))
    assert (result.verdict, result.original) == ("fail", "pass")
    gates = f"gates: {{G: {{{GAIN}}}, N: {{claim: count, arm: B, at_least: 1/20, added: true}}}}"
    assert analysed(brief(gates), on_models("wins")).sentence.endswith("the original's rule it would pass.")


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ("tables: [{metric: outcome=asked|wrnog}]", 'did you mean "wrong"?'),
        ("tables: [{metric: outcome, values: [asked, wrnog]}]", 'did you mean "wrong"?'),
        ("tables: [{metric: outcome=asked, values: [wrong]}]", "the bare name of a metric"),
        ("tables: [{metric: outcome, values: [wrong], published: {A: 1/2}}]", "does not pick one line"),
        ("tables: [{among: tokens}]", "needs a yes-or-no metric"),
        ("tables: [{among: outcome=askd}]", 'did you mean "asked"?'),
        ("tables: [{judge: second}]", 'goes with "metric: judged"'),
        ("tables: [{metric: judged, judge: secnod}]", 'did you mean "second"?'),
        ("tables: [{for_models: opsu}]", 'did you mean "opus"?'),
        ("gates: {G: {claim: count, arm: A, among: success, at_most: 0/9}}", "bound the share"),
        (f"gates: {{G: {{{GAIN}, on_models: 2/3, pool: model}}}}", "pools the models"),
    ],
)
def test_a_slip_is_refused_before_any_call(plan, said):
    assert said in next(plan_problems(brief(plan, judging=JUDGING, models=["opus"]), {})).sentence


@pytest.mark.parametrize("share", ["2", "4/3", "0/3"])
def test_on_models_is_a_share(share):
    with pytest.raises(ValidationError, match="write 2/3"):
        brief(f"gates: {{G: {{{GAIN}, on_models: {share}}}}}")
