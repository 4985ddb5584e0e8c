"""Ways in which a verdict or a figure could mislead."""

import pytest

from tests.analysis.grades import analysed, brief, edits, gate, row, sessions

PROTOCOLS = {"protocol": {"v1": {}, "v2": {}}}


def test_an_arm_that_skips_steps_meets_the_same_step_of_one_that_does_not():
    def step(arm, number, mark, kind):
        return row(arm, "t", number, mark, tags={"kind": kind})

    rows = [step("A", 1, "1", "final"), step("B", 1, "1", "filler"), step("B", 2, "0", "final")]
    study = brief("comparisons: [{arm: A, against: B, where: {kind: final}}]").declared()
    study["arms"]["A"] = {"skip": {"kind": "filler"}}
    [contrast] = analysed(type(brief()).model_validate(study), rows).comparisons
    assert [(pair.first.rows, pair.second.rows) for pair in contrast.pairs] == [((0,), (2,))]


def test_a_slice_looks_at_the_first_side_alone_between_variants_as_between_arms():
    rows = edits("A", "0001", variant="protocol=v1") + edits("A", "1101", variant="protocol=v2")
    plan = "comparisons: [{arm: A, where: {protocol: v1, outcome: wrong}, against: {protocol: v2}}]"
    [contrast] = analysed(brief(plan, "A", PROTOCOLS), rows).comparisons
    assert (contrast.found.second_only, contrast.found.n, contrast.unpaired) == (2, 3, 0)


@pytest.mark.parametrize(
    ("at", "count", "title"), [("any-step", 2, "at any step"), ("every-step", 1, "at every step")]
)
def test_a_task_counts_at_any_or_at_every_step_and_the_title_says_which(at, count, title):
    study = brief(f"tables: [{{metric: outcome=wrong, per: task, at: {at}}}]")
    [table] = analysed(study, sessions("A", "11 10 00 1b")).tables
    assert (table.lines[0].rate.successes, table.lines[0].rate.n) == (count, 4)
    assert title in table.title


def graded(values):
    return [r for n, value in enumerate(values) for r in edits("A", "1", n, metrics={"m": value})]


@pytest.mark.parametrize(
    ("metric", "values"), [("m=ture", [True, False]), ("m=none", [0, 1]), ("m=1.0", [1.0, 0.5])]
)
def test_a_value_that_the_metric_cannot_have_passes_no_upper_bound(metric, values):
    result = gate(f"claim: count, arm: A, metric: {metric}, at_most: 0/2", graded(values))
    assert (result.verdict, "never" in result.reason) == ("inconclusive", True)


def test_a_claim_on_a_value_that_no_step_had_is_warned_of():
    study = brief("gates: {G: {claim: count, arm: A, metric: m=cut, at_most: 0/2}}")
    assert analysed(study, graded(["partial", None])).warnings == (
        'No step has "m=cut"; check its spelling against the grader. The values found are partial.',
    )
    assert analysed(study, graded(["cut", None])).warnings == ()


def test_a_share_is_not_held_to_a_bar_in_percent():
    result = gate("claim: value, arm: A, metric: outcome=wrong, at_most: 5", edits("A", "000"))
    assert (result.verdict, "share of 1" in result.reason) == ("inconclusive", True)
    counted = gate("claim: value, arm: A, metric: outcome=wrong, stat: sum, at_most: 5", edits("A", "000"))
    assert counted.verdict == "pass"


def test_pooled_sections_do_not_pass_on_the_one_that_has_finished():
    sections = {name: {"corpus": {"generator": "edits"}} for name in ("main", "more")}
    rows = graded([0, 0]) + edits("A", "??", section="more")
    result = gate("claim: value, arm: A, metric: m, pool: section, at_most: 1", rows, sections=sections)
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ("stat: median, at_most: 0.2", "pass"),
        ("stat: median, at_most: 0.05", "fail"),
        ("stat: mean, at_most: 0.2", "inconclusive"),
        ("stat: mean, at_most: 0.05", "fail"),
        ("stat: per-solved, at_least: 0.1", "pass"),
    ],
)
def test_one_step_with_unknown_tokens_leaves_a_verdict_that_it_cannot_change(rule, verdict):
    rows = edits("A", "1111", input_tokens=10) + edits("A", "0", 4, input_tokens=None) + edits("B", "11111")
    assert gate(f"claim: ratio, metric: input_tokens, arm: A, against: B, {rule}", rows).verdict == verdict


def test_unbilled_steps_do_not_make_an_unknown_cost_look_free():
    rows = edits("A", "111", cost=None) + edits("A", "0", 3, cost=0.0)
    [table] = analysed(brief("tables: [{metric: cost}]"), rows).tables
    assert table.lines[0].value is None


@pytest.mark.parametrize(("bar", "verb"), [(200, "passes"), (50, "fails")])
def test_a_pilot_never_speaks_for_the_study(bar, verb):
    study = brief(f"gates: {{G: {{claim: value, arm: A, metric: tokens, at_most: {bar}}}}}")
    assert analysed(study, edits("A", "1"), standing="pilot").sentence.startswith(
        f"The part of the study that ran {verb} gate G"
    )


def test_a_model_that_did_not_run_is_named():
    assert gate("claim: superior, arm: A, against: {model: n}", edits("A", "1")).reason == "n did not run"


def test_a_table_or_comparison_with_steps_but_nothing_to_count_is_warned_of():
    plan = "tables: [{arm: B, metric: m}]\ncomparisons: [{arm: A, against: B}]"
    warnings = analysed(brief(plan), graded([1]) + edits("B", "1", 5)).warnings
    assert [warning.partition("is empty: ")[2] for warning in warnings] == [
        "no step in its slice has the metric.",
        "the two sides have no step in common.",
    ]


def test_the_tasks_that_could_show_a_tie_are_not_promised_to_a_family():
    claim = "claim: non-inferior, margin: 5, arm: A, against: B, family: f"
    assert gate(claim, edits("A", "11") + edits("B", "11")).reason.endswith("before Holm's adjustment")
