"""The first screen: its words must be true in every verdict, and nothing but a finding may read as one."""

import re
from dataclasses import replace

import pytest

from graftbench.report.answers import answers_of
from graftbench.report.data import as_json
from graftbench.report.markdown import render_markdown
from graftbench.report.terminal import render_terminal
from graftbench.study.briefs.schema import Brief
from tests.analysis.grades import analysed, brief, edits, sessions
from tests.analysis.test_judged import JUDGING, judged
from tests.analysis.test_scopes import GAIN, on_models
from tests.report.outputs import rendered

TIE = "says: An echo will do, claim: non-inferior, margin: 10, arm: A, against: B, original: no-difference"
DESCRIBED = {"A": {"description": "an echo"}, "B": {"description": "full history"}}


def study(plan=f"gates: {{H2: {{{TIE}}}}}", sizes=None, **keys):
    sections = {"main": {"corpus": {"generator": "edits", "sizes": sizes or {}}}}
    return Brief.model_validate(brief(plan, sections=sections, **keys).declared() | {"arms": DESCRIBED})


def pairs(both, lost, won=0, **keys):
    first, second = "1" * both + "0" * lost + "1" * won, "1" * (both + lost) + "0" * won
    return edits("A", first, **keys) + edits("B", second, **keys)


def said(model):
    texts = [text for point in model.points for text in (point.claim, *(d.text for d in point.details))]
    return " ".join([*texts, *(advice.text for advice in model.next)])


def only(analysis):
    (model,) = answers_of(analysis).models
    return model


def test_each_model_gets_its_own_answer_before_anything_else():
    rows = pairs(60, 0, model="good") + pairs(40, 20, model="bad") + pairs(55, 4, 1, model="close")
    analysis = analysed(study(), rows)
    answers = answers_of(analysis)
    assert answers.headline == (
        'The claim "An echo will do" holds on good; it does not hold on bad; it is not settled on close. '
        "As a whole, the study fails."
    )
    assert [(m.title, m.word) for m in answers.models] == [
        ("good", "Holds"),
        ("bad", "Does not hold"),
        ("close", "Not settled"),
    ]
    for model, ending in zip(answers.models, ("and it is.", "and none of it is.", "ruled out."), strict=True):
        assert model.points[0].details[1].text.endswith(ending)
    assert "A (an echo) solved 40 of 60 tasks, against 60 of 60 for B (full history)." in said(
        answers.models[1]
    )
    assert "A is between 22.7 and 45.9 points behind (95% interval)" in said(answers.models[1])
    for kind in ("terminal", "md"):
        text = rendered(analysis)[kind]
        assert text.index("Does it?") < text.index(answers.headline) < 80
        assert "gate: a claim that decides" in text
    assert as_json(analysis)["answers"]["headline"] == answers.headline


def test_the_originals_verdict_stands_beside_its_own_p():
    rows = sessions("A", "1100 " * 4 + "1111 " * 8) + sessions("B", "1111 " * 12)
    analysis = analysed(study(), rows)
    assert analysis.comparisons[0].found.p == 0.125
    assert "by that rule it does not hold (p = 0.0078, taking every pair as independent)" in said(
        only(analysis)
    )
    for kind in ("terminal", "md"):
        assert "(p > 0.05): fail, with p = 0.0078" in rendered(analysis)[kind]
    assert as_json(analysis)["gates"][0]["checks"][0]["original_p"] == 2 / 2**8


