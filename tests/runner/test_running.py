import os
from collections import Counter
from pathlib import Path

import pytest

from graftbench import load_run
from graftbench.gateway.serving import serving
from graftbench.records.store import open_run
from tests.loopback import dead_url, error, loopback
from tests.runner.labs import (
    EDITS,
    JUDGED,
    RUN,
    SESSIONS,
    edit,
    flawless,
    grades,
    journals,
    lines,
    make_lab,
    on,
    outcomes,
    register,
    snapshot,
    spawn,
    write,
)


@pytest.mark.parametrize("route", ["httpx", "litellm"])
def test_x_gives_the_readers_counts_over_real_http(cli, route):
    with serving() as url:
        name = "openai/served" if route == "litellm" else "served"
        entry = f"{{model: {name}, route: {route}, base_url: '{url}', key_env: SERVED_KEY, stream: false}}"
        write("models.yaml", f"models: {{m: {entry}}}")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SERVED_KEY", "not-a-real-key-0123456789")
            result = cli("run", "X", "--model", "m", "--out", RUN, "--exploratory", "--json")
    assert (result.status, result.json["standing"]) == (0, "rehearsal")
    assert open_run(RUN).manifest.models[0].route == route
    follow_ups = [row for row in grades() if row["tags"]["kind"] == "anaphora"]
    assert Counter(row["arm"] for row in follow_ups if row["success"]) == dict.fromkeys(
        ["X-history", "X-window2", "X-lastedit"], 48
    )
    assert sum(row["arm"] == "X-stateless" and row["outcome"] == "wrong" for row in follow_ups) == 48


def test_the_stored_calls_are_those_that_were_sent(cli):
    make_lab(SESSIONS)
    with loopback(flawless) as server:
        cli(*on(server, "--concurrency", 1, "--limit", 1))
    run = open_run(RUN)
    calls = [call for made in run.calls(run.cells).values() for call in made]
    assert [list(call.request.messages) for call in calls] == [body["messages"] for body in server.bodies]
    assert calls[1].request.messages[-2]["content"] == calls[0].reply.text


def test_the_arms_of_a_task_run_together(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, "--concurrency", 1))
    bought = [record["cell"][1:3] for record in lines(journals()[0]) if record["kind"] == "attempt"]
    assert [arm for _, arm in bought] == ["tree", "view"] * 6
    assert [task for task, _ in bought[::2]] == [task for task, _ in bought[1::2]]


def test_repeats_that_send_the_same_bytes_do_not_share_a_sample(cli):
    make_lab(EDITS)
    with loopback(flawless, "[]") as server:
        cli(*on(server, "--limit", 1, "--arm", "view", "--repeats", 2, "--concurrency", 1))
    assert server.requests[0].raw == server.requests[1].raw
    assert [(row["repeat"], row["outcome"]) for row in grades()] == [(1, "correct"), (2, "wrong")]


