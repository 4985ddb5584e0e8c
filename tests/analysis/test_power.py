import re

import pytest
import yaml
from pydantic import ValidationError

from graftbench.analysis.power import gate_power
from graftbench.episode.tasks import Step, Task
from graftbench.study.briefs.claims import AnalysisPlan
from graftbench.study.briefs.references import plan_problems
from graftbench.trees.node import Node
from tests.analysis.grades import brief, edits, sessions
from tests.conftest import ROOT

TASKS = {"main": [Task("t", Node("document"), (Step("do", tags={"kind": "anaphora"}),), {"bucket": "l"})]}
DEPTHS = {"depth": {"2": {}, "6": {"arms": ["A"]}}}
TIE = "gates: {G: {claim: non-inferior, margin: 10, arm: A, against: B}}"


def test_the_manuals_examples_are_valid_and_read_the_same_once_stored():
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/gates.md").read_text(encoding="utf-8"), re.S)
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


def test_power_warns_that_twelve_sessions_cannot_show_a_ten_point_tie():
    (found,) = gate_power(brief(TIE), [row for arm in "AB" for row in sessions(arm, "1111 " * 12)])
    assert (found.flawless_passes, found.flawless_tasks, found.tasks_needed) == (False, 14, 28)
    assert "12 editing sessions cannot show its 10-point tie even when flawless (14 could)" in found.warning


def test_power_for_independent_pairs_matches_the_reference_sizes():
    (found,) = gate_power(brief(TIE), [row for arm in "AB" for row in edits(arm, "1" * 69)])
    assert (found.tasks_needed, found.flawless_tasks, found.warning) == (69, 35, None)
    assert found.power >= 0.8


def test_a_family_needs_more_tasks_the_more_models_it_covers():
    study = brief(TIE.replace("margin", "family: f, margin"), models=["x", "y", "z"])
    (found,) = gate_power(study, [row for arm in "AB" for row in edits(arm, "1" * 69)])
    assert found.tasks_needed > 69
    assert "power" in found.warning
