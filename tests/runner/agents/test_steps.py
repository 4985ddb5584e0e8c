"""An agent's steps: what it is given, what becomes of its failures, and how they resume."""

import itertools
import json
import os
import time
from pathlib import Path

import pytest

from graftbench.records.store import open_run
from tests.loopback import DROP, Raw, dead_url, error, loopback
from tests.runner.agents.labs import agent_lab, edit, post, records, script, service, unchanged
from tests.runner.labs import RUN, costing, flawless, forge, grades, journals, on, outcomes, snapshot, spawn

REHEARSE = ("run", "t", "--model", "reader", "--out", RUN)


def test_an_agent_is_given_its_own_document_and_state_and_one_session(cli):
    with service(lambda job: edit(job | {"state": None}) | {"state": [job["step"], 2**63 + 1]}) as agent:
        agent_lab({"url": agent.url}, steps=3)
        assert cli(*REHEARSE).status == 0
    first, second, third = agent.bodies
    assert list(first) == ["session", "step", "instruction", "document", "state", "llm"]
    assert [job["state"] for job in agent.bodies] == [None, [1, 2**63 + 1], [2, 2**63 + 1]]
    assert first["session"] == third["session"] and first["llm"]["api_key"] != second["llm"]["api_key"]
    [made] = open_run(RUN).outcomes(open_run(RUN).cells).values()
    assert third["document"] == made[1].tree.to_data() and outcomes() == {"correct": 3}


@pytest.mark.parametrize(
    ("source", "outcome", "reason"),
    [
        ("sys.exit('no module')", "crashed", "exited with status 1"),
        ("os.kill(os.getpid(), 9)", "crashed", "was ended by signal 9"),
        ("print('Starting up'); print(json.dumps(job))", "crashed", "is not one JSON object"),
        ("print('[]')", "crashed", 'has no "document" and no "question"'),
        ("while True: print('x' * 2**20)", "crashed", "more than 16 MB"),
        ("print(json.dumps({'document': {'type': 'nonsense'}}))", "invalid", "invalid: "),
        ("print(json.dumps({'question': 'Which page?', 'document': None}))", "asked", "Which page?"),
    ],
)
def test_an_agents_own_failure_is_an_outcome_that_verifies(cli, source, outcome, reason):
    agent_lab(script(source))
    assert cli(*REHEARSE).status == 0
    [row] = grades()
    assert (row["outcome"], row["success"]) == (outcome, False) and reason in row["reason"]
    assert cli("verify", RUN).status == 0


def test_a_crash_keeps_its_standard_error_and_the_state_from_before(cli):
    source = """
if job["step"] == 2:
    sys.exit("Out of \\x1b[31mluck")
print(json.dumps({"document": job["document"], "state": [job["state"], job["step"]]}))"""
    agent_lab(script(source), steps=3)
    result = cli(*REHEARSE)
    said = result.err
    assert "crashed in 1 of 3 steps" in " ".join(result.out.split())
    assert "exited with status 1" in said and "Out of \\x1b[31mluck" in said
    _, crashed, last = records("agent")
    assert crashed["stderr"] == "Out of \x1b[31mluck\n"
    assert json.loads(last["output"])["state"] == [[None, 1], 3]


def test_a_hung_agent_is_ended_with_all_that_it_started(cli):
    os.mkfifo("held")
    held = os.open("held", os.O_RDONLY | os.O_NONBLOCK)
    source = "import time\nfile = open('held', 'w')\nos.fork()\ntime.sleep(60)"
    agent_lab(script(source, timeout=0.5))
    assert cli(*REHEARSE).status == 0
    assert "ran past its time limit of 0.5 s" in grades()[0]["reason"]
    assert os.read(held, 1) == b""  # While a process held it open, this would raise.
    os.close(held)


def test_an_agent_that_leaves_a_child_behind_has_still_answered(cli):
    agent_lab(script("import time\nif os.fork() == 0: time.sleep(60)\nprint(json.dumps(job))"))
    assert cli(*REHEARSE).status == 0 and outcomes() == {"wrong": 1}


def test_time_spent_waiting_for_the_model_is_not_the_agents(cli):
    slow = lambda body: time.sleep(0.7) or flawless(body)  # noqa: E731
    with service() as agent, loopback(slow) as server:
        agent_lab({"url": agent.url, "timeout": 1})
        assert cli(*on(server)).status == 0
    assert outcomes() == {"correct": 1}


