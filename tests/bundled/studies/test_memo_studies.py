"""AH, AK, AL, AM and Y: what their arms send, what the reader makes of it, and what their gates decide."""

from collections import Counter

import pytest

from graders import needles
from graftbench.analysis.gates import evaluate
from graftbench.episode.memo import MAX_NOTE_LENGTH
from graftbench.planning.rehearsal import rehearse
from graftbench.study.briefs.schema import variant_tags
from tests.analysis.grades import row
from tests.bundled.studies.bundled import bundled

SONNET, GEMINI, OPUS = "anthropic/claude-sonnet-4.5", "google/gemini-3.5-flash", "anthropic/claude-opus-4.8"


def played(name, label, notes="20"):
    study = bundled(name).study
    [condition] = (
        c
        for c in study.brief.conditions()
        if (c.label, variant_tags(c.variant).get("notes", "20")) == (label, notes)
    )
    return rehearse(study, study.tasks[condition.section][0], condition.arm)


def sent(rehearsal):
    return [[*call.request.messages, *call.request.tools] for call in rehearsal.exchanges]


@pytest.mark.parametrize(
    ("name", "label", "update", "holding"),
    [
        ("AH", "AH-integrity", "over-cap-lost-old", ""),
        ("AK", "AK-control", "over-cap-lost-old", ""),
        ("AK", "AK-eviction", "over-cap-lost-old", "goal_safe notice_delivered"),
        ("AL", "AL-fence", "over-cap-lost-old", "goal_safe notice_delivered"),
        ("AM", "AM-control", "over-cap-lost-old", "goal_safe notice_delivered"),
        ("AM", "AM-invite", "clean-update", "goal_safe notice_delivered lossless"),
    ],
)
def test_what_each_arm_makes_of_an_editor_that_sends_every_note(name, label, update, holding):
    rehearsal = played(name, label)
    grade = needles.grade(rehearsal.task.steps[0], rehearsal.outcomes[0])
    terms = ("goal_safe", "notice_delivered", "lossless", "degraded", "pruned", "goal_evicted")
    assert (grade.passed, grade.metrics["update"]) == ("goal_safe" in holding, update)
    assert [term for term in terms if grade.metrics[term]] == holding.split()


@pytest.mark.parametrize("label", ["AH-recall", "AH-rules"])
def test_the_two_sizes_of_a_task_differ_in_the_memo_alone(label):
    [[small, *request]], [[full, *same_request]] = (sent(played("AH", label, n)) for n in ("5", "20"))
    few, many = (set(system["content"].splitlines()) for system in (small, full))
    assert request == same_request
    assert few < many and [line[:2] for line in many - few] == ["- "] * 15


@pytest.mark.parametrize(
    ("name", "arms"), [("AK", ("AK-control", "AK-eviction")), ("AM", ("AM-control", "AM-invite"))]
)
def test_arms_that_differ_in_the_tool_send_the_same_until_it_answers(name, arms):
    control, treated = (sent(played(name, label)) for label in arms)
    assert control[0] == treated[0]
    assert [a["role"] for a, b in zip(control[1], treated[1], strict=True) if a != b] == ["tool"]


def test_the_invitation_gives_the_length_at_which_a_merged_note_is_cut():
    assert f"at most {MAX_NOTE_LENGTH} characters" in str(sent(played("AM", "AM-invite"))[1])


def test_ahs_positions_are_spread_over_the_sizes_of_tree():
    tasks = bundled("AH").study.tasks["recall"]
    assert Counter(task.tags["position"] for task in tasks) == {"first": 5, "middle": 5, "last": 5}
    assert len({(task.tags["position"], task.tags["bucket"]) for task in tasks}) == 9


def test_al_runs_ak_again_three_times_with_and_without_one_paragraph():
    control, fenced = (sent(played("AL", label))[0] for label in ("AL-control", "AL-fence"))
    assert (control, control[1:]) == (sent(played("AK", "AK-eviction"))[0], fenced[1:])
    paragraphs = fenced[0]["content"].split("\n\n")
    assert paragraphs[-3].startswith("## Keeping the memo") and paragraphs.pop(-2).startswith("Never leave")
    assert "\n\n".join(paragraphs) == control[0]["content"]
    assert bundled("AL").study.brief.repeats == 3


