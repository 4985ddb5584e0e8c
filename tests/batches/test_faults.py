"""Whatever goes wrong with a batch, nothing is bought twice and no outage is graded."""

import json
import os
import signal

import pytest

from graftbench.core.canonical import digest
from tests.batches.labs import declare, once, open_batches, requests, run
from tests.gateway.conftest import KEY
from tests.loopback import DROP, Raw, dead_url, error, whole
from tests.runner.labs import EDITS, RUN, SESSIONS, edit, grades, make_lab, outcomes, snapshot, write

pytestmark = pytest.mark.usefixtures("lab")


@pytest.fixture
def lab(cli):
    make_lab(EDITS.replace("count: 6", "count: 3"))


def is_whole(server, cells=6):
    return outcomes() == {"correct": cells} and list(requests(server).values()) == [1] * cells


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def leave_a_batch(cli, server, *options, **how):
    server.polls, server.around = 10**6, once("poll", ctrl_c, after=True)
    said = cli(*run(*options, **how))
    server.polls = 0
    for batch in server.batches.values():
        batch.polls_left = 2
    return said


def test_only_what_expired_failed_or_went_missing_is_sent_again(cli, server, api):
    declare(server, api)
    fates = ["expired", "cancelled", "missing", (500, "Internal error.")]
    server.fate = lambda body: fates.pop() if fates else None
    assert cli(*run()).status == 0
    assert server.sizes == [6, 4] and is_whole(server) and cli("verify", RUN).status == 0
    assert sum(row["cost"] for row in grades(without=())) == pytest.approx(server.dollars)
    assert sum(row.get("rerolled", 0) for row in grades()) == 1  # Only the missing one may have had a reply.


def test_a_call_goes_into_three_batches_and_then_its_cell_is_left_for_a_resume(cli, server):
    declare(server)
    unlucky = []
    server.fate = lambda body: (
        "expired" if (unlucky.append(digest(body)) or unlucky[0]) == digest(body) else None
    )
    said = cli(*run())
    assert (said.status, server.sizes, outcomes()) == (3, [6, 1, 1], {"correct": 5, "unfinished": 1})
    assert "the batch expired" in said.err
    assert cli(*run(batch=False)).status == 0 and is_whole(server)


def test_an_overflow_in_a_batch_of_nothing_but_errors_is_the_models_own_outcome(cli, server, api):
    declare(server, api)
    server.fate = lambda body: (400, "prompt is too long: 300000 tokens")
    assert (cli(*run()).status, server.sizes, outcomes()) == (0, [6], {"overflow": 6})


def test_a_refused_parameter_stops_the_run_and_can_be_mended(cli, server, api):
    declare(server, api, extra_body={"top_p": 0.5})
    server.fate = lambda body: (400, "top_p is not supported.") if "top_p" in body else None
    said = cli(*run())
    assert (said.status, server.sizes) == (3, [6]) and "a parameter was refused" in said.err
    declare(server, api)
    assert cli(*run()).status == 0 and is_whole(server)


@pytest.mark.parametrize("reply", [DROP, error(502), whole({})], ids=["dropped", "502", "no id"])
@pytest.mark.parametrize("made", [True, False])
def test_a_create_with_no_answer_is_looked_for_before_it_is_repeated(cli, server, api, reply, made):
    declare(server, api)
    server.polls, server.around = 2, once("create", reply, after=made)
    assert cli(*run()).status == 0
    assert server.sizes == [6] and is_whole(server) and "list" in server.steps


def test_a_lost_batch_is_told_from_others_of_its_size_on_any_page(cli, server, api):
    declare(server, api)
    assert cli(*run(out="other")).status == 0
    (other,) = server.batches.values()
    server.bill.clear()

    def crowd():
        for _ in range(3):
            server.add_batch(other.id[:-2], other.custom_ids, other.rows, **other.fields).polls_left = 3
        return DROP

    server.page, server.around = 2, once("create", crowd, after=True)
    assert cli(*run()).status == 0
    assert is_whole(server) and f'"batch":"{other.id[:-2]}_2"'.encode() in b"".join(snapshot(RUN).values())


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        ("upload", error(500)),
        ("create", error(400, "Cannot find file file-1, or organization does not have access to it.")),
        ("create", error(429, headers={"retry-after": "0"})),
        ("poll", error(503)),
        ("poll", whole({"status": "completed", "request_counts": {"completed": 6}})),
        ("results", Raw('{"custom_id": "a"}\n', cut=True)),
        ("results", Raw("<html>Sign in to the proxy</html>")),
    ],
)
def test_a_step_that_fails_once_is_no_failed_batch(cli, server, step, reply):
    declare(server)
    server.around = once(step, reply)
    assert cli(*run()).status == 0
    assert server.sizes == [6] and is_whole(server) and "list" not in server.steps


@pytest.mark.parametrize("limit", ["max_bytes", "max_queued"])
def test_a_batch_that_is_too_much_for_the_account_is_halved(cli, server, limit):
    declare(server)
    setattr(server, limit, {"max_bytes": 15_000, "max_queued": 2}[limit])
    assert cli(*run()).status == 0 and is_whole(server)


def test_a_413_for_a_batch_is_never_a_models_overflow(cli, server):
    declare(server, "anthropic")
    server.max_bytes = 10
    said = cli(*run())
    assert (said.status, outcomes(), open_batches()) == (3, {"unfinished": 6}, []) and "413" in said.err


def test_an_unknown_status_stops_the_run_and_keeps_the_batch(cli, server, api):
    declare(server, api)
    server.around = once("poll", whole({"status": "PARTIAL", "processing_status": "PARTIAL"}))
    said = cli(*run())
    assert said.status == 3 and 'unknown status "PARTIAL"' in said.err
    assert cli(*run()).status == 0 and is_whole(server)


