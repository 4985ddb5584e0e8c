"""Runs that look like clean results and are not. Each must say so in every output."""

import hashlib
import json
import re
import shutil
import threading
from pathlib import Path

from graftbench import load_run
from tests.conftest import ROOT
from tests.loopback import DROP, completion, error, loopback
from tests.report.outputs import analyzed
from tests.runner.labs import (
    EDITS,
    JUDGED,
    RUN,
    flawless,
    grades,
    journals,
    lines,
    make_lab,
    on,
    outcomes,
    snapshot,
    write,
)

UNDO = """---
question: Is an echo of the last edit as good as the history?
models: [m]
corpus: {generator: anaphora, seed: 7, options: {count: 3, buckets: [l]}}
arms: [X-history, X-lastedit]
gates:
  G: {claim: non-inferior, margin: 40, arm: X-lastedit, against: X-history, where: {kind: anaphora}}
---
"""


def report(outputs):
    return json.loads(outputs["json"])


def assert_all_say(outputs, *phrases):
    assert [(kind, p) for kind, text in outputs.items() for p in phrases if p not in text] == []


def asked(body):
    return body["messages"][-1]["content"]


def test_an_editor_that_blocks_every_undo_does_not_pass(cli):
    make_lab(UNDO)
    assert cli("corpus", "t", "--out", "tasks.jsonl").status == 0
    tasks = lines("tasks.jsonl")
    before_undo = [task["steps"][7]["instruction"] for task in tasks if "steps" in task]

    def editor(body):
        stumbles = len(body["messages"]) == 2 and any(words in asked(body) for words in before_undo)
        return "[]" if stumbles else flawless(body)

    with loopback(editor) as server:
        assert cli(*on(server)).status == 0
    assert outcomes()["blocked"] == 3
    outputs = analyzed(cli, RUN)
    assert report(outputs)["verdict"] == "inconclusive"
    assert_all_say(outputs, "would pass with blocked steps left out", "0 won and 3 lost of 12, -25.0 points")


def test_the_page_gives_the_correlation_beside_a_pass(cli):
    make_lab(UNDO)
    assert cli("run", "t", "--model", "reader", "--out", RUN).status == 0
    page = analyzed(cli, RUN)["html"]
    assert "That assumes a correlation below 0.37" in page  # On the first screen.
    assert "would be lost at a correlation of 0.37" in page  # Beside the gate.


def test_a_judge_that_prefers_the_first_text_after_calibration_shows_no_tie(cli):
    gate = "gates: {G: {claim: non-inferior, margin: 70, arm: V-doc-view2, metric: judged}}\njudging:"
    make_lab(JUDGED.replace("V-doc-view1", "V-doc-view2").replace("judging:", gate))
    edits = []

    def respond(body):
        if body["model"] != "m":
            return '{"winner": 1}' if edits else flawless(body)
        edits.append(body)
        reply = json.dumps(flawless(body))
        return json.loads(reply.replace("It is also about", "It is also about" + " so" * len(edits)))

    with loopback(respond) as server:
        assert cli(*on(server, "--concurrency", 1)).status == 0
    outputs = analyzed(cli, RUN)
    found = report(outputs)
    assert (found["verdict"], found["judged"][0]["flips"], found["judges"][0]["flips"]) == (
        "inconclusive",
        2,
        2,
    )
    assert_all_say(outputs, "flipped with the order of the texts on 2 of 2 pairs")
    assert "won/lost/tied/flipped" in outputs["terminal"] and "0/0/0/2" in outputs["md"]

    # The same two texts leave a judge nothing to tell apart, so that is a tie.
    with loopback(flawless) as server:
        cli(*on(server, out="alike"))
    assert cli("analyze", "alike", "--json").json["verdict"] == "pass"


