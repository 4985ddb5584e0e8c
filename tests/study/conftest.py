import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

BRIEF = "briefs/BRIEF-forms.md"


@dataclass
class Lab:
    root: Path

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, old, new, name=BRIEF):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def line_of(self, text, name=BRIEF):
        return next(n for n, line in enumerate(self.read(name).split("\n"), 1) if text in line)

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True)

    def commit(self):
        self.git("init")
        self.git("add", "-A")
        self.git("commit", "-m", "Register")


@pytest.fixture(autouse=True)
def plain_git(monkeypatch, tmp_path):
    """Git without the settings or the enclosing repositories of whoever runs the tests."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def lab(cli, tmp_path):
    """The worked example, cut down to one editing session."""
    assert cli("init", "--example").status == 0
    lab = Lab(tmp_path)
    lab.edit("options: {count: 30}", "options: {count: 1}")
    return lab
