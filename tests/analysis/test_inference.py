import csv

import pytest

from graftbench.analysis.gates import evaluate
from graftbench.study.briefs.load import load_study
from tests.analysis.grades import analysed, brief, edits, gate, row, sessions

TIE = "claim: non-inferior, margin: 10, arm: A, against: B"
ABOVE = "claim: superior, arm: A, against: B"


@pytest.mark.parametrize(
    "echo", ["1011 " * 5 + "1111 " * 7, "0000 0111 " + "1111 " * 10, "0011 0011 0111 " + "1111 " * 9]
)
def test_x_on_sonnet_passes_the_original_rule_and_is_inconclusive_under_ours(echo):
    # 0 against 5 of 48. How the five fell among the editing sessions is unpublished, and does not matter.
    result = gate(f"{TIE}, original: no-difference", sessions("A", echo) + sessions("B", "1111 " * 12))
    assert (result.verdict, result.original) == ("inconclusive", "pass")
    assert "0 won and 5 lost of 48" in result.checks[0].found


def test_the_original_rule_never_decides_the_study():
    study = brief(f"gates: {{G: {{{TIE}, original: no-difference}}}}")
    analysis = analysed(study, sessions("A", "1011 " * 5 + "1111 " * 7) + sessions("B", "1111 " * 12))
    assert analysis.verdict == "inconclusive"
    assert analysis.sentence.endswith("Under the original's rule it would pass.")


def test_a_flawless_tie_on_too_few_sessions_says_how_many_would_do():
    def tie(count):
        return gate(TIE, sessions("A", "1111 " * count) + sessions("B", "1111 " * count))

    assert [tie(count).verdict for count in (12, 13, 14)] == ["inconclusive", "inconclusive", "pass"]
    assert "12 editing sessions leave ±11.4 points" in tie(12).reason
    assert "14 could" in tie(12).reason


@pytest.mark.parametrize(
    ("claim", "first", "second", "verdict"),
    [
        (ABOVE, "1" * 20, "0" * 6 + "1" * 14, "pass"),
        (ABOVE, "1" * 20, "0" * 5 + "1" * 15, "inconclusive"),
        (ABOVE, "0" * 10 + "1" * 10, "1" * 20, "fail"),
        (f"{ABOVE}, margin: 10", "1" * 50, "1" * 50, "fail"),
        ("claim: inferior, arm: A, against: B", "0" * 6 + "1" * 14, "1" * 20, "pass"),
        ("claim: inferior, arm: A, against: B", "1" * 20, "0" * 10 + "1" * 10, "fail"),
        (TIE, "1" * 35, "1" * 35, "pass"),
        (TIE, "1" * 34, "1" * 34, "inconclusive"),
        (TIE, "1" * 40, "0" * 40, "pass"),
        (TIE, "0" * 20 + "1" * 20, "1" * 40, "fail"),
        ("claim: equivalent, margin: 10, arm: A, against: B", "1" * 40, "0" * 40, "fail"),
        ("claim: equivalent, margin: 10, arm: A, against: B", "1" * 40, "1" * 40, "pass"),
        ("claim: rate, at_least: 182/200, arm: A", "1" * 194 + "0" * 6, "", "pass"),
        ("claim: rate, at_least: 39/45, arm: A", "1" * 43 + "0" * 2, "", "inconclusive"),
        ("claim: rate, at_least: 90, arm: A", "10" * 20, "", "fail"),
        ("claim: rate, at_most: 20, arm: A", "0" * 40, "", "pass"),
    ],
)
def test_verdicts_follow_the_interval_and_the_exact_test(claim, first, second, verdict):
    result = gate(claim, edits("A", first) + edits("B", second))
    assert result.verdict == verdict
    assert bool(result.reason) == (verdict != "pass")