def test_replies_bought_again_after_a_short_deadline_decide_nothing(cli):
    make_lab(EDITS)
    write("models.yaml", "defaults: {deadline: 1, retry: {first_wait: 0.001}}\n")
    seen, over = set(), threading.Event()

    def slow_at_first(body):
        if (request := json.dumps(body["messages"])) in seen:
            return flawless(body)
        seen.add(request)
        over.wait(30)
        return DROP

    with loopback(slow_at_first) as server:
        assert cli(*on(server, "--arm", "view", "--concurrency", 6)).status == 0
        over.set()
    with loopback(flawless) as server:
        assert cli(*on(server, out="clean")).status == 0
    assert cli("analyze", "clean", "--json").json["verdict"] == "pass"

    outputs = analyzed(cli, RUN)
    found = report(outputs)
    assert (outcomes(), found["verdict"], found["arms"][0]["calls"]["rerolled"]) == (
        {"correct": 6},
        "inconclusive",
        6,
    )
    assert_all_say(outputs, "could hang on re-rolled steps", "steps were re-rolled (6 in view)")
    assert_all_say(outputs, "ledger lists 1 other run of t: clean")
    del outputs["csv"]
    assert_all_say(outputs, "deadline of 1 s")


def test_attempts_that_a_server_turned_away_are_shown_and_reroll_nothing(cli):
    make_lab(EDITS)
    with loopback(error(429), error(503), flawless) as server:
        cli(*on(server, "--concurrency", 1))
    outputs = analyzed(cli, RUN)
    calls = report(outputs)["arms"][0]["calls"]
    assert (calls["given_up"], calls["rerolled"], calls["bought_twice"]) == (
        {"HTTP 429": 1, "HTTP 503": 1},
        0,
        0,
    )
    assert report(outputs)["verdict"] == "pass"
    assert_all_say(outputs, "the arms differ in attempts given up")


def test_a_reply_that_two_journals_hold_was_bought_twice_and_rerolls_nothing(cli):
    make_lab(EDITS)
    with loopback(flawless) as server:
        for out in (RUN, "again"):
            cli(*on(server, "--limit", 2, out=out))
    shutil.copy(journals("again")[0], RUN / "journal")
    arms = cli("analyze", RUN, "--json").json["arms"]
    assert [(arm["calls"]["bought_twice"], arm["calls"]["rerolled"]) for arm in arms] == [(2, 0)] * 2


def test_arms_that_were_served_differently_are_disclosed(cli):
    make_lab(EDITS)

    def by_arm(body):
        reply = flawless(body)
        if body["messages"][0] == server.bodies[0]["messages"][0]:
            return reply | {"model": "m-2026-01-15"}
        text = "<think>Hm.</think>" + reply["choices"][0]["message"]["content"]
        usage = {
            "prompt_tokens": 9,
            "completion_tokens": 9,
            "completion_tokens_details": {"reasoning_tokens": 7},
        }
        return completion(text, finish="tired", usage=usage, model="<b>m-mini")

    with loopback(by_arm) as server:
        cli(*on(server, "--concurrency", 1))
    outputs = analyzed(cli, RUN)
    plain, other = (arm["calls"] for arm in report(outputs)["arms"])
    assert plain["settings"] == {"editor": [{"max_tokens": 60000, "temperature": 0}]}
    assert (plain["models"], other["models"]) == (
        {"editor": {"m-2026-01-15": 6}},
        {"editor": {"<b>m-mini": 6}},
    )
    counts = ("reasoning_tokens", "unknown_endings", "leniencies", "solved_leniently")
    assert [other[key] for key in counts] == [42, 6, {"reasoning": 6}, 6]
    assert [plain[key] for key in counts] == [None, 0, {}, 0]
    assert_all_say(
        outputs, "6 replies to", "named another model", "for each reply; the models that replies named"
    )
    for kind in ("terminal", "md", "html"):
        phrases = "sent max_tokens 60000, temperature 0; replies named <b>m-mini", "unknown endings"
        assert_all_say({kind: outputs[kind]}, *phrases, "reasoning dropped (6)", "rest on that: 6 of 6")


