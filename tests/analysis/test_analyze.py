"""The analyze command, on real rehearsals."""

import shutil
import subprocess
from pathlib import Path

import pytest

from graftbench.gateway.serving import serving
from tests.loopback import loopback

FILES = ["report.csv", "report.html", "report.json", "report.md"]
BRIEF = """---
question: Does a view help?
models: [mine, theirs]
corpus: {generator: edits, seed: 1, options: {count: 2, buckets: [xs]}}
arms: [F, FT]
---
It might.
"""


@pytest.fixture
def rehearse(cli):
    def run(name, *options, brief="X", limit=2):
        model = () if "--model" in options else ("--model", "reader")
        result = cli("run", brief, *model, "--out", f"runs/{name}", "--limit", limit, *options)
        assert result.status == 0, result.err
        return f"runs/{name}"

    return run


def written(name):
    return {path.name: path.read_bytes() for path in sorted(Path("analyses", name).iterdir())}


def test_the_same_run_gives_the_same_bytes_anywhere(cli, rehearse, tmp_path, monkeypatch):
    result = cli("analyze", rehearse("one"))
    first = written("one")
    assert (result.status, list(first)) == (0, FILES)
    assert "Verdict (rehearsal)" in result.out
    assert not any(str(tmp_path).encode() in text for text in first.values())
    shutil.copytree("runs/one", "elsewhere/one")
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert cli("analyze", "one", "--json").out.encode() == first["report.json"]
    assert written("one") == first


@pytest.mark.parametrize(
    "halves",
    [
        (["--shard", "1/2"], ["--shard", "2/2"]),
        (["--arm", "X-history", "--arm", "X-window2"], ["--arm", "X-lastedit", "--arm", "X-stateless"]),
    ],
)
def test_shards_and_arms_join_into_the_whole_in_either_order(cli, rehearse, halves):
    whole = cli("analyze", rehearse("whole"), "--json").json
    first, second = rehearse("a", *halves[0]), rehearse("b", *halves[1])
    joined = cli("analyze", first, second, "--json").json
    for key in ("tables", "comparisons", "gates", "warnings"):
        assert joined[key] == whole[key]
    files = written("a+b")
    cli("analyze", second, first)
    assert written("a+b") == files


def test_more_models_join_but_one_name_at_two_endpoints_does_not(cli, rehearse):
    options = ("--exploratory", "--arm", "X-stateless", "--model", "served", "--base-url")
    with serving() as here, serving() as there:
        first, second = rehearse("a", *options, here, limit=1), rehearse("b", *options, there, limit=1)
    assert cli("analyze", first, rehearse("c"), "--json").json["models"] == ["served", "reader"]
    assert '"served" had different settings or endpoints' in cli("analyze", first, second).err


def test_runs_that_would_mix_are_refused_and_nothing_is_written(cli, rehearse):
    run = rehearse("one", limit=1)
    for other, said in (
        (run, "the same run"),
        (rehearse("again", limit=1), "both hold task"),
        (rehearse("larger", "--size", "powered", limit=1), "different sizes"),
        (rehearse("other", brief="V", limit=1), "different briefs"),
        ("runs/none", "is not a folder"),
    ):
        result = cli("analyze", run, other)
        assert (result.status, result.out) == (2, "")
        assert said in result.err
    assert not Path("analyses").exists()


def test_a_judged_study_is_analysed_from_its_stored_verdicts(cli, rehearse):
    report = cli("analyze", rehearse("v", brief="V", limit=6), "--json").json
    blind = next(found for found in report["judged"] if found["arm"] == "V-doc-view1")
    assert (blind["first_only"], blind["second_only"], blind["n"]) == (0, 6, 6)
    assert [judge["calibrated"] for judge in report["judges"]] == [True, True]


def commit():
    for command in (["init"], ["add", "briefs"], ["commit", "-m", "Register"]):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *command], check=True, capture_output=True)


def test_pilots_that_cover_a_study_are_confirmatory_and_an_amendment_parts_runs(cli, rehearse):
    path = Path("briefs/BRIEF-own.md")
    path.parent.mkdir()
    path.write_text(BRIEF)
    assert cli("register", "own").status == 0
    commit()
    with loopback("[]") as server:
        mine = ("--model", "mine", "--base-url", server.url, "--arm")
        first, second = (rehearse(arm, *mine, arm, brief="own") for arm in ("F", "FT"))
        assert "one is a rehearsal" in cli("analyze", first, rehearse("free", brief="own")).err
        path.write_text(BRIEF + "Or not.\n")
        assert cli("register", "own", "--amend", "Second thoughts").status == 0
        commit()
        later = rehearse("later", *mine, "FT", brief="own")
    joined, amended = cli("analyze", first, second, "--json").json, cli("analyze", later, "--json").json
    assert (joined["standing"], amended["standing"]) == ("confirmatory", "pilot")
    assert any("also registered for theirs" in warning for warning in joined["warnings"])
    assert [(a["reason"], a["had_data"]) for a in amended["amendments"]] == [("Second thoughts", True)]
    assert "the brief's prose changed between them" in cli("analyze", first, later).err
