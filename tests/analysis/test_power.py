import math
import re

import pytest
import yaml
from pydantic import ValidationError

from graftbench.analysis.power import study_power
from graftbench.episode.tasks import Step, Task
from graftbench.study.briefs.claims import AnalysisPlan
from graftbench.study.briefs.references import plan_problems
from graftbench.trees.node import Node
from tests.analysis.grades import brief, sessions
from tests.conftest import ROOT

TASKS = {"main": [Task("t", Node("document"), (Step("do", tags={"kind": "anaphora"}),), {"bucket": "l"})]}
DEPTHS = {"depth": {"2": {}, "6": {"arms": ["A"]}}}
TIE = "gates: {G: {claim: non-inferior, margin: 10, arm: A, against: B}}"


def test_the_manuals_examples_are_valid_and_read_the_same_once_stored():
    examples = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/reference/gates.md").read_text(encoding="utf-8"), re.S
    )
    assert len(examples) >= 3
    for example in examples:
        plan = AnalysisPlan.model_validate(
            {k: v for k, v in yaml.safe_load(example).items() if k != "models"}
        )
        assert AnalysisPlan.model_validate(plan.declared()) == plan


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("claim: non-inferior", "needs a margin"),
        ("claim: count, at_least: 43", "needs its total"),
        ("claim: count, at_least: 46/45", "is not a bound"),
        ("claim: rate, at_least: 100", "between 0 and 100"),
        ("claim: rate, at_least: 0.9", "for 90% write"),
        ("claim: ratio", "needs at_least or at_most"),
        ("claim: superior, at_least: 5", "go with the claims"),
        ("claim: no-difference", "cannot decide"),
        ("arm: A", "exactly one of"),
    ],
)
def test_a_claim_that_cannot_be_decided_is_refused(claim, said):
    with pytest.raises(ValidationError, match=said):
        brief(f"gates: {{G: {{{claim}}}}}")


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        ("tables: [{arm: AA}]", 'table 1 names an unknown arm "AA"; did you mean "A"?'),
        ("tables: [{where: {section: mian}}]", 'did you mean "main"?'),
        ("tables: [{where: {knid: anaphora}}]", 'did you mean "kind"?'),
        ("tables: [{where: {kind: anafora}}]", 'did you mean "anaphora"?'),
        ("tables: [{where: {step: 2-}}]", 'unknown step "2-"'),
        ("tables: [{by: buckets}]", 'did you mean "bucket"?'),
        ("tables: [{pool: models}]", 'did you mean "model"?'),
        ("tables: [{metric: input_token}]", 'did you mean "input_tokens"?'),
        ("tables: [{metric: outcome=wrnog}]", 'did you mean "wrong"?'),
        ("tables: [{metric: rounds=one}]", "is a number"),
        ("tables: [{at: any-step}]", 'goes with "per: task"'),
        ("tables: [{metric: judged}]", 'no "judging"'),
        ("tables: [{published: {Z: 1/2}}]", 'unknown arm "Z"'),
        ("tables: [{published: {A: 1/2}}]", "does not pick one line"),
        ("tables: [{by: bucket, published: {B: 1/2}}]", "does not pick one line"),
        ("tables: [{published: {B: [1/2]}}]", "the brief has 0 models"),
        ("comparisons: [{arm: A}]", 'needs "against"'),
        ("comparisons: [{arm: A, against: A}]", "does not run beside it"),
        ("comparisons: [{arm: A, against: B, where: {depth: 6}}]", "does not run beside it"),
        ("comparisons: [{arm: B, against: {arm: A, depth: [2, 6]}}]", "give one depth"),
        ("gates: {G: {all: [{claim: superior, arm: A}]}}", 'gate "G" needs "against"'),
        ("gates: {G: {claim: superior, arm: A, against: B, metric: tokens}}", "a number"),
        ("hypotheses: {H: {claim: rate, at_least: 50}}", 'hypothesis "H" needs "arm"'),
        ("gates: {G: {claim: rate, at_least: 50, arm: B, where: {depth: 6}}}", "does not run with depth=6"),
    ],
)
def test_a_plan_that_names_what_does_not_exist_is_refused(plan, said):
    assert said in next(plan_problems(brief(plan, variants=DEPTHS), TASKS)).sentence


@pytest.mark.parametrize(
    ("metric", "meant"),
    [
        ("failure=partail", "partial"),
        ("recal", "recall"),
        ("failure=partial", ""),
        ("recall_2", ""),
        ("failure=refused", ""),
    ],
)
def test_a_slip_in_a_graders_metric_is_refused_before_any_call(metric, meant):
    source = """{"failure": "partial" if some else outcome.status, "recall": 1, f"recall_{n}": 1}"""
    problems = plan_problems(brief(f"tables: [{{metric: {metric}}}]"), TASKS, source)
    assert [problem.sentence.split('"')[-2] for problem in problems] == ([meant] if meant else [])