@pytest.mark.parametrize(
    ("rule", "lost", "won", "verdict"),
    [
        ("no-difference", 6, 0, "fail"),
        ("no-difference", 0, 6, "fail"),
        ("no-loss", 0, 6, "pass"),
        ("no-loss", 6, 0, "fail"),
        ("{claim: no-difference, margin: 5}", 2, 0, "pass"),
        ("{claim: no-difference, margin: 5}", 3, 0, "fail"),
        ("significant-gain", 0, 6, "pass"),
        ("significant-gain", 0, 5, "fail"),
        ("significant-loss", 6, 0, "pass"),
    ],
)
def test_the_originals_rules(rule, lost, won, verdict):
    rows = edits("A", ("0" * lost).ljust(40, "1")) + edits("B", ("0" * won).rjust(40, "1"))
    assert gate(f"{TIE}, original: {rule}", rows).original == verdict


def test_the_originals_rule_ignores_clusters_and_ours_does_not():
    rows = sessions("A", "111111 " * 6) + sessions("B", "000000 " + "111111 " * 5)
    result = gate(f"{ABOVE}, original: significant-gain", rows)
    assert (result.verdict, result.original) == ("inconclusive", "pass")
    assert "differ on 1 task" in result.reason


@pytest.mark.parametrize("marks", ["1 " * 30 + "0 " * 3, "1111 " * 12, "1 " * 150, "1101 " * 120])
def test_repeats_never_narrow_an_interval(marks):
    def intervals(repeats):
        rows = [r for n in range(repeats) for arm in "AB" for r in sessions(arm, marks, repeat=n + 1)]
        analysis = analysed(brief(), rows)
        return analysis.tables[0].lines[0].rate.low, analysis.comparisons[0].found.low

    assert intervals(5) == pytest.approx(intervals(1))


def test_repeats_never_make_a_gap_significant():
    rows = [r for n in range(1, 9) for r in edits("A", "1" * 9, repeat=n) + edits("B", "000111111", repeat=n)]
    assert gate(ABOVE, rows).checks[0].p == 0.25


def test_a_claim_must_hold_on_each_model_unless_they_are_pooled():
    rows = edits("A", "1" * 60) + edits("B", "0" * 30 + "1" * 30)
    rows += edits("A", "1" * 60, model="n") + edits("B", "1" * 60, model="n")
    assert [check.verdict for check in gate(ABOVE, rows).checks] == ["pass", "inconclusive"]
    assert gate(ABOVE, rows).verdict == "inconclusive"
    assert gate(f"{ABOVE}, pool: model", rows).verdict == "pass"
    assert gate(f"{ABOVE}, where: {{model: m}}", rows).verdict == "pass"
    assert gate(f"{ABOVE}, where: {{model: other}}", rows).verdict == "inconclusive"


def test_one_model_can_be_set_against_another_but_never_against_itself():
    rows = edits("A", "1" * 20) + edits("A", "0" * 20, model="n")
    result = gate("claim: superior, arm: A, against: {model: n}", rows)
    assert [(check.group.model, check.verdict) for check in result.checks] == [("m", "pass")]


def test_pooled_models_are_clustered_by_task_on_the_published_outcomes(shared):
    with shared("published/outcomes-main.csv").open() as file:
        rows = [
            row(r["arm"], r["task"], 1, str(int(r["success"] in ("1", "true"))), model=r["model"])
            for r in csv.DictReader(file)
            if r["regime"] == "parity"
        ]
    study = brief("comparisons: [{arm: A, against: C, pool: model}]", arms="A B C D E F")
    found = analysed(study, rows).comparisons[0].found
    assert (found.n, found.first_only, found.second_only, round(found.p, 4)) == (800, 19, 35, 0.0437)


def test_a_family_is_adjusted_by_holm_and_an_arm_that_did_not_run_stays_in_it():
    rows = edits("A", "1" * 20) + edits("B", "0" * 6 + "1" * 14)
    study = brief(
        f"gates: {{G: {{{ABOVE}, family: f}}, H: {{claim: superior, arm: C, against: B, family: f}}}}",
        "A B C",
    )
    first, second = evaluate(study, rows)
    assert (first.checks[0].p, first.checks[0].adjusted_p) == (0.03125, 0.0625)
    assert (first.verdict, second.verdict) == ("inconclusive", "inconclusive")
    assert "Holm" in first.reason
    assert second.reason == "C did not run"