def test_an_agent_that_never_stops_calling_is_stopped(cli, monkeypatch):
    monkeypatch.setattr("graftbench.runner.agents.calls.MAX_CALLS", 3)
    with service(lambda job: [post(job) for _ in range(9)]) as agent, loopback("Hi") as server:
        agent_lab({"url": agent.url})
        assert cli(*on(server)).status == 0
    assert len(server.requests) == 3 and outcomes() == {"crashed": 1}


def test_a_command_runs_in_the_lab_with_no_shell_and_the_labs_path_is_not_kept(cli, monkeypatch):
    agent = script("print(os.path.abspath('here'), sys.argv[1], file=sys.stderr); print(json.dumps(job))")
    agent_lab(agent | {"command": [*agent["command"], "$HOME; *"]})
    monkeypatch.chdir("briefs")
    assert cli(*REHEARSE).status == 0
    assert records("agent")[0]["stderr"] == "./here $HOME; *\n"


def test_an_agent_holds_no_key_and_no_file_holds_the_steps(cli, monkeypatch):
    secret = "sk-0123456789abcdef"
    for name, value in {"GRAFTBENCH_API_KEY": secret, "COPY": f"Bearer {secret}", "MODE": "test"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("OTHER_API_KEY", "another provider's")
    source = "json.dump([dict(os.environ), job], open('seen', 'w')); print(job['llm'], file=sys.stderr)"
    agent_lab(script(f"{source}\nprint(json.dumps(job))"))
    with loopback(flawless) as server:
        assert cli(*on(server)).status == 0
    environment, job = json.loads(Path("seen").read_text())
    assert environment["MODE"] == "test" and "OTHER_API_KEY" not in environment
    assert secret not in Path("seen").read_text() and job["llm"]["base_url"] != server.url
    assert not any(job["llm"]["api_key"].encode() in content for content in snapshot(RUN).values())


@pytest.mark.parametrize(
    ("agent", "status", "words"),
    [({"command": ["./no-such-program"]}, 2, "cannot be started"), (None, 3, "Cannot reach the agent")],
)
def test_an_agent_that_is_not_there_has_not_failed(cli, agent, status, words):
    agent_lab(agent or {"url": dead_url()})
    result = cli(*REHEARSE)
    assert result.status == status and words in result.err and outcomes() == {"unfinished": 1}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Raw("Boom", 500), "crashed"),
        (DROP, "crashed"),
        (Raw("", 503), "unfinished"),
        (Raw("", 404), "unfinished"),
    ],
)
def test_a_service_fails_only_a_step_that_it_took_on(cli, answer, outcome):
    with service(lambda job: answer) as agent:
        agent_lab({"url": agent.url})
        cli(*REHEARSE)
    assert outcomes() == {outcome: 1}
    assert [record["stderr"] for record in records("agent")] == [answer.body or ""] * (outcome == "crashed")


@pytest.mark.parametrize("agent", [edit, lambda job: post(job) and unchanged(job)])
def test_an_outage_stays_an_outage_whether_the_agent_crashes_on_it_or_hides_it(cli, agent):
    with service(agent) as served, loopback(error(500)) as server:
        agent_lab({"url": served.url})
        assert cli(*on(server)).status == 3
    assert outcomes() == {"unfinished": 1} and len(server.requests) == 6 and not records("agent")


def test_an_agent_that_gives_up_on_a_call_that_is_being_retried_has_not_failed(cli):
    slow = lambda body: time.sleep(0.8) or "Hi"  # noqa: E731
    with service(lambda job: post(job, timeout=0.4) and unchanged(job)) as agent:
        agent_lab({"url": agent.url})
        with loopback(error(500), slow) as server:
            assert "stopped waiting" in cli(*on(server)).err and outcomes() == {"unfinished": 1}
            assert cli(*on(server)).status == 0
    assert len(server.requests) == 2 and outcomes() == {"wrong": 1}


def test_an_agent_that_fails_on_a_prompt_too_long_has_that_outcome(cli):
    too_long = error(
        400, "This model's maximum context length is 128000 tokens.", code="context_length_exceeded"
    )
    with service() as agent, loopback(too_long) as server:
        agent_lab({"url": agent.url})
        assert cli(*on(server)).status == 0
    assert outcomes() == {"overflow": 1} and "400" in records("agent")[0]["stderr"]


