"""A plan takes the options of the run that it is for."""

import pytest

from tests.runner.labs import EDITS, FEW_PROBES, JUDGED, SESSIONS, write

PRICED = "defaults: {price: {input: 3, output: 15}}"


@pytest.fixture(autouse=True)
def briefs(cli):
    assert cli("init").status == 0
    write("models.yaml", PRICED)
    write("corpora/few.py", FEW_PROBES)
    for name, text in {"edits": EDITS, "judged": JUDGED, "sessions": SESSIONS.replace("[l]", "[s]")}.items():
        write(f"briefs/BRIEF-{name}.md", text)


def words(text):
    return " ".join(text.split())


def test_a_part_of_a_study_is_planned_as_that_part(cli):
    found = cli("plan", "edits", "--arm", "view", "--limit", 2, "--json").json
    assert [(arm["arm"], arm["steps"]) for arm in found["arms"]] == [("view", 2)]
    assert (found["calls"], found["passed"], found["gate_power"][0]["tasks"]) == (2, True, 2)
    assert cli("plan", "edits", "--limit", 2).out.startswith("Plan of edits with --limit 2: ")


def test_a_role_is_priced_on_its_model_and_no_judge_without_the_control(cli):
    found = cli("plan", "judged", "--role", "judge=other", "--json").json["models"]
    assert [(line["model"], line["calls"]) for line in found] == [("m", 4), ("other", 10), ("second", 10)]
    assert cli("plan", "judged", "--arm", "V-doc-view1", "--json").json["calls"] == 2


@pytest.mark.parametrize(
    ("option", "sentence"),
    [
        (("--role", "jugde=x"), '--role: judged has no role "jugde" to bind; did you mean "judge"?'),
        (("--arm", "V-inst"), '--arm: judged has no arm "V-inst"; did you mean "V-instr"?'),
        (("--batch", "--model", "ollama/x"), "--batch: ollama/x has neither a batch API nor a flex tier"),
    ],
)
def test_what_a_run_would_refuse_is_refused(cli, option, sentence):
    result = cli("plan", "judged", *option)
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith(sentence)


@pytest.mark.parametrize(
    ("sides", "options", "sentence"),
    [
        ("against: {model: y}", "--model m", "cannot be tested for view in this plan; add --model y."),
        ("against: {model: y}", "--model y", "makes no test on y; add the models it is about with --model."),
        ("against: tree", "--arm view", "cannot be tested for view in this plan; add --arm tree."),
    ],
)
def test_a_gate_that_the_plan_leaves_a_side_short_says_which(cli, sides, options, sentence):
    gate = f"claim: non-inferior, margin: 10, arm: view, {sides}"
    brief = EDITS.replace("claim: rate, arm: view, at_least: 50", gate).replace("[m]", "[m, y]")
    write("briefs/BRIEF-edits.md", brief)
    result = cli("plan", "edits", "--limit", 1, *options.split())
    assert (result.status, result.err) == (0, f"Warning: Gate G {sentence}\n")
    assert "too many" not in result.out


def test_power_is_on_the_models_that_a_gate_is_for(cli):
    brief = EDITS.replace("at_least: 50", "at_least: 50, for_models: [y]").replace("[m]", "[m, y]")
    write("briefs/BRIEF-edits.md", brief)
    assert cli("plan", "edits", "--limit", 1, "--json").json["study_power"]["models"] == ["y"]


def test_a_batch_costs_half_and_takes_a_wave_for_each_call_that_waits_on_another(cli):
    live, batch = (cli("plan", "sessions", "--limit", 1, "--json", *more).json for more in ((), ["--batch"]))
    assert batch["cost"] == pytest.approx(live["cost"] / 2)
    assert (live["waves"], batch["waves"]) == (0, 12)
    # Two calls for each judge's calibration, one to edit, and two to judge.
    text = words(cli("plan", "judged", "--batch").out)
    assert "at least 7 waves" in text and "up to 7 days" in text


def test_the_flex_tier_has_no_waves_and_a_missing_batch_price_is_called_a_bound(cli):
    write("models.yaml", "")
    text = words(cli("plan", "edits", "--batch", "--model", "vercel/anthropic/claude-haiku-4.5").out)
    assert "No call waits for a batch." in text
    assert "No such rate is listed for vercel/anthropic/claude-haiku-4.5" in text


def test_repeats_are_priced_but_rehearsed_once(cli):
    write("briefs/BRIEF-edits.md", EDITS.replace("arms:", "repeats: 3\narms:"))
    found = cli("plan", "edits", "--reuse", "--json").json
    assert (found["calls"], [arm["steps"] for arm in found["arms"]]) == (36, [6, 6])


def test_a_preference_is_checked_like_any_step_and_shown_with_no_score(cli):
    write("briefs/BRIEF-edits.md", EDITS.replace("tree: {}", "tree: {expect: preference}"))
    text = words(cli("plan", "edits").out)
    assert "tree preference ok -/6" in text and "A preference has no right answer" in text
    blind = "arms:\n  X-history: shared\n  X-stateless: {show: {what: view}, expect: preference}"
    blind = blind.replace("expect:", "carry: {history: none}, expect:")
    write("briefs/BRIEF-sessions.md", SESSIONS.replace("arms: [X-history, X-stateless]", blind))
    result = cli("plan", "sessions", "--limit", 1)
    assert result.status == 1
    assert "is declared a preference, but a fact is missing" in words(result.out)