def test_unfinished_steps_leave_a_verdict_only_if_they_cannot_change_it():
    assert gate(TIE, edits("A", "1" * 99 + "?") + edits("B", "1" * 100)).verdict == "pass"
    result = gate(TIE, edits("A", "1" * 90 + "?" * 10) + edits("B", "1" * 100))
    assert result.verdict == "inconclusive"
    assert "10 unfinished pairs" in result.reason


def test_failing_on_both_sides_of_what_is_missing_is_not_a_fail():
    rows = edits("A", "1" * 10 + "?" * 90) + edits("B", "1" * 10 + "?" * 90)
    result = gate("claim: equivalent, margin: 10, arm: A, against: B, original: no-difference", rows)
    assert (result.verdict, result.original) == ("inconclusive", "inconclusive")


def test_pairs_are_sliced_by_the_first_arm_and_an_unfinished_step_may_be_in_the_slice():
    late = {"tags": {"window": "post-truncation"}}
    rows = edits("A", "1" * 40, **late) + edits("A", "0" * 10, 40) + edits("B", "1" * 60)
    claim = f"{TIE}, where: {{window: post-truncation}}"
    assert gate(claim, rows).verdict == "pass"
    assert gate(claim, rows + edits("A", "?" * 10, 50)).verdict == "inconclusive"
    assert gate(f"{TIE}, by: window", rows + edits("A", "?" * 10, 50)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (f"{TIE}, where: {{kind: none}}", "no step of A is in the slice kind=none"),
        (f"{TIE}, by: kind", "no step of A is in the slice"),
        (f"{TIE}, metric: end_stat", 'did you mean "end_state"?'),
        ("claim: count, at_most: 0/50, arm: A, metric: failur=partial", 'no step has the metric "failur"'),
        ("claim: count, at_most: 0/50, arm: A, metric: failure", "needs a value"),
        (f"{TIE}, metric: drift", "is a number"),
    ],
)
def test_an_empty_slice_or_an_unreadable_metric_never_passes(claim, reason):
    metrics = {"end_state": True, "failure": "other", "drift": 0}
    result = gate(claim, [r for arm in "AB" for r in edits(arm, "1" * 50, metrics=metrics)])
    assert result.verdict == "inconclusive"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("mode", "bars", "verdict"),
    [
        ("all", (5, 9), "pass"),
        ("all", (5, 11), "inconclusive"),
        ("all", (11, 20), "fail"),
        ("any", (20, 5), "pass"),
        ("any", (20, 11), "inconclusive"),
        ("any", (19, 20), "fail"),
    ],
)
def test_all_and_any(mode, bars, verdict):
    parts = ", ".join(f"{{claim: count, at_least: {bar}/20}}" for bar in bars)
    assert gate(f"arm: A, {mode}: [{parts}]", edits("A", "1" * 10 + "0" * 5 + "?" * 5)).verdict == verdict


def test_the_published_counts_for_sonnet_under_the_bundled_brief_x(shared):
    with shared("published/multiturn.csv").open() as file:
        only = {
            r["arm"]: int(r["successes"])
            for r in csv.DictReader(file)
            if (r["study"], r["model"]) == ("X", "anthropic/claude-sonnet-4.5")
            and (r["arm"], r["slice"])
            in (("X-lastedit", "anaphora;vs=X-history"), ("X-history", "anaphora;vs=X-lastedit"))
        }
    assert only == {"X-lastedit": 0, "X-history": 5}
    study = load_study("X").study.brief
    cell = {"section": next(iter(study.sections)), "tags": {"kind": "anaphora"}}
    echo = "1011 " * only["X-history"] + "1111 " * (12 - only["X-history"])
    rows = sessions("X-lastedit", echo, **cell) + sessions("X-history", "1111 " * 12, **cell)
    result = evaluate(study, rows)[0]
    assert (result.verdict, result.original) == ("inconclusive", "pass")
    assert "p = 0.0625" in result.checks[0].found