def test_a_resume_repeats_no_finished_step_and_buys_no_reply_twice(cli):
    with service() as agent, loopback(*[flawless] * 3, error(402), flawless) as server:
        agent_lab({"url": agent.url}, steps=3)
        assert cli(*on(server)).status == 3
        assert cli(*on(server)).status == 0
        assert cli(*on(server)).status == 0
    assert [job["step"] for job in agent.bodies] == [1, 2, 2, 3]
    assert len(server.requests) == 7 and server.bodies[3] == server.bodies[4]
    assert [(row["outcome"], row["calls"]) for row in grades()] == [("correct", 2)] * 3
    assert cli("verify", RUN).status == 0


@pytest.mark.parametrize(
    "request_", [lambda n: {"messages": [{"role": "user", "content": str(n)}]}, lambda n: {"seed": n}]
)
def test_a_reply_that_is_not_asked_for_again_is_paid_for_and_disclosed_but_not_used(cli, request_):
    numbers = itertools.count()

    def restless(job):
        return [post(job, request_(next(numbers))) for _ in range(2)] and unchanged(job)

    with service(restless) as agent, loopback(costing(1), error(402), costing(1)) as server:
        agent_lab({"url": agent.url})
        assert cli(*on(server)).status == 3
        assert cli(*on(server)).status == 0
    [row] = grades(without=())
    assert (row["calls"], row["cost"]) == (2, 3)
    assert row["given_up"] == {"the agent asked differently after a resume": 1, "HTTP 402": 1}
    assert cli("verify", RUN).status == 0


def test_the_budget_stops_an_agent(cli):
    with service() as agent, loopback(costing(1)) as server:
        agent_lab({"url": agent.url}, steps=3)
        result = cli(*on(server, "--budget", 3))
    assert result.status == 3 and "budget" in result.err
    assert len(server.requests) == 3 and outcomes() == {"correct": 1, "unfinished": 2}


def test_only_a_run_starts_an_agent(cli):
    agent_lab(script("open('starts', 'a').write('x'); print(json.dumps(job))"))
    assert "made no call through the proxy" in " ".join(cli(*REHEARSE).out.split())
    for command in (("verify", RUN), ("regrade", RUN, "--replay"), ("analyze", RUN), ("show", "t")):
        assert cli(*command).status == 0
    plan = cli("plan", "t", "--json").json
    assert plan["cost"] is None and plan["arms"][0]["agent"] and "starts no agent" in plan["warnings"][0]
    assert Path("starts").read_text() == "x" and outcomes() == {"wrong": 1}


def _hide_the_drop(record):
    if record["kind"] == "outcome":
        record["outcome"]["facts"]["dropped_tool_calls"] = 0


def _change_the_state(record):
    if record["kind"] == "agent":
        record["output"] = json.dumps(json.loads(record["output"]) | {"state": "another"})


def _forget_a_call(record):
    if record["kind"] == "agent":
        record["calls"] = record["calls"][1:]


@pytest.mark.parametrize("change", [_hide_the_drop, _change_the_state, _forget_a_call])
def test_verify_rebuilds_the_audit_and_each_input_from_the_records(cli, change):
    with service(lambda job: edit(job, final_text=True)) as agent:
        agent_lab({"url": agent.url}, steps=2)
        assert cli(*REHEARSE).status == 0
    forge(journals()[0], lambda found: list(map(change, found)))
    result = cli("verify", RUN, "--json")
    assert result.status == 1 and result.json["checks"][-1]["name"] == "outcomes"


def test_a_rehearsal_tries_a_mended_agent_again(cli):
    agent_lab(script("open('installed'); print(json.dumps(job))"))
    assert cli("run", "t", "--model", "reader", "--json").json["outcomes"] == {"crashed": 1}
    Path("installed").touch()
    assert cli("run", "t", "--model", "reader", "--json").json["outcomes"] == {"wrong": 1}


def test_ctrl_c_twice_ends_an_agent_and_is_not_its_crash(cli):
    source = (
        "import time\nos.kill(os.getppid(), 2); time.sleep(0.2); os.kill(os.getppid(), 2); time.sleep(60)"
    )
    agent_lab(script(source))
    assert "Interrupted" in spawn(REHEARSE).communicate(timeout=50)[1]
    assert outcomes() == {"unfinished": 1} and not records("agent")
