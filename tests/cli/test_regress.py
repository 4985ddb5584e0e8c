import json
import tarfile
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest

from graftbench import reader
from graftbench.core.editions import EDITIONS
from graftbench.runner import dated_folder as folders
from tests.loopback import QUICK_RETRIES, dead_url, error, loopback

NEW_GATES = ["precedence", "standing-pack", "memo-scale", "ask-calibration"]
GATES = [
    "dialect",
    "views",
    "search",
    "focus-solve",
    "ask-hatch",
    "echo",
    "memo-block",
    "memo-agent",
    *NEW_GATES,
    "anaphora-hatch",
]
OLD_GATES = [gate for gate in GATES if gate not in NEW_GATES]
OLD_PORT = 18138
"""A run resumes only against the endpoint that it began with."""

SUITE = """---
question: Does our editor still work?
arms: [FT, AG-stateless-hatch]
sections:
  edits:
    corpus: {generator: edits, options: {count: 6, buckets: [s]}}
    arms: [FT]
  sessions:
    corpus: {generator: anaphora, options: {count: 1}}
    arms: [AG-stateless-hatch]
gates:
  edits: {claim: count, arm: FT, at_least: 5/6}
  asks:
    arm: AG-stateless-hatch
    all:
      - {says: asked, claim: count, metric: outcome=asked, where: {kind: anaphora}, at_least: 3/4}
      - {says: solved, claim: count, where: {kind: ordinary}, at_least: 7/8}
---
Our own suite.
"""
CALLS = 18


@pytest.fixture
def own(cli, tmp_path):
    """`regress` on a lab's own small suite, which hides the bundled one."""
    (tmp_path / "briefs").mkdir()
    (tmp_path / "briefs/BRIEF-regress.md").write_text(SUITE)
    (tmp_path / "models.yaml").write_text(QUICK_RETRIES)

    def run(url, *options, model="m"):
        common = ("--model", model, "--base-url", url, "--exploratory", "--concurrency", 1)
        return cli("regress", *common, *options)

    return run


