import json
import re
import shlex

import yaml

from graftbench import __version__
from graftbench.analysis.build import analysis_of
from graftbench.analysis.joining import evidence_of
from graftbench.grading.facts import Served
from graftbench.records.store import open_run
from graftbench.report import methods
from graftbench.report.answers import answers_of
from graftbench.report.markdown import render_markdown
from graftbench.report.methods import methods_of
from tests.analysis.grades import analysed, brief, edits, sessions
from tests.conftest import ROOT
from tests.loopback import completion, loopback

OWN = """---
question: Does it?
corpus: {generator: edits, seed: 7, options: {count: 2, buckets: [xs]}}
arms: {small: {model: tiny}, large: {model: huge, settings: {temperature: 1}}}
---
"""


def of_run(path):
    return analysis_of(evidence_of([open_run(path)]))


def test_the_citation_file_keeps_in_step_with_the_release_and_the_reports():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert (cited["version"], cited["title"]) == (__version__, methods.TITLE)
    assert cited["authors"] == [{"name": methods.AUTHORS}]
    assert f"Copyright (c) {methods.YEAR} {methods.AUTHORS}" in (ROOT / "LICENSE").read_text()


def test_the_methods_are_those_of_the_stored_run():
    analysis = of_run(ROOT / "runs/granite-granite-4.0-350m")
    found = methods_of(analysis)
    for fact in (
        "graftbench 0.2.0 (edition 2)",
        "registered on 2026-12-25; the registration is self-asserted",
        "granite-4.0-350m (max_tokens 200, temperature 0)",
        "70 tasks, made by the generator edits with seed 20261225, once under 3 arms",
        "exact McNemar tests",
    ):
        assert fact in found.paragraph
    assert not re.search(
        "barkup|cluster|Holm|batch|reused|judge", " ".join([found.paragraph, *found.citations])
    )
    assert render_markdown(analysis).endswith(f"```\n{found.bibtex}\n```\n")


def test_a_pilot_of_a_replication_credits_the_original_and_says_how_to_go_on(cli, tmp_path):
    with loopback(completion("[]", model="m-2026")) as server:
        cli("run", "U", "--model", "m", "--base-url", server.url, "--limit", 1, "--out", "run")
    analysis = of_run(tmp_path / "run")
    found = methods_of(analysis)
    assert "adapted from barkup-bench" in found.paragraph
    assert "This was a pilot" in found.paragraph
    assert "served as m-2026" in found.paragraph
    assert found.citations[1].startswith("Peckham, K. barkup-bench")
    assert found.bibtex.count("@misc") == 2
    (advice,) = answers_of(analysis).next
    assert shlex.split(advice.command) == [
        "graftbench",
        "reproduce",
        "U",
        "--model",
        "m",
        "--base-url",
        server.url,
    ]


def test_arms_own_models_and_a_file_of_tasks_are_reported_as_they_ran(cli, tmp_path):
    (tmp_path / "briefs").mkdir()
    (tmp_path / "briefs/BRIEF-own.md").write_text(OWN)
    task = {"id": "t", "tree": {"type": "document"}, "instruction": "How many pages?", "answer": 0}
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))
    with loopback(lambda body: completion("0", model=body["model"])) as server:
        cli(
            "run", "own", "--base-url", server.url, "--corpus", "tasks.jsonl", "--exploratory", "--out", "run"
        )
    paragraph = methods_of(of_run(tmp_path / "run")).paragraph
    assert (
        "were tiny (max_tokens 60000, temperature 0) and huge (max_tokens 60000, temperature 1)" in paragraph
    )
    assert "1 task, read from a file" in paragraph
    assert "not held to a registered plan" in paragraph


def test_tests_and_deliveries_are_named_only_where_they_were_used():
    plan = "gates: {G: {claim: superior, arm: [A, C], against: B, family: f, icc_floor: 0.5}}"
    rows = sessions("A", "11 1b") + sessions("B", "10 10", reused="runs/old") + sessions("C", "11 11")
    whose = {"section": "main", "arm": "A", "variant": "", "model": "m", "role": "editor", "asked": "m"}
    served = Served(**whose, settings={}, named="m", replies=9, batched=8)
    paragraph = methods_of(analysed(brief(plan, "A B C"), rows, served=(served,))).paragraph
    for fact in ("sign-flip", "Holm", "0.5", "8 replies came through", "reused from runs/old", "1 blocked"):
        assert fact in paragraph
    assert "McNemar" in methods_of(analysed(brief(), edits("A", "10") + edits("B", "11"))).paragraph