def test_a_sound_plan_has_no_problem():
    plan = f"{TIE}\ntables: [{{metric: drift, by: bucket, published: {{A depth=6 l: 1, B l: 2}}}}]"
    assert list(plan_problems(brief(plan, variants=DEPTHS), TASKS)) == []


def rows_of(marks, arms="AB"):
    return [row for arm in arms for row in sessions(arm, marks)]


def test_power_warns_that_twelve_sessions_cannot_show_a_ten_point_tie():
    found = study_power(brief(TIE), rows_of("1111 " * 12))
    for one in (*found.parts, *found.gates):
        assert (one.flawless_passes, one.flawless_tasks, one.tasks_needed) == (False, 14, 28)
    [warning] = found.warnings
    assert "12 editing sessions cannot show its 10-point tie even when flawless (14 could)" in warning


def test_power_for_independent_pairs_matches_the_reference_sizes():
    found = study_power(brief(TIE), rows_of("1 " * 69))
    assert (found.verdict.tasks_needed, found.verdict.flawless_tasks, found.warnings) == (69, 35, [])
    assert found.verdict.power >= 0.8


def test_a_family_needs_more_tasks_the_more_models_it_covers():
    study = brief(TIE.replace("margin", "family: f, margin"), models=["x", "y", "z"])
    (found,) = study_power(study, rows_of("1 " * 69)).parts
    assert found.tasks_needed > 69
    assert "power" in found.warning


def test_a_gate_must_pass_on_every_model_of_the_brief_or_on_those_given():
    study, rows = brief(TIE, models=["x", "y", "z"]), rows_of("1111 " * 28)
    found = study_power(study, rows)
    assert (round(found.parts[0].power, 2), round(found.verdict.power, 2)) == (0.83, 0.58)
    assert "28 editing sessions give 58% power on all 3 models" in found.warnings[0]
    assert study_power(study, rows, ["route/y"]).verdict.power == found.parts[0].power


def test_all_multiplies_any_takes_the_likeliest_and_bounds_are_taken_as_met():
    parts = "[{claim: non-inferior, margin: 10}, {claim: non-inferior, margin: 8}, BOUND]"
    bound = "{all: [{claim: non-inferior, margin: 5}, {claim: count, at_least: 9/10}]}"
    for join, expected in (("all", math.prod), ("any", max)):
        plan = f"gates: {{G: {{arm: A, against: B, {join}: {parts.replace('BOUND', bound)}}}}}"
        found = study_power(brief(plan), rows_of("1 " * 60))
        assert len(found.parts) == 3
        assert found.verdict.power == pytest.approx(expected(part.power for part in found.parts))
        assert found.verdict.flawless_tasks == {"all": 73, "any": 35}[join]


def test_gates_that_each_have_power_may_lack_it_together():
    claim = "claim: non-inferior, margin: 10, against: C"
    study = brief(f"gates: {{G: {{{claim}, arm: A}}, H: {{{claim}, arm: B}}}}", arms="A B C")
    found = study_power(study, rows_of("1 " * 69, "ABC"))
    assert found.verdict.power == pytest.approx(found.gates[0].power ** 2)
    [warning] = found.warnings
    assert warning.startswith("All gates together: 69 tasks give")


def test_a_test_on_a_third_of_the_tasks_needs_three_times_as_many():
    study = brief(TIE.replace("margin", "where: {bucket: l}, margin"))
    rows = [row | {"tags": {"bucket": "lms"[int(row["task"][1:]) % 3]}} for row in rows_of("1 " * 45)]
    found = study_power(study, rows)
    assert (found.parts[0].tasks, found.verdict.tasks, found.verdict.flawless_tasks) == (15, 45, 105)


COUNTS = "tables: [{published: {A: [21/45, 40/45, 45/45], B: [22/45, 31/45, 45/45]}}]"
PAIRS = "comparisons: [{arm: A, against: B, published: {A: [5-6, null, 0-0]}}]"


@pytest.mark.parametrize(
    ("plan", "models", "expected"),
    [
        (f"{COUNTS}\n{PAIRS}", [], {"x": 11 / 45, "y": 9 / 45, "z": 0.05}),
        (f"{COUNTS}\n{PAIRS}", ["route/y", "new"], {"y": 9 / 45, "new": 11 / 45}),
        (f"{COUNTS}\n{PAIRS.replace('arm:', 'where: {step: 2}, arm:')}", ["x"], {"x": 0.05}),
        (COUNTS.replace("published", "metric: pass_at_1, published"), ["y"], {"y": 0.05}),
    ],
)
def test_discordance_is_that_published_for_the_same_steps_metric_and_model(plan, models, expected):
    [part] = study_power(brief(f"{TIE}\n{plan}", models=["x", "y", "z"]), rows_of("1 " * 9), models).parts
    assert part.discordance == pytest.approx(expected)


def test_205_tasks_give_30_percent_for_five_points_at_11_discordant_pairs_in_45():
    study = brief(f"{TIE.replace('10', '5')}\n{COUNTS}\n{PAIRS}", models=["x", "y", "z"])
    assert round(study_power(study, rows_of("1 " * 205), ["x"]).verdict.power, 2) == 0.30
