import re
import shlex
import tomllib

import pytest
import typer.main

from graftbench.cli import app
from tests.conftest import ROOT

COMMANDS = typer.main.get_command(app).commands


def test_no_summary_is_cut_off_in_the_list_of_commands(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    listed = cli("--help").out.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()
    assert len(listed) == len(COMMANDS)
    assert [line for line in listed if line.endswith("...")] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_whose_options_exist(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    text = cli(name, "--help").out
    examples = re.findall(rf"^    graftbench {name}\b(.*)", text.replace("\\\n", ""), re.MULTILINE)
    used = {word for example in examples for word in shlex.split(example) if word.startswith("--")}
    assert examples
    assert used <= {option for parameter in COMMANDS[name].params for option in parameter.opts}
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rep", ["reproduce"]),
        ("run X --bu", ["--budget"]),
        ("plan A", ["AZ", *(f"A{letter}" for letter in "ABCDEFGHIJKLM")]),
        ("reproduce Ma", ["Main"]),
        ("new copy --from Ma", ["Main"]),
        ("regress --suite reg", ["regress"]),
    ],
)
def test_bash_completes_commands_options_and_briefs(cli, monkeypatch, tmp_path, typed, offered):
    (tmp_path / "briefs").mkdir()
    (tmp_path / "briefs/BRIEF-AZ.md").touch()
    monkeypatch.setenv("_GRAFTBENCH_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"graftbench {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().out.split() == offered


def test_the_version_is_the_packages(cli):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert cli("--version").out == f"graftbench {declared}\n"
