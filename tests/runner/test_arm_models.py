"""Arms with their own model or settings. The briefs are those of the manual."""

import re

import pytest

from graftbench.analysis.power import study_power
from tests.analysis.grades import brief
from tests.analysis.test_power import TIE, rows_of
from tests.conftest import ROOT
from tests.loopback import QUICK_RETRIES, error, loopback
from tests.runner.labs import RUN, edit, flawless, make_lab, on, outcomes, register, write

PAGE = ROOT / "docs/how-to/model-contrasts.md"
EFFORT, SIZE = re.findall(r"```markdown\n(---\n.*?)```", PAGE.read_text(), re.DOTALL)
# Under their real names, one of the models would be sent no temperature.
SMALL, LARGE = "a-small-one", "a-large-one"
SIZE = re.sub(r"(small|large): \{model: [^}]+", r"\1: {model: a-\1-one", SIZE)


def lab(text):
    assert text.split("---")[1].strip().count("\n") + 1 < 15
    make_lab(re.sub(r"count: \d+", "count: 2, buckets: [s]", text))


def routed(server, *names):
    entries = (f"  {name}: {{base_url: '{server.url}', price: {{input: 1, output: 1}}}}\n" for name in names)
    write("models.yaml", f"{QUICK_RETRIES}models:\n{''.join(entries)}")


def thinking(body):
    reply, tokens = flawless(body), 900 if "high" in body.values() or body["model"] == LARGE else 10
    return reply | {"usage": reply["usage"] | {"completion_tokens_details": {"reasoning_tokens": tokens}}}


def differing(server, key):
    """The values of the one field in which the requests for a task differ."""
    by_task = {}
    for body in server.bodies:
        by_task.setdefault(repr(body | {key: None}), []).append(body[key])
    return [sorted(values) for values in by_task.values()]


def test_effort_low_against_high_differs_on_the_wire_in_that_field_alone(cli):
    lab(EFFORT)
    write("models.yaml", "defaults: {extra_body: {reasoning_effort: medium}}")
    with loopback(thinking) as server:
        assert cli(*on(server)).status == 0
    assert differing(server, "reasoning_effort") == [["high", "low"]] * 2
    report = cli("analyze", RUN, "--json").json
    assert report["comparisons"][0]["n"] == 2 and not report["warnings"]
    assert 'Arm high has its own reasoning_effort "high".' in cli("analyze", RUN).out
    assert cli("verify", RUN).status == 0


def test_the_small_model_against_the_large_is_paired_confirmatory_and_resumes(cli):
    lab(SIZE)
    register(cli)
    with loopback(thinking, error(402), thinking) as server:
        routed(server, SMALL, LARGE)
        assert cli("run", "t", "--out", RUN, "--concurrency", 1).status == 3
        assert cli("run", "t", "--out", RUN).status == 0
    del server.requests[1]
    assert differing(server, "model") == [sorted([SMALL, LARGE])] * 2
    report = cli("analyze", RUN, "--json").json
    assert (report["standing"], report["deviations"]) == ("confirmatory", [])
    assert report["comparisons"][0]["n"] == 2 and report["models"] == [f"{SMALL} vs {LARGE}"]
    assert not [w for w in report["warnings"] if "reasoning" in w or "settings" in w or "named" in w]
    assert [arm["setup"] for arm in report["arms"]] == [{"model": SMALL}, {"model": LARGE}]
    assert cli("verify", RUN).status == 0
    edit("briefs/BRIEF-t.md", LARGE, "openai/gpt-4o")
    assert "large" in " ".join(cli("plan", "t", "--json").json["differences"])


def test_a_resume_refuses_another_endpoint_for_an_arms_model(cli):
    lab(SIZE)
    with loopback(flawless) as server, loopback(flawless) as other:
        assert (
            cli("run", "t", "--base-url", server.url, "--exploratory", "--out", RUN, "--limit", 1).status == 0
        )
        result = cli("run", "t", "--base-url", other.url, "--exploratory", "--out", RUN)
    assert result.status == 2 and "base_url" in result.err and not other.requests


def test_an_arm_with_no_model_of_its_own_has_the_runs(cli):
    lab(SIZE.replace(f"model: {SMALL}", ""))
    with loopback(flawless) as server:
        assert cli(*on(server)).status == 0
    assert differing(server, "model") == [sorted(["m", LARGE])] * 2
    assert not cli("analyze", RUN, "--json").json["warnings"]


def test_a_rehearsal_gives_every_arm_the_reader_and_another_model_is_refused(cli):
    lab(SIZE)
    assert cli("run", "t", "--model", "reader", "--out", RUN).status == 0 and outcomes() == {"correct": 4}
    with loopback(flawless) as server:
        assert "every arm of t names its own model" in cli(*on(server, out="other")).err
    assert not server.requests


def test_arms_meant_for_one_model_are_still_warned_of_if_another_answers(cli):
    lab(EFFORT)
    with loopback(lambda body: flawless(body) | {"model": body["reasoning_effort"]}) as server:
        assert cli(*on(server)).status == 0
    assert "differ in the models that replies named." in cli("analyze", RUN, "--json").json["warnings"][-1]


def test_an_arms_null_setting_is_not_sent_and_is_no_deviation(cli):
    lab(EFFORT.replace("reasoning_effort: low", "temperature: null, max_tokens: 50"))
    with loopback(flawless) as server:
        result = cli(*on(server, "--arm", "low", "--json"))
    assert {("temperature" in body, body["max_tokens"]) for body in server.bodies} == {(False, 50)}
    assert result.json["deviations"] == ["The brief is not registered."]


def test_plan_prices_each_arm_on_its_own_model(cli):
    lab(SIZE)
    prices = {SMALL: 1, LARGE: 5}
    entries = (f"  {name}: {{price: {{input: {n}, output: {n}}}}}\n" for name, n in prices.items())
    write("models.yaml", f"models:\n{''.join(entries)}")
    plan = cli("plan", "t", "--json").json
    small, large = plan["models"]
    assert [(line["model"], line["calls"]) for line in plan["models"]] == [(SMALL, 2), (LARGE, 2)]
    assert large["cost"] == pytest.approx(5 * small["cost"]) and small["cost"] > 0
    assert plan["power"][0]["discordance"] == {f"{SMALL} vs {LARGE}": 0.1}


@pytest.mark.parametrize(
    ("tables", "expected"), [("", 0.1), ("tables: [{published: {A: [6/10, 9/10]}}]", 0.3)]
)
def test_two_models_are_assumed_to_disagree_more_and_at_least_by_their_published_gap(tables, expected):
    study = brief(f"{TIE.replace('against: B', 'against: {model: y}')}\n{tables}", models=["x", "y"])
    [part] = study_power(study, rows_of("1 " * 9)).parts
    assert part.discordance == pytest.approx({"x": expected})
