"""The benchmark's own checks. It is not run here, and nothing is timed."""

import json
import sys

import httpx
import pytest

from benchmarks import __main__ as command
from benchmarks.comparison import buy
from benchmarks.harnesses import Graftbench
from benchmarks.processes import Broken
from benchmarks.results import times_less
from benchmarks.workloads import Workload, rehearsed, serving


def test_the_server_answers_a_real_run_as_the_reader_did_and_refuses_any_other_prompt(tmp_path):
    workload = rehearsed("X", tmp_path)
    bought = buy(Graftbench(), workload, tmp_path, latency=0)
    assert len(bought.calls) == 576
    assert "528 correct, 48 wrong" in bought.cost.output
    with serving(workload, 0) as server:
        body = {"messages": [{"role": "user", "content": "Something else."}]}
        assert httpx.post(f"{server.url}/chat/completions", json=body, trust_env=False).status_code == 400


def test_a_side_that_fails_gets_no_figure(tmp_path):
    script = tmp_path / "script.jsonl"
    script.write_text(json.dumps({"input": [], "turns": [], "replies": ["[]"]}))
    with pytest.raises(Broken, match="not in the script"):
        buy(Graftbench(), Workload("X", script, 576), tmp_path)


@pytest.mark.parametrize(("ours", "status", "word"), [(2.0, 0, "met"), (2.01, 1, "MISSED")])
def test_a_missed_target_fails_the_command(monkeypatch, capsys, ours, status, word):
    monkeypatch.setitem(command.ALONE, "journal", lambda _: [times_less("Work", ours, 12, 6)])
    monkeypatch.setattr(sys, "argv", ["benchmarks", "journal"])
    assert command.main() == status
    assert f"| {word} |" in capsys.readouterr().out