@pytest.mark.parametrize(
    ("claim", "counts"),
    [
        (TIE, (18, 1, 1)),
        (TIE, (16, 4, 0)),
        ("claim: equivalent, margin: 15, arm: A, against: B", (17, 1, 2)),
        ("claim: superior, arm: A, against: B", (15, 1, 4)),
        ("claim: inferior, arm: A, against: B", (15, 1, 4)),
        ("claim: rate, at_least: 80, arm: A", (18, 2, 0)),
        ("claim: rate, at_most: 75, arm: A", (18, 2, 0)),
    ],
)
def test_the_size_that_is_advised_would_settle_it_and_a_quarter_of_it_would_not(claim, counts):
    plan = study(f"gates: {{G: {{{claim}}}}}")
    analysis = analysed(plan, pairs(*counts))
    (outlook,) = analysis.by_model[0].outlooks
    times = -(-outlook.needed // 20)
    assert analysed(plan, pairs(*(times * n for n in counts))).verdict != "inconclusive"
    assert analysed(plan, pairs(*(max(1, times // 4) * n for n in counts))).verdict == "inconclusive"
    assert outlook.cost_per_task == pytest.approx(0.02)
    assert only(analysis).next[0].text.startswith(f"{outlook.needed} tasks would probably settle it: about $")


def test_the_advice_names_the_smallest_registered_size_that_has_enough():
    sizes = {"huge": {"count": 5000}, "big": {"count": 500}, "small": {"count": 13}}
    rows = sessions("A", "1111 " * 12) + sessions("B", "1111 " * 12)
    first, second = only(analysed(study(sizes=sizes), rows)).next
    assert re.match(r"\d+ editing sessions would probably settle it: about \$", first.text)
    assert (second.text, second.command) == (
        'The brief\'s size "big" has 500: about $40.',
        "graftbench reproduce S --size big",
    )
    unpriced = [row | {"cost": None} for row in rows]
    first, second = only(analysed(study(sizes={"small": {"count": 13}}), unpriced)).next
    assert ("tokens" in first.text, "$" in first.text) == (True, False)
    assert second.command == "graftbench new NAME --from S"


def test_more_tasks_are_not_promised_to_settle_what_they_cannot():
    assert "not even 10,000 tasks would settle it" in said(only(analysed(study(), pairs(27, 3))))
    blocked = edits("A", "1" * 50 + "b" * 10) + edits("B", "1" * 60)
    (advice,) = only(analysed(study(), blocked)).next
    assert "blocked steps" in advice.text


@pytest.mark.parametrize(
    ("word", "standing", "extra"),
    [
        ("Rehearsal", "rehearsal", []),
        ("Pilot", "pilot", []),
        ("Unfinished", "confirmatory", edits("A", "?", start=60)),
        ("In doubt", "confirmatory", edits("A", "1", start=60, dropped_tool_calls=1)),
    ],
)
def test_only_a_finding_reads_as_one(word, standing, extra):
    analysis = analysed(study(), pairs(60, 0) + extra, standing=standing)
    answers = answers_of(analysis)
    (model,) = answers.models
    assert analysis.verdict == "pass"
    assert (answers.is_finding, model.word, model.next) == (False, word, ())
    assert answers.headline.startswith("No finding")
    assert answers.caution
    assert answers.next
    assert not model.points[0].word.startswith("Holds")
    assert f"Verdict ({standing}): No finding" in render_terminal(analysis)


def test_unfinished_judging_is_no_finding_and_a_judge_that_failed_is_not_resumed():
    plan = study("gates: {G: {claim: non-inferior, margin: 20, arm: A, metric: judged}}", judging=JUDGING)
    waiting = answers_of(analysed(plan, pairs(30, 0), judged("judge", "w" * 29 + "?")))
    assert "1 verdict of the judges to go" in waiting.headline
    stopped = analysed(plan, edits("A", "?") + edits("B", "?"), judged("judge", "", right=1))
    assert "--role judge=MODEL" in answers_of(stopped).next[0].text


def test_an_exploratory_result_says_so_first():
    answers = answers_of(analysed(study(), pairs(60, 0), standing="exploratory"))
    assert answers.headline.startswith("Exploratory.")
    assert "not as a confirmation" in answers.caution


def test_a_deviation_is_mentioned_beside_the_answer():
    assert not answers_of(analysed(study(), pairs(60, 0))).caution
    assert "Deviations" in answers_of(analysed(study(), pairs(60, 0), deviations=("A new seed.",))).caution


def test_a_pooled_gate_is_no_single_models_answer():
    analysis = analysed(
        study(f"gates: {{G: {{{TIE}, pool: model}}}}"), pairs(60, 0) + pairs(60, 0, model="n")
    )
    answers = answers_of(analysis)
    assert "holds on the models taken together" in answers.headline
    assert [(m.model, m.verdict, m.word) for m in answers.models] == [
        (None, "pass", "Holds"),
        ("m", None, "Measured"),
        ("n", None, "Measured"),
    ]


def test_the_study_may_differ_from_its_models_and_says_why():
    shared = study(f"gates: {{G: {{{GAIN}, on_models: 2/3}}}}")
    headline = answers_of(analysed(shared, on_models("wins", "wins", "ties"))).headline
    assert headline.endswith(
        "on m2. As a whole, the study passes, since it asks for only a share of the models."
    )
    either = study(
        "gates: {G: {any: [{claim: count, at_least: 2/2, arm: A}, {claim: count, at_least: 2/2, arm: B}]}}"
    )
    rows = pairs(1, 1) + pairs(1, 0, 1, model="n")
    assert "fails, since one and the same alternative" in answers_of(analysed(either, rows)).headline


def test_a_part_for_another_model_does_not_count_against_this_one():
    parts = "[{claim: count, at_most: 20/20, arm: A}, {claim: count, at_least: 9/20, arm: A, for_models: m1}]"
    plan = study(f"gates: {{G: {{all: {parts}}}}}", models=["m0", "m1"])
    assert [m.verdict for m in answers_of(analysed(plan, on_models("ties", "ties"))).models] == [
        "pass",
        "fail",
    ]


def test_many_gates_are_counted_and_each_is_explained():
    bars = {"All": "20/20", "Most": "19/20", "Half": "10/20"}
    gates = ", ".join(f"{k}: {{says: {k}, claim: count, arm: A, at_least: {bar}}}" for k, bar in bars.items())
    answers = answers_of(analysed(study(f"gates: {{{gates}}}"), pairs(19, 1)))
    assert answers.headline == (
        'On m, of 3 claims, 2 hold ("Most" and "Half") and 1 does not hold ("All"). '
        "As a whole, the study fails."
    )
    assert answers.models[0].points[0].details[0].text == (
        "A (an echo) solved 19 of 20 tasks. The claim needs at least 20 in 20, with no allowance for chance."
    )


def test_a_share_is_given_as_a_count_and_its_bar_in_percent():
    model = only(analysed(study("gates: {G: {claim: value, arm: A, at_least: 0.6}}"), pairs(3, 1)))
    assert "solved 3 of 4 tasks. The claim needs at least 60%," in said(model)
    assert (model.figure.label, model.figure.ours) == ("A (success)", "3/4")


def test_a_study_with_no_claim_ranks_its_arms_and_calls_only_clear_gaps():
    marks = {"A": "1" * 30, "B": "1" * 24 + "0" * 6, "C": "1" * 10 + "0" * 20}
    rows = [row for arm, own in marks.items() for row in edits(arm, own, cost=0.001 if arm == "B" else 0.01)]
    # B's p of 0.031 would do for one comparison, but three could have been made.
    answers = answers_of(analysed(brief(arms="C B A"), rows))
    assert answers.headline == (
        "On m, no arm is clearly the best: A solved 30 of 30, "
        "with 1 other too close to call and 1 clearly behind."
    )
    assert "Clearly behind it: C with 10/30" in said(answers.models[0])
    assert "B spent the least" in said(answers.models[0])
    two = answers_of(analysed(brief(), [row for row in rows if row["arm"] != "C"]))
    assert two.headline == "On m, A solved 30 of 30, clearly more than any other arm."


def test_hypotheses_answer_where_there_is_no_gate():
    answers = answers_of(analysed(study(f"hypotheses: {{H: {{{TIE}}}}}"), pairs(60, 0)))
    assert answers.headline == 'The claim "An echo will do" holds on m.'
    assert (answers.models[0].verdict, answers.models[0].word) == (None, "Holds")


def test_pooled_hypotheses_still_leave_each_model_an_answer():
    rows = pairs(60, 0) + pairs(50, 0, 10, model="n")
    headline = answers_of(analysed(study(f"hypotheses: {{H: {{{TIE}, pool: model}}}}"), rows)).headline
    assert headline.endswith("No arm clearly solved the most on m. A clearly solved the most on n.")


def test_the_key_figure_has_the_same_models_published_one_beside_it():
    plan = f"gates: {{G: {{{TIE}}}}}\ntables: [{{published: {{A: [1/9, 2/9], B: [3/9, 4/9]}}}}]"
    figure = only(analysed(study(plan, models=["other", "m"]), pairs(8, 1))).figure
    assert (figure.ours, figure.published, figure.published_for) == (
        "8/9 against 9/9",
        "2/9 against 4/9",
        "m",
    )


def test_a_claim_about_one_model_has_that_models_published_figure_beside_a_new_ones():
    plan = (
        f"gates: {{G: {{{TIE}, for_models: [y]}}}}\ntables: [{{published: {{A: [1/9, 2/9], B: [3/9, 4/9]}}}}]"
    )
    figure = only(analysed(study(plan, models=["x", "y"]), pairs(8, 1))).figure
    assert (figure.published, figure.published_for) == ("2/9 against 4/9", "y")


def test_reused_replies_are_counted_and_priced_apart_in_every_report():
    analysis = analysed(study(), edits("A", "1" * 30) + edits("B", "1" * 20, reused="runs/pilot"))
    for kind in ("terminal", "md"):
        text = rendered(analysis)[kind]
        assert "20 of 50 cells (a cell is one conversation) were reused from runs/pilot." in text
        assert "Their replies had cost $0.20" in text
        assert "bought here was $0.30" in text
    assert "reused,runs/pilot" in rendered(analysis)["csv"]
    spending = as_json(analysis)["spending"]
    assert (spending["reused"], spending["paid"]) == ({"runs/pilot": 20}, pytest.approx(0.3))


def test_a_command_stays_one_quoted_block_whatever_the_names():
    analysis = replace(analysed(study(), pairs(1, 0), standing="rehearsal"), study="a b;```\x1b")
    assert answers_of(analysis).next[0].command == "graftbench plan 'a b;```\x1b' --model MODEL"
    assert "\n  ````\n  graftbench plan 'a b;```\\x1b' --model MODEL\n  ````\n" in render_markdown(analysis)


def test_each_variant_that_ran_is_explained_by_what_it_sets():
    best = {"set": {"carry": {"examples": "first-edit"}, "corrections": 1, "expect": "partial"}}
    planned = brief(variants={"regime": {"parity": {}, "best": best, "unused": {}}})
    rows = pairs(3, 1, variant="regime=parity") + pairs(3, 1, variant="regime=best")
    outputs = rendered(analysed(planned, rows))
    for kind in ("terminal", "md"):
        assert "regime=parity: the arm as it is" in outputs[kind]
        assert 'the arm with carry.examples set to "first-edit" and corrections set to 1 ' in outputs[kind]
        assert "regime=unused" not in outputs[kind]


def test_a_graders_metric_is_introduced_by_the_title_of_its_table():
    plan = (
        "{tables: [{title: Goals kept, metric: safe, among: full}], "
        "gates: {G: {claim: count, arm: A, metric: safe, among: full, at_least: 9/10}}}"
    )
    rows = pairs(10, 0, metrics={"safe": True, "full": True})
    assert 'Goals kept, among steps with "full": A (an echo) had "safe" in 10 of 10' in said(
        only(analysed(study(plan), rows))
    )
