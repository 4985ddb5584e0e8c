import gc
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from graftbench.cli import main
from graftbench.trees.grammar import Grammar

ROOT = Path(__file__).parent.parent

gc.set_threshold(100_000, 10, 10)  # As the command line does: trees are many, and have no cycles.

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def grammar():
    return Grammar.model_validate(yaml.safe_load((ROOT / "corpora/grammars/pages.yaml").read_text()))


@pytest.fixture(scope="session")
def shared():
    """The path of a file of barkup-bench's data or of R's reference values, read in place."""

    def find(name):
        path = ROOT.parent / "shared" / name
        if not path.exists():
            pytest.skip(f"../shared/{name} is not beside this checkout")
        return path

    return find


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the real command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["graftbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run