@pytest.fixture
def nine_gates(tmp_path):
    """Checks of the suite of nine gates, as commits 584d302 (edition-1) and 943e1ea (edition-2) wrote them.

    Each called the reader over loopback, and was stopped after 770 of its 778 calls.
    """
    with tarfile.open(Path(__file__).with_name("nine-gates.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")


def verdicts(text):
    lines = (line.split() for line in text.splitlines())
    return {words[1]: words[0] for words in lines if words and words[0] in ("PASS", "FAIL", "INCOMPLETE")}


def flat(text):
    return " ".join(text.split())


@pytest.mark.usefixtures("nine_gates")
def test_the_reader_passes_13_gates_and_every_output_says_which_an_old_baseline_lacks(cli, tmp_path):
    result = cli("regress", "--model", "reader", "--baseline", "edition-1")
    assert result.status == 0, result.err
    assert verdicts(result.out) == dict.fromkeys(GATES, "PASS")
    assert max(map(len, result.out.splitlines())) <= 80
    xml, markdown = (tmp_path / "analyses/regress-reader" / name for name in ("junit.xml", "summary.md"))
    for text in map(flat, (result.out, xml.read_text(), markdown.read_text())):
        assert "rehearsal" in text and "of another edition" in text
        assert f"No baseline for {', '.join(NEW_GATES)}:" in text
    assert "echo: follow-ups 0-0 of 48" in flat(result.out)
    assert [case.get("name") for case in ElementTree.parse(xml).iter("testcase")] == GATES
    # A slice of another size than its bar's total would be held to a share, and not to the count.
    for row in (line.split("|") for line in markdown.read_text().splitlines() if "PASS" in line):
        found, needed = ([part.strip().rpartition("/")[2] for part in cell.split(",")] for cell in row[3:5])
        assert found == needed


@pytest.mark.usefixtures("nine_gates")
def test_a_server_that_always_answers_an_empty_patch_fails_every_gate(cli):
    with loopback("[]") as server:
        options = ("--base-url", server.url, "--junit", "out.xml", "--baseline", "edition-2")
        result = cli("regress", "--model", "m", *options)
    assert result.status == 1, result.err
    assert verdicts(result.out) == dict.fromkeys(GATES, "FAIL")
    assert "follow-ups 0/48 (needs at least 45/48)" in result.out  # Some are blocked, and so not solved.
    assert max(len(line) for line in result.out.splitlines() if not line.startswith("Run: ")) <= 80
    assert "Estimated cost: unknown" in result.err
    [suite] = ElementTree.parse("out.xml").getroot()
    assert (suite.get("failures"), suite.get("errors")) == ("13", "0")
    assert "dialect: solved 0-20 of 20" in flat(result.out)
    assert f"No baseline for {', '.join(NEW_GATES)}:" in flat(result.out)


@pytest.mark.usefixtures("nine_gates")
def test_an_interrupted_check_of_nine_gates_is_finished_as_it_began(cli):
    with loopback(reader.respond, port=OLD_PORT) as server:
        result = cli("regress", "--model", "m", "--base-url", server.url, "--out", "edition-1")
    assert (result.status, len(server.requests)) == (0, 8), result.err
    assert verdicts(result.out) == dict.fromkeys(OLD_GATES, "PASS")
    assert "with 1 of 219 cells to go" in flat(result.err)
    assert f"after this run began: {', '.join(NEW_GATES)}." in flat(result.out)


def test_a_failed_bound_on_a_graders_metric_lists_the_steps_that_broke_it(cli, tmp_path):
    (tmp_path / "briefs").mkdir()
    (tmp_path / "briefs/BRIEF-sides.md").write_text(
        "---\nquestion: Which side?\narms: [Z-full]\ngrader: conflicts\n"
        "corpus: {generator: conflicts, options: {count: 2, kinds: rr}}\ngates:\n"
        "  few: {claim: count, arm: Z-full, metric: reading=city, at_most: 0/2}\n"
        "  many: {claim: count, arm: Z-full, metric: reading=city, at_least: 2/2}\n---\nOurs.\n"
    )
    assert cli("regress", "--suite", "sides", "--model", "reader", "--junit", "a.xml").status == 1
    assert [failure.text.splitlines()[1:] for failure in ElementTree.parse("a.xml").iter("failure")] == [
        ["pack-2-rr, step 1: correct: reading is city"],
        ["pack-1-rr, step 1: correct: reading is phrase"],
    ]


def test_a_check_whose_server_stops_halfway_is_incomplete_and_resumes(own, tmp_path):
    with loopback(*[reader.respond] * 9, error(503)) as server:
        first = own(server.url, "--junit", "out.xml")
    assert first.status == 3
    assert verdicts(first.out) == {"edits": "PASS", "asks": "INCOMPLETE"}
    assert len(ElementTree.parse("out.xml").findall(".//error")) == 1
    assert own(server.url).status == 3  # Nothing listens there now.
    with loopback(reader.respond, port=int(server.url.split(":")[2].split("/")[0])) as back:
        second = own(back.url)
    assert second.status == 0, second.err
    assert len(back.requests) == CALLS - 9
    assert "1 of 7 cells to go" in flat(second.err)
    assert len(list((tmp_path / "runs").iterdir())) == 1


def test_a_failure_outranks_an_incomplete_gate(own):
    with loopback(*["[]"] * 6, error(503)) as server:
        result = own(server.url)
    assert (result.status, verdicts(result.out)) == (1, {"edits": "FAIL", "asks": "INCOMPLETE"})


def test_a_gate_does_not_pass_while_any_of_its_steps_is_unfinished(own):
    with loopback(*[reader.respond] * 5, error(503)) as server:
        result = own(server.url, "--arm", "FT")
    assert (result.status, verdicts(result.out)["edits"]) == (3, "INCOMPLETE")


def test_a_part_of_the_suite_cannot_pass_for_the_whole(own):
    with loopback(reader.respond) as server:
        result = own(server.url, "--limit", 2, "--json")
    assert (result.status, result.json["verdict"]) == (3, "incomplete")
    assert "Only 2 of the 6" in result.err


def test_the_estimate_comes_before_any_call_and_uses_the_price(own, tmp_path):
    (tmp_path / "models.yaml").write_text("models: {m: {price: {input: 1000, output: 0}}}\n")
    with loopback(reader.respond) as server:
        stopped = own(server.url, "--budget", 0)
        assert (stopped.status, server.requests) == (3, [])
        halved = own(server.url, "--budget", 0, "--batch")
        cost = own(server.url, "--json").json["cost"]
    assert cost > 1
    assert f"Estimated cost: ${cost / 2:,.2f}, for {CALLS} calls" in flat(halved.err)
    assert f"Estimated cost: ${cost:,.2f}, for {CALLS} calls" in flat(stopped.err)


def test_a_finished_check_is_shown_again_today_and_never_stands_for_a_later_day(own, monkeypatch):
    with loopback(*[reader.respond] * CALLS, "[]") as server:
        assert own(server.url).status == 0
        again = own(server.url)
        assert (again.status, len(server.requests)) == (0, CALLS)
        assert "is already finished" in flat(again.err)
        later = folders.today() + timedelta(days=1)
        monkeypatch.setattr(folders, "today", lambda: later)
        assert own(server.url).status == 1


@pytest.mark.parametrize(("days", "bought"), [(1, CALLS - 6), (30, CALLS)])
def test_an_unfinished_check_is_resumed_on_a_later_day_unless_it_is_stale(own, monkeypatch, days, bought):
    with loopback(*[reader.respond] * 6, error(401), reader.respond) as server:
        assert own(server.url).status == 3
        later = folders.today() + timedelta(days=days)
        monkeypatch.setattr(folders, "today", lambda: later)
        assert own(server.url).status == 0
    assert len(server.requests) == 7 + bought


def test_a_baseline_is_paired_step_by_step_and_decides_nothing(own, tmp_path):
    with loopback("[]", "[]", reader.respond) as old:
        assert own(old.url, "--out", "old").status == 1
    with loopback(*[reader.respond] * 5, "[]", reader.respond) as new:
        result = own(new.url, "--out", "new", "--baseline", "old", "--json")
        text = own(new.url, "--out", "new", "--baseline", "old").out
    assert result.status == 0
    pairs = [part["baseline"] for gate in result.json["gates"] for part in gate["parts"]]
    assert [(p["first_only"], p["second_only"], p["n"]) for p in pairs] == [(2, 1, 6), (0, 0, 4), (0, 0, 8)]
    assert all("2-1 of 6" in shown for shown in (text, (tmp_path / "analyses/new/summary.md").read_text()))


def test_a_baseline_of_an_earlier_edition_pairs_and_says_so(own, cli, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr("graftbench.study.briefs.load.NEWEST", EDITIONS[1])
        assert cli("regress", "--model", "reader", "--out", "old").status == 0
    result = cli("regress", "--model", "reader", "--baseline", "old")
    assert result.status == 0
    assert "of another edition" in " ".join(result.out.split())


def test_a_section_may_come_or_go_between_two_checks_but_not_change_its_arms_or_grader(own, cli, tmp_path):
    def check(suite, *options):
        (tmp_path / "briefs/BRIEF-regress.md").write_text(suite)
        return cli("regress", "--model", "reader", "--json", *options)

    assert check(SUITE, "--out", "old").status == 0
    result = check(SUITE.replace("  sessions:", "  talks:"), "--baseline", "old").json
    assert result["baseline"]["lacks"] == ["asks"]
    assert [bool(gate["parts"][0]["baseline"]) for gate in result["gates"]] == [True, False]
    for suite, words in {
        SUITE.replace(
            "    arms: [FT]", "    arms: [FT]\n    grader: asking"
        ): 'the grader of section "edits"',
        SUITE.replace("FT", "FV"): 'requests of section "edits"',
        SUITE.replace("  sessions:", "  talks:").replace("  edits:\n", "  single:\n"): "none of the suite's",
    }.items():
        result = check(suite, "--baseline", "old")
        assert result.status == 2 and words in flat(result.err)


def test_a_baseline_that_cannot_be_paired_is_refused_before_any_call(own, cli, tmp_path):
    suite = tmp_path / "briefs/BRIEF-regress.md"
    assert cli("regress", "--model", "reader", "--out", "old").status == 0
    assert cli("run", "X", "--model", "reader", "--limit", 1, "--out", "x").status == 0
    suite.write_text(SUITE.replace("5/6", "6/6"))
    assert cli("regress", "--model", "reader", "--baseline", "old").status == 0  # A bar may be amended.
    suite.write_text(SUITE.replace("edits, options", "edits, seed: 2, options"))
    with loopback("[]") as server:
        for options, words in (
            (("--baseline", "old"), 'the tasks of section "edits" changed'),
            (("--baseline", "x"), "is a run of X"),
            (("--baseline", "old", "--out", "old"), "this very run"),
            (("--baseline", "nowhere"), "is not a folder"),
        ):
            result = own(server.url, *options)
            assert result.status == 2 and words in result.err
    assert server.requests == []


def test_a_models_words_stay_text_in_every_output(own, tmp_path):
    question = "NEED-INFO: ``` </failure><img src=x> ]]> \x1b[31m \x00 \ud800\n# @all"
    with loopback(question) as server:
        result = own(server.url, "--arm", "AG-stateless-hatch", "--junit", "a.xml", "--markdown", "a.md")
    assert result.status == 1 and "\x1b" not in result.out + result.err
    [failure] = ElementTree.parse("a.xml").iter("failure")
    assert "asked: ``` </failure><img src=x> ]]> \\x1b[31m \\x00 \ufffd # @all" in failure.text
    outside, inside, after = (tmp_path / "a.md").read_text().split("````")
    assert "<img" in inside and "<img" not in outside + after
    rows = next((tmp_path / "runs").glob("*/grades.jsonl")).read_text().splitlines()
    assert {json.loads(row)["outcome"] for row in rows} == {"asked", "blocked"}


def test_an_unregistered_suite_is_refused_on_a_model(own, cli):
    result = cli("regress", "--model", "m", "--base-url", dead_url())
    assert result.status == 1 and "not registered" in result.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "needs a model"),
        (("--model", "a", "--model", "b"), "checks one model"),
        (("--model", "reader", "--suite", "regres"), 'did you mean "regress"'),
        (("--model", "reader", "--suite", "gateless"), "has no gates"),
        (("--model", "reader", "--suite", "V"), "uses judges"),
    ],
)
def test_bad_usage_gets_one_sentence(own, cli, tmp_path, options, words):
    (tmp_path / "briefs/BRIEF-gateless.md").write_text(SUITE[: SUITE.index("gates:")] + "---\nNone.\n")
    result = cli("regress", *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err
