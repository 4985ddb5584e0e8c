import json
import shutil
import subprocess

import pytest

from tests.conftest import ROOT
from tests.release.surface import recorded, surface


def test_nothing_public_is_gone_and_nothing_is_public_by_accident():
    promised = {line for line in recorded() if not line.startswith("json ")}
    assert sorted(promised - surface()) == [], "this would break a user's program"
    assert sorted(surface() - promised) == [], "if this is to be a promise, see tests/release/surface.py"


@pytest.fixture
def lab(cli, tmp_path):
    shutil.copytree(ROOT / "tests/stored/format-1", tmp_path, dirs_exist_ok=True)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "-A"], [*identity, "commit", "-m", "Restore the lab"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


@pytest.mark.parametrize("name", ["stored", "judged"])
def test_a_lab_and_its_runs_of_format_1_open_whole(cli, lab, name):
    run = lab / "runs" / name
    assert cli("plan", name, "--json").json["differences"] == []
    assert cli("verify", run).status == 0
    assert cli("run", name, "--model", "reader", "--out", run, "--json").json["new_replies"] == 0
    report = json.loads((lab / "analyses" / name / "report.json").read_text())
    assert_holds(cli("analyze", run, "--json").json, report)

    stored = {path: path.read_text() for path in run.glob("*.jsonl") if path.name != "tasks.jsonl"}
    for path in stored:
        path.unlink()
    assert cli("regrade", run, "--replay").status == 0
    for path, text in stored.items():
        for old, new in zip(text.splitlines(), path.read_text().splitlines(), strict=True):
            assert_holds(json.loads(new), json.loads(old))


def test_an_exported_corpus_of_format_1_runs(cli, lab):
    result = cli(
        "run", "stored", "--model", "reader", "--corpus", "exported.jsonl", "--out", "again", "--json"
    )
    assert result.json["steps"] == len((lab / "runs/stored/grades.jsonl").read_text().splitlines())


def test_json_output_keeps_its_keys(cli, lab):
    commands = {
        "list": [],
        "show": ["stored"],
        "corpus": ["stored"],
        "plan": ["stored"],
        "run": ["stored", "--model", "reader", "--out", "runs/stored"],
        "regrade": ["runs/stored"],
        "verify": ["runs/stored"],
        "compare": ["runs/stored/grades.jsonl", "--arms", "echo", "history", "--pair-by", "task,step"],
    }
    found = {
        line
        for name, words in commands.items()
        for line in paths(f"json {name} ", cli(name, *words, "--json").json)
    }
    promised = {line for line in recorded() if line.startswith("json ")}
    assert promised == found, "\n".join(["Lines of tests/stored/surface.txt:", *sorted(promised ^ found)])


def paths(prefix, value, depth=2):
    for item in value if isinstance(value, list) else [value]:
        for key, inner in item.items() if isinstance(item, dict) and depth else ():
            yield prefix + key
            yield from paths(f"{prefix}{key}.", inner, depth - 1)


WORDING = {"reason", "sentence", "notice", "rule", "original_rule", "title"}


def assert_holds(new, old):
    """A later release may add keys and reword sentences, but not lose or change a figure."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new
            if key not in WORDING:
                assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old)
