"""Whatever happens to the server, the disk or the process, a paid reply is kept and never bought again."""

import fcntl
import json
import os
import random
import resource
import signal
import termios
import threading
import time
from pathlib import Path

import pytest

from graftbench.gateway.failures import Halt
from tests.loopback import DROP, Raw, completion, delta, error, events, loopback, tool_call, whole
from tests.runner.labs import (
    EDITS,
    RUN,
    SESSIONS,
    flawless,
    grades,
    journals,
    lines,
    make_lab,
    on,
    outcomes,
    results,
    spawn,
)

PATIENCE = 120
"""Seconds before a test gives up on a process that should long since have got there."""

FAULTS = [
    error(500),
    error(529),
    error(429, headers={"retry-after-ms": "1"}),
    DROP,
    Raw('{"choices": [{"mess', cut=True),
    Raw("<html>Bad gateway</html>", 502),
    whole({"error": {"message": "upstream failed", "code": 502}}),
    events(delta(content="[{"), cut=True),
    events(delta(content="[{"), {"error": {"message": "overloaded"}}),
]


class Held:
    """A server that keeps its calls in flight until it is told to answer."""

    def __init__(self):
        self.arrived, self.release = threading.Semaphore(0), threading.Event()

    def __call__(self, body):
        self.arrived.release()
        self.release.wait(PATIENCE)
        return flawless(body)

    def wait_for(self, calls):
        assert all(self.arrived.acquire(timeout=PATIENCE) for _ in range(calls))


def replies(run=RUN):
    whole_lines = (line for path in journals(run) for line in path.read_bytes().split(b"\n")[:-1])
    records = (record for record in map(json.loads, whole_lines) if record["kind"] == "attempt")
    return [(*record["cell"], record["call"]) for record in records if record["attempt"]["answered"]]


def test_faults_and_kills_end_in_the_grades_of_a_clean_run(cli):
    make_lab(SESSIONS)
    with loopback(flawless) as server:
        cli(*on(server, out="clean"))
    Path("models.yaml").write_text("defaults: {retry: {first_wait: 0.001, attempts: 30}}")
    rng, lock, served, kill_after, victims = random.Random(7), threading.Lock(), [], {9, 21, 34}, []

    def unreliable(body):
        with lock:
            if rng.random() < 0.2:
                return FAULTS[len(server.requests) % len(FAULTS)]
            served.append(body)
            if len(served) in kill_after:
                victims[-1].kill()
        return flawless(body)

    with loopback(unreliable) as server:
        while not victims or victims[-1].returncode == -signal.SIGKILL:
            victims.append(spawn(on(server, "--concurrency", 4)))
            victims[-1].communicate(timeout=PATIENCE)
    assert [victim.returncode for victim in victims] == [-signal.SIGKILL] * 3 + [0]
    assert len(server.requests) > len(served)
    assert results() == grades("clean") and any("given_up" in row for row in grades())
    assert len(replies()) == len(set(replies())) == 48
    assert len(served) <= 48 + 4 * len(kill_after)
    assert cli("verify", RUN).status == 0


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_lets_the_calls_in_flight_land(cli, interrupt):
    make_lab(EDITS)
    with loopback(held := Held()) as server:
        process = spawn(on(server, "--concurrency", 3))
        held.wait_for(3)
        process.send_signal(interrupt)
        assert "calls in flight" in process.stderr.readline()
        held.release.set()
        _, err = process.communicate(timeout=PATIENCE)
        assert (process.returncode, outcomes()) == (3, {"correct": 3, "unfinished": 9})
        assert "Traceback" not in err and cli(*on(server)).status == 0
    assert len(server.requests) == 12


def test_a_terminal_that_goes_away_loses_no_call_in_flight(cli):
    make_lab(EDITS)
    screen, terminal = os.openpty()

    def in_the_terminal():
        os.setsid()
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
        os.dup2(terminal, 1)
        os.dup2(terminal, 2)

    with loopback(held := Held()) as server:
        environment = os.environ | {"TERM": "xterm"}
        process = spawn(on(server, "--concurrency", 3), preexec_fn=in_the_terminal, env=environment)
        held.wait_for(3)
        os.close(terminal)
        os.close(screen)
        time.sleep(0.3)  # So that the shell's SIGHUP is not merged with the kernel's.
        process.send_signal(signal.SIGHUP)
        held.release.set()
        process.communicate(timeout=PATIENCE)
    assert (process.returncode, outcomes()) == (3, {"correct": 3, "unfinished": 9})


def test_under_nohup_a_hang_up_stops_nothing(cli):
    make_lab(EDITS)

    def hang_up(body):
        os.kill(os.getpid(), signal.SIGHUP)
        return flawless(body)

    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with loopback(hang_up, flawless) as server:
            assert cli(*on(server, "--concurrency", 1)).status == 0
    finally:
        signal.signal(signal.SIGHUP, before)


def test_a_second_ctrl_c_gives_up_the_calls_in_flight(cli):
    make_lab(EDITS)
    with loopback(held := Held()) as server:
        process = spawn(on(server, "--concurrency", 2))
        held.wait_for(2)
        process.send_signal(signal.SIGINT)
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=PATIENCE)
        held.release.set()
    assert (process.returncode, outcomes()) == (3, {"unfinished": 12}) and "Traceback" not in err