def test_an_unregistered_brief_is_refused_before_any_call_or_file(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        result = cli(*on(server, exploratory=False))
    assert (result.status, server.requests, RUN.exists()) == (1, [], False)
    assert "not registered" in result.err and "--exploratory" in result.err


def test_a_changed_brief_is_refused_naming_what_differs(cli):
    make_lab(EDITS)
    register(cli)
    edit("briefs/BRIEF-t.md", "at_least: 50", "at_least: 40")
    with loopback(flawless) as server:
        refused = cli(*on(server, exploratory=False))
        assert (refused.status, server.requests) == (1, [])
        labelled = cli(*on(server, "--json")).json
    assert "analysis plan" in refused.err
    assert labelled["standing"] == "exploratory" and "analysis plan" in labelled["deviations"][0]
    assert cli("run", "t", "--model", "reader").status == 0


def test_standing_is_the_first_that_applies(cli):
    make_lab(EDITS)
    register(cli)
    assert cli("corpus", "t", "--out", "tasks.jsonl").status == 0
    with loopback(flawless) as server:

        def standing(*options):
            return cli("run", "t", "--base-url", server.url, "--json", *options).json["standing"]

        assert standing("--model", "m") == "confirmatory"
        assert standing("--model", "m", "--limit", 99) == "confirmatory"
        assert standing("--model", "other") == "replication"
        assert standing("--model", "other", "--arm", "view") == "pilot"
        assert standing("--model", "m", "--limit", 1, "--exploratory") == "exploratory"
        assert standing("--model", "m", "--corpus", "tasks.jsonl") == "exploratory"
    assert cli("run", "t", "--model", "reader", "--json").json["standing"] == "rehearsal"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("{model: openrouter/m}", []),
        ("{model: smaller}", ['"m", which the brief names, was called as "smaller".']),
        ("{extra_body: {top_p: 0.5}}", ['m was also sent {"top_p":0.5}, which the brief does not have.']),
        ("{replay_reasoning: false}", ["m was not sent its own earlier reasoning."]),
    ],
)
def test_whatever_else_models_yaml_changes_about_a_model_is_a_deviation(cli, entry, expected):
    make_lab(EDITS)
    with loopback(flawless) as server:
        entry = entry.replace("{", f'{{base_url: "{server.url}", ', 1)
        Path("models.yaml").write_text(f"models: {{m: {entry}}}")
        result = cli("run", "t", "--model", "m", "--limit", 1, "--exploratory", "--json")
    assert result.json["deviations"][1:] == expected


def test_a_setting_that_models_yaml_overrides_is_a_deviation(cli):
    make_lab(EDITS)
    write("models.yaml", "models: {m: {temperature: null}}")
    with loopback(flawless) as server:
        deviations = cli(*on(server, "--limit", 1, "--json")).json["deviations"]
    assert "m was sent no temperature, where the brief has temperature 0." in deviations


def test_only_free_runs_get_a_folder_that_git_ignores(cli):
    make_lab(EDITS)
    cli("run", "t", "--model", "reader", "--limit", 1)
    with loopback(flawless) as server:
        cli("run", "t", "--model", "../my-reader", "--base-url", server.url, "--limit", 1, "--exploratory")
    assert len(list(Path("runs").iterdir())) == 2
    assert [path.name for path in Path("runs").glob("*-reader*")] == ["t-reader-limit1"]


def test_an_outdated_rehearsal_makes_way_unless_its_folder_was_named(cli):
    make_lab(EDITS)
    cli("run", "t", "--model", "reader")
    cli("run", "t", "--model", "reader", "--out", RUN)
    assert cli("run", "t", "--model", "reader", "--json").json["new_replies"] == 0
    edit("briefs/BRIEF-t.md", "count: 6", "count: 2")
    assert cli("run", "t", "--model", "reader", "--json").json["steps"] == 4
    assert cli("run", "t", "--model", "reader", "--out", RUN).status == 2


def test_a_paid_run_in_the_rehearsals_folder_is_never_cleared(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        cli(*on(server, out="runs/t-reader"))
    before = snapshot("runs/t-reader/journal")
    assert cli("run", "t", "--model", "reader").status == 2
    assert snapshot("runs/t-reader/journal") == before


def test_a_dead_endpoint_is_one_sentence_and_resumable(cli):
    make_lab(EDITS)
    result = cli("run", "t", "--model", "m", "--base-url", dead_url(), "--exploratory", "--out", RUN)
    assert (result.status, result.out, result.err.count("\n")) == (3, "", 1)
    assert "cannot reach" in result.err
    assert {(row["outcome"], row["success"]) for row in grades()} == {("unfinished", None)}
    with loopback(flawless) as server:
        assert cli(*on(server)).status == 0


def test_a_missing_key_is_one_sentence_and_makes_no_folder(cli, monkeypatch):
    make_lab(EDITS)
    monkeypatch.delenv("ABSENT_KEY", raising=False)
    write("models.yaml", f"models: {{m: {{base_url: '{dead_url()}', key_env: ABSENT_KEY}}}}")
    result = cli("run", "t", "--model", "m", "--exploratory")
    assert (result.status, result.err.count("\n"), Path("runs").exists()) == (2, 1, False)
    assert "ABSENT_KEY" in result.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--arm", "veiw"], 'did you mean "view"?'),
        (["--shard", "0/2"], "I from 1 to N"),
        (["--role", "judge"], "ROLE=MODEL"),
        (["--role", "judge=m"], 'no role "judge"'),
        (["--budget", "nan"], "sum of dollars"),
        (["--repeats", "999999999"], "at most"),
        (["--out", "briefs"], "holds other files"),
        (["--out", "models.yaml"], "is a file"),
        (["--model", "ollama/x"], "on its own"),
    ],
)
def test_a_bad_option_is_one_sentence(cli, options, words):
    make_lab(EDITS)
    result = cli("run", "t", "--model", "reader", *options)
    assert (result.status, result.err.count("\n"), Path("runs").exists()) == (2, 1, False)
    assert words in result.err