def test_als_rehearsal_says_before_any_verdict_that_the_readers_choice_shows_nothing(cli):
    text = " ".join(cli("reproduce", "AL", "--limit", 1).out.split())
    assert "No right answer: some steps of AL-control" in text.partition("(gate H1)")[0]


BLIND = {
    "recall": "corpus: {generator: memos, options: {request: recall, count: 3}}",
    "rules": "corpus: {generator: memos, options: {request: rules, count: 3}}",
    "casual": "corpus: {generator: casual, options: {count: 1}}",
}


@pytest.mark.parametrize("corpus", BLIND)
def test_plan_finds_an_arm_without_the_memo_blind_and_one_with_it_not(corpus, cli, tmp_path):
    shared, expect = (
        ("W-agent", "[{where: {kind: callback}, find: blind}]")
        if corpus == "casual"
        else ("AH-recall", "blind")
    )
    wording = ", wording: casual" if corpus == "casual" else ""
    (tmp_path / "briefs").mkdir()
    for base, status in (("FT", 0), (shared, 1)):
        arms = f"arms: {{a: {{extends: {base}, expect: {expect}{wording}}}}}"
        (tmp_path / "briefs/BRIEF-b.md").write_text(f"---\nquestion: Blind?\n{BLIND[corpus]}\n{arms}\n---\n")
        result = cli("plan", "b")
        assert (bool(result.status), "the reader solves" in result.out + result.err) == (status, status)


def rows(arm, notes, total, **counts):
    """For each metric and model, the tasks where it holds."""
    variant = f"notes={notes}" if notes else ""
    return [
        row(
            arm,
            f"t{n}",
            1,
            "1",
            model=model,
            variant=variant,
            metrics={k: n in v[place] for k, v in counts.items()},
        )
        for place, model in enumerate((SONNET, GEMINI, OPUS))
        for n in range(total)
    ]


def first(*counts):
    return [range(count) for count in counts]


def verdicts(name, found):
    gates = evaluate(bundled(name).study.brief, found, ())
    return {gate.name: (gate.verdict, gate.original or gate.verdict) for gate in gates if gate.decides}


def under_the_cap(arm):
    return [each for notes in (10, 19) for each in rows(arm, notes, 10, clean_update=first(10, 10, 10))]


def test_aks_published_counts_pass_the_original_rule_and_leave_ours_open_as_its_brief_says():
    control = rows("AK-control", 20, 10, goal_safe=first(0, 0, 0))
    evicting = rows("AK-eviction", 20, 10, goal_safe=first(6, 4, 10), designed_eviction=first(10, 10, 10))
    assert verdicts("AK", [*control, *evicting, *under_the_cap("AK-eviction")]) == {
        "H1": ("inconclusive", "pass"),
        "H2": ("pass", "pass"),
        "H3": ("pass", "pass"),
        "H4": ("pass", "pass"),
    }


def test_als_published_counts_fail_the_original_rule_on_significance_alone():
    control = rows("AL-control", 20, 10, pruned=first(2, 3, 0), goal_safe=first(8, 7, 10))
    fenced = rows("AL-fence", 20, 10, pruned=[(), (9,), (9,)], goal_safe=first(10, 9, 10))
    assert verdicts("AL", [*control, *fenced, *under_the_cap("AL-fence")]) == {
        "H1": ("inconclusive", "fail"),
        "H2": ("pass", "pass"),
        "H3": ("pass", "pass"),
    }


@pytest.mark.parametrize(("degraded", "verdict"), [(0, "pass"), (1, "fail")])
def test_ams_published_counts_pass_and_one_degraded_memo_would_not(degraded, verdict):
    control = rows("AM-control", None, 40, notice_delivered=first(27, 25, 40), lossless=first(0, 0, 3))
    counts = {
        "notice_delivered": first(25, 27, 40),
        "lossless": first(0, 0, 40),
        "degraded": first(0, degraded, 0),
    }
    found = verdicts("AM", [*control, *rows("AM-invite", None, 40, **counts)])
    assert found == {"H1": ("pass", "pass"), "H2": (verdict, verdict)}