def test_tool_calls_left_as_text_are_counted_and_warned_of(cli):
    make_lab(EDITS.replace("tree: {}", "tree: {reply: tools}"))
    as_text = '<tool_call>{"name": "removeNode", "arguments": {"nodeId": "n1"}}</tool_call>'
    with loopback(lambda body: as_text if body.get("tools") else flawless(body)) as server:
        cli(*on(server, "--limit", 2))
    assert_all_say(analyzed(cli, RUN), "replies left a tool call as text (2 in tree)")


def test_a_clean_rehearsal_says_nothing_of_calls_in_the_terminal(cli):
    make_lab(EDITS)
    assert "Calls and replies" not in cli("reproduce", "t", "--model", "reader").out


def test_wording_beyond_the_reader_leaves_a_gate_unchecked(cli):
    assert cli("corpus", "W", "--out", "all.jsonl").status == 0
    reworded = (
        Path("all.jsonl").read_text().replace("One correction: our", "Scratch that, folks; regarding our")
    )
    write("reworded.jsonl", reworded)
    options = "--corpus", "reworded.jsonl", "--limit", 1, "--arm", "W-oracle", "--arm", "W-agent"
    assert cli("run", "W", "--model", "reader", *options, "--out", RUN).status == 0
    outputs = analyzed(cli, RUN)
    gate = report(outputs)["gates"][0]
    assert [(part["verdict"], part["unchecked"]) for part in gate["parts"]] == [("inconclusive", True)] * 2
    assert_all_say(outputs, "wording that the reader cannot parse", "Unchecked: ")
    assert re.match("The rehearsal leaves gate H1 .* unchecked: ", report(outputs)["sentence"])
    assert "H1: UNCHECKED" in outputs["terminal"] and "unchecked H1" in outputs["html"]
    assert {name for arm in report(outputs)["arms"] for name in arm["outcomes"]} == {"correct", "unchecked"}
    assert not re.search("unfinished|resume", outputs["md"])
    assert cli("regrade", RUN, "--json").json["outcomes"].keys() == {"correct", "unchecked"}
    assert load_run(RUN)["success"].mean() == 1


def without_facts(run, *keys):
    """As a forger would leave them: passing for edition 1's, with every hash in order."""
    text = "".join(json.dumps(row) + "\n" for row in grades(run, without=keys))
    write(run / "grades.jsonl", text)
    grading = json.loads((run / "grading.json").read_text())
    grading["files"]["grades.jsonl"] = hashlib.sha256(text.encode()).hexdigest()
    del grading["served"]
    write(run / "grading.json", json.dumps(grading))


def test_deleting_a_fact_from_a_new_run_fails_verify_and_hides_nothing(cli):
    make_lab(EDITS)
    with loopback(DROP, flawless) as server:
        cli(*on(server, "--limit", 1))
    honest = cli("analyze", RUN, "--json").json
    assert cli("verify", RUN).status == 0 and sum(arm["calls"]["rerolled"] for arm in honest["arms"]) == 1
    without_facts(RUN, "given_up", "rerolled", "bought_twice")
    assert cli("analyze", RUN, "--json").json == honest
    assert '"given_up"' in cli("verify", RUN).err
    (RUN / "grading.json").unlink()
    assert cli("verify", RUN).status == 1


def test_a_run_of_edition_1_verifies_untouched_and_is_analysed_with_the_facts_that_it_lacks(cli):
    shutil.copytree(ROOT / "tests/stored/rerolled", RUN)
    before = snapshot(RUN)
    assert not any("rerolled" in row for row in grades(without=()))
    assert cli("verify", RUN).status == 0
    outputs = analyzed(cli, RUN)
    assert_all_say(outputs, "steps were re-rolled (1 in view)", "G: pass under the rules of graftbench 0.1.0")
    assert report(outputs)["verdict"] == "inconclusive" and snapshot(RUN) == before

    old = grades(without=())
    regraded = cli("regrade", RUN, "--json").json
    assert (regraded["flipped"], regraded["changed_verdicts"]) == ([], [])
    assert grades(without=("given_up", "rerolled", "bought_twice")) == old
    assert cli("verify", RUN).status == 0