def test_no_key_or_local_path_reaches_a_file_even_if_the_server_echoes_it(cli, monkeypatch, tmp_path):
    key = "sk-test-0123456789abcdef"
    monkeypatch.setenv("GRAFTBENCH_API_KEY", key)
    make_lab(EDITS)
    with loopback(error(500, f"bad {key}"), f"your key is {key}", flawless, error(401, key)) as server:
        result = cli(*on(server, "--concurrency", 1))
    assert result.status == 3 and server.requests[0].headers["authorization"] == f"Bearer {key}"
    cli("analyze", RUN)
    everything = b"".join(snapshot(".").values()) + (result.out + result.err).encode()
    assert b"your key is" in everything and key.encode() not in everything
    assert str(tmp_path).encode() not in b"".join(snapshot(RUN).values())


def test_a_changed_snapshot_is_reported_even_between_resumes(cli):
    make_lab(EDITS)
    script = (flawless, error(402), lambda body: flawless(body) | {"system_fingerprint": "newer"})
    with loopback(*script) as server:
        cli(*on(server, "--concurrency", 1))
        result = cli(*on(server))
    assert "snapshot changed" in result.out + result.err
    assert "snapshot changed" in load_run(RUN).attrs["warnings"][0]


def test_a_run_loads_as_a_data_frame(cli):
    make_lab(SESSIONS)
    cli("run", "t", "--model", "reader", "--out", RUN)
    frame = load_run(RUN)
    rates = frame[frame["tags.kind"] == "anaphora"].groupby("arm")["success"].mean()
    assert rates.to_dict() == {"X-history": 1, "X-stateless": 0}
    assert frame.attrs["standing"] == "rehearsal"


def test_a_progress_bar_is_drawn_on_a_terminal_only(cli):
    make_lab(EDITS)
    assert "\x1b" not in cli("run", "t", "--model", "reader").err
    screen, terminal = os.openpty()
    arguments = ["run", "t", "--model", "reader", "--out", RUN]
    environment = os.environ | {"TERM": "xterm"}
    process = spawn(arguments, env=environment, preexec_fn=lambda: os.dup2(terminal, 2))
    process.communicate()
    drawn = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "12/12" in drawn and outcomes() == {"correct": 12}


@pytest.mark.parametrize(
    ("brief", "role"),
    [(JUDGED, "second-judge"), (EDITS.replace("what: view", "what: view, focus: embeddings"), "embedder")],
    ids=["judge", "embedder"],
)
def test_the_reader_behind_a_url_in_any_one_role_makes_a_rehearsal(cli, brief, role):
    make_lab(brief)
    with loopback(flawless) as server, serving() as reader_url:
        places = {"m": server.url, "first": server.url, "hidden": reader_url}
        entries = ", ".join(f'{name}: {{base_url: "{url}"}}' for name, url in places.items())
        Path("models.yaml").write_text(f"models: {{{entries}}}")
        options = ("--role", f"{role}=hidden", "--limit", 1, "--exploratory", "--json")
        result = cli("run", "t", "--model", "m", *options)
    assert (result.status, result.json["standing"]) == (0, "rehearsal")