def test_a_wrong_address_leaves_nothing_behind_and_can_be_mended(cli, server, api):
    declare(server, api, base_url=dead_url())
    said = cli(*run())
    assert (said.status, open_batches()) == (3, []) and "nothing is listening" in said.err
    declare(server, api)
    assert cli(*run()).status == 0 and is_whole(server)


def test_the_key_goes_only_to_its_host_and_into_no_file(cli, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    declare(server, "anthropic", key_env="MY_KEY")
    server.around = once("create", error(401, f"invalid x-api-key {KEY}"))
    said = cli(*run())
    assert said.status == 3 and "check MY_KEY" in said.err and KEY not in said.err
    leave_a_batch(cli, server)
    assert KEY.encode() not in b"".join(snapshot(RUN).values())
    server.batches["msgbatch_1"].fields["results_url"] = dead_url()
    assert cli(*run()).status == 0 and {call.headers["x-api-key"] for call in server.calls} == {KEY}


def test_ctrl_c_leaves_the_batch_running_and_says_how_to_come_back(cli, server, api):
    declare(server, api)
    said = leave_a_batch(cli, server)
    assert said.status == 3 and f"6 requests in 1 batch ({next(iter(server.batches))})" in said.err
    declare(server, api, temperature=0.5)
    assert "holds a different run" in cli(*run()).err
    declare(server, api)
    assert cli(*run()).status == 0 and is_whole(server) and not (RUN / "batches").exists()


def test_the_intent_is_on_disk_before_anything_is_sent_and_ctrl_c_waits_for_the_id(cli, server, api):
    declare(server, api)
    seen, interrupt = [], once("create", ctrl_c, after=True)
    server.around = lambda step, proceed: seen.extend(open_batches()) or interrupt(step, proceed)
    assert cli(*run()).status == 3
    assert (seen[0]["ticket"]["id"], len(seen[0]["requests"])) == (None, 6)
    assert [batch["ticket"]["id"] for batch in open_batches()] == list(server.batches)


@pytest.mark.parametrize("id_arrived", [True, False])
def test_a_batch_that_another_key_does_not_show_is_not_sent_again(cli, server, monkeypatch, id_arrived):
    monkeypatch.setenv("MY_KEY", KEY)
    declare(server, key_env="MY_KEY")
    leave_a_batch(cli, server)
    (path,) = (RUN / "batches").iterdir()
    if not id_arrived:
        edit(path, '"id":"batch_1"', '"id":null')
    monkeypatch.setenv("MY_KEY", "sk-of-another-project")
    hidden, server.batches = server.batches, {}
    said = cli(*run())
    assert (said.status, server.batches) == (3, {}) and f"or remove {path} to buy" in said.err
    monkeypatch.setenv("MY_KEY", KEY)
    server.batches = hidden
    assert cli(*run()).status == 0 and is_whole(server)


def test_a_resume_without_the_flag_collects_first_and_then_calls_live(cli, server, api):
    make_lab(SESSIONS.replace("count: 2", "count: 1"))
    declare(server, api, stream=False)
    fates = ["expired"]
    server.fate = lambda body: fates.pop() if fates else None
    leave_a_batch(cli, server, "--arm", "X-history", "--repeats", 2)
    assert cli(*run("--repeats", 2, batch=False)).status == 0
    assert [charge.tier for charge in server.bill] == ["batch"] + ["default"] * 47
    assert server.steps[-48:] == ["results"] + ["live"] * 47 and not open_batches()


def test_runs_that_share_a_batch_can_be_resumed_apart_and_collect_rather_than_copy(cli, server):
    write("briefs/BRIEF-u.md", EDITS.replace("count: 6", "count: 3"))
    declare(server)
    leave_a_batch(cli, server, briefs=("t", "u"))
    for brief in "ut":
        assert cli(*run("--reuse", briefs=[brief], out=RUN / brief)).status == 0
    assert server.sizes == [12] and not open_batches()
    assert not any(row.get("reused") for row in grades(RUN / "t"))


def test_shards_collect_their_own_parts_of_one_batch(cli, server):
    declare(server)
    leave_a_batch(cli, server)
    assert [cli(*run("--shard", f"{n}/2")).status for n in (1, 2)] == [0, 0]
    assert server.sizes == [6] and is_whole(server) and not open_batches()


def test_a_damaged_note_of_a_batch_is_refused_in_a_sentence(cli, server):
    declare(server)
    leave_a_batch(cli, server)
    (path,) = (RUN / "batches").iterdir()
    path.write_text(json.dumps({"format": 1}))
    said = cli(*run())
    assert (said.status, server.sizes) == (2, [6]) and "is not a batch as graftbench wrote it" in said.err


def test_only_what_fits_the_budget_is_submitted(cli, server):
    make_lab(SESSIONS)
    declare(server)
    said = cli(*run("--budget", 0.05))
    assert said.status == 3 and "too little for another request" in said.err
    assert server.sizes[0] == 1 and 0.04 < server.dollars <= 0.05 and not open_batches()
    assert cli(*run("--budget", 5)).status == 0 and len(server.bill) == 48


def test_a_batch_that_is_out_counts_against_the_budget_and_is_collected_whatever_is_left(cli, server):
    declare(server)
    leave_a_batch(cli, server, "--limit", 2)
    said = cli(*run("--budget", 0.001))
    assert (said.status, server.sizes, outcomes()) == (3, [4], {"correct": 4, "unfinished": 2})


def test_with_no_price_a_budget_risks_one_request(cli, server):
    write("models.yaml", "")
    said = cli(*run("--budget", 5, "--base-url", server.url))
    assert (said.status, server.sizes) == (3, [1]) and "the cost of a reply is unknown" in said.err