def test_a_second_process_is_refused_only_where_its_tasks_overlap(cli):
    make_lab(EDITS)
    with loopback(held := Held(), flawless) as server:
        first = spawn(on(server, "--shard", "1/2", "--concurrency", 1))
        held.wait_for(1)
        for options in ((), ("--shard", "1/2"), ("--shard", "2/3")):
            refused = cli(*on(server, *options))
            assert refused.status == 2 and "another process" in refused.err
        assert cli(*on(server, "--shard", "2/2")).status == 0
        held.release.set()
        first.communicate(timeout=PATIENCE)
    assert (first.returncode, len(server.requests), outcomes()) == (0, 12, {"correct": 12})


def test_a_shard_cannot_change_a_setting_under_another_that_awaits_its_first_reply(cli):
    make_lab(EDITS)
    with loopback(held := Held(), flawless) as server:
        first = spawn(on(server, "--shard", "1/2", "--concurrency", 1))
        held.wait_for(1)
        Path("models.yaml").write_text("defaults: {temperature: 1}")
        refused = cli(*on(server, "--shard", "2/2"))
        held.release.set()
        first.communicate(timeout=PATIENCE)
    assert (refused.status, first.returncode) == (2, 0) and "temperature" in refused.err


def test_litellm_is_loaded_before_any_models_connection_can_time_out_waiting(cli, monkeypatch):
    make_lab(EDITS)
    happened = []

    def load():
        happened.append("load")

    async def post(*_):
        happened.append("call")
        raise Halt("Enough.")

    monkeypatch.setattr("graftbench.gateway.native._locked_litellm", load)
    monkeypatch.setattr("graftbench.gateway.connections.Connections.post", post)
    Path("models.yaml").write_text("models: {second: {model: openai/x, route: litellm}}")
    with loopback(flawless) as server:
        cli(*on(server, "--model", "second"))
    assert happened == ["load", "call"]


def test_a_full_disk_loses_no_reply(cli, tmp_path, monkeypatch):
    make_lab(SESSIONS)
    (tmp_path / "spare").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "spare"))

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    with loopback(flawless) as server:
        environment = os.environ | {"TMPDIR": str(tmp_path / "spare"), "PYTHONDONTWRITEBYTECODE": "1"}
        process = spawn(on(server, "--concurrency", 4), preexec_fn=small_files_only, env=environment)
        _, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 3 and "make room" in err and "Traceback" not in err
        assert len(replies()) <= len(server.requests) < 48 and list((tmp_path / "spare").iterdir())
        assert cli(*on(server)).status == 0
    assert len(server.requests) == 48 and not list((tmp_path / "spare").iterdir())
    assert cli("verify", RUN).status == 0


def test_a_torn_last_line_is_passed_over_and_never_written_to(cli):
    make_lab(EDITS)
    with loopback(flawless, flawless, error(402), flawless) as server:
        cli(*on(server, "--concurrency", 1))
        with (first := journals()[0]).open("ab") as file:
            file.write(b'{"hash":"0123')
        torn = first.read_bytes()
        assert cli(*on(server, "--json")).json["new_replies"] == 10
    assert first.read_bytes() == torn and cli("verify", RUN).status == 0


def _raw(message):
    return Raw('{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", ' + message + "}}]}")


HOSTILE = {
    "empty": completion(""),
    "null": completion(None),
    "huge": completion("x" * 3_000_000),
    "deep text": completion("[" * 100_000 + "]" * 100_000),
    "deep field": _raw('"content": "no", "extra": ' + "[" * 100_000 + "]" * 100_000),
    "NaN in the patch": completion('[{"op": "set-attribute", "id": "n1", "key": "title", "value": NaN}]'),
    "NaN in the reply": _raw('"content": "no", "score": NaN, "other": 1e999'),
    "lone surrogate": completion('[{"op": "remove", "id": "\ud800"}]'),
    "line separator": completion("a\u2028b\u2029c\x85d\r\n"),
    "terminal escape": completion('[{"op": "remove", "id": "\x1b[2J\x1b]0;title\x07"}]'),
    "bad tool call": completion(None, message={"tool_calls": [tool_call("nothing", "{" * 1000)]}),
}


@pytest.mark.parametrize("reply", HOSTILE.values(), ids=HOSTILE)
def test_any_reply_is_graded_stored_and_replayed(cli, reply):
    make_lab(EDITS.replace("view: {show:", "view: {corrections: 1, show:"))
    with loopback(reply) as server:
        ran = [cli(*on(server, "--limit", 1, "--arm", "view"))]
    (before,) = grades()
    ran += [cli("verify", RUN), cli("regrade", RUN, "--replay")]
    assert [result.status for result in ran] == [0, 0, 0]
    assert before["success"] is False and grades() == [before]
    assert not any("\x1b" in result.out + result.err for result in ran)
    for line in journals()[0].read_text("ascii").splitlines():
        json.loads(line, parse_constant=pytest.fail)


def test_the_journal_of_a_full_history_grows_with_its_length_not_its_square(cli):
    def longest_attempt_and_size(steps):
        corpus = f"generator: sessions, seed: 7, options: {{count: 1, steps: {steps}, buckets: [l]}}"
        make_lab(f"---\nquestion: Q\ncorpus: {{{corpus}}}\narms: [X-history]\n---\n")
        assert cli("run", "t", "--model", "reader", "--out", f"run{steps}").status == 0
        (journal,) = journals(f"run{steps}")
        references = [len(json.dumps(record["lists"])) for record in lines(journal) if "lists" in record]
        return max(references), journal.stat().st_size

    (short, short_size), (long, long_size) = map(longest_attempt_and_size, (12, 48))
    assert long <= short + 2 and long_size < 4.6 * short_size
